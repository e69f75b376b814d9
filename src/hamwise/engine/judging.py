"""Verdicts, and the clues behind them."""

import math
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hamwise.classifiers.method import Judge, Method
from hamwise.classifiers.spam.constants import HAM_CUTOFF, SPAM_CUTOFF
from hamwise.classifiers.spam.regression import logistic
from hamwise.engine.sample import Digest, Sample
from hamwise.errors import InputError
from hamwise.results import Clue, Explanation, Result, Verdict
from hamwise.senders import RuleMatch, explained, is_gtube, overrule

if TYPE_CHECKING:
    from hamwise.senders import Senders

UNREADABLE = Result("unsure", 0.5, 0.0, "a message could not be read")

_BORROWED = 2.0  # log-odds, for a message that the model already doubts
_NEAR = 1e-12
_CLEARLY = 2
_new_clue = partial(tuple.__new__, Clue)  # a third of the work of Clue(), and a message has thousands
_GENUINE = RuleMatch("known", "", "it is like the mail that you keep from this sender, and unlike the fakes of it")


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

    def ruled(self, learned: Result, match: RuleMatch | None) -> Result:
        """The model's result, once a rule has had its say."""
        if not match or match.rule != "borrowed":
            return overrule(learned, match)
        # This alone takes no message further than unsure, and is never what junks a friend's new address.
        middle = min(max((self.ham + self.spam) / 2, _NEAR), 1 - _NEAR)
        least = 0.0 if self.verdict(0.5) == "unsure" else math.log(middle / (1 - middle))
        raised = learned.score + _BORROWED * (learned.score > 0 and not match.may_be_friend)
        score = least if match.is_kept else max(raised, least)
        verdict = self.verdict(probability := logistic(score))
        is_spam = verdict == "spam" and learned.score > least and not match.is_kept
        return Result("spam" if is_spam else "unsure", probability, score, match.reason, match.rule)


class Classifier:
    """All that decides a verdict, as it is now."""

    def __init__(
        self, judge: Judge, cutoffs: Cutoffs, needs_lessons: bool, has_rules: bool, senders: "Senders | None"
    ) -> None:
        self.judge, self.cutoffs, self.needs_lessons = judge, cutoffs, needs_lessons
        self.has_rules = has_rules  # a classic method has none, so that its verdicts can be checked by hand
        self.senders = senders  # None if no sender is known

    def classify(self, message: Sample | Digest) -> Result:
        learned = self._learned_result(message.tokens)
        return self.cutoffs.ruled(learned, self._rule_for(message, learned))

    def explain(self, sample: Sample) -> Explanation:
        tokens, reading = sample.tokens, sample.reading
        baseline, clues, notes = 0.0, [], sorted(reading.notes)
        if not self._lacking():
            baseline, contributions, remarks = self.judge.break_down(tokens)
            parts = zip(reading.spelled(), self.judge.counts(tokens), contributions, strict=True)
            clues = [_new_clue((token, spam, ham, part)) for token, (ham, spam), part in parts if part]
            clues.sort(key=lambda clue: -abs(clue.contribution))
            notes += remarks
        if self.senders:
            notes += self.senders.notes(reading.source)
        learned = self._learned_result(tokens)
        explanation, match = Explanation(learned, baseline, clues, notes), self._rule_for(sample, learned)
        return explained(explanation, match, self.cutoffs.ruled(learned, match)) if match else explanation

    def _rule_for(self, message: Sample | Digest, learned: Result) -> RuleMatch | None:
        if not (self.senders and isinstance(message, Sample)):
            return RuleMatch("gtube") if self.has_rules and is_gtube(message.tokens) else None
        match, _, is_imitated = self.senders.ruling(message.reading.source, message.tokens)
        if is_imitated and learned.verdict != "ham" and self._is_like_the_kept(message.tokens):
            return _GENUINE
        return match

    def _is_like_the_kept(self, tokens: bytes) -> bool:
        """A fake shares its template with the real thing, so only what one side alone has had tells them apart."""
        counts = self.judge.counts(tokens)
        only_ham, only_spam = (sum(1 for pair in counts if pair[side] and not pair[1 - side]) for side in (0, 1))
        return only_ham >= _CLEARLY * (only_spam + _CLEARLY)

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
