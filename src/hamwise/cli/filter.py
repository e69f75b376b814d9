"""Copy the message on standard input to standard output, with its verdict in an X-Hamwise header field."""

import os
import sys
from argparse import ArgumentParser, Namespace

from hamwise.cli import options
from hamwise.cli.delivery import PATIENCE, pass_on_rest, read_start
from hamwise.cli.terminal import warn
from hamwise.errors import HamwiseError
from hamwise.mail import VERDICT_FIELD, stamp, verdict_value

_TEMPFAIL = "--tempfail"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(_TEMPFAIL, action="store_true", help="on failure exit 75, so that delivery is tried again")
    options.add_cutoffs(parser)
    options.add_store(parser)


def run(given: Namespace) -> int:
    raw = read_start(sys.stdin.buffer)
    try:
        with options.open_filter(given, timeout=PATIENCE) as spam_filter:
            result = spam_filter.classify(raw)
    except Exception as error:  # whatever went wrong, the mail goes on
        return _fail(raw, error, given.tempfail)
    _write(raw, verdict_value(result.verdict, result.probability))
    return 0


def misused(error: HamwiseError, arguments: list[str]) -> int:
    """A typo in a delivery recipe must not cost the message either."""
    if sys.stdin.isatty():
        raise error
    return _fail(read_start(sys.stdin.buffer), error, _TEMPFAIL in arguments)


def _fail(raw: bytes, error: Exception, tempfail: bool) -> int:
    _write(raw, "error")
    warn(str(error) if isinstance(error, HamwiseError) else repr(error))
    return os.EX_TEMPFAIL if tempfail else 0


def _write(raw: bytes, value: str) -> None:
    sys.stdout.buffer.write(stamp(raw, {VERDICT_FIELD: value}))
    pass_on_rest(raw, sys.stdin.buffer)
