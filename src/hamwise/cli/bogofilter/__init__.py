"""`hamwise-bogofilter`: hamwise behind the flags, output and exit codes that bogofilter's callers rely on."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, BinaryIO

from hamwise.cli import UsageError
from hamwise.cli.bogofilter.flags import HELP, Flags, asks_for_passthrough, parse
from hamwise.cli.delivery import STORE_TIMEOUT, pass_on_rest, read_start
from hamwise.cli.opening import open_filter
from hamwise.cli.output import warn
from hamwise.errors import HamwiseError, InputError
from hamwise.message.mime.header import header_end
from hamwise.message.stamp import stamp
from hamwise.results import Result

if TYPE_CHECKING:
    from hamwise.filter import Filter

_EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}
_ERROR = 3
_FIELD = "X-Bogosity"
_INTERFACE = "1.2.5"  # the bogofilter whose behaviour is followed
_FAILED = f"Error, tests=bogofilter, version={_INTERFACE}"
_ORIGIN, _GUESSES = "bogofilter/taught", "bogofilter/guessed"
_WORD_LISTS = ("wordlist.db", "wordlist.tc", "wordlist.kc", "wordlist.qdbm", "wordlist.lmdb")
# Callers look for their paths in the output, so a name loses only what a terminal would obey, in any encoding.
_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\udc80-\udc9f]"


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        status = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:  # Python's own exit code for these, 1, would mean ham
        _complain(error)
        with suppress(OSError):
            sys.stdout.flush()
        # Python flushes once more on exit, and changes the exit code if that fails.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _ERROR
    return status


def _run(arguments: Sequence[str]) -> int:
    try:
        flags = parse(arguments)
    except UsageError:
        if asks_for_passthrough(arguments) and not sys.stdin.isatty():
            _copy(read_start(sys.stdin.buffer), sys.stdin.buffer, _FAILED)
        raise
    if flags.given["h"] or flags.given["V"]:
        from importlib.metadata import version

        print(
            HELP if flags.given["h"] else f"bogofilter version {_INTERFACE} interface, by hamwise {version('hamwise')}"
        )
        return 0
    if flags.given["p"]:
        with open(flags.input_file or 0, "rb") as source:
            return _pass_through(flags, source)
    with open_filter(flags.store) as spam_filter:
        return _register(flags, spam_filter) if flags.learn or flags.unlearn else _classify(flags, spam_filter)


def _pass_through(flags: Flags, source: BinaryIO) -> int:
    raw, value = read_start(source), _FAILED
    try:
        with open_filter(flags.store, timeout=STORE_TIMEOUT) as spam_filter:
            result = _judge(flags, spam_filter, raw)
        value = _bogosity(result)
    finally:  # whatever went wrong, the mail goes on
        _copy(raw, source, value)
    return _exit_code(flags, result)


def _classify(flags: Flags, spam_filter: "Filter") -> int:
    in_bulk = flags.given["b"] or flags.given["B"]
    status, failed = 0 if flags.given["e"] else _EXIT_CODES["unsure"], False
    for path in _paths(flags):
        try:
            for name, raw in _messages(path, split=bool(flags.given["M"] or (in_bulk and os.path.isdir(path)))):
                result = _judge(flags, spam_filter, raw)
                _show(flags, name if in_bulk else None, result)
                status = _exit_code(flags, result)
        except InputError as error:
            if not in_bulk:
                raise
            _complain(error)
            _show(flags, path, Result("unsure", 0.5, 0.0))  # Claws Mail waits for a line for every path
            failed = True
    return _ERROR if failed else status


def _judge(flags: Flags, spam_filter: "Filter", raw: bytes) -> Result:
    from hamwise.filter import engine_of  # here, so that mail is passed on even if an import fails

    sample = engine_of(spam_filter).read(raw)
    result = spam_filter.classify(sample)
    if result.reason and not result.rule:
        _mention_word_list(flags.store.db, result.reason)
    # A guess goes in as a batch, which may be damped, and never replaces what the user has taught.
    if flags.given["u"] and result.verdict != "unsure" and not result.rule and spam_filter.label_of(sample) is None:
        spam_filter.learn_many([(sample, result.verdict)], origin=_GUESSES)
    _log(flags, f"{_FIELD}: {_bogosity(result)}")
    return result


@cache  # so that a run says it once
def _mention_word_list(db: str | None, reason: str) -> None:
    folder = os.path.dirname(db) if db else os.environ.get("BOGOFILTER_DIR") or os.path.expanduser("~/.bogofilter")
    if found := next(filter(os.path.exists, (os.path.join(folder, name) for name in _WORD_LISTS)), None):
        from shlex import quote

        train = f"hamwise train --db {quote(db)}" if db else "hamwise train"
        warn(
            f"Unsure because {reason}: bogofilter's word list {found} is not read; "
            f"teach hamwise from the mail itself: {train} --spam JUNK --ham INBOX"
        )


def _register(flags: Flags, spam_filter: "Filter") -> int:
    from hamwise.cli.inputs import Inputs

    inputs = Inputs()
    mail = (message.raw for message in inputs.mail(list(_paths(flags))))
    if label := flags.learn:  # which also takes back a lesson of the other label, as -Sn and -Ns ask
        first = list(islice(mail, 2))
        if len(first) == 1:
            spam_filter.learn(first[0], label, origin=_ORIGIN)
        else:
            spam_filter.learn_many(((raw, label) for raw in chain(first, mail)), origin=_ORIGIN)
        summary = f"{inputs.read} learned as {label}"
    else:
        digests = map(spam_filter.digest, mail)
        count = spam_filter.forget_many(digest for digest in digests if spam_filter.label_of(digest) == flags.unlearn)
        summary = f"{count} forgotten as {flags.unlearn}"
    _log(flags, summary)
    if flags.given["v"]:
        print(f"# {summary}", file=sys.stderr)
    return _ERROR if inputs.exit_code else 0


def _paths(flags: Flags) -> Iterable[str]:
    if flags.given["b"]:
        return (os.fsdecode(path) for line in sys.stdin.buffer if (path := line.rstrip(b"\r\n")))
    return flags.paths or [flags.input_file or "-"]


def _messages(path: str, *, split: bool) -> Iterator[tuple[str, bytes]]:
    if not split:
        try:
            with open(0 if path == "-" else path, "rb", closefd=path != "-") as source:
                raw = read_start(source)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path") from error
        yield path, raw
        return
    from hamwise.cli.inputs import Inputs

    inputs = Inputs()
    for message in inputs.mail([path]):
        yield message.source if os.path.isdir(path) else path, message.raw
    if inputs.exit_code:
        raise InputError(f"{path} holds no readable message")


def _show(flags: Flags, name: str | None, result: Result) -> None:
    if flags.given["T"] == 2:
        line = f"{result.probability:.16f}"
    elif flags.given["T"]:
        line = f"{result.verdict[0].upper()} {result.probability:g}"
    elif flags.given["v"]:
        line = f"{_FIELD}: {_bogosity(result)}"
    else:
        return
    if name is not None:
        line = f"{re.sub(_CONTROLS, '?', name)} {line}"
    # Claws Mail reads once for each path, so a line goes out whole and at once.
    sys.stdout.buffer.write(os.fsencode(f"{line}\n"))
    sys.stdout.buffer.flush()


def _bogosity(result: Result) -> str:
    return f"{result.verdict.title()}, tests=bogofilter, spamicity={result.probability:.6f}, version={_INTERFACE}"


def _exit_code(flags: Flags, result: Result) -> int:
    return 0 if flags.given["e"] else _EXIT_CODES[result.verdict]


def _copy(raw: bytes, rest: BinaryIO, value: str) -> None:
    """Write the message with our field last in its header, where bogofilter puts it."""
    bare = stamp(raw, {}, also_drop=[_FIELD])
    end = header_end(bare)
    if 0 < end < len(bare):
        newline = "\r\n" if bare.startswith(b"\r", end) else "\n"
        sys.stdout.buffer.writelines((bare[:end], f"{_FIELD}: {value}{newline}".encode(), bare[end:]))
    else:
        sys.stdout.buffer.write(stamp(raw, {_FIELD: value}))
    pass_on_rest(raw, rest)


def _log(flags: Flags, line: str) -> None:
    if flags.given["l"]:
        import syslog

        syslog.openlog("hamwise-bogofilter", syslog.LOG_PID, syslog.LOG_MAIL)
        syslog.syslog(syslog.LOG_INFO, line)


def _complain(error: BaseException) -> None:
    warn(str(error) if isinstance(error, HamwiseError | OSError) else repr(error))
