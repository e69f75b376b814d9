"""The field's measures of a filter. Every rate is a percentage."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.evaluation.confusion import Confusion
from hamwise.evaluation.grids import Grid
from hamwise.evaluation.replay import Scored

_BANDS = 10  # of probability, in which calibration is measured


class Measures(NamedTuple):
    spam: int
    ham: int
    roc_error: float  # (1-ROCA)%
    ham_lost: float  # called spam
    spam_missed: float  # called ham or unsure
    unsure: float
    spam_missed_at_strict: float  # with the cut-off that loses 0.1% of ham
    calibration_error: float


class Band(NamedTuple):
    """The messages that were given about the same probability."""

    messages: int
    predicted: float
    observed: float


def measure(rows: Sequence[Scored]) -> Measures:
    spam, ham = ([row.result for row in rows if row.label == label] for label in ("spam", "ham"))
    if not (spam and ham):
        raise InputError(f"there is no {'ham' if spam else 'spam'} to measure on; give both spam and ham")
    spam_scores, ham_scores = [result.score for result in spam], [result.score for result in ham]
    strict = cutoff_for(ham_scores, 0.1)
    return Measures(
        spam=len(spam),
        ham=len(ham),
        roc_error=roc_error(spam_scores, ham_scores),
        ham_lost=100 * sum(result.verdict == "spam" for result in ham) / len(ham),
        spam_missed=100 * sum(result.verdict != "spam" for result in spam) / len(spam),
        unsure=100 * sum(row.result.verdict == "unsure" for row in rows) / len(rows),
        spam_missed_at_strict=100 * sum(score <= strict for score in spam_scores) / len(spam),
        calibration_error=100
        * sum(size * abs(said - seen) for size, said, seen in calibration_bands(rows))
        / len(rows),
    )


def confusion_of(rows: Sequence[Scored]) -> Confusion:
    return Confusion(((row.label, row.result.verdict) for row in rows), ["unsure"])


def confusion_grids(runs: Mapping[str, Sequence[Scored]]) -> list[list[Grid]]:
    """For each method, which is named if there are several."""
    return [
        [
            grid._replace(title=f"{grid.title} ({name})") if len(runs) > 1 else grid
            for grid in confusion_of(rows).grids()
        ]
        for name, rows in runs.items()
    ]


def readable(measures: Measures) -> dict[str, str]:
    return {
        "(1-ROCA)%": f"{measures.roc_error:.4f}",
        "Ham lost": f"{measures.ham_lost:.2f}%",
        "Spam missed": f"{measures.spam_missed:.2f}%",
        "Unsure": f"{measures.unsure:.2f}%",
        "Spam missed at 0.1% ham lost": f"{measures.spam_missed_at_strict:.2f}%",
        "Calibration error": f"{measures.calibration_error:.2f}%",
    }


def roc_error(spam_scores: Sequence[float], ham_scores: Sequence[float]) -> float:
    """The chance that a ham outscores a spam, ties counting half."""
    ordered = sorted(spam_scores)
    outscored = sum(bisect_left(ordered, score) + bisect_right(ordered, score) for score in ham_scores) / 2
    return 100 * outscored / len(spam_scores) / len(ham_scores)


def cutoff_for(ham_scores: Sequence[float], ham_lost: float) -> float:
    """The lowest score that at most `ham_lost` percent of the ham is above."""
    return sorted(ham_scores, reverse=True)[min(int(len(ham_scores) * ham_lost / 100), len(ham_scores) - 1)]


def calibration_bands(rows: Sequence[Scored]) -> list[Band]:
    bands: list[list[Scored]] = [[] for _ in range(_BANDS)]
    for row in rows:
        bands[min(int(row.result.probability * _BANDS), _BANDS - 1)].append(row)
    return [
        Band(
            len(band),
            sum(row.result.probability for row in band) / len(band),
            sum(row.label == "spam" for row in band) / len(band),
        )
        for band in bands
        if band
    ]
