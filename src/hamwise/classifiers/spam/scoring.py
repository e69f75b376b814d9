"""A message's score: the balance of its clues, and its sender's conduct. See docs/internals/spam-classifier.md."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from hamwise.classifiers.spam import conduct, constants
from hamwise.classifiers.spam.calibration import Calibration, Evidence, conduct_kept
from hamwise.classifiers.spam.model import UNIT, Model, effective_weight
from hamwise.kernel import kinds, native

_FEW_WORDS = 4  # which cannot show that a language is foreign
_Ratios: TypeAlias = list[tuple[int, float]]  # each token's group and ratio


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
    kept: float  # the share of the score that doubt has left
    familiarity: float


class Scorer:
    """Scores against one model, or against two whose counts are added, the second `factor` times."""

    def __init__(self, model: Model, extra: Model | None = None, factor: float = 1.0) -> None:
        self._model, self._extra, self._factor = model, extra, factor
        # The calibration, and the tokens to ignore, are those of the model that was fitted to more.
        self._fitted = extra if extra and min(extra.schedule.fitted) > min(model.schedule.fitted) else model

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
        return self._fitted.calibration

    def counts(self, tokens: bytes) -> list[tuple[int, int]]:
        """For each token, the ham and the spam lessons that have it."""
        counts = self._model.counts(tokens)
        if self._extra is None:
            return counts
        both = zip(counts, self._extra.counts(tokens), strict=True)
        return [(ham + more_ham, spam + more_spam) for (ham, spam), (more_ham, more_spam) in both]

    def log_odds(self, tokens: bytes, trial: Trial | None = None) -> float:
        return self.score_of(self.evidence(tokens, trial))

    def score_of(self, evidence: Evidence) -> float:
        learned = self.calibration.doubted(self._intercept() + constants.SLOPE * evidence.balance, evidence)
        return learned + evidence.conduct * conduct_kept(evidence) if evidence.conduct else learned

    def evidence(self, tokens: bytes, trial: Trial | None = None) -> Evidence:
        return self._evidence(tokens, self._sums(tokens, trial, None))

    def break_down(self, tokens: bytes, trial: Trial | None = None) -> Parts:
        """The balance is the difference of the two sides over their logarithmic mean, so each clue has its share."""
        ratios: _Ratios = []
        groups = self._sums(tokens, trial, ratios)
        evidence, priors, intercept = self._evidence(tokens, groups), self._priors(), self._intercept()
        score = intercept + constants.SLOPE * evidence.balance
        kept = self.calibration.doubted(score, evidence) / score if score else 1.0
        ham, spam = (side + prior for side, prior in zip(_sides(groups), priors, strict=True))
        scale = kept * constants.SLOPE * (evidence.balance / (spam - ham) if not math.isclose(spam, ham) else 1 / ham)
        unheard = -1 if _accuses(groups[constants.ALTERNATIVE]) else constants.ALTERNATIVE
        clues = [0.0 if group == unheard else ratio * scale for group, ratio in ratios]
        for place, log_odds in self._conduct(tokens) if evidence.conduct else ():
            clues[place] += log_odds * conduct_kept(evidence)
        baseline = kept * intercept + scale * (priors[True] - priors[False])
        return Parts(baseline, clues, kept, evidence.familiarity if score > 0 else 1.0)

    def _evidence(self, tokens: bytes, groups: list[native.Sums]) -> Evidence:
        (words, others, _), (ham, spam), (ham_prior, spam_prior) = groups, _sides(groups), self._priors()
        plain, gross = words.plain_net + others.plain_net, words.plain_gross + others.plain_gross
        length = words.length + others.length or 1
        # Good mail in a language has most of the words that its spam has.
        shared = (words.length_in_both + _FEW_WORDS) / (words.length_in_spam + _FEW_WORDS)
        spam_coverage = (words.length_in_spam + others.length_in_spam) / length
        copied = math.pow(spam_coverage, constants.COPY_POWER)
        familiarity = 1 - max(1 - shared / constants.SHARED_WORDS, 0) * (1 - copied)
        of_conduct = 0.0
        if conduct.is_bulk(tokens):
            of_conduct = sum(log_odds for _, log_odds in self._conduct(tokens))
            # Spam borrows the words of bulk mail, so here a copy must be closer.
            familiarity *= 1 - self._novelty(tokens) * (1 - copied**2)
        return Evidence(
            math.log((spam + spam_prior) / (ham + ham_prior)),
            math.log((gross + plain + 2 * spam_prior) / (gross - plain + 2 * ham_prior)),
            (words.length_in_ham + others.length_in_ham) / length,
            spam_coverage,
            familiarity,
            of_conduct,
        )

    def _novelty(self, tokens: bytes) -> float:
        """Of bulk mail: 1 if no good mail of its kind was taught, and towards 0 with more."""
        taught = conduct.lessons_of_its_kind(tokens, self._blended(lambda model: model.traits[False]))
        return constants.FEW_OF_A_KIND / (taught + constants.FEW_OF_A_KIND)

    def _conduct(self, tokens: bytes) -> list[tuple[int, float]]:
        """Ample lessons of both classes tell more than the traits do, which then count for less."""
        share = max(min(constants.AMPLE_SPAM / (self.lessons[True] or 1), 1), self._novelty(tokens))
        ham, spam = self._blended(lambda model: model.traits[False]), self._blended(lambda model: model.traits[True])
        return [(place, share * log_odds) for place, log_odds in conduct.clues(tokens, ham, spam)]

    def _priors(self) -> tuple[float, float]:
        """The evidence that ham and spam start with."""
        ham, spam = self._blended(lambda model: model.lessons)
        return constants.PRIOR_EVIDENCE + constants.PRESUMPTION * ham / (ham + spam or 1), constants.PRIOR_EVIDENCE

    def _intercept(self) -> float:
        return self.calibration.intercept(*self._blended(lambda model: model.lessons))

    def _blended(self, counts: Callable[[Model], Sequence[int]]) -> Sequence[float]:
        if self._extra is None:
            return counts(self._model)
        both = zip(counts(self._model), counts(self._extra), strict=True)
        return [first + self._factor * second for first, second in both]

    def _sums(self, tokens: bytes, trial: Trial | None, ratios: _Ratios | None) -> list[native.Sums]:
        with self._model.lock:
            if self._extra is None:
                return self._sums_locked(tokens, trial, ratios)
            with self._extra.lock:
                return self._sums_locked(tokens, trial, ratios)

    def _sums_locked(self, tokens: bytes, trial: Trial | None, ratios: _Ratios | None) -> list[native.Sums]:
        model, extra = self._model, self._extra
        mass = [*self._blended(lambda model: model.mass)]
        weighted_mass = [*self._blended(lambda model: model.weighted_mass)]
        changes = [0.0] * 4
        if trial:
            spam, length = trial.spam, len(tokens) // kinds.TOKEN_BYTES
            changes[spam], changes[2 + spam] = trial.factor * trial.lessons, trial.factor * trial.weight
            mass[spam] += changes[spam] * length
            weighted_mass[spam] += trial.factor * effective_weight(trial.weight) * length
        share = (max(mass[True], 0) + 1) / (max(mass[True], 0) + max(mass[False], 0) + 2)
        imagined = UNIT * constants.SHORT_LESSON  # one lesson more a class, whose weight may lie on one just withdrawn
        weighted_share = (weighted_mass[True] + imagined) / (sum(weighted_mass) + 2 * imagined)
        tables = model.table, extra.table if extra else None, self._factor, self._fitted.ignored
        return weigher().sums(tokens, *tables, changes, share, weighted_share, ratios)


@cache
def weigher() -> native.Weigher:
    weights, groups = zip(*(constants.KIND_WEIGHTS.get(kind, (0.0, 0)) for kind in range(kinds.KINDS)), strict=True)
    return native.Weigher(weights, groups, constants.SMOOTHING, constants.SMOOTHING * UNIT, constants.HAM_FACTOR)


def _sides(groups: list[native.Sums]) -> tuple[float, float]:
    """The evidence for ham, and that for spam."""
    words, others, alternative = groups
    net, gross = words.net + others.net, words.gross + others.gross
    if _accuses(alternative):
        net, gross = net + alternative.net, gross + alternative.gross
    return (gross - net) / 2, (gross + net) / 2


def _accuses(alternative: native.Sums) -> bool:
    """Text that a client passes over may accuse a message, but never vouch for it."""
    return alternative.net > 0
