"""Logistic regression on one score, allowing for a share of wrong labels."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_ROUNDS = 25  # each guesses which labels are wrong, then takes one step of Newton's method
_BINS = 20  # to the mean size of a score, so that a round's cost does not grow with the lessons
_FIRST_NOISE = 0.01
_IMAGINED_WRONG, _IMAGINED_LABELS = 0.2, 100  # keep the share of wrong labels above 0


class Curve(NamedTuple):
    slope: float
    intercept: float
    noise: float  # the share of labels that seem wrong


def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds)) if log_odds >= 0 else (odds := math.exp(log_odds)) / (1 + odds)


def fit(scores: Sequence[float], labels: Sequence[bool], expected_slope: float) -> Curve:
    """The most probable curve, given normal priors: the slope's about `expected_slope`, the intercept's about 0.

    Folders' sizes say what was kept, not what will come, so each class counts as many labels as the smaller has.
    The priors are weak: they only keep the fit finite where the scores part the classes cleanly.
    """
    slope, intercept, noise = expected_slope, 0.0, _FIRST_NOISE
    points = _binned(scores, labels)
    sizes = max(labels.count(False), 1), max(labels.count(True), 1)
    stiffness = 1 / (expected_slope / 2) ** 2
    for _ in range(_ROUNDS):
        slope_gradient, intercept_gradient = stiffness * (expected_slope - slope), -intercept
        slope_curvature, cross_curvature, intercept_curvature, wrong = stiffness, 0.0, 1.0, 0.0
        for score, spam, count in points:
            predicted = logistic(slope * score + intercept)
            as_spam, as_ham = (1 - noise, noise) if spam else (noise, 1 - noise)
            truly_spam = predicted * as_spam / (predicted * as_spam + (1 - predicted) * as_ham)
            wrong += count * (1 - truly_spam if spam else truly_spam)
            weight = count * min(sizes) / sizes[spam]
            error, curvature = weight * (truly_spam - predicted), weight * predicted * (1 - predicted)
            slope_gradient += error * score
            intercept_gradient += error
            slope_curvature += curvature * score * score
            cross_curvature += curvature * score
            intercept_curvature += curvature
        determinant = slope_curvature * intercept_curvature - cross_curvature**2
        slope_step = (intercept_curvature * slope_gradient - cross_curvature * intercept_gradient) / determinant
        intercept_step = (slope_curvature * intercept_gradient - cross_curvature * slope_gradient) / determinant
        # Far from the answer a whole step overshoots.
        slope = min(max(slope + slope_step, slope / 2, expected_slope / 2), slope * 2)
        intercept += min(max(intercept_step, -1), 1)
        noise = (wrong + _IMAGINED_WRONG) / (len(scores) + _IMAGINED_LABELS)
    return Curve(slope, intercept, noise)


def _binned(scores: Sequence[float], labels: Sequence[bool]) -> list[tuple[float, bool, int]]:
    step = math.fsum(map(abs, scores)) / max(len(scores), 1) / _BINS or 1.0
    bins = Counter((round(score / step), spam) for score, spam in zip(scores, labels, strict=True))
    return [(steps * step, spam, count) for (steps, spam), count in bins.items()]
