"""What a server says of its folders and messages."""

import re
from hashlib import sha256
from typing import NamedTuple

DAY = 86400
GMAIL_ROOTS = ("[gmail]", "[google mail]")

# The server's own Received line makes these particular to one delivery, and no sender can forge it.
FINGERPRINT_FIELDS = ("MESSAGE-ID", "DATE", "FROM", "TO", "SUBJECT", "RECEIVED")


class FolderInfo(NamedTuple):
    name: str
    delimiter: str = "/"
    flags: frozenset[str] = frozenset()  # in lower case

    @property
    def path(self) -> list[str]:
        """Its nested names, without a root that some servers put above all folders."""
        parts = self.name.split(self.delimiter) if self.delimiter else [self.name]
        return parts[1:] if len(parts) > 1 and parts[0].lower() in ("inbox", *GMAIL_ROOTS) else parts


class FolderStatus(NamedTuple):
    """A folder at one moment."""

    validity: int
    next_uid: int
    messages: int


class MessageInfo(NamedTuple):
    """A message as the server lists it, without its body."""

    uid: int
    fingerprint: bytes
    arrived: int
    size: int
    read: bool = False
    deleted: bool = False


def fingerprint_of(fields: bytes, arrived: int, size: int) -> bytes:
    """What recognises a message in another folder, from its FINGERPRINT_FIELDS."""
    if not re.search(rb"(?im)^received:", fields):
        fields += b"%d,%d" % (arrived, size)
    return sha256(b"".join(fields.split())).digest()[:16]
