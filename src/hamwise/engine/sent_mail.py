"""Where the user's sent mail bears on lessons: it is undone with them, and keeps some from being learned."""

import struct
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from hamwise.engine.overview import Overview
from hamwise.engine.teaching import Teaching
from hamwise.results import Label
from hamwise.store.spool import SpillBuffer

if TYPE_CHECKING:
    from hamwise.senders import SentMail

Filed: TypeAlias = tuple[bytes, Label, str, str | None]  # a message, its label, its origin and its folder

_MARK = struct.Struct(">qq")  # stored with each person: when they were added, in nanoseconds, and with which batch
_JUNK_IN_MEMORY = 16 << 20


class Correspondence(Teaching, Overview):
    def learn_sent(self, sent: "SentMail", *, batch: int = 0) -> int:
        """Trust its recipients, in a step for `undo_last`: its own, or that of `batch`. Gives how many are new."""
        return self.senders.record(sent, _MARK.pack(time.time_ns(), batch))

    def without_misfiled(self, lessons: Iterable[Filed], sent: "SentMail") -> Iterator[Filed]:
        """For labels that a provider gave: learning a known sender's mail as spam would end the trust in them.

        The spam comes last, so `sent` may still be filling while the lessons are read.
        """
        tape, junk = SpillBuffer(_JUNK_IN_MEMORY), []
        for raw, label, origin, folder in lessons:
            if label == "spam":
                junk.append((tape.keep(raw), origin))
            else:
                yield raw, label, origin, folder
        senders = self.senders.snapshot()
        senders.record(sent)
        for read, origin in junk:
            # One that was learned before, as ham, was moved here by the user.
            if not senders.knows(raw := read()) or self.label_of(raw):
                yield raw, "spam", origin, None

    def undo_last(self) -> int:
        """Take back the latest step: a batch, a lesson taught alone, or sent mail. Gives the number of lessons."""
        return self.undo_last_step()[0]

    def undo_last_step(self) -> tuple[int, int]:
        """As `undo_last`, and also gives the number of people who are no longer trusted."""
        if marks := [mark for mark in self.senders.marks() if len(mark) == _MARK.size]:
            nanoseconds, batch = _MARK.unpack(mark := max(marks))
            last = next(iter(self.batches()), None)
            if last and last.id == batch:
                people = self.senders.withdraw(mark)  # first, so that a killed command can be run again
                return self.undo_batch(batch), people
            if not last or last.time <= nanoseconds / 1e9:
                return 0, self.senders.withdraw(mark)
        return self._remove(lambda lessons: [one for one in lessons if one.batch == lessons[-1].batch]), 0
