"""The textbook event models: P(what was observed | one class), from plain counts that live elsewhere."""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from hamwise.textbook.smoothing import Likelihood, Smoothing, log_add, product

# Unsmoothed, a class whose values are all alike would have an infinite density. The share is scikit-learn's, but
# taken of the column's own variance, so that one column's unit cannot blur another column.
VARIANCE_FLOOR = 1e-9
FARTHEST_DEVIATION = 1e100  # its square is still a float
FLOAT_BITS = 1074  # every float is a whole multiple of 2**-1074


class CountHistogram(Counter[int]):
    """For one class, how many words have each count above 0. Counts adding up to n take under sqrt(2n) entries."""

    def move(self, old: int, new: int) -> None:
        """Record that one word's count has changed."""
        if new:
            self[new] += 1
        if old:
            self[old] -= 1
            if not self[old]:
                del self[old]


def bernoulli_all_absent(
    histogram: Mapping[int, int], vocabulary: int, documents: int, smoothing: Smoothing
) -> Likelihood:
    """P(a document has none of the vocabulary's words). Words with equal counts share one factor."""
    never_in_class = vocabulary - sum(words for count, words in histogram.items() if count)
    return product(
        smoothing.likelihood(documents - count, documents, 2).power(words)
        for count, words in {**histogram, 0: never_in_class}.items()
    )


def bernoulli_word(count: int, documents: int, smoothing: Smoothing) -> Likelihood:
    """P(present) / P(absent) for a word that `count` of the class's documents have."""
    present = smoothing.likelihood(count, documents, 2)
    absent = smoothing.likelihood(documents - count, documents, 2)
    return Likelihood(present.log - absent.log, present.zeros - absent.zeros)


def bernoulli(counts: Iterable[int], all_absent: Likelihood, documents: int, smoothing: Smoothing) -> Likelihood:
    """P(exactly these words are present), given the class's count of each one that is in the vocabulary."""
    return product([all_absent, *(bernoulli_word(count, documents, smoothing) for count in counts)])


def multinomial(words: Iterable[tuple[int, int]], total: int, vocabulary: int, smoothing: Smoothing) -> Likelihood:
    """P(this sequence of words), given each one's (count in the class, repeats in the document)."""
    return product(smoothing.likelihood(count, total, vocabulary).power(repeats) for count, repeats in words)


@dataclass(frozen=True)
class Moments:
    """Exact sums, so that taking a number out again leaves no rounding behind.

    `total` is in units of 2**-FLOAT_BITS, and `squares` in the square of that unit.
    """

    count: int = 0
    total: int = 0
    squares: int = 0

    def adding(self, number: float, times: int) -> "Moments":
        numerator, denominator = number.as_integer_ratio()
        shift = FLOAT_BITS + 1 - denominator.bit_length()
        total, squares = (times * numerator) << shift, (times * numerator**2) << (2 * shift)
        return Moments(self.count + times, self.total + total, self.squares + squares)

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.count + other.count, self.total + other.total, self.squares + other.squares)

    @property
    def possible(self) -> bool:
        """Whether any numbers have these sums."""
        if self.count <= 0:
            return self == Moments()
        spread = self.count * self.squares - self.total**2
        return spread == 0 if self.count == 1 else spread >= 0

    @cached_property
    def mean(self) -> float:
        return self.total / (self.count << FLOAT_BITS)

    @cached_property
    def variance(self) -> float:
        """The maximum-likelihood estimate, which divides by n."""
        return (self.count * self.squares - self.total**2) / (self.count << FLOAT_BITS) ** 2


@dataclass(frozen=True)
class Normal:
    """One class's distribution in a column of numbers."""

    rows: int
    mean: float
    variance: float
    smoothed_share: float = 0.0  # of the class that is imaginary rows, which are spread as the whole column is


def normals(classes: Mapping[str, Moments], column: Moments, smoothing: Smoothing) -> dict[str, Normal]:
    """A class without values borrows those of the whole column.

    Imaginary rows are added to a class that varies less than they alone would make it vary. Adding them to every
    class would blur those that are truly narrow, and depart from the textbook where the textbook is right.
    """
    usual = math.fsum(one.count / column.count * one.variance for one in classes.values() if one.count)
    least = max(VARIANCE_FLOOR * column.variance, sys.float_info.min)
    found = {}
    for label, own in classes.items():
        moments = own if own.count else column
        share = smoothing.weight / (own.count + smoothing.weight) if own.count else 0.0
        if moments.variance > share * usual:
            share = 0.0
        variance = (1 - share) * moments.variance + share * column.variance
        found[label] = Normal(own.count, moments.mean, max(variance, least), share)
    return found


def gaussian(number: float, normal: Normal, column: Moments) -> Likelihood:
    """The density at `number`. In a smoothed class, a new value costs about what a new category would."""
    own, share = _log_density(number, normal.mean, normal.variance), normal.smoothed_share
    if not 0 < share < 1:
        return Likelihood(own)
    anywhere = _log_density(number, column.mean, column.variance)
    return Likelihood(log_add(math.log1p(-share) + own, math.log(share) + anywhere))


def _log_density(number: float, mean: float, variance: float) -> float:
    deviations = min(abs(number - mean) / math.sqrt(variance), FARTHEST_DEVIATION)
    return -(math.log(math.tau * variance) + deviations**2) / 2
