"""What goes into the journal, and what comes out. Importing `dataclasses` would slow `filter` by a sixth."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, get_args

from hamwise.errors import HamwiseError
from hamwise.results import Label, Result, Verdict

# What hamwise made of a message, in the order in which a mistake costs most. Perhaps good mail and rescued mail were
# found in Junk; the first was left there. Perhaps spam lies among the good mail, and was not learned as such.
Kind: TypeAlias = Literal["perhaps_good", "junked", "perhaps_spam", "unsure", "rescued", "filed", "blocked", "kept"]
KINDS: tuple[Kind, ...] = get_args(Kind)
DOUBTFUL = KINDS[:4]
KIND_OF: dict[Verdict, Kind] = {"spam": "junked", "unsure": "unsure", "ham": "kept"}
SUMMARY_FIELD = "X-Hamwise-Digest"
SUMMARY_ADDRESS = "digest@hamwise.invalid"

_LINE = 110  # characters


class GoneError(HamwiseError):
    """A message is no longer on its account."""


class Place(NamedTuple):
    """Where a message is. Mail that only passed through has an account, such as "filter", and nothing else."""

    account: str
    folder: str = ""
    mark: bytes = b""  # the fingerprint, which recognises the message in any folder of the account
    hint: str = ""  # whatever else the front that recorded it needs to find it


class Packable(Protocol):
    @property
    def key(self) -> bytes: ...

    def pack(self) -> bytes: ...


class Parsed(Protocol):
    """A message that the engine has read."""

    @property
    def raw(self) -> bytes | str: ...

    @property
    def digest(self) -> Packable: ...


class Judged(NamedTuple):
    """A verdict to record. `kind` follows from the verdict unless it is given."""

    message: bytes | Parsed
    result: Result
    place: Place
    kind: Kind | None = None


class Entry(NamedTuple):
    number: int
    time: float
    key: bytes
    sender: str  # the From field
    address: str  # the one in it, or empty if there is not exactly one
    subject: str
    verdict: Verdict
    probability: float
    reasons: list[str]  # in plain words, strongest first
    kind: Kind
    label: Label | None  # what it was taught as since
    filed: str  # the folder that hamwise filed it in, if it did
    place: Place  # as last heard

    @property
    def name(self) -> str:
        """What the From field says beside the address."""
        if not self.address:
            return self.sender
        return re.sub(rf"(?i)<{re.escape(self.address)}>|^{re.escape(self.address)}", "", self.sender).strip(' "()')

    @property
    def why(self) -> str:
        """Its reasons, as far as they fit on one line."""
        both = "; ".join(self.reasons[:2])
        return both if len(both) <= _LINE else self.reasons[0]

    def as_json(self) -> dict[str, Any]:
        names = "number time sender address subject verdict probability reasons kind label".split()
        where = {"account": self.place.account, "folder": self.place.folder or None, "filed": self.filed or None}
        return {name: getattr(self, name) for name in names} | where


class Page(NamedTuple):
    entries: list[Entry]
    earlier: bool  # whether there is a page before this one
    later: bool

    @classmethod
    def of(cls, found: list[Entry], size: int, after: int, before: int) -> "Page":
        """From the entries beyond `after` or `before`, nearest first."""
        more = len(found) > size
        return cls(found[:size][::-1], more, True) if before and not after else cls(found[:size], bool(after), more)


class Figures:
    """How the verdicts of a stretch of time turned out, as far as the owner has said."""

    judged: int = 0
    caught: int = 0
    missed: int = 0
    wrongly_junked: int = 0
    unsure: int = 0
    perhaps_good: int = 0
    rescued: int = 0
    filed: int = 0
    perhaps_spam: int = 0
    blocked: int = 0

    def __init__(self, start: date) -> None:
        self.start = start

    def add(self, kind: Kind, label: str, count: int) -> None:
        self.judged += count
        if kind == "junked":
            outcome = "wrongly_junked" if label == "ham" else "caught"
        else:
            outcome = "missed" if label == "spam" and kind not in ("perhaps_good", "unsure", "blocked") else kind
        if outcome != "kept":
            setattr(self, outcome, getattr(self, outcome) + count)

    def as_json(self) -> dict[str, Any]:
        return {"start": self.start.isoformat()} | {name: getattr(self, name) for name in Figures.__annotations__}


class AccountHealth(NamedTuple):
    name: str
    last_pass: float | None
    last_error: str | None
    last_error_time: float | None
    settings: dict[str, Any]  # how to reach it

    @property
    def failing(self) -> bool:
        return (self.last_error_time or 0) > (self.last_pass or 0)

    def is_stopped(self, now: float) -> bool:
        """A watching `imap` makes a pass at least every half hour; a day leaves room for one that is run nightly."""
        return self.last_pass is not None and now - self.last_pass > 26 * 3600

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "settings"} | {"failing": self.failing}


class Summary(NamedTuple):
    """What the daily or weekly mail says. Users know it as the digest."""

    since: float
    until: float
    figures: Figures
    accounts: list[AccountHealth]
    # Of the entries that the owner has not answered: how many there are, and the likeliest mistakes among them.
    counts: dict[Kind, int]
    entries: dict[Kind, list[Entry]]
    alerts: list[str]
    fakes: Sequence[Entry] = ()  # those that borrow a known name or address, of whichever kind
    # Of a digest for one account:
    blocks: Sequence[str] = ()  # what came of the drags to and from Blocked
    junk_folder: str = "Junk"
    blocked_folder: str | None = None


def bytes_of(message: bytes | Parsed) -> bytes:
    raw = message if isinstance(message, bytes) else message.raw
    return raw.encode(errors="replace") if isinstance(raw, str) else raw
