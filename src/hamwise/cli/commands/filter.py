"""Copy the message on standard input to standard output, with its verdict in an X-Hamwise header field."""

import os
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING

from hamwise.cli.delivery import STORE_TIMEOUT, pieces_of
from hamwise.cli.opening import open_filter
from hamwise.cli.output import warn
from hamwise.errors import HamwiseError
from hamwise.message import limits
from hamwise.message.stamp import VERDICT_FIELD, folder_fields, stamp, verdict_value
from hamwise.util.settings import read_settings

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_TEMPFAIL = "--tempfail"
_RESERVE_BYTES = 2 << 20  # given up when memory runs out, so that there is enough to pass the message on


def configure(parser: "ArgumentParser") -> None:
    from argparse import BooleanOptionalAction

    from hamwise.cli import args

    parser.add_argument(_TEMPFAIL, action="store_true", help="on failure exit 75, so that delivery is tried again")
    parser.add_argument("--journal", action=BooleanOptionalAction, help="record the verdict, for 'hamwise review'")
    args.add_cutoffs(parser)
    args.add_store(parser)


def parse_quickly(arguments: list[str]) -> SimpleNamespace | None:
    """The usual command lines of mail delivery, without argparse, which is a tenth of the time for one message."""
    given = SimpleNamespace(tempfail=False, journal=None, db=None, config=None, user=None)
    for argument in (rest := iter(arguments)):
        if argument == _TEMPFAIL:
            given.tempfail = True
        elif argument in ("--journal", "--no-journal"):
            given.journal = argument == "--journal"
        elif argument in ("--db", "--config", "--user") and not (value := next(rest, "-")).startswith("-"):
            setattr(given, argument[2:], value)
        else:
            return None
    return given


def run(given: "Namespace") -> int:
    def judge(raw: bytes) -> dict[str, str]:
        from hamwise.filter import engine_of  # here, so that mail is passed on even if an import fails
        from hamwise.senders import reason_fields

        with open_filter(given, timeout=STORE_TIMEOUT) as spam_filter:
            sample = engine_of(spam_filter).read(raw)
            result, filing = spam_filter.sort(sample)
            if read_settings(given.config).get("journal") if given.journal is None else given.journal:
                result = spam_filter.journal.passing("filter", sample, result)
        verdict = {VERDICT_FIELD: verdict_value(result.verdict, result.probability)}
        return verdict | reason_fields(result) | folder_fields(result, filing)

    return _deliver(judge, given.tempfail)


def misused(error: HamwiseError, arguments: list[str]) -> int:
    """A typo in the command line must not cost the message either."""

    def judge(_: bytes) -> dict[str, str]:
        raise error

    if sys.stdin.isatty():
        raise error
    return _deliver(judge, _TEMPFAIL in arguments)


def _deliver(judge: Callable[[bytes], dict[str, str]], tempfail: bool) -> int:
    try:
        failure = _pass_on(judge)
    except (OSError, MemoryError) as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would fail too
        warn(f"the message could not be passed on: {_in_words(error)}")
        return os.EX_TEMPFAIL if tempfail else 141 if isinstance(error, BrokenPipeError) else 1
    if failure:
        warn(failure)
    return os.EX_TEMPFAIL if failure and tempfail else 0


def _pass_on(judge: Callable[[bytes], dict[str, str]]) -> str:
    """Gives the reason if there is no verdict. The message is held in pieces, which can go on when memory is short."""
    pieces: list[bytes] = []
    failure = ""
    try:
        reserve = bytes(_RESERVE_BYTES)
        pieces += pieces_of(sys.stdin.buffer, limits.MESSAGE_BYTES + 1)
        raw = b"".join(pieces)
        pieces = [stamp(raw, judge(raw))]
    except Exception as error:
        failure = _in_words(error)
    if failure:
        raw = reserve = b""  # noqa: F841
        pieces = pieces or list(pieces_of(sys.stdin.buffer, 1 << 16))
        pieces[:1] = [stamp(b"".join(pieces[:1]), {VERDICT_FIELD: "error"})]
    sys.stdout.buffer.writelines(pieces)
    if not sys.stdin.isatty():
        sys.stdout.buffer.writelines(pieces_of(sys.stdin.buffer))
    sys.stdout.flush()
    return failure


def _in_words(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory; raise this program's limit"
    return str(error) if isinstance(error, HamwiseError | OSError) else repr(error)
