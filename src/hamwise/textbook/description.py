"""What a `NaiveBayes` has learned, as the figures that its predictions multiply."""

from dataclasses import dataclass

from hamwise.textbook.events import Normal


@dataclass(frozen=True)
class Categories:
    likelihoods: dict[str, dict[str, float]]  # P(category | class), the commonest category first


@dataclass(frozen=True)
class Numbers:
    normals: dict[str, Normal]  # by class; none if the column does not vary


@dataclass(frozen=True)
class TellingWord:
    word: str
    count: int
    likelihood: float  # P(word | class)
    elsewhere: float  # the same, for all other classes taken as one


@dataclass(frozen=True)
class Words:
    vocabulary: int
    telling: dict[str, list[TellingWord]]  # by class, the highest ratio of likelihoods first


@dataclass(frozen=True)
class Description:
    rows: dict[str, int]
    priors: dict[str, float]
    columns: dict[str, Categories | Numbers | Words]
