"""A message that is about to be learned, and what it comes to beside the lessons that are there."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hamwise.results import Outcome
from hamwise.store.records import Lesson


class PendingLesson(NamedTuple):
    keys: tuple[bytes, ...]  # the identity first, then those that it has with subject tags left out
    source: Callable[[], bytes]  # of its tokens
    length: int
    arrived: float  # 0 if the message does not say
    sender: bytes
    spam: bool
    origin: str
    folder: str | None  # None keeps the folder that it has

    def known_as(self, known: Mapping[bytes, Lesson]) -> Lesson | None:
        return next((known[key] for key in self.keys if key in known), None)

    def outcome(self, old: Lesson | None) -> Outcome:
        if old is None:
            return "new"
        return "known" if old.spam == self.spam and self.folder in (None, old.folder) else "relabelled"

    def as_lesson(
        self,
        number: int,
        source: Callable[[int], bytes],
        known: Mapping[bytes, Lesson],
        *,
        batch: int,
        is_correction: bool,
        now: float,
    ) -> Lesson:
        """A lesson takes the key of the one that it replaces, and no identity of any other."""
        old = self.known_as(known)
        key = old.key if old else self.keys[0]
        aliases = tuple(
            alias for alias in self.keys if alias != key and (alias not in known or known[alias].key == key)
        )
        folder = "" if self.spam else self.folder if self.folder is not None else old.folder if old else ""
        arrived = min(self.arrived or now, now)
        first = number, source, key, self.spam, is_correction, batch, now, arrived, self.origin, self.length
        return Lesson(*first, folder=folder, sender=self.sender, aliases=aliases)
