"""What the library answers about lessons. A verdict needs none of these, so `filter` does not import them."""

from typing import NamedTuple


class Tally(NamedTuple):
    """How many messages of a batch met each fate."""

    new: int = 0
    known: int = 0
    relabelled: int = 0
    corrected: int = 0
    conflicting: int = 0  # given as both spam and ham, and skipped
    unreadable: int = 0
    batch: int = 0  # to undo it by; 0 if nothing was learned
    left_out: int = 0  # of the messages counted as learned, those that the size cap had no room for
    aged_out: int = 0  # earlier lessons that made room


class Batch(NamedTuple):
    """The lessons that were taught together."""

    id: int
    time: float  # seconds since 1970
    origin: str  # several are joined by commas
    spam: int
    ham: int


class Totals(NamedTuple):
    spam: int
    ham: int
    size: int  # bytes, as they count against the cap
    latest: float  # when the last lesson was taught; 0 if none was


class Source(NamedTuple):
    """The lessons that came from one origin."""

    origin: str
    spam: int
    ham: int
    latest: float  # seconds since 1970


class Status(NamedTuple):
    location: str
    spam: int
    ham: int
    aged_out: int
    size: int  # bytes of this model, as they count against the cap
    cap: int
    file_size: int | None  # with every user's model
    sources: list[Source]  # latest first
    users: list[str]
    advice: list[str]
