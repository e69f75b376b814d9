"""The counts and weights that folder lessons add up to, and the evidence that they give on a message."""

import struct
from collections.abc import Sequence
from typing import Final, NamedTuple

from hamwise.classifiers.folder import constants
from hamwise.kernel import kinds, native

UNIT: Final = 1 << 20  # weights are integers, so that sums are exact in any order

Slopes = Sequence[float]  # what the plain, the weighted and the sender's evidence are multiplied by
Gradients = list[tuple[int, int]]  # folders, and what a lesson adds to the weights that its tokens have in each

_FIXED = struct.Struct("<q3d")
_FOLDER = struct.Struct("<3qI")


class Evidence(NamedTuple):
    """A message's three sums for each folder, and the scales that make up for its length."""

    plain: list[float]
    weighted: list[float]
    sender: list[float]
    scale: float
    sender_scale: float

    def of(self, folder: int) -> tuple[float, float, float]:
        scale = self.scale
        return self.plain[folder] * scale, self.weighted[folder] * scale / UNIT, self.sender[folder] * self.sender_scale

    def scores(self, slopes: Slopes) -> list[float]:
        by_plain, by_weight = slopes[0] * self.scale, slopes[1] * self.scale / UNIT
        by_sender = slopes[2] * self.sender_scale
        sums = zip(self.plain, self.weighted, self.sender, strict=True)
        return [by_plain * plain + by_weight * weighted + by_sender * sender for plain, weighted, sender in sums]


class FolderModel:
    """Folders are numbered as they are met, and every list here is indexed by that number.

    Tokens must have passed through `select_tokens`. One thread may change the model while others take evidence from it.
    """

    def __init__(self) -> None:
        weights = [constants.KIND_WEIGHTS.get(kind, 0.0) for kind in range(kinds.KINDS)]
        self.table = native.FolderTable(weights, kinds.SENDER, constants.RARITY, constants.FLOOR, constants.COUNT_SCALE)
        self.select_tokens = self.table.select_tokens
        self.numbers: dict[str, int] = {}
        self.names: list[str] = []
        self.lessons: list[int] = []
        self.mass: list[int] = []  # tokens in all of a folder's lessons
        self.fitted: list[int] = []  # lessons when the weights and slopes were last worked out afresh
        self.steps = 0  # lessons added or withdrawn since then
        self.slopes: Slopes = constants.EXPECTED_SLOPES
        self._changes = 0
        self._balances: tuple[int, list[float], int] = -1, [], 0

    def number(self, name: str) -> int:
        if name not in self.numbers:
            self.numbers[name] = len(self.names)
            self.names.append(name)
            for figures in (self.fitted, self.lessons, self.mass):
                figures.append(0)
        return self.numbers[name]

    def add(self, tokens: bytes, folder: int) -> None:
        self.table.add(tokens, folder)
        self._count(tokens, folder, 1)

    def withdraw(self, tokens: bytes, folder: int) -> None:
        """Take a lesson's counts out. Its weights stay on tokens that the folder still has, until the next fit."""
        self.table.subtract(tokens, folder)
        self._count(tokens, folder, -1)

    def evidence(self, tokens: bytes, own: int = -1) -> Evidence:
        """For a lesson, `own` is its folder, so that its own counts are left out."""
        changes, balances, lessons = self._balances
        if changes != self._changes:
            # A count is worth more in a folder that has had fewer tokens, so the folders' sizes do not matter.
            changes, lessons = self._changes, sum(self.lessons)
            least = constants.BALANCE_LESSONS * sum(self.mass) / max(lessons, 1) + 1
            balances = [least / (mass + least) for mass in self.mass]
            self._balances = changes, balances, lessons
        plain, weighted, sender, length, senders = self.table.sums(tokens, balances, lessons, own)
        scales = (length + constants.LENGTH_OFFSET) ** -0.5, 1 / (senders + constants.SENDER_OFFSET)
        return Evidence(plain, weighted, sender, *scales)

    def summary(self) -> bytes:
        """Everything but the table."""
        rows = zip(self.lessons, self.mass, self.fitted, map(str.encode, self.names), strict=True)
        folders = (_FOLDER.pack(*figures, len(name)) + name for *figures, name in rows)
        return _FIXED.pack(self.steps, *self.slopes) + b"".join(folders)

    @classmethod
    def from_summary(cls, summary: bytes) -> "FolderModel":
        model = cls()
        (model.steps, *slopes), at = _FIXED.unpack_from(summary), _FIXED.size
        model.slopes = tuple(slopes)
        while at < len(summary):
            lessons, mass, fitted, length = _FOLDER.unpack_from(summary, at)
            at += _FOLDER.size + length
            folder = model.number(summary[at - length : at].decode())
            model.lessons[folder], model.mass[folder], model.fitted[folder] = lessons, mass, fitted
        return model

    def _count(self, tokens: bytes, folder: int, lessons: int) -> None:
        self.lessons[folder] += lessons
        self.mass[folder] += lessons * (len(tokens) // kinds.TOKEN_BYTES)
        self._changes += 1
