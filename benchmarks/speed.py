"""Whole-process times beside bogofilter's, taken in turns so that both meet the same machine. Needs GNU time."""

import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import fast_mail_parser
from corpus import Letter, of_class, program, write_mbox
from learners import ScikitLearn

from hamwise import Filter
from hamwise.kernel import native
from hamwise.mailboxes import read_mail
from hamwise.reading.content import Content
from hamwise.reading.message import open_message
from hamwise.reading.tokens import Reading

ROUNDS = 7
ONE_MESSAGE_ROUNDS = 60


class Cost(NamedTuple):
    clock: float
    cpu: float
    megabytes: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.clock:.3f} s, {self.cpu:.2f} s CPU, {self.megabytes:.0f} MB"


def against_peers(mail: Sequence[Letter]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train, classify = _bulk(folder, mail, 1, ROUNDS)
        print(f"model: {(folder / 'model').stat().st_size / 1e6:.1f} MB", end=", ")
        print(f"bogofilter's {(folder / 'words' / 'wordlist.db').stat().st_size / 1e6:.1f} MB")
        _one_message(folder, mail)
        _stages(folder, mail)
        peer = ScikitLearn()
        print(f"scikit-learn, without start-up: train {_cpu(lambda: peer.learn(mail)):.2f} s CPU", end=", ")
        print(f"classify {_cpu(lambda: peer.score(mail)):.2f} s CPU")
        print("At ten times the mail:")
        big_train, big_classify = _bulk(folder, mail, 10, 1)
        print(
            f"train grew {big_train.clock / train.clock:.1f} times, classify {big_classify.clock / classify.clock:.1f}"
        )
        print(f"model: {(folder / 'model').stat().st_size / 1e6:.1f} MB")
        _one_message(folder, mail)


def _bulk(folder: Path, mail: Sequence[Letter], copies: int, rounds: int) -> tuple[Cost, Cost]:
    for label in ("ham", "spam"):
        write_mbox(folder / label, multiplied(of_class(mail, label), copies))
    write_mbox(folder / "all", multiplied(mail, copies))
    ours, theirs = shlex.quote(program("hamwise")), f"{program('bogofilter')} -C -d words -M"
    jobs = {
        "train": (
            f"rm -f model; {ours} train --db model --ham ham --spam spam",
            f"rm -rf words; mkdir words; {theirs} -n <ham; {theirs} -s <spam",
        ),
        "classify": (f"{ours} classify --db model all", f"{theirs} -T <all || [ $? -lt 3 ]"),
    }
    costs = []
    for job, commands in jobs.items():
        us, them = _medians([[_run(folder, command) for command in commands] for _ in range(rounds)])
        print(f"{job}: {us}; bogofilter {them}; {them.clock / us.clock:.2f}x, {them.cpu / us.cpu:.2f}x by CPU")
        costs.append(us)
    return costs[0], costs[1]


def multiplied(mail: Sequence[Letter], copies: int) -> Iterator[bytes]:
    """Each further copy respells its long words, so that the messages are distinct and the vocabulary grows."""
    yield from (letter.raw for letter in mail)
    for copy in range(1, copies):
        for letter in mail:
            yield re.sub(rb"(?<= )[a-z]{7,}(?= )", rb"\g<0>%d" % copy, letter.raw) + b"\ncopy %d\n" % copy


def _one_message(folder: Path, mail: Sequence[Letter]) -> None:
    hamwise = program("hamwise")
    jobs = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "filter": [hamwise, "filter", "--db", "model"],
        "one lesson": [hamwise, "train", "--db", "model", "--ham", "-"],
        "bogofilter -p": [program("bogofilter"), "-C", "-d", "words", "-p", "-e"],
    }
    html = [letter for letter in mail if b"text/html" in letter.raw.lower()]
    for kind, letters in (("any message", mail), ("HTML", html)):
        times: dict[str, list[float]] = {job: [] for job in jobs}
        for number, letter in enumerate(letters[:ONE_MESSAGE_ROUNDS]):
            for job, command in jobs.items():
                raw = letter.raw + b"\n%s %d\n" % (kind.encode(), number)  # so that it is a new lesson
                start = time.perf_counter()
                subprocess.run(command, input=raw, cwd=folder, stdout=subprocess.DEVNULL, check=True)
                times[job].append(time.perf_counter() - start)
        medians = {job: statistics.median(each) for job, each in times.items() if each}
        ratios = (f"{job} {1000 * one:.0f} ms ({one / medians['python -c pass']:.1f})" for job, one in medians.items())
        print(f"{kind}:", ", ".join(ratios))


def _stages(folder: Path, mail: Sequence[Letter]) -> None:
    raws = [letter.raw for letter in mail]
    readings, scorer = list(map(Reading, raws)), Filter(folder / "model")._bench(None).judge
    opened = [open_message(raw, set()) for raw in raws]
    stages: dict[str, tuple[Callable[[Any], object], Sequence[Any]]] = {
        "splitting the mbox": (lambda path: sum(1 for _ in read_mail(path)), [str(folder / "all")]),
        "reading in all": (Reading, raws),
        "  the header's fields": (lambda raw: open_message(raw, set()), raws),
        "  MIME, charsets and HTML": (lambda message: Content(message, set()), opened),
        "  scanning and hashing": (lambda reading: native.scan(reading.fields), readings),
        "look-up and sum": (lambda reading: scorer.score(reading.tokens), readings),
        "the floor: the MIME library alone": (_parse_only, raws),
    }
    for stage, (work, items) in stages.items():
        seconds = min(_cpu(lambda w=work, i=items: sum(w(item) is None for item in i)) for _ in range(3))
        print(f"{stage:36}{1e6 * seconds / len(mail):6.0f} microseconds a message")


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
    subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    clock = time.perf_counter() - start
    user, system, kilobytes = map(float, (folder / "cost").read_text().split())
    return Cost(clock, user + system, kilobytes / 1000)


def _medians(rounds: list[list[Cost]]) -> list[Cost]:
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
