"""A message's score: the sum of its tokens' log-likelihood ratios. docs/learner.md has the formulas."""

from functools import cache
from typing import NamedTuple

from hamwise.kernel import kinds, native
from hamwise.learner import constants
from hamwise.learner.calibration import Calibration
from hamwise.learner.model import UNIT, Model, heft

_Sums = list[tuple[float, float, float, float]]
_Ratios = list[tuple[int, float, float]]


class Trial(NamedTuple):
    """A change to the message's own lesson, made for one scoring only."""

    spam: bool
    lessons: int
    weight: int = 0
    factor: float = 1.0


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
        return [one + other for one, other in zip(self._model.lessons, self._extra.lessons, strict=True)]

    @property
    def calibration(self) -> Calibration:
        better_fitted = (
            self._extra if self._extra and min(self._extra.fitted) > min(self._model.fitted) else self._model
        )
        return better_fitted.calibration

    @property
    def plain_share(self) -> float:
        return constants.PLAIN_SHARE + constants.PLAIN_SHARE_AT_FIRST / (1 + sum(self.lessons) / constants.FEW_LESSONS)

    def counts(self, tokens: bytes) -> list[tuple[int, int]]:
        """For each token, the ham and the spam lessons that have it."""
        counts = self._model.counts(tokens)
        if self._extra is None:
            return counts
        return [(a[0] + b[0], a[1] + b[1]) for a, b in zip(counts, self._extra.counts(tokens), strict=True)]

    def log_odds(self, tokens: bytes, trial: Trial | None = None) -> float:
        plain, weighted = self.evidence(tokens, trial)
        slope, intercept, _ = self.calibration
        return slope * (weighted + self.plain_share * plain) + intercept

    def contributions(self, tokens: bytes, trial: Trial | None = None) -> list[float]:
        """Each token's part in `log_odds`; the calibration's intercept is the rest."""
        each: _Ratios = []
        scales = _scales(self._sums(tokens, trial, each))
        slope, plain_share = self.calibration.slope, self.plain_share
        return [
            slope * (weighted * scales[group][1] + plain_share * plain * scales[group][0])
            for group, plain, weighted in each
        ]

    def evidence(self, tokens: bytes, trial: Trial | None = None) -> tuple[float, float]:
        """The raw scores by the plain counts and by the weighted ones."""
        sums = self._sums(tokens, trial, None)
        content, envelope, passed_over = sums
        by_content, by_envelope, by_passed_over = _scales(sums)
        return (
            content[0] * by_content[0] + envelope[0] * by_envelope[0] + passed_over[0] * by_passed_over[0],
            content[1] * by_content[1] + envelope[1] * by_envelope[1] + passed_over[1] * by_passed_over[1],
        )

    def _sums(self, tokens: bytes, trial: Trial | None, each: _Ratios | None) -> _Sums:
        with self._model.lock:
            if self._extra is None:
                return self._sums_locked(tokens, trial, each)
            with self._extra.lock:
                return self._sums_locked(tokens, trial, each)

    def _sums_locked(self, tokens: bytes, trial: Trial | None, each: _Ratios | None) -> _Sums:
        model, extra, factor = self._model, self._extra, self._factor
        lessons: float = sum(model.lessons)
        mass: list[float] = [*model.mass, *model.weighted_mass]
        if extra:
            lessons += factor * sum(extra.lessons)
            mass = [one + factor * other for one, other in zip(mass, (*extra.mass, *extra.weighted_mass), strict=True)]
        own = [0.0] * 4
        if trial:
            spam, length = trial.spam, len(tokens) // kinds.TOKEN_BYTES
            own[spam], own[2 + spam] = trial.factor * trial.lessons, trial.factor * trial.weight
            mass[spam] += own[spam] * length
            mass[2 + spam] += trial.factor * heft(trial.weight) * length
        # A count is worth more in the class that has had fewer tokens, so the classes' sizes do not matter.
        plain_balance, weighted_balance = (mass[0] + 1) / (mass[1] + 1), (mass[2] + UNIT) / (mass[3] + UNIT)
        commonness = constants.COMMONNESS / (lessons + 1)
        extra_table = extra.table if extra else None
        return _weigher().sums(
            tokens, model.table, extra_table, factor, own, plain_balance, weighted_balance, commonness, each
        )


@cache
def _weigher() -> native.Weigher:
    say, group = zip(*(constants.SAY.get(kind, (0.0, 0)) for kind in range(kinds.KINDS)), strict=True)
    smoothing = constants.PLAIN_SMOOTHING, constants.WEIGHTED_SMOOTHING * UNIT
    return native.Weigher(say, group, smoothing, constants.SHARPNESS, constants.RARITY)


def _scales(sums: _Sums) -> tuple[tuple[float, float], ...]:
    """What each group's plain and weighted sums are multiplied by. Tokens are far from independent, so it is small."""
    content = _scale(sums[constants.CONTENT], constants.USUAL_SAY[0], 1.0)
    envelope = _scale(sums[constants.ENVELOPE], constants.USUAL_SAY[1], constants.ENVELOPE_SHARE)
    # Text that a client passes over may accuse a message, but never vouch for it.
    plain, weighted, _, say = sums[constants.PASSED_OVER]
    if not say:
        return content, envelope, (0.0, 0.0)
    both = _scale((0, 0, 0, sums[constants.CONTENT][3] + say), constants.USUAL_SAY[0], 1.0)
    return content, envelope, (min(content[0], both[0]) * (plain > 0), both[1] * (weighted > 0))


def _scale(sums: tuple[float, float, float, float], usual_say: float, share: float) -> tuple[float, float]:
    say = sums[3] + constants.LEAST_SAY
    by_length = usual_say * (say / usual_say) ** constants.PLAIN_LENGTH_POWER
    return share / by_length / (1 + constants.CONTRADICTION * sums[2] / say), share / say**0.5
