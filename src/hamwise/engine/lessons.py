"""Stored lessons, for those who judge the lessons themselves."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from hamwise.engine.engine import Engine
from hamwise.engine.sample import Digest
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson, in_force, not_aged
from hamwise.store.reputation import NO_HASH, Counts, Fingerprint, is_fingerprint

_DAY = 86400


class StoredLesson(NamedTuple):
    digest: Digest
    origin: str
    time: float  # of teaching
    batch: int


@dataclass
class SenderHistory:
    """What has been learned from one address."""

    spam: int = 0  # without the fakes of it
    ham_days: set[int] = field(default_factory=set)  # on which its ham arrived, counted from 1970

    @property
    def is_regular(self) -> bool:
        """Spammers seldom keep an address for three weeks, and hardly ever without one message being junked."""
        return not self.spam and len({day // 7 for day in self.ham_days}) >= 3


def address_in(sender: bytes) -> bytes:
    """The hash of the address in a digest's `sender`. Empty if there is none, or if it failed its checks."""
    if not is_fingerprint(sender):
        return sender
    known = Fingerprint.unpack(sender)
    return b"" if known.failed or known.address == NO_HASH else known.address


def fingerprint_in(sender: bytes) -> Fingerprint:
    """A blank one for a test message, or a lesson of an older release."""
    return Fingerprint.unpack(sender) if is_fingerprint(sender) else Fingerprint()


def stored_lessons(engine: Engine, is_chosen: Callable[[Lesson], bool], most: int) -> list[StoredLesson]:
    """The latest of those that are in the model."""

    def read(reader: Reader) -> list[StoredLesson]:
        chosen = list(filter(is_chosen, not_aged(reader.lessons())))[-most:]
        return [StoredLesson(_digest_of(lesson), lesson.origin, lesson.time, lesson.batch) for lesson in chosen]

    return engine.model.transact(read)


def sender_histories(engine: Engine) -> defaultdict[bytes, SenderHistory]:
    """By `address_in` the lessons' senders. No tokens are read."""
    histories: defaultdict[bytes, SenderHistory] = defaultdict(SenderHistory)
    rows = Counter[bytes]()
    for lesson in in_force(engine.model.transact(Reader.lessons)):
        if address := address_in(lesson.sender):
            passed = fingerprint_in(lesson.sender).authenticated
            if lesson.spam:
                rows[address] += Counts(junked=1, junked_authenticated=passed).pack()
            else:
                rows[address] += Counts(kept=1, authenticated=passed).pack()
                histories[address].ham_days.add(int(lesson.arrived // _DAY))
    for address, row in rows.items():
        histories[address].spam = Counts.unpack(row).own_spam
    return histories


def _digest_of(lesson: Lesson) -> Digest:
    return Digest((lesson.key, *lesson.aliases), lesson.tokens, lesson.arrived, lesson.sender)
