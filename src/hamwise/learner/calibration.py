"""From raw scores to log-odds that mean what they say."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_ROUNDS = 25  # each guesses which labels are wrong, then takes one step of Newton's method


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0
    noise: float = 0.002  # the share of lessons that seem to have the wrong label


def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds)) if log_odds >= 0 else (odds := math.exp(log_odds)) / (1 + odds)


def fit(scores: Sequence[float], labels: Sequence[bool], expected_slope: float) -> Calibration:
    """Logistic regression on scores that did not see their own label, allowing for a share of wrong labels."""
    slope, intercept, noise = expected_slope, 0.0, 0.01
    points = _binned(scores, labels)
    # Weak priors keep the fit finite where the scores part the classes cleanly.
    stiffness = 4 / expected_slope**2
    for _ in range(_ROUNDS):
        slope_gradient, intercept_gradient = stiffness * (expected_slope - slope), -intercept
        slope_curve, cross_curve, intercept_curve, wrong = stiffness, 0.0, 1.0, 0.0
        for score, spam, count in points:
            predicted = logistic(slope * score + intercept)
            as_spam, as_ham = (1 - noise, noise) if spam else (noise, 1 - noise)
            truly_spam = predicted * as_spam / (predicted * as_spam + (1 - predicted) * as_ham)
            wrong += count * (1 - truly_spam if spam else truly_spam)
            error, curve = count * (truly_spam - predicted), count * predicted * (1 - predicted)
            slope_gradient += error * score
            intercept_gradient += error
            slope_curve += curve * score * score
            cross_curve += curve * score
            intercept_curve += curve
        determinant = slope_curve * intercept_curve - cross_curve**2
        slope_step = (intercept_curve * slope_gradient - cross_curve * intercept_gradient) / determinant
        intercept_step = (slope_curve * intercept_gradient - cross_curve * slope_gradient) / determinant
        slope = min(max(slope + slope_step, slope / 2, expected_slope / 2), slope * 2)
        intercept += min(max(intercept_step, -1), 1)
        noise = (wrong + 0.2) / (len(scores) + 100)
    return Calibration(slope, intercept, noise)


def _binned(scores: Sequence[float], labels: Sequence[bool]) -> list[tuple[float, bool, int]]:
    """Scores rounded to a twentieth of their mean size, so that the fit's cost does not grow with the lessons."""
    step = math.fsum(map(abs, scores)) / max(len(scores), 1) / 20 or 1.0
    bins: dict[tuple[int, bool], int] = {}
    for score, spam in zip(scores, labels, strict=True):
        place = round(score / step), spam
        bins[place] = bins.get(place, 0) + 1
    return [(steps * step, spam, count) for (steps, spam), count in bins.items()]
