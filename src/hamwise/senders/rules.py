"""Putting a rule's verdict in place of the model's, so that every figure agrees with it."""

from typing import NamedTuple

from hamwise.message.stamp import REASON_FIELD
from hamwise.results import VOUCHING, Clue, Explanation, Result, Rule, Verdict

_REASONS: dict[Rule, str] = {
    "trusted": "the sender is trusted",
    "correspondent": "you have written to the sender",
    "known": "it really is from a sender whose mail you keep",
    "answer": "it answers a message that you wrote",
    "blocked": "the sender is blocked",
    "forged": "it bears an address that you know, but your mail server found that to be forged",
    "borrowed": "it looks like mail from a sender that you know, but comes from elsewhere",
    "unverified": "mail from this address has always been authenticated. This one is not",
    "gtube": "the message has the GTUBE test string",
}
_CERTAIN = 100.0  # log-odds beyond any cut-off, yet small enough for a caller's exp()


class RuleMatch(NamedTuple):
    rule: Rule
    entry: str = ""  # the address or @domain that matched, or the site that is imitated
    sentence: str = ""  # in place of the rule's usual one
    may_be_friend: bool = False  # all that it borrows is a person's name, as their own new address would
    is_kept: bool = False  # it borrows a name, but really is from an address whose mail is kept

    @property
    def reason(self) -> str:
        return self.sentence or _REASONS[self.rule]

    @property
    def verdict(self) -> Verdict:
        """Unsure if the model still has a say."""
        return "ham" if self.rule in VOUCHING else "unsure" if self.rule in ("borrowed", "unverified") else "spam"


def overrule(result: Result, match: RuleMatch | None) -> Result:
    if match is None:
        return result
    if match.verdict == "spam":
        return Result("spam", 1.0, max(result.score, _CERTAIN), match.reason, match.rule)
    if match.verdict == "ham":
        return Result("ham", 0.0, min(result.score, -_CERTAIN), match.reason, match.rule)
    return result if result.reason else result._replace(reason=match.reason, rule=match.rule)


def explained(explanation: Explanation, match: RuleMatch, result: Result) -> Explanation:
    """The model's clues stay, and the rule that led to `result` is one more, which makes up the difference."""
    learned, baseline, clues, notes = explanation
    clue = Clue(f"rule:{match.rule} {match.entry}".rstrip(), 0, 0, result.score - learned.score)
    otherwise = learned.reason or f"probability {learned.probability:.4f}"
    if clue.contribution or result.verdict != learned.verdict or abs(result.score) >= _CERTAIN:
        notes = [f"without that rule it would be {learned.verdict} ({otherwise})", *notes]
    return Explanation(result, baseline, sorted([clue, *clues], key=lambda clue: -abs(clue.contribution)), notes)


def header_reason(result: Result) -> str:
    """The reason for a header field: in ASCII, and with neither "spam" nor "yes", which Sieve rules seek."""
    reason = result.reason
    is_safe = reason.isascii() and reason.isprintable() and not any(word in reason.lower() for word in ("spam", "yes"))
    return reason if is_safe or not result.rule else _REASONS[result.rule]


def reason_fields(result: Result) -> dict[str, str]:
    """The stamp that says why a rule decided. It is a field of its own because programs parse X-Hamwise."""
    return {REASON_FIELD: f"{result.rule}; {header_reason(result)}"} if result.rule else {}
