"""What a replay shows beyond its totals: the trade-off of errors, progress, cut-offs and mistakes."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal
from itertools import pairwise
from typing import NamedTuple

from hamwise.evaluation.measures import cutoff_for, roc_error
from hamwise.evaluation.replay import Scored


class Suggestion(NamedTuple):
    """A spam cut-off, and the percentages that it would have given."""

    allowed_ham_lost: float
    spam_cutoff: float
    ham_lost: float
    spam_missed: float


def scores_of(rows: Sequence[Scored], label: str) -> list[float]:
    return [row.result.score for row in rows if row.label == label]


def trade_off(rows: Sequence[Scored]) -> list[tuple[float, float]]:
    """The shares of ham lost and spam missed at every cut-off, from the lowest up."""
    ham, spam = sorted(scores_of(rows, "ham")), sorted(scores_of(rows, "spam"))
    cutoffs = [-math.inf, *sorted({*ham, *spam})]
    return [(1 - bisect_right(ham, cutoff) / len(ham), bisect_right(spam, cutoff) / len(spam)) for cutoff in cutoffs]


def learning_curve(rows: Sequence[Scored]) -> list[tuple[int, float]]:
    """The (1-ROCA)% within stretches that double in length, each with the number of messages at its end."""
    ends = [len(rows)]
    while ends[-1] >= 40:
        ends.append(ends[-1] // 2)
    points = []
    for start, end in pairwise([0, *reversed(ends)]):
        spam, ham = scores_of(rows[start:end], "spam"), scores_of(rows[start:end], "ham")
        if spam and ham:
            points.append((end, roc_error(spam, ham)))
    return points


def suggest_cutoff(rows: Sequence[Scored], ham_lost: float) -> Suggestion:
    """By probability, which is what a cut-off is compared with: it reaches 1 while scores still differ."""
    ham, spam = ([row.result.probability for row in rows if row.label == label] for label in ("ham", "spam"))
    cutoff = _rounded_up(cutoff_for(ham, ham_lost))
    lost, missed = sum(value > cutoff for value in ham), sum(value <= cutoff for value in spam)
    return Suggestion(ham_lost, cutoff, 100 * lost / len(ham), 100 * missed / len(spam))


def worst_mistakes(rows: Sequence[Scored], label: str, most: int) -> list[int]:
    """The places of the messages of this label that leaned furthest the other way."""
    sign = 1 if label == "ham" else -1
    wrong = [place for place, row in enumerate(rows) if row.label == label and sign * row.result.score > 0]
    return sorted(wrong, key=lambda place: -sign * rows[place].result.score)[:most]


def _rounded_up(probability: float) -> float:
    """Short enough to type, to three digits of its distance from 0 or 1, and never losing more ham."""
    distance = min(probability, 1 - probability)
    if not distance:
        return probability
    step = Decimal(10) ** (math.floor(math.log10(distance)) - 2)
    return float(Decimal(repr(probability)).quantize(step, ROUND_CEILING))
