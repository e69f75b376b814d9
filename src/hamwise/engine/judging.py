"""Verdicts, and the clues behind them."""

from typing import TYPE_CHECKING, NamedTuple

from hamwise.classifiers.method import Judge, Method
from hamwise.classifiers.spam.constants import HAM_CUTOFF, SPAM_CUTOFF
from hamwise.classifiers.spam.regression import logistic
from hamwise.engine.sample import Digest, Sample
from hamwise.errors import InputError
from hamwise.results import Clue, Explanation, Result, Verdict
from hamwise.senders import RuleMatch, is_gtube, overrule, overrule_explanation

if TYPE_CHECKING:
    from hamwise.senders import Senders

UNREADABLE = Result("unsure", 0.5, 0.0, "a message could not be read")


class Cutoffs(NamedTuple):
    spam: float
    ham: float

    @classmethod
    def of(cls, method: Method, spam: float | None, ham: float | None) -> "Cutoffs":
        """One that is not given is the method's own."""
        spam, ham = method.cutoffs(spam, ham)
        spam = SPAM_CUTOFF if spam is None else spam
        ham = min(HAM_CUTOFF, spam) if ham is None else ham
        if not 0 <= ham <= spam <= 1:
            raise InputError(f"the cut-offs are ham {ham} and spam {spam}; set 0 <= ham <= spam <= 1")
        return cls(spam, ham)

    def verdict(self, probability: float) -> Verdict:
        return "spam" if probability > self.spam else "ham" if probability <= self.ham else "unsure"


class Classifier(NamedTuple):
    """All that decides a verdict, as it is now."""

    judge: Judge
    cutoffs: Cutoffs
    needs_lessons: bool
    has_rules: bool  # a classic method has none, so that its verdicts can be checked by hand
    senders: "Senders | None"  # None if no sender is known

    def classify(self, message: Sample | Digest) -> Result:
        return overrule(self._learned_result(message.tokens), self._rule_for(message))

    def explain(self, sample: Sample) -> Explanation:
        tokens, reading = sample.tokens, sample.reading
        baseline, clues, notes = 0.0, [], sorted(reading.notes)
        if not self._lacking():
            baseline, contributions, remarks = self.judge.break_down(tokens)
            parts = zip(reading.spelled(), self.judge.counts(tokens), contributions, strict=True)
            clues = [Clue(token, spam, ham, part) for token, (ham, spam), part in parts if part]
            clues.sort(key=lambda clue: -abs(clue.contribution))
            notes += remarks
        if self.senders:
            notes += self.senders.notes(reading.source)
        explanation = Explanation(self._learned_result(tokens), baseline, clues, notes)
        return overrule_explanation(explanation, self._rule_for(sample))

    def _rule_for(self, message: Sample | Digest) -> RuleMatch | None:
        if self.senders and isinstance(message, Sample):
            return self.senders.rule_for(message.reading.source, message.tokens)
        return RuleMatch("gtube") if self.has_rules and is_gtube(message.tokens) else None

    def _learned_result(self, tokens: bytes) -> Result:
        if lacking := self._lacking():
            return Result("unsure", 0.5, 0.0, f"no {lacking} has been learned yet")
        score, caveat = self.judge.score(tokens)
        probability = logistic(score)
        return Result(self.cutoffs.verdict(probability), probability, score, caveat)

    def _lacking(self) -> str:
        ham, spam = self.judge.lessons
        if (ham and spam) or not self.needs_lessons:
            return ""
        return "spam" if ham else "ham" if spam else "spam or ham"
