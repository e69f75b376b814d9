"""The counts that lessons add up to."""

import struct
from math import isqrt
from threading import Lock
from typing import Final, Protocol

from hamwise.classifiers.spam.calibration import Calibration
from hamwise.kernel import native
from hamwise.kernel.kinds import TOKEN_BYTES

UNIT: Final = 1024  # one whole lesson; weights are integers so that sums are exact in any order

_SUMMARY = struct.Struct(f"<8q{len(Calibration._fields)}d")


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
        self.fitted = [0, 0]  # lessons when the weights and calibration were last worked out afresh
        self.calibration = Calibration()

    def add(self, tokens: bytes, spam: bool, lessons: int, weight: int) -> None:
        with self.lock:
            self.table.add(tokens, spam, lessons, weight)
            self.lessons[spam] += lessons
            self.mass[spam] += lessons * (len(tokens) // TOKEN_BYTES)
            self.weighted_mass[spam] += effective_weight(weight) * (len(tokens) // TOKEN_BYTES)

    def withdraw(self, tokens: bytes, spam: bool, weight: int) -> None:
        """Take a lesson's counts out. What it did to the other lessons' weights stays until the next fit."""
        with self.lock:
            self.table.subtract(tokens, spam, 1, weight)
            self.lessons[spam] -= 1
            self.mass[spam] -= len(tokens) // TOKEN_BYTES
            self.weighted_mass[spam] -= effective_weight(weight) * (len(tokens) // TOKEN_BYTES)

    def counts(self, tokens: bytes) -> list[tuple[int, int]]:
        """For each token, the ham and the spam lessons that have it."""
        with self.lock:
            return [counts[:2] for counts in self.table.counts(tokens)]

    def summary(self) -> bytes:
        """Everything but the table."""
        return _SUMMARY.pack(*self.lessons, *self.mass, *self.weighted_mass, *self.fitted, *self.calibration)

    @classmethod
    def from_summary(cls, summary: bytes) -> "Model":
        model = cls()
        if summary:
            values = list(_SUMMARY.unpack(summary))
            model.lessons, model.mass, model.weighted_mass, model.fitted = (values[at : at + 2] for at in (0, 2, 4, 6))
            model.calibration = Calibration(*values[8:])
        return model
