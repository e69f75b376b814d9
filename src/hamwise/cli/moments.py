"""Times on the command line."""

import re
from argparse import ArgumentTypeError
from datetime import datetime, timedelta

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def moment(text: str) -> datetime:
    """A local time, or an age."""
    if age := re.fullmatch(r"([0-9]{1,4})([hdw])", text):
        return datetime.now() - timedelta(**{_UNITS[age[2]]: int(age[1])})
    try:
        (found := datetime.fromisoformat(text)).timestamp()  # which the first and last years may not have
    except (ValueError, OverflowError):
        raise ArgumentTypeError(
            f"{text!r} is not a date like 2026-03-31 or 2026-03-31T14:30, or an age like 36h, 7d or 2w"
        ) from None
    return found
