"""From evidence to log-odds that mean what they say. docs/internals/spam-classifier.md has the formulas."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hamwise.classifiers.spam import constants, regression
from hamwise.classifiers.spam.regression import logistic


class Evidence(NamedTuple):
    """What the counts say of one message."""

    plain: float
    weighted: float
    raw: float  # the two together
    length_factor: float  # 1 for a text of some length, and more if it has a header too
    ham_coverage: float  # the share of its length in tokens that some ham lesson has
    spam_coverage: float


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0
    length_factor: float = 1.0  # this and the coverages are what all but the oddest lessons have
    ham_coverage: float = 1.0
    spam_coverage: float = 1.0
    noise: float = 0.0  # the share of lessons that seem to have the wrong label
    caught: float = 0.0  # the share of the spam lessons that would have been, had each not been taught

    def baseline(self, evidence: Evidence) -> float:
        """A positive intercept counts the lack of ham clues against a message, as far as it is long enough for any."""
        return min(self.intercept, self.intercept * min(evidence.length_factor / self.length_factor, 1))

    def calibrated_score(self, evidence: Evidence) -> float:
        return self.slope * evidence.raw + self.baseline(evidence)

    def log_odds(self, evidence: Evidence) -> float:
        """Calibration holds for mail like the lessons. The less a message is like its class, the less sure it is."""
        score = self.calibrated_score(evidence)
        coverage = (
            evidence.spam_coverage / self.spam_coverage if score > 0 else evidence.ham_coverage / self.ham_coverage
        )
        if coverage >= 1 or abs(score) <= constants.UNSURE_SCORE:
            return score
        unsure = math.copysign(constants.UNSURE_SCORE, score)
        return unsure + (score - unsure) * math.pow(coverage, constants.COVERAGE_POWER)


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
    faint_spam = _quantile((lesson.raw for lesson in spam), constants.FAINT_SPAM)
    excess = slope * faint_spam + intercept - constants.FAINT_SPAM_SCORE
    intercept -= min(max(excess, 0), constants.FARTHEST_MOVE)
    length_factor = _usual((lesson.length_factor for lesson in ham), least=1)
    ham_coverage = _usual((lesson.ham_coverage for lesson in ham), least=constants.LEAST_COVERAGE)
    spam_coverage = min(
        _usual((lesson.spam_coverage for lesson in spam), least=constants.LEAST_COVERAGE), constants.MOST_COVERAGE
    )
    fitted = Calibration(slope, intercept, length_factor, ham_coverage, spam_coverage, noise)
    return fitted._replace(caught=sum(is_right(fitted.log_odds(lesson), spam=True) for lesson in spam) / len(spam))


def _fit_as_equals(ham: Sequence[Evidence], spam: Sequence[Evidence]) -> regression.Curve:
    boundary = expected_boundary(len(ham), len(spam))
    curve = regression.fit(
        [lesson.raw - boundary for lesson in (*ham, *spam)],
        [False] * len(ham) + [True] * len(spam),
        _expected_slope(len(ham), len(spam)),
        slope_precision=constants.SLOPE_PRECISION,
        intercept_precision=constants.BOUNDARY_PRECISION,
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
