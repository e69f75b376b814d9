"""What is known of folders, messages and moves."""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, NamedTuple, TypeAlias

from hamwise.results import Label

DAY = 86400
INBOX = "INBOX"

# The server's own Received line makes these particular to one delivery, and no sender can forge it.
MARK_FIELDS = ("MESSAGE-ID", "DATE", "FROM", "TO", "SUBJECT", "RECEIVED")

# A move teaches when it changes a message's side. Trash has none: mail there stays on the side that it came from.
Side: TypeAlias = Literal["junk", "unsure", "kept"]


class Cursor(NamedTuple):
    """A folder at one moment."""

    validity: int
    next_uid: int
    messages: int


class Sighting(NamedTuple):
    """A message as the server lists it, without its body."""

    uid: int
    mark: bytes
    arrived: int
    size: int
    read: bool = False
    deleted: bool = False


@dataclass
class Copy:
    """The place where a message was last seen, and what remains to be done about it."""

    folder: str
    uid: int | None  # None when the folder was renumbered, or a move's outcome was never seen
    mark: bytes
    arrived: int
    size: int
    noticed: float
    side: Side
    sortable: bool = False  # neither judged yet, nor read or placed by the owner
    ripens: bool = False  # becomes ham once it has been read and kept
    read_at: float | None = None
    lesson: Label | None = None  # due to be taught
    corrects: bool = False  # whether that lesson is the owner's own word
    held: bool = False  # its twin is still on the other side, as in the middle of a client's copy-and-delete
    gone: bool = False  # found missing from Junk by an earlier pass
    id: int | None = None


@dataclass
class Move:
    """A line of the log. It is written before the server is asked, so it is the journal too."""

    time: float  # shared by the moves of one pass
    mark: bytes
    arrived: int
    size: int
    source: str
    uid: int
    target: str
    side: Side  # of the target
    probability: float
    sender: str
    subject: str
    source_validity: int = 0
    target_validity: int = 0
    target_next_uid: int = 0
    stage: Literal["begun", "done", "undone"] = "begun"
    undoes: int | None = None
    id: int | None = None


def mark_of(fields: bytes, arrived: int, size: int) -> bytes:
    """What recognises a message in another folder, from its MARK_FIELDS."""
    if not re.search(rb"(?im)^received:", fields):
        fields += b"%d,%d" % (arrived, size)
    return sha256(b"".join(fields.split())).digest()[:16]
