"""What is known of folders, messages and moves."""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, NamedTuple, TypeAlias

from hamwise.imap.sync.stages import Event, Stage, after
from hamwise.results import Label

DAY = 86400
INBOX = "INBOX"
GMAIL_ROOTS = ("[gmail]", "[google mail]")

# The server's own Received line makes these particular to one delivery, and no sender can forge it.
FINGERPRINT_FIELDS = ("MESSAGE-ID", "DATE", "FROM", "TO", "SUBJECT", "RECEIVED")

# A move teaches when it changes a message's side. In an ignored folder, mail stays on the side that it came from.
Side: TypeAlias = Literal["junk", "unsure", "kept"]
MoveKind: TypeAlias = Literal["junked", "unsure", "rescued", "filed", "undoing", "asked"]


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


@dataclass(slots=True)
class Placement:
    """The place where a message was last seen, and what remains to be done about it."""

    folder: str
    uid: int | None  # None when it has left, the folder was renumbered, or a move's outcome was never seen
    mark: bytes  # its fingerprint
    arrived: int
    size: int
    noticed: float
    side: Side
    stage: Stage = "idle"
    kept_since: float | None = None  # when it was first seen read or filed
    id: int | None = None

    @classmethod
    def unlisted(cls, folder: str, uid: int, now: float) -> "Placement":
        return cls(folder, uid, b"", 0, 0, now, "kept", "unlisted")

    @property
    def label(self) -> Label:
        return "spam" if self.side == "junk" else "ham"

    def apply(self, event: Event, now: float | None = None) -> "Placement":
        self.stage = after(self.stage, event)
        if event in ("read", "filed"):
            self.kept_since = self.kept_since or now
        return self


@dataclass
class Move:
    """An entry of the log. It is written before the server is asked, so that an interrupted move can be finished."""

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
    kind: MoveKind = "junked"
    number: int | None = None  # in the log, which leaves out undoings and what the owner asked for
    entry: int | None = None  # in the journal of verdicts
    id: int | None = None

    @property
    def by_owner(self) -> bool:
        """Such a move is made whatever the message's flags."""
        return self.kind in ("undoing", "asked")


def fingerprint_of(fields: bytes, arrived: int, size: int) -> bytes:
    """What recognises a message in another folder, from its FINGERPRINT_FIELDS."""
    if not re.search(rb"(?im)^received:", fields):
        fields += b"%d,%d" % (arrived, size)
    return sha256(b"".join(fields.split())).digest()[:16]
