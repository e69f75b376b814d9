"""The default learner as a Filter uses it."""

from collections.abc import Sequence
from typing import NamedTuple

from hamwise.classifiers.method import Breakdown, LiveModel, Method
from hamwise.classifiers.spam.scoring import Scorer

_UNLIKE = "the message is unlike the mail that has been learned, so its clues count for less"
_UNFAMILIAR = "little good mail of this kind or in this language has been learned, so its clues count for less"
_WORTH_A_NOTE = 0.75  # of the score kept


class DefaultJudge(NamedTuple):
    scorer: Scorer

    @property
    def lessons(self) -> Sequence[int]:
        return self.scorer.lessons

    def counts(self, tokens: bytes) -> Sequence[tuple[int, int]]:
        return self.scorer.counts(tokens)

    def score(self, tokens: bytes) -> tuple[float, str]:
        return self.scorer.log_odds(tokens), ""

    def break_down(self, tokens: bytes) -> Breakdown:
        baseline, clues, kept, familiarity = self.scorer.break_down(tokens)
        note = _UNFAMILIAR if familiarity < _WORTH_A_NOTE else _UNLIKE
        return Breakdown(baseline, clues, [note] if kept < _WORTH_A_NOTE else [])


class Default(Method):
    def judge(self, models: Sequence[LiveModel], tokens: bytes | None) -> DefaultJudge:
        *shared, own = (model.current(tokens) for model in models)
        return DefaultJudge(Scorer.for_user(own, shared[0] if shared else None))
