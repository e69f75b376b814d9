"""A verdict in SpamAssassin's terms, for the software and the rules that expect them."""

import math
from typing import NamedTuple

from hamwise.message.stamp import FOLDER_FIELD, VERDICT_FIELD, folder_fields, verdict_value
from hamwise.results import Explanation, Filing, Result
from hamwise.senders import REASON_FIELD, header_reason, reason_fields

THRESHOLD = 5.0
REJECTION = "This message was taken for spam"
OUR_FIELDS = (VERDICT_FIELD, REASON_FIELD, FOLDER_FIELD, "X-Spam-Flag", "X-Spam-Status")

_STEP = 0.1  # clients read one decimal
_MOST_POINTS = 99.9
_REPORTED_CLUES = 8
_LONGEST_CLUE = 60


def points(result: Result, spam_cutoff: float) -> float:
    """The log-odds, shifted so that the spam cut-off falls on the threshold.

    Exim ignores the verdict and compares the rounded numbers, so rounding never takes a score across the threshold.
    """
    if result.reason and not result.rule:
        return 0.0
    cutoff = min(max(spam_cutoff, 1e-15), 1 - 1e-15)
    shifted = THRESHOLD + result.score - math.log(cutoff / (1 - cutoff))
    least, most = (THRESHOLD, _MOST_POINTS) if result.verdict == "spam" else (-_MOST_POINTS, THRESHOLD - _STEP)
    return round(min(max(shifted, least), most), 1) or 0.0  # never -0.0


class Judgement(NamedTuple):
    result: Result | None  # None if the model could not be used
    spam_cutoff: float = 1.0
    filing: Filing | None = None
    may_reject: bool = True

    @property
    def is_spam(self) -> bool:
        return self.result is not None and self.result.verdict == "spam"

    @property
    def points(self) -> float:
        return points(self.result, self.spam_cutoff) if self.result else 0.0

    def is_above(self, limit: float | None) -> bool:
        """Whether to reject the message. Only spam ever is."""
        if self.result is None or limit is None:
            return False
        return self.is_spam and self.may_reject and self.result.probability > limit

    def action(self, limit: float | None) -> str:
        """In rspamd's terms."""
        return "reject" if self.is_above(limit) else "add header" if self.is_spam else "no action"

    def scores(self) -> dict[str, float]:
        """Each symbol's points, which add up to the whole."""
        first, *others = self.symbols()
        return {first: self.points, **dict.fromkeys(others, 0.0)}

    def symbols(self) -> list[str]:
        # Not BAYES_*: a Sieve rule that looks for "yes" anywhere in X-Spam-Status would match that.
        names = (self.result.verdict, self.result.rule) if self.result else ("error",)
        return [f"HAMWISE_{name.upper()}" for name in names if name]

    def stamps(self) -> dict[str, str]:
        """As with SpamAssassin, only spam has an X-Spam-Flag."""
        if self.result is None:
            return {VERDICT_FIELD: "error"}
        status = f"score={self.points:.1f} required={THRESHOLD:.1f} tests={','.join(self.symbols())}"
        return {
            VERDICT_FIELD: verdict_value(self.result.verdict, self.result.probability),
            **reason_fields(self.result),
            **folder_fields(self.result, self.filing),
            **({"X-Spam-Flag": "YES"} if self.is_spam else {}),
            "X-Spam-Status": f"{'Yes' if self.is_spam else 'No'}, {status}",
        }


FAILED = Judgement(None)


def report(explanation: Explanation) -> str:
    """Short lines of printable ASCII, because Exim puts them in a header field."""
    result = explanation.result
    lines = [f"hamwise: {verdict_value(result.verdict, result.probability)}"]
    if result.reason:
        lines.append(header_reason(result))
    for clue in explanation.clues[:_REPORTED_CLUES]:
        lines.append(f"{clue.contribution:+7.2f} {clue.token.encode('unicode_escape').decode()[:_LONGEST_CLUE]}")
    return "".join(f"{line}\n" for line in lines)
