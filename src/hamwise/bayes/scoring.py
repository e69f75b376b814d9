"""A message's score: the sum of its tokens' log-likelihood ratios. docs/learner.md has the formulas."""

from contextlib import nullcontext
from typing import Final, NamedTuple

from hamwise import _kernel, kinds
from hamwise.bayes.calibration import Calibration
from hamwise.bayes.model import UNIT, Model

PLAIN: Final = 1
WEIGHTED: Final = 2
PERSONAL_FACTOR: Final = 3.0

_CONTENT, _ENVELOPE, _UNSEEN = range(3)
_SAY = {
    kinds.WORD: (1.0, _CONTENT),
    kinds.PAIR: (1.0, _CONTENT),
    kinds.SUBJECT: (3.0, _CONTENT),
    kinds.SUBJECT_PAIR: (1.0, _CONTENT),
    kinds.SENDER: (1.0, _ENVELOPE),
    kinds.ROUTE: (0.7, _ENVELOPE),
    kinds.HEADER: (0.5, _ENVELOPE),
    kinds.SHAPE: (1.0, _ENVELOPE),
    kinds.SHAPE_PAIR: (2.0, _ENVELOPE),
    kinds.LINK: (1.0, _CONTENT),
    kinds.GRAM: (0.3, _CONTENT),
    kinds.SIGN: (3.0, _CONTENT),
    kinds.ATTACHMENT: (1.0, _CONTENT),
    kinds.ALTERNATIVE: (0.3, _UNSEEN),
}
_WEIGHER = _kernel.Weigher(
    [_SAY.get(kind, (0.0, 0))[0] for kind in range(16)],
    [_SAY.get(kind, (0.0, 0))[1] for kind in range(16)],
    (0.25, 0.35 * UNIT),
    (0.6, 0.7),
)


class Trial(NamedTuple):
    """A change to the message's own lesson, made for one scoring only."""

    spam: bool = False
    lessons: float = 0
    weight: float = 0


class Scorer:
    """Scores against one model, or against two whose counts are added, the second `factor` times."""

    def __init__(self, model: Model, extra: Model | None = None, factor: float = 1.0) -> None:
        self._model, self._extra, self._factor = model, extra, factor

    @classmethod
    def for_user(cls, own: Model, shared: Model | None) -> "Scorer":
        if shared is None or not any(shared.lessons):
            return cls(own)
        return cls(shared, own, PERSONAL_FACTOR) if any(own.lessons) else cls(shared)

    @property
    def lessons(self) -> list[float]:
        return self._total("lessons", 1)

    @property
    def calibration(self) -> Calibration:
        return max(filter(None, (self._model, self._extra)), key=lambda model: min(model.fitted)).calibration

    def counts(self, tokens: bytes) -> list[tuple[int, int]]:
        counts = self._model.counts(tokens)
        if self._extra is None:
            return counts
        return [(a[0] + b[0], a[1] + b[1]) for a, b in zip(counts, self._extra.counts(tokens), strict=True)]

    def log_odds(self, tokens: bytes, trial: Trial | None = None) -> float:
        calibration = self.calibration
        return (
            calibration.slope * self.blend(*self.evidence(tokens, trial=trial), calibration.noise)
            + calibration.intercept
        )

    def contributions(self, tokens: bytes) -> list[float]:
        """Each token's part in `log_odds`; the calibration's intercept is the rest."""
        each: list[tuple[int, float, float]] = []
        scales = _scales(self._sums(tokens, PLAIN | WEIGHTED, None, each))
        slope, _, noise = self.calibration
        return [
            slope * self.blend(plain * scales[group][0], weighted * scales[group][1], noise)
            for group, plain, weighted in each
        ]

    def evidence(
        self, tokens: bytes, wanted: int = PLAIN | WEIGHTED, trial: Trial | None = None
    ) -> tuple[float, float]:
        """The raw scores by the plain counts and by the weighted ones."""
        sums = self._sums(tokens, wanted, trial)
        plain = weighted = 0.0
        for group, scale in zip(sums, _scales(sums), strict=True):
            plain += group[0] * scale[0]
            weighted += group[1] * scale[1]
        return plain, weighted

    def blend(self, plain: float, weighted: float, noise: float) -> float:
        return weighted + plain * (2 + 5 * noise / 0.03 + 500 / (50 + sum(self.lessons)))

    def _total(self, name: str, factor: float) -> list[float]:
        pair: list[float] = list(getattr(self._model, name))
        if self._extra:
            ham, spam = getattr(self._extra, name)
            pair = [pair[0] + factor * ham, pair[1] + factor * spam]
        return pair

    def _sums(
        self, tokens: bytes, wanted: int, trial: Trial | None, each: list[tuple[int, float, float]] | None = None
    ) -> list[tuple[float, float, float]]:
        with self._model.lock, self._extra.lock if self._extra else nullcontext():
            lessons, mass, weighted = (self._total(name, self._factor) for name in ("lessons", "mass", "weighted_mass"))
            own = [0.0] * 4
            if trial:
                length = len(tokens) // kinds.TOKEN_BYTES
                own[trial.spam], own[2 + trial.spam] = trial.lessons, trial.weight
                mass[trial.spam] += trial.lessons * length
                weighted[trial.spam] += trial.weight * length
            balance = (mass[0] + 1) / (mass[1] + 1), ((weighted[0] + UNIT) / (weighted[1] + UNIT)) ** 0.8
            extra = self._extra.table if self._extra else None
            return _WEIGHER.sums(
                tokens,
                self._model.table,
                extra,
                self._factor,
                (own[0], own[1], own[2], own[3]),
                balance,
                1 / (sum(lessons) + 1),
                wanted,
                each,
            )


def _scales(sums: list[tuple[float, float, float]]) -> list[tuple[float, float]]:
    content, envelope, unseen = sums
    k, kh = content[2] + 20, envelope[2] + 50
    scale = (k / 300) ** -0.8 / 300, k**-0.5
    return [
        scale,
        (0.4 * (kh / 150) ** -0.8 / 150, 0.4 * kh**-0.5),
        (scale[0] * (unseen[0] > 0), scale[1] * (unseen[1] > 0)),
    ]
