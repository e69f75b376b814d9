"""The log: one line of `name=value` pairs on standard error for each request, and never any text of a message."""

import json
import os
import re
import traceback
from contextlib import suppress

from hamwise.errors import HamwiseError

_PLAIN = re.compile(r"[\w.:@/+,\[\]-]+", re.ASCII)
_LONGEST_VALUE = 320


def log(event: str, **facts: object) -> None:
    pairs = (f"{name}={_quoted(str(value))}" for name, value in facts.items() if value is not None)
    # One write keeps the workers' lines apart, and a full disk must not stop the mail.
    with suppress(OSError):
        os.write(2, f"{' '.join((event, *pairs))}\n".encode())


def cause(error: BaseException) -> str:
    """An error for the log. An unforeseen one may quote the message, so only its kind and place are given."""
    if isinstance(error, HamwiseError):
        return str(error)
    places = [f" in {os.path.basename(at.filename)}:{at.lineno}" for at in traceback.extract_tb(error.__traceback__)]
    return f"{type(error).__name__}{''.join(places[-1:])}"


def _quoted(value: str) -> str:
    value = value[:_LONGEST_VALUE]
    return value if _PLAIN.fullmatch(value) else json.dumps(value)
