"""What `NaiveBayes` remembers of each kind of column."""

import heapq
import reprlib
from collections import Counter
from collections.abc import Collection, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar, cast

from hamwise.textbook import events
from hamwise.textbook.description import Categories, Numbers, TellingWord, Words
from hamwise.textbook.events import FLOAT_BITS, CountHistogram, Moments, Normal
from hamwise.textbook.smoothing import Likelihood, Smoothing
from hamwise.textbook.words import words

Kind: TypeAlias = Literal["category", "number", "multinomial", "bernoulli"]
Bag: TypeAlias = Mapping[str, int]
Value = TypeVar("Value")

LARGEST_NUMBER = 1e150  # variances are squares, and floats end near 1e308
LARGEST_COUNT = 2**53


class Evidence(NamedTuple):
    """One cell's likelihood in each class; none if the cell says nothing."""

    likelihoods: dict[str, Likelihood]
    note: str = ""


class Column(Protocol[Value]):
    def read(self, cell: object) -> Value:
        """The cell as this column counts it, or a ValueError saying what was expected."""

    def filled(self, label: str) -> int:
        """How many of the class's rows had a value here."""

    def holds(self, value: Value, label: str) -> bool:
        """Whether the counts would still be possible without this value."""

    def add(self, value: Value, label: str, times: int) -> None:
        """Learn with 1, forget with -1."""

    def evidence(self, value: Value, labels: Collection[str]) -> Evidence: ...

    def describe(self, labels: Collection[str], most_words: int) -> Categories | Numbers | Words: ...

    def dump(self, label: str) -> dict[str, Any]: ...

    def restore(self, label: str, saved: Mapping[str, Any]) -> None:
        """Take in what `dump` gave, or raise ValueError."""


def checked_count(count: object, most: int = LARGEST_COUNT) -> int:
    if type(count) is not int or not 1 <= count <= most:
        raise ValueError(f"{count!r} is not a possible count")
    return count


class _CountedColumn:
    """Counts of categories or words by class. Nothing is kept at 0, so forgetting shrinks the vocabulary."""

    def __init__(self, smoothing: Smoothing) -> None:
        self.smoothing = smoothing
        self.counts: dict[str, Counter[str]] = {}
        self.vocabulary: Counter[str] = Counter()
        self.rows: Counter[str] = Counter()
        self.totals: Counter[str] = Counter()

    def filled(self, label: str) -> int:
        return self.rows[label]

    def count(self, word: str, label: str) -> int:
        return self.counts[label].get(word, 0) if label in self.counts else 0

    def holds(self, value: Bag, label: str) -> bool:
        if not self.rows[label] or (self.rows[label] == 1 and self.totals[label] != sum(value.values())):
            return False
        return all(self.count(word, label) >= repeats for word, repeats in value.items())

    def add(self, value: Bag, label: str, times: int) -> None:
        if label not in self.counts:
            self.counts[label] = Counter()
        for word, repeats in value.items():
            tally(self.counts[label], word, times * repeats)
            tally(self.vocabulary, word, times * repeats)
        tally(self.totals, label, times * sum(value.values()))
        tally(self.rows, label, times)
        if not self.rows[label]:
            del self.counts[label]

    def dump(self, label: str) -> dict[str, Any]:
        return {"rows": self.rows[label], "counts": dict(sorted(self.counts[label].items()))}

    def restore(self, label: str, saved: Mapping[str, Any]) -> None:
        self.add({word: checked_count(count) for word, count in saved["counts"].items()}, label, 1)
        self.rows[label] = checked_count(saved["rows"])


def tally(counts: Counter[str], key: str, change: int) -> None:
    if count := counts.get(key, 0) + change:
        counts[key] = count
    else:
        counts.pop(key, None)


class CategoryColumn(_CountedColumn):
    def read(self, cell: object) -> Bag:
        if isinstance(cell, str | bool):
            return {str(cell): 1}
        if isinstance(cell, Real):
            return {str(cell).removesuffix(".0"): 1}  # one gap turns a column of 3s into 3.0s in numpy
        raise ValueError("a string, a number or a boolean")

    def evidence(self, value: Bag, labels: Collection[str]) -> Evidence:
        (category,) = value
        if category not in self.vocabulary:
            return Evidence({}, "never seen in any class, so left out")
        return Evidence({label: self._likelihood(category, label) for label in labels})

    def describe(self, labels: Collection[str], most_words: int) -> Categories:
        ordered = sorted(self.vocabulary, key=lambda category: (-self.vocabulary[category], category))
        return Categories(
            {one: {label: self._likelihood(one, label).probability for label in labels} for one in ordered}
        )

    def _likelihood(self, category: str, label: str) -> Likelihood:
        return self.smoothing.likelihood(self.count(category, label), self.rows[label], len(self.vocabulary))

    def restore(self, label: str, saved: Mapping[str, Any]) -> None:
        super().restore(label, saved)
        if self.totals[label] != self.rows[label]:
            raise ValueError(f"the categories of {label!r} do not add up to its rows")


class _TextColumn(_CountedColumn):
    def read(self, cell: object) -> Bag:
        if isinstance(cell, str):
            return Counter(words(cell))
        if isinstance(cell, Mapping) and all(
            isinstance(word, str) and isinstance(count, Real) and not count < 0 and count <= 2**32 and count % 1 == 0
            for word, count in cell.items()
        ):
            return {word: int(count) for word, count in cell.items() if count}
        raise ValueError("a text, or words mapped to whole counts")

    def known(self, value: Bag) -> tuple[Bag, str]:
        """The words that are in the vocabulary, and a note on the rest."""
        known = {word: repeats for word, repeats in value.items() if word in self.vocabulary}
        unseen = len(value) - len(known)
        return known, f"{unseen} of {len(value)} words never seen in any class, so left out" if unseen else ""

    def describe(self, labels: Collection[str], most_words: int) -> Words:
        return Words(len(self.vocabulary), {label: self._most_telling(label, most_words) for label in labels})

    def _trials(self) -> tuple[Counter[str], int]:
        """What each class's counts are out of, and how many outcomes a trial has."""
        return self.totals, len(self.vocabulary)

    def _most_telling(self, label: str, most: int) -> list[TellingWord]:
        trials, outcomes = self._trials()
        other_trials = trials.total() - trials[label]
        ranked = []
        for word, count in self.counts.get(label, {}).items():
            here = self.smoothing.likelihood(count, trials[label], outcomes)
            rest = self.smoothing.likelihood(self.vocabulary[word] - count, other_trials, outcomes)
            if here.true_log > rest.true_log:
                telling = TellingWord(word, count, here.probability, rest.probability)
                ranked.append((-rest.zeros, rest.log - here.log, word, telling))
        return [rank[-1] for rank in heapq.nsmallest(most, ranked)]


class MultinomialColumn(_TextColumn):
    def evidence(self, value: Bag, labels: Collection[str]) -> Evidence:
        known, note = self.known(value)
        likelihoods = {}
        for label in labels:
            counts = ((self.count(word, label), repeats) for word, repeats in known.items())
            likelihoods[label] = events.multinomial(counts, self.totals[label], len(self.vocabulary), self.smoothing)
        return Evidence(likelihoods, note)


class BernoulliColumn(_TextColumn):
    def __init__(self, smoothing: Smoothing) -> None:
        super().__init__(smoothing)
        self.histograms: dict[str, CountHistogram] = {}
        self.all_absent: dict[str, Likelihood] = {}

    def read(self, cell: object) -> Bag:
        return dict.fromkeys(super().read(cell), 1)

    def holds(self, value: Bag, label: str) -> bool:
        if not super().holds(value, label):
            return False
        rows = self.rows[label]  # a word that every row had must be in this one too
        return self.histograms[label][rows] == sum(self.count(word, label) == rows for word in value)

    def add(self, value: Bag, label: str, times: int) -> None:
        histogram = self.histograms.setdefault(label, CountHistogram())
        for word, repeats in value.items():
            count = self.count(word, label)
            histogram.move(count, count + times * repeats)
        super().add(value, label, times)
        self.all_absent.clear()

    def evidence(self, value: Bag, labels: Collection[str]) -> Evidence:
        known, note = self.known(value)
        likelihoods = {}
        for label in labels:
            rows = self.rows[label]
            if label not in self.all_absent:
                histogram: Mapping[int, int] = self.histograms.get(label, {})
                vocabulary = len(self.vocabulary)
                self.all_absent[label] = events.bernoulli_all_absent(histogram, vocabulary, rows, self.smoothing)
            counts = (self.count(word, label) for word in known)
            likelihoods[label] = events.bernoulli(counts, self.all_absent[label], rows, self.smoothing)
        return Evidence(likelihoods, note)

    def restore(self, label: str, saved: Mapping[str, Any]) -> None:
        super().restore(label, saved)
        checked_count(max(self.histograms[label], default=1), most=self.rows[label])

    def _trials(self) -> tuple[Counter[str], int]:
        return self.rows, 2


class NumberColumn:
    # For pickles of 0.1.0, which lack these, and so go on predicting as they did.
    smoothing = Smoothing(0.0)
    fitted: tuple[Moments, dict[str, Normal]] | None = None

    def __init__(self, smoothing: Smoothing) -> None:
        self.smoothing = smoothing
        self.moments: dict[str, Moments] = {}

    def read(self, cell: object) -> float:
        if not isinstance(cell, Real | Decimal) or not -LARGEST_NUMBER <= cast(float, cell) <= LARGEST_NUMBER:
            raise ValueError(f"a number within ±{LARGEST_NUMBER:g}")
        return float(cell)

    def _of(self, label: str) -> Moments:
        return self.moments.get(label) or Moments()

    def filled(self, label: str) -> int:
        return self._of(label).count

    def holds(self, value: float, label: str) -> bool:
        return self._of(label).adding(value, -1).possible

    def add(self, value: float, label: str, times: int) -> None:
        self.moments[label] = self._of(label).adding(value, times)
        if not self.moments[label].count:
            del self.moments[label]
        self.fitted = None

    def evidence(self, value: float, labels: Collection[str]) -> Evidence:
        pooled, normals = self._fit(labels)
        if not normals:
            return Evidence({}, "the values learned do not vary, so left out")
        smoothed = sorted(label for label in labels if normals[label].smoothed_share)
        note = f"smoothed, as it hardly varies in {reprlib.repr(smoothed)[1:-1]}" if smoothed else ""
        return Evidence({label: events.gaussian(value, normals[label], pooled) for label in labels}, note)

    def describe(self, labels: Collection[str], most_words: int) -> Numbers:
        normals = self._fit(labels)[1]
        return Numbers({label: normals[label] for label in labels if normals})

    def _fit(self, labels: Collection[str]) -> tuple[Moments, dict[str, Normal]]:
        # A new class may have come with no value here.
        if self.fitted is None or (self.fitted[1] and not all(map(self.fitted[1].__contains__, labels))):
            pooled = sum(self.moments.values(), Moments())
            classes = {label: self._of(label) for label in labels}
            self.fitted = (
                pooled,
                events.normals(classes, pooled, self.smoothing) if pooled.count and pooled.variance else {},
            )
        return self.fitted

    def dump(self, label: str) -> dict[str, Any]:
        moments = self.moments[label]
        total, squares = Fraction(moments.total, 2**FLOAT_BITS), Fraction(moments.squares, 4**FLOAT_BITS)
        return {"rows": moments.count, "sum": str(total), "sum_of_squares": str(squares)}

    def restore(self, label: str, saved: Mapping[str, Any]) -> None:
        total, squares = _scaled(saved["sum"], FLOAT_BITS), _scaled(saved["sum_of_squares"], 2 * FLOAT_BITS)
        moments = Moments(checked_count(saved["rows"]), total, squares)
        if not moments.possible or squares > Moments().adding(LARGEST_NUMBER, moments.count).squares:
            raise ValueError(f"no numbers have the sums given for {label!r}")
        self.moments[label] = moments


def _scaled(fraction: str, bits: int) -> int:
    numerator, _, denominator = fraction.partition("/")
    scaled, remainder = divmod(int(numerator) << bits, int(denominator or 1))
    if remainder:
        raise ValueError("a sum is not one that floats can have")
    return scaled


def new_column(kind: Kind, smoothing: Smoothing) -> Column[Any]:
    if kind == "number":
        return NumberColumn(smoothing)
    if kind == "category":
        return CategoryColumn(smoothing)
    return BernoulliColumn(smoothing) if kind == "bernoulli" else MultinomialColumn(smoothing)
