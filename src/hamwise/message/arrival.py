"""When a message arrived, near enough to tell old mail from new."""

import re
from datetime import datetime, timedelta, timezone

from hamwise.message.mime.entity import Entity

_MONTHS = b"jan feb mar apr may jun jul aug sep oct nov dec".split()
# email.utils reads more forms, but importing it would add a tenth to the time of teaching one message.
_DATE = rb"(\d\d?)[ -]+([a-z]{3})[ -]+(\d{2,4})\s+(\d\d?):(\d\d)(?::(\d\d))?\s*(?:([+-]\d\d)\d\d)?"


def arrival(message: Entity) -> float:
    """Seconds since 1970, or 0 if it does not say. The last server's word counts before the sender's."""
    for value in (message.field(b"received").rpartition(b";")[2], message.field(b"date")):
        if found := re.search(_DATE, value[:200].lower()):
            day, month, year, hour, minute, second, zone = found.groups(b"0")
            century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
            try:
                date = int(year) + century, _MONTHS.index(month) + 1, int(day)
                offset = timezone(timedelta(hours=int(zone)))
                return max(datetime(*date, int(hour), int(minute), int(second), tzinfo=offset).timestamp(), 1.0)
            except ValueError:
                continue
    return 0.0
