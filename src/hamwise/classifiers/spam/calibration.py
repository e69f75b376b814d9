"""From evidence to log-odds that mean what they say. docs/internals/spam-classifier.md has the formulas."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hamwise.classifiers.spam import constants
from hamwise.classifiers.spam.regression import logistic

_A_HANDFUL = 15  # fewer lessons add no more caution, so that first corrections take effect, unless spam outnumbers ham
_AT_THE_CUTOFF = math.log(constants.SPAM_CUTOFF / (1 - constants.SPAM_CUTOFF))


class Evidence(NamedTuple):
    """What the counts say of one message."""

    balance: float  # the logarithm of its evidence for spam over its evidence for ham
    plain_balance: float  # the same by the plain counts
    ham_coverage: float  # the share of its length in tokens that some ham lesson has
    spam_coverage: float
    familiarity: float  # from 0 to 1: how far good mail of its kind and language was taught, or it copies spam
    conduct: float  # log-odds


class Calibration(NamedTuple):
    boundary: float = constants.BOUNDARY  # the balance at the spam cut-off, before the lessons' numbers are allowed for
    ham_coverage: float = 1.0  # this and the next are what three in four held-out lessons reach
    spam_coverage: float = 1.0
    noise: float = 0.0  # the share of lessons that seem to have the wrong label
    caught: float = 0.0  # the share of the held-out spam

    def intercept(self, ham: float, spam: float) -> float:
        """For a model with these numbers of lessons."""
        by_numbers = constants.MORE_BY_SPAM * math.log(spam or 1) - constants.LESS_BY_HAM * math.log(ham or 1)
        by_numbers += constants.BY_SCARCITY / max(min(ham, spam), _A_HANDFUL * min(ham / (spam or 1), 1), 1)
        return _AT_THE_CUTOFF - constants.SLOPE * (self.boundary + by_numbers)

    def doubted(self, score: float, evidence: Evidence) -> float:
        """A score holds for mail like the lessons."""
        if score > 0:  # squared, as a false accusation costs more
            coverage = (evidence.spam_coverage / self.spam_coverage) ** 2
        else:
            coverage = evidence.ham_coverage / self.ham_coverage
        unsure = max(-constants.UNSURE_SCORE, min(score, constants.UNSURE_SCORE))
        score = unsure + (score - unsure) * min(coverage, 1)
        return score * evidence.familiarity if score > 0 else score


def conduct_kept(evidence: Evidence) -> float:
    """Conduct is a prior, so it gives way as the message comes close to lessons that speak against it."""
    coverage = evidence.ham_coverage if evidence.conduct > 0 else evidence.spam_coverage
    return 1 - math.pow(coverage, constants.COPY_POWER)


def is_right(log_odds: float, spam: bool) -> bool:
    """Whether the default cut-offs give the score this verdict."""
    return logistic(log_odds) > constants.SPAM_CUTOFF if spam else logistic(log_odds) <= constants.HAM_CUTOFF


def calibrate(ham: Sequence[Evidence], spam: Sequence[Evidence], noise: float) -> Calibration:
    """From the evidence on held-out lessons. Quartiles are moved neither by wrong labels nor by some near copies."""
    if min(len(ham), len(spam)) < 2:  # a class's only lesson was judged by a model without that class
        return Calibration(noise=noise)
    ham_edge = -_lower_quartile(-lesson.balance for lesson in ham)
    spam_edge = min(max(_lower_quartile(lesson.balance for lesson in spam), ham_edge), constants.FARTHEST_SPAM)
    boundary = constants.BOUNDARY + constants.TOWARDS_HAM * ham_edge + constants.TOWARDS_SPAM * spam_edge
    return Calibration(
        max(boundary, ham_edge + constants.CLEARANCE),
        _lower_quartile(lesson.ham_coverage for lesson in ham) or 1.0,
        min(_lower_quartile(lesson.spam_coverage for lesson in spam) or 1, constants.MOST_COVERAGE),
        noise,
    )


def _lower_quartile(values: Iterable[float]) -> float:
    """`statistics` has this, but takes too long to import for a process that judges one message."""
    ordered = sorted(values)
    place = (len(ordered) - 1) / 4
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place % 1)
