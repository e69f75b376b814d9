"""What the state holds of messages and moves."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from hamwise.imap.sync.stages import Event, Stage, after
from hamwise.results import Label

# A move is the owner's word when it changes a message's side. In an ignored folder, mail keeps its side.
Side: TypeAlias = Literal["junk", "unsure", "kept", "blocked"]
MoveKind: TypeAlias = Literal["junked", "unsure", "rescued", "filed", "blocked", "undoing", "asked"]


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


@dataclass
class Intent:
    """A choice on the review page, or its undoing, until all of it has been done. Its fields are part of the format."""

    mark: bytes
    moves: list[Move]  # one for each copy, whose source is its target if it is to stay
    undoes: int = 0  # a batch to forget
    label: Label | None = None  # of the lesson, if there is one
    digest: bytes = b""
    origin: str = ""
    folder: str | None = None
