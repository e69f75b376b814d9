"""Putting a rule's verdict in place of the model's, so that every figure agrees with it."""

from typing import NamedTuple

from hamwise.message.stamp import REASON_FIELD
from hamwise.results import Clue, Explanation, Label, Result, Rule

# Reasons go into header fields, so they hold no text from mail, and neither "spam" nor "yes", which Sieve rules seek.
_REASONS: dict[Rule, str] = {
    "trusted": "the sender is trusted",
    "correspondent": "you have written to the sender",
    "blocked": "the sender is blocked",
    "gtube": "the message has the GTUBE test string",
}
_CERTAIN = 100.0  # log-odds beyond any cut-off, yet small enough for a caller's exp()


class RuleMatch(NamedTuple):
    rule: Rule
    entry: str = ""  # the address or @domain that matched

    @property
    def verdict(self) -> Label:
        return "spam" if self.rule in ("blocked", "gtube") else "ham"


def overrule(result: Result, match: RuleMatch | None) -> Result:
    if match is None:
        return result
    if match.verdict == "spam":
        return Result("spam", 1.0, max(result.score, _CERTAIN), _REASONS[match.rule], match.rule)
    return Result("ham", 0.0, min(result.score, -_CERTAIN), _REASONS[match.rule], match.rule)


def overrule_explanation(explanation: Explanation, match: RuleMatch | None) -> Explanation:
    """The model's clues stay, and the rule is one more, which makes up the difference."""
    if match is None:
        return explanation
    learned, baseline, clues, notes = explanation
    result = overrule(learned, match)
    clue = Clue(f"rule:{match.rule} {match.entry}".rstrip(), 0, 0, result.score - learned.score)
    otherwise = learned.reason or f"probability {learned.probability:.4f}"
    return Explanation(
        result,
        baseline,
        sorted([clue, *clues], key=lambda clue: -abs(clue.contribution)),
        [f"without that rule it would be {learned.verdict} ({otherwise})", *notes],
    )


def reason_fields(result: Result) -> dict[str, str]:
    """The stamp that says why a rule decided. It is a field of its own because programs parse X-Hamwise."""
    return {REASON_FIELD: f"{result.rule}; {result.reason}"} if result.rule else {}
