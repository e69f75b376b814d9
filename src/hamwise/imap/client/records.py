"""What a server says of its folders and messages."""

import re
from hashlib import sha256
from typing import NamedTuple

DAY = 86400
GMAIL_ROOTS = ("[gmail]", "[google mail]")

# The server's own Received line makes these particular to one delivery, and no sender can forge it.
FINGERPRINT_FIELDS = ("MESSAGE-ID", "DATE", "FROM", "TO", "SUBJECT", "RECEIVED")
_OTHER_KIND = re.compile(rb"(?m)^(x-uniform-type-identifier:|content-type: *text/(calendar|(x-)?vcard))")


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
    next_uid: int  # where the server tells none: 0 from STATUS, and else one past the last message, so it may fall
    messages: int


class MessageInfo(NamedTuple):
    """A message as the server lists it, without its body."""

    uid: int
    fingerprint: bytes
    arrived: int
    size: int
    read: bool = False
    deleted: bool = False
    keywords: frozenset[str] = frozenset()  # hamwise's own, once a scan has asked for them


def is_mail(raw: bytes) -> bool:
    """Servers also list calendar entries, contacts, tasks, notes and sync logs, in folders of any name.

    Those were never delivered. They are from a bare name, or from the owner to the owner, or they name their kind.
    """
    header = re.split(rb"\n\r?\n", raw, maxsplit=1)[0].lower()
    if re.search(rb"(?m)^received:", header):
        return True
    senders, recipients = addresses_in(header, b"from"), addresses_in(header, b"to")
    odd_sender = senders == recipients if senders else re.search(rb"(?m)^from:", header)
    return not odd_sender and not _OTHER_KIND.search(header)


def addresses_in(header: bytes, name: bytes) -> set[bytes]:
    values = re.findall(rb"(?im)^%s:(.*(?:\n[ \t].*)*)" % name, header)
    return {word for value in values for word in re.split(rb"""[\s<>,;"']""", value) if b"@" in word}


def fingerprint_of(fields: bytes, arrived: int, size: int) -> bytes:
    """What recognises a message in another folder, from its FINGERPRINT_FIELDS."""
    if not re.search(rb"(?im)^received:", fields):
        fields += b"%d,%d" % (arrived, size)
    return sha256(b"".join(fields.split())).digest()[:16]
