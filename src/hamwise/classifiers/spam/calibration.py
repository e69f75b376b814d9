"""From evidence to log-odds that mean what they say. docs/internals/spam-classifier.md has the formulas."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hamwise.classifiers.spam import constants, regression
from hamwise.classifiers.spam.regression import logistic

__all__ = ["Calibration", "Evidence", "calibrate", "expected_boundary", "is_right", "logistic"]


class Evidence(NamedTuple):
    """What the counts say of one message."""

    plain: float
    weighted: float
    raw: float  # the two together
    room: float  # for clues: 1 for a text of some length, and more if it has a header too
    like_ham: float  # the share of its say in tokens that some ham lesson has
    like_spam: float


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0
    room: float = 1.0  # this and the likenesses are what all but the oddest lessons have
    like_ham: float = 1.0
    like_spam: float = 1.0
    noise: float = 0.0  # the share of lessons that seem to have the wrong label
    caught: float = 0.0  # the share of the spam lessons that would have been, had each not been taught

    def baseline(self, evidence: Evidence) -> float:
        """A positive intercept counts the lack of ham clues against a message, as far as it has room for them."""
        return min(self.intercept, self.intercept * min(evidence.room / self.room, 1))

    def at_face_value(self, evidence: Evidence) -> float:
        return self.slope * evidence.raw + self.baseline(evidence)

    def log_odds(self, evidence: Evidence) -> float:
        """Calibration holds for mail like the lessons. The less a message is like its class, the less sure it is."""
        score = self.at_face_value(evidence)
        likeness = evidence.like_spam / self.like_spam if score > 0 else evidence.like_ham / self.like_ham
        if likeness >= 1 or abs(score) <= constants.UNSURE_SCORE:
            return score
        unsure = math.copysign(constants.UNSURE_SCORE, score)
        return unsure + (score - unsure) * math.pow(likeness, constants.UNLIKE_POWER)


def is_right(log_odds: float, spam: bool) -> bool:
    """Whether the default cut-offs give the score this verdict."""
    return logistic(log_odds) > constants.SPAM_CUTOFF if spam else logistic(log_odds) <= constants.HAM_CUTOFF


def expected_boundary(ham: float, spam: float) -> float:
    """The raw score at which the classes are equally likely, going only by their lessons' numbers."""
    return constants.BOUNDARY_BY_IMBALANCE * math.log(max(spam, 1) / max(ham, 1))


def calibrate(ham: Sequence[Evidence], spam: Sequence[Evidence]) -> Calibration:
    """From the evidence on each lesson without its own counts."""
    if not ham or not spam:
        return Calibration()
    slope, intercept, noise = _fit_as_equals(ham, spam)
    intercept += math.log(constants.SPAM_ODDS)
    # Where the classes lie far apart, unseen kinds of ham fall in the gap, so the cut-off moves to the spam's edge.
    faint_spam = _quantile((one.raw for one in spam), constants.FAINT_SPAM)
    excess = slope * faint_spam + intercept - constants.FAINT_SPAM_SCORE
    intercept -= min(max(excess, 0), constants.FARTHEST_MOVE)
    room = _usual((one.room for one in ham), least=1)
    like_ham = _usual((one.like_ham for one in ham), least=constants.LEAST_LIKENESS)
    like_spam = min(_usual((one.like_spam for one in spam), least=constants.LEAST_LIKENESS), constants.MOST_LIKENESS)
    fitted = Calibration(slope, intercept, room, like_ham, like_spam, noise)
    return fitted._replace(caught=sum(is_right(fitted.log_odds(one), spam=True) for one in spam) / len(spam))


def _fit_as_equals(ham: Sequence[Evidence], spam: Sequence[Evidence]) -> regression.Curve:
    boundary = expected_boundary(len(ham), len(spam))
    curve = regression.fit(
        [one.raw - boundary for one in (*ham, *spam)],
        [False] * len(ham) + [True] * len(spam),
        _expected_slope(len(ham), len(spam)),
        slope_firmness=constants.SLOPE_FIRMNESS,
        intercept_firmness=constants.BOUNDARY_FIRMNESS,
    )
    return curve._replace(intercept=curve.intercept - curve.slope * boundary)


def _expected_slope(ham: int, spam: int) -> float:
    by_all = constants.FIRST_SLOPE + constants.SLOPE_PER_DECADE * math.log10(ham * spam)
    return by_all * ham / (ham + constants.HANDFUL_OF_HAM)


def _usual(values: Iterable[float], least: float) -> float:
    return max(_quantile(values, constants.ODD_SHARE), least)


def _quantile(values: Iterable[float], share: float) -> float:
    """`statistics` has this, but takes too long to import for a process that judges one message."""
    ordered = sorted(values)
    place = share * (len(ordered) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place % 1)
