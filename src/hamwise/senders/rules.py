"""Putting a rule's verdict in place of the model's, so that every figure agrees with it."""

from typing import Literal, NamedTuple, TypeAlias

from hamwise.message.stamp import REASON_FIELD
from hamwise.results import Clue, Explanation, Label, Result

Rule: TypeAlias = Literal["trusted", "correspondent", "blocked", "gtube"]


# Reasons go into header fields, so they hold no text from mail, and neither "spam" nor "yes", which Sieve rules seek.
_REASONS: dict[Rule, str] = {
    "trusted": "the sender is trusted",
    "correspondent": "you have written to the sender",
    "blocked": "the sender is blocked",
    "gtube": "the message has the GTUBE test string",
}
_RULES = {reason: rule for rule, reason in _REASONS.items()}
_CERTAIN = 100.0  # log-odds beyond any cut-off, yet small enough for a caller's exp()


class RuleMatch(NamedTuple):
    rule: Rule
    entry: str = ""  # the address or @domain that matched

    @property
    def verdict(self) -> Label:
        return "spam" if self.rule in ("blocked", "gtube") else "ham"


def overrule(result: Result, ruling: RuleMatch | None) -> Result:
    if ruling is None:
        return result
    if ruling.verdict == "spam":
        return Result("spam", 1.0, max(result.score, _CERTAIN), _REASONS[ruling.rule])
    return Result("ham", 0.0, min(result.score, -_CERTAIN), _REASONS[ruling.rule])


def overrule_explanation(explanation: Explanation, ruling: RuleMatch | None) -> Explanation:
    """The model's clues stay, and the rule is one more, which makes up the difference."""
    if ruling is None:
        return explanation
    learned, baseline, clues, notes = explanation
    result = overrule(learned, ruling)
    clue = Clue(f"rule:{ruling.rule} {ruling.entry}".rstrip(), 0, 0, result.score - learned.score)
    otherwise = learned.reason or f"probability {learned.probability:.4f}"
    return Explanation(
        result,
        baseline,
        sorted([clue, *clues], key=lambda one: -abs(one.contribution)),
        [f"without that rule it would be {learned.verdict} ({otherwise})", *notes],
    )


def rule_of(result: Result) -> Rule | None:
    """The rule that decided, if the model did not. Such a verdict must not be fed back as a lesson."""
    return _RULES.get(result.reason)


def reason_fields(result: Result) -> dict[str, str]:
    """The stamp that says why a rule decided. It is a field of its own because programs parse X-Hamwise."""
    rule = rule_of(result)
    return {REASON_FIELD: f"{rule}; {result.reason}"} if rule else {}
