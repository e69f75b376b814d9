"""Whole-process times beside bogofilter's, taken in turns so that both meet the same machine. Needs GNU time.

    python benchmarks/speed.py CORPUS[+CORPUS] [CORPUS ...]

Each corpus is trained on and classified; a small one also in several copies, and the last in ten. Corpora joined
by + count as one.
"""

import base64
import compileall
import email
import os
import quopri
import re
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import fast_mail_parser
from corpus import Letter, of_class, program, read_corpus, write_mbox
from learners import ScikitLearn

import hamwise
from hamwise import Filter
from hamwise.engine.sample import Sample
from hamwise.filter import engine_of
from hamwise.kernel import native
from hamwise.mailboxes import read_mail
from hamwise.message.content import Content
from hamwise.message.source import open_message
from hamwise.message.tokens import TokenisedMessage

ROUNDS = 5
ONE_MESSAGE_ROUNDS = 60
MAILBOX_SIZE = 3000  # messages; with fewer, start-up hides the work


class Cost(NamedTuple):
    clock: float
    cpu: float
    megabytes: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.clock:.3f} s, {self.cpu:.2f} s CPU, {self.megabytes:.0f} MB"


def against_peers(corpora: Mapping[str, Sequence[Letter]]) -> None:
    compileall.compile_dir(hamwise.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_CONFIG_HOME"] = name  # no settings
        for corpus, mail in corpora.items():
            for copies in sorted({1, -(-MAILBOX_SIZE // len(mail))}):
                print(f"{corpus}, {copies} x {len(mail)} messages:")
                _bulk(folder, mail, copies)
                if copies == 1:
                    _one_message(folder, mail)
        _write_classes(folder, mail, 10)
        print(f"train, ten times the last corpus: {_run(folder, _train())}; model {_size(folder / 'model')}")


def _train() -> str:
    return f"rm -f model model.*; {shlex.quote(program('hamwise'))} train --db model --ham ham --spam spam"


def _write_classes(folder: Path, mail: Sequence[Letter], copies: int) -> None:
    for label in ("ham", "spam"):
        write_mbox(folder / label, multiplied(of_class(mail, label), copies))


def _bulk(folder: Path, mail: Sequence[Letter], copies: int) -> None:
    _write_classes(folder, mail, copies)
    write_mbox(folder / "all", multiplied(mail, copies))
    os.sync()  # or the first commit waits for these files
    ours, theirs = shlex.quote(program("hamwise")), f"{program('bogofilter')} -C -d words -M"
    jobs = {
        "train": (_train(), f"rm -rf words; mkdir words; {theirs} -n <ham; {theirs} -s <spam"),
        "classify": (f"{ours} classify --db model all", f"{theirs} -T <all || [ $? -lt 3 ]"),
    }
    for job, commands in jobs.items():
        us, them = _medians([[_run(folder, command) for command in commands] for _ in range(ROUNDS)])
        print(f"  {job}: {us}; bogofilter {them}; {them.clock / us.clock:.2f}x, {them.cpu / us.cpu:.2f}x by CPU")
    print(f"  model {_size(folder / 'model')}; bogofilter's {_size(folder / 'words/wordlist.db')}")


def _size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.0f} MB"


def multiplied(mail: Sequence[Letter], copies: int) -> Iterator[bytes]:
    """Each further copy has its own long words and styles, so that the vocabulary grows and no cache has met it."""
    yield from (letter.raw for letter in mail)
    for copy in range(1, copies):
        for letter in mail:
            raw = re.sub(rb"(?<= )[a-z]{7,}(?= )", rb"\g<0>%d" % copy, _restyled(letter.raw, copy))
            yield raw + b"\ncopy %d\n" % copy


def _restyled(raw: bytes, copy: int) -> bytes:
    """With every colour and length a little different, and a declaration of its own in each style and rule."""
    encoders = {"base64": base64.encodebytes, "quoted-printable": quopri.encodestring}
    raw = raw.replace(b"\r\n", b"\n")
    for part in email.message_from_bytes(raw).walk():
        if part.get_content_type() == "text/html" and (written := part.get_payload().encode(errors="replace")):
            page = part.get_payload(decode=True)
            page = re.sub(rb"(#[0-9a-fA-F]{5})[0-9a-fA-F]\b", rb"\g<1>%x" % (copy % 16), page)
            page = re.sub(rb"(?<![\d.])([1-9]\d*)px\b", rb"\1.%02dpx" % copy, page)
            page = re.sub(rb"""(?i)\bstyle=["']|\{(?=\s*[\w-]+\s*:[^{]*?\})""", rb"\g<0>order:%d;" % copy, page)
            encode = encoders.get(part.get("content-transfer-encoding", "").strip().lower(), bytes)
            raw = (
                raw.replace(written, encode(page))
                if written in raw
                else raw.replace(part.get_payload(decode=True), page)
            )
    return raw


def _one_message(folder: Path, mail: Sequence[Letter]) -> None:
    """Lessons go to a copy of the model, so that every verdict meets the same one."""
    shutil.copy(folder / "model", folder / "taught")
    jobs = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "filter": [program("hamwise"), "filter", "--db", "model"],
        "filter --journal": [program("hamwise"), "filter", "--db", "model", "--journal"],
        "one lesson": [program("hamwise"), "train", "--db", "taught", "--ham", "-"],
        "bogofilter -p": [program("bogofilter"), "-C", "-d", "words", "-p", "-e"],
    }
    costs: dict[str, list[Cost]] = {job: [] for job in jobs}
    for number, letter in enumerate(mail[:: max(len(mail) // ONE_MESSAGE_ROUNDS, 1)]):
        for job, command in jobs.items():
            raw = letter.raw + b"\nround %d\n" % number  # so that it is a new lesson
            start, before = time.perf_counter(), _childrens_cpu()
            subprocess.run(command, input=raw, cwd=folder, stdout=subprocess.DEVNULL, check=True)
            costs[job].append(Cost(time.perf_counter() - start, _childrens_cpu() - before, 0))
    medians = dict(zip(jobs, _medians(list(zip(*costs.values(), strict=True))), strict=True))
    for job, (clock, cpu, _) in medians.items():
        starts, of_filter = clock / medians["python -c pass"].clock, cpu / medians["filter"].cpu
        print(f"  {job}: {1000 * clock:.0f} ms, {starts:.2f} starts of Python, {of_filter:.2f} of filter's CPU")


def _childrens_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def stages(mail: Sequence[Letter]) -> None:
    """Where the time goes on one core, beside the MIME library alone and scikit-learn."""
    raws, spam_filter = [letter.raw for letter in mail], Filter(":memory:")
    spam_filter.learn_many((letter.raw, letter.label) for letter in mail)
    readings, scorer = list(map(TokenisedMessage, raws)), engine_of(spam_filter).classifier(None).judge
    opened = [open_message(raw, set()) for raw in raws]
    with tempfile.NamedTemporaryFile() as mbox:
        write_mbox(Path(mbox.name), raws)
        each: dict[str, tuple[Callable[[Any], object], Sequence[Any]]] = {
            "splitting the mbox": (lambda path: sum(1 for _ in read_mail(path)), [mbox.name]),
            "reading in all": (TokenisedMessage, raws),
            "  the header's fields": (lambda raw: open_message(raw, set()), raws),
            "  MIME, charsets and HTML": (lambda message: Content(message, set()), opened),
            "  scanning and hashing": (lambda reading: native.scan(reading.fields), readings),
            "look-up and sum": (lambda reading: scorer.score(reading.tokens), readings),
            "reading, and a lesson's identity": (lambda raw: Sample(raw, ()).digest, raws),
            "the floor: the MIME library alone": (_parse_only, raws),
        }
        for stage, (work, items) in each.items():
            seconds = min(_cpu(lambda w=work, i=items: sum(w(item) is None for item in i)) for _ in range(3))
            print(f"{stage:38}{1e6 * seconds / len(mail):6.0f} microseconds a message")
    peer = ScikitLearn()
    print(f"scikit-learn, without start-up: train {_cpu(lambda: peer.learn(mail)):.2f} s CPU", end=", ")
    print(f"classify {_cpu(lambda: peer.score(mail)):.2f} s CPU")


def _parse_only(raw: bytes) -> None:
    with suppress(fast_mail_parser.ParseError):
        for part in fast_mail_parser.walk(fast_mail_parser.parse_email_tree(raw, mode="lazy")):
            _ = part.headers, part.content_type.startswith("text/") and part.content


def _cpu(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _run(folder: Path, command: str) -> Cost:
    start = time.perf_counter()
    timed = [program("time"), "-o", "cost", "-f", "%U %S %M", "sh", "-c", command]
    done = subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    clock = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command}: {done.stderr}")
    user, system, kilobytes = map(float, (folder / "cost").read_text().split())
    return Cost(clock, user + system, kilobytes / 1000)


def _medians(rounds: list[list[Cost]]) -> list[Cost]:
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


if __name__ == "__main__":
    given = [[Path(name).resolve() for name in joined.split("+")] for joined in sys.argv[1:]] or sys.exit(__doc__)
    against_peers(
        {"+".join(one.name for one in each): [mail for one in each for mail in read_corpus(one)] for each in given}
    )
