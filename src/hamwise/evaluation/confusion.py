"""The confusion matrix of any number of classes, and the textbook measures that follow from it, from 0 to 1."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from hamwise.evaluation.grids import Grid

LARGEST_MATRIX = 20  # classes; beyond it the commonest mistakes are shown instead


class Quality(NamedTuple):
    precision: float  # of what was given the class, the share that was right; 0 if nothing was
    recall: float  # of the class, the share that was given it
    f1: float


class Confusion:
    """From (true class, answer) pairs. `other_answers` are those that are no class, such as "unsure"."""

    def __init__(self, pairs: Iterable[tuple[str, str]], other_answers: Sequence[str] = ()) -> None:
        self.counts = Counter(pairs)
        self.sizes: Counter[str] = Counter()
        self._given: Counter[str] = Counter()
        for (true, answer), count in self.counts.items():
            self.sizes[true] += count
            self._given[answer] += count
        self.classes = sorted(self.sizes)
        self.answers = list(dict.fromkeys([*self.classes, *other_answers, *sorted(self._given)]))
        self.total = self.counts.total()
        self.right = sum(self.counts[label, label] for label in self.classes)

    @property
    def accuracy(self) -> float:
        return self.right / self.total

    def quality(self, label: str) -> Quality:
        right, given, size = self.counts[label, label], self._given[label], self.sizes[label]
        return Quality(right / (given or 1), right / (size or 1), 2 * right / (given + size or 1))

    def average(self) -> Quality:
        """The macro average, in which each class counts alike."""
        return Quality(*map(fmean, zip(*map(self.quality, self.classes), strict=True)))

    def as_json(self, positive: str | None = None) -> dict[str, Any]:
        """The leading precision, recall and F1 are those of the `positive` class, or else the average."""
        return {
            "accuracy": self.accuracy,
            **(self.average() if positive is None else self.quality(positive))._asdict(),
            "classes": {label: self.quality(label)._asdict() for label in self.classes},
            "confusion": {
                true: {answer: self.counts[true, answer] for answer in self.answers} for true in self.classes
            },
        }

    def grids(self) -> list[Grid]:
        qualities = [*((label, self.quality(label)) for label in self.classes), ("(average)", self.average())]
        rows = [[name, *(f"{share:.2%}" for share in quality)] for name, quality in qualities]
        return [self._matrix(), Grid("Each class against the rest", ["Class", "Precision", "Recall", "F1"], rows)]

    def _matrix(self) -> Grid:
        if len(self.classes) <= LARGEST_MATRIX:
            rows = [[true, *(f"{self.counts[true, answer]:,}" for answer in self.answers)] for true in self.classes]
            return Grid("Confusion matrix", ["True \\ predicted", *self.answers], rows)
        wrong = [[true, answer, f"{count:,}"] for (true, answer), count in self.counts.most_common() if true != answer]
        title = "The commonest mistakes; --json has the whole confusion matrix"
        return Grid(title, ["True", "Predicted", "Count"], wrong[:LARGEST_MATRIX], labels=2)
