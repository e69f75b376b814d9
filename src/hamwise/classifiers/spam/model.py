"""The counts that lessons add up to."""

import struct
from collections.abc import Sequence
from itertools import chain
from math import isqrt
from threading import Lock
from typing import Final, NamedTuple, Protocol

from hamwise.classifiers.spam import conduct, constants
from hamwise.classifiers.spam.calibration import Calibration
from hamwise.kernel import native
from hamwise.kernel.kinds import TOKEN_BYTES

UNIT: Final = 1024  # one whole lesson; weights are integers so that sums are exact in any order

_COUNTS = 10 + 2 * len(conduct.COUNTED)
_SUMMARY = struct.Struct(f"<{_COUNTS}q{len(Calibration._fields)}d")


def effective_weight(weight: int) -> int:
    """A weight as it counts in its class's mass. Counted in full, a heavy correction would cancel itself out."""
    return weight if weight <= UNIT else isqrt(weight * UNIT)


class Example(Protocol):
    """What the mathematics needs to know of a lesson."""

    @property
    def tokens(self) -> bytes: ...
    @property
    def spam(self) -> bool: ...
    @property
    def is_correction(self) -> bool: ...
    @property
    def least_weight(self) -> int: ...
    @property
    def arrived(self) -> float: ...  # 0 if it is not known
    @property
    def sender(self) -> bytes: ...  # a hash; empty if it is not known


class Schedule(NamedTuple):
    """When to fit afresh. It counts lessons of ham and of spam, those that were replaced included."""

    taught: tuple[int, int] = (0, 0)
    fitted: tuple[int, int] = (0, 0)  # taught by the last fit

    def after(self, labels: Sequence[bool]) -> "Schedule":
        spam = sum(labels)
        return self._replace(taught=(self.taught[0] + len(labels) - spam, self.taught[1] + spam))

    @property
    def is_due(self) -> bool:
        return any(now > constants.GROWTH_BETWEEN_FITS * then for now, then in zip(*self, strict=True))


class Model:
    """Each token has two pairs of counts: the lessons that have it, and the sum of those lessons' weights.

    Every pair here is indexed by `spam`: ham first.
    """

    def __init__(self) -> None:
        self.table = native.Table()
        self.lock = Lock()  # the kernel works on the table without the GIL
        self.lessons = [0, 0]
        self.mass = [0, 0]  # tokens in all lessons
        self.weighted_mass = [0, 0]
        self.traits = [[0] * len(conduct.COUNTED) for _ in range(2)]  # here too, as a part of the table may lack them
        self.ignored: native.Table | None = None
        self._ignored = b""
        self.calibration = Calibration()
        self.schedule = Schedule()

    def add(self, tokens: bytes, spam: bool, lessons: int, weight: int) -> None:
        with self.lock:
            self.table.add(tokens, spam, lessons, weight)
            self._count(tokens, spam, lessons)
            self.weighted_mass[spam] += effective_weight(weight) * (len(tokens) // TOKEN_BYTES)

    def withdraw(self, tokens: bytes, spam: bool, weight: int) -> None:
        """Take a lesson's counts out. What it did to the other lessons' weights stays until the next fit."""
        with self.lock:
            self.table.subtract(tokens, spam, 1, weight)
            self._count(tokens, spam, -1)
            self.weighted_mass[spam] -= effective_weight(weight) * (len(tokens) // TOKEN_BYTES)

    def counts(self, tokens: bytes) -> list[tuple[int, int]]:
        """For each token, the ham and the spam lessons that have it."""
        with self.lock:
            return [counts[:2] for counts in self.table.counts(tokens)]

    def ignore(self, tokens: bytes) -> None:
        """These will weigh nothing."""
        self._ignored, self.ignored = tokens, native.Table() if tokens else None
        if self.ignored is not None:
            self.ignored.reserve(len(tokens))  # sparse, so that other tokens are turned away quickly
            self.ignored.add(tokens, False, 0, 0)

    def part(self, tokens: bytes) -> "Model":
        """A copy that is good only for `tokens`."""
        with self.lock:
            part = Model.from_summary(self.summary())
            part.table = self.table.part(tokens)
        return part

    def summary(self) -> bytes:
        """Everything but the table."""
        counts = chain(*self.schedule, self.lessons, self.mass, self.weighted_mass, *self.traits)
        return _SUMMARY.pack(*counts, *self.calibration) + self._ignored

    @classmethod
    def from_summary(cls, summary: bytes) -> "Model":
        model, values = cls(), _SUMMARY.unpack_from(summary)
        taught, fitted, *pairs = (values[at : at + 2] for at in range(0, 10, 2))
        model.schedule, model.calibration = Schedule(taught, fitted), Calibration(*values[_COUNTS:])
        model.lessons, model.mass, model.weighted_mass = map(list, pairs)
        model.traits = [list(values[at : at + len(conduct.COUNTED)]) for at in (10, 10 + len(conduct.COUNTED))]
        model.ignore(summary[_SUMMARY.size :])
        return model

    def _count(self, tokens: bytes, spam: bool, lessons: int) -> None:
        self.lessons[spam] += lessons
        self.mass[spam] += lessons * (len(tokens) // TOKEN_BYTES)
        for place in conduct.counted_in(tokens) if lessons else ():
            self.traits[spam][place] += lessons
