"""A message's score: a baseline, and a log-likelihood ratio a token. See docs/internals/spam-classifier.md."""

import math
from functools import cache
from typing import NamedTuple, TypeAlias

from hamwise.classifiers.spam import constants
from hamwise.classifiers.spam.calibration import Calibration, Evidence, expected_boundary
from hamwise.classifiers.spam.model import UNIT, Model, effective_weight
from hamwise.kernel import kinds, native

_Ratios: TypeAlias = list[tuple[int, float, float]]  # each token's group, plain ratio and weighted ratio
_Scale: TypeAlias = tuple[float, float]  # what a group's plain and weighted sums are multiplied by


class Trial(NamedTuple):
    """A change to the message's own lesson, made for one scoring only."""

    spam: bool
    lessons: int
    weight: int = 0
    factor: float = 1.0


class Parts(NamedTuple):
    """The baseline and the clues add up to the score."""

    baseline: float
    clues: list[float]  # one for each token
    kept: float  # the share of the calibrated score that is left; below 1 for a message unlike the lessons


class Scorer:
    """Scores against one model, or against two whose counts are added, the second `factor` times."""

    def __init__(self, model: Model, extra: Model | None = None, factor: float = 1.0) -> None:
        self._model, self._extra, self._factor = model, extra, factor

    @classmethod
    def for_user(cls, own: Model, shared: Model | None) -> "Scorer":
        if shared is None or not any(shared.lessons):
            return cls(own)
        return cls(shared, own, constants.PERSONAL_FACTOR) if any(own.lessons) else cls(shared)

    @property
    def lessons(self) -> list[int]:
        """Of ham and of spam."""
        if self._extra is None:
            return self._model.lessons
        return [first + second for first, second in zip(self._model.lessons, self._extra.lessons, strict=True)]

    @property
    def calibration(self) -> Calibration:
        """That of the better fitted model. Spam that its fit did not see raises all raw scores, and is allowed for."""
        model, extra = self._model, self._extra
        ham, spam = model.lessons
        if extra:
            extra_ham, extra_spam = extra.lessons
            ham, spam = ham + round(self._factor * extra_ham), spam + round(self._factor * extra_spam)
            model = extra if min(extra.fitted) > min(model.fitted) else model
        fitted = model.calibration
        if [ham, spam] == model.fitted:
            return fitted
        rise = expected_boundary(ham, spam) - expected_boundary(*model.fitted)
        return fitted._replace(intercept=fitted.intercept - fitted.slope * rise) if rise > 0 else fitted

    def counts(self, tokens: bytes) -> list[tuple[int, int]]:
        """For each token, the ham and the spam lessons that have it."""
        counts = self._model.counts(tokens)
        if self._extra is None:
            return counts
        both = zip(counts, self._extra.counts(tokens), strict=True)
        return [(ham + more_ham, spam + more_spam) for (ham, spam), (more_ham, more_spam) in both]

    def log_odds(self, tokens: bytes, trial: Trial | None = None) -> float:
        return self.calibration.log_odds(self.evidence(tokens, trial))

    def evidence(self, tokens: bytes, trial: Trial | None = None) -> Evidence:
        return _evidence(self._sums(tokens, trial, None), self._plain_share())

    def break_down(self, tokens: bytes, trial: Trial | None = None) -> Parts:
        ratios: _Ratios = []
        groups, plain_share, calibration = self._sums(tokens, trial, ratios), self._plain_share(), self.calibration
        evidence = _evidence(groups, plain_share)
        calibrated = calibration.calibrated_score(evidence)
        kept = calibration.log_odds(evidence) / calibrated if calibrated else 1.0
        by_plain, by_weighted = zip(*_scales(*groups), strict=True)
        clues = [
            kept * calibration.slope * (weighted * by_weighted[group] + plain_share * plain * by_plain[group])
            for group, plain, weighted in ratios
        ]
        return Parts(kept * calibration.baseline(evidence), clues, kept)

    def _plain_share(self) -> float:
        return constants.PLAIN_SHARE + constants.PLAIN_SHARE_AT_FIRST / (1 + min(self.lessons) / constants.FEW_LESSONS)

    def _sums(self, tokens: bytes, trial: Trial | None, ratios: _Ratios | None) -> list[native.Sums]:
        with self._model.lock:
            if self._extra is None:
                return self._sums_locked(tokens, trial, ratios)
            with self._extra.lock:
                return self._sums_locked(tokens, trial, ratios)

    def _sums_locked(self, tokens: bytes, trial: Trial | None, ratios: _Ratios | None) -> list[native.Sums]:
        model, extra, factor = self._model, self._extra, self._factor
        mass: list[float] = [*model.mass]
        weighted_mass: list[float] = [*model.weighted_mass]
        if extra:
            for spam in False, True:
                mass[spam] += factor * extra.mass[spam]
                weighted_mass[spam] += factor * extra.weighted_mass[spam]
        lessons, weights = [0.0, 0.0], [0.0, 0.0]
        if trial:
            spam, length = trial.spam, len(tokens) // kinds.TOKEN_BYTES
            lessons[spam], weights[spam] = trial.factor * trial.lessons, trial.factor * trial.weight
            mass[spam] += lessons[spam] * length
            weighted_mass[spam] += trial.factor * effective_weight(trial.weight) * length
        # A count is worth more in the class that has had fewer tokens, so that the classes' sizes matter little.
        balance = (mass[False] + 1) / (mass[True] + 1)
        weighted_balance = (weighted_mass[False] + UNIT) / (weighted_mass[True] + UNIT)
        extra_table = extra.table if extra else None
        return weigher().sums(
            tokens, model.table, extra_table, factor, lessons + weights, balance, weighted_balance, ratios
        )


@cache
def weigher() -> native.Weigher:
    weights, groups = zip(*(constants.KIND_WEIGHTS.get(kind, (0.0, 0)) for kind in range(kinds.KINDS)), strict=True)
    smoothing = constants.PLAIN_SMOOTHING, constants.WEIGHTED_SMOOTHING * UNIT
    return native.Weigher(weights, groups, *smoothing, constants.HAM_FACTOR, constants.SHARP)


def _evidence(groups: list[native.Sums], plain_share: float) -> Evidence:
    plain = weighted = 0.0
    for sums, (by_plain, by_weighted) in zip(groups, _scales(*groups), strict=True):
        plain += sums.plain * by_plain
        weighted += sums.weighted * by_weighted
    content, header, _ = groups
    length = content.length + header.length
    ham_coverage = (content.length_in_ham + header.length_in_ham) / (length or 1)
    spam_coverage = (content.length_in_spam + header.length_in_spam) / (length or 1)
    full = constants.FULL_LENGTH
    length_factor = (min(content.length, full) + constants.HEADER_SHARE * min(header.length, full)) / full
    return Evidence(plain, weighted, weighted + plain_share * plain, length_factor, ham_coverage, spam_coverage)


def _scales(content: native.Sums, header: native.Sums, alternative: native.Sums) -> tuple[_Scale, _Scale, _Scale]:
    of_content = _scale(content.length, content.strength, constants.USUAL_CONTENT, 1.0)
    of_header = _scale(header.length, header.strength, constants.USUAL_HEADER, constants.HEADER_SHARE)
    if not alternative.length:
        return of_content, of_header, (0.0, 0.0)
    # Text that a client passes over may accuse a message, but never vouch for it.
    by_plain, by_weighted = _scale(content.length + alternative.length, 0.0, constants.USUAL_CONTENT, 1.0)
    content_by_plain, _ = of_content
    accusing = min(by_plain, content_by_plain) * (alternative.plain > 0), by_weighted * (alternative.weighted > 0)
    return of_content, of_header, accusing


def _scale(length: float, strength: float, usual_length: float, share: float) -> _Scale:
    """Tokens are far from independent, so their sum is divided by a power of their group's length."""
    length += constants.LENGTH_OFFSET
    divisor = usual_length * (length / usual_length) ** constants.PLAIN_LENGTH_POWER
    return share / divisor / (1 + constants.CONTRADICTION * strength / length), share / math.sqrt(length)
