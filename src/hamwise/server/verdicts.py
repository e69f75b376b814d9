"""A verdict in SpamAssassin's terms, for the software and the rules that expect them."""

import math

from hamwise.mail import VERDICT_FIELD, verdict_value
from hamwise.results import Explanation, Result

THRESHOLD = 5.0
OUR_FIELDS = (VERDICT_FIELD, "X-Spam-Flag", "X-Spam-Status")

_STEP = 0.1  # clients read one decimal
_MOST_POINTS = 99.9
_REPORTED_CLUES = 8
_LONGEST_CLUE = 60


def points(result: Result, spam_cutoff: float) -> float:
    """The log-odds, shifted so that the spam cut-off falls on the threshold.

    Exim ignores the verdict and compares the rounded numbers, so rounding never takes a score across the threshold.
    """
    if result.reason:
        return 0.0
    cutoff = min(max(spam_cutoff, 1e-15), 1 - 1e-15)
    shifted = THRESHOLD + result.score - math.log(cutoff / (1 - cutoff))
    least, most = (THRESHOLD, _MOST_POINTS) if result.verdict == "spam" else (-_MOST_POINTS, THRESHOLD - _STEP)
    return round(min(max(shifted, least), most), 1) or 0.0  # never -0.0


def symbol(result: Result) -> str:
    # Not BAYES_*: a Sieve rule that looks for "yes" anywhere in X-Spam-Status would match that.
    return f"HAMWISE_{result.verdict.upper()}"


def header_fields(result: Result | None, spam_cutoff: float) -> dict[str, str]:
    """The stamps for a result, or for a failure. As with SpamAssassin, only spam has an X-Spam-Flag."""
    if result is None:
        return {VERDICT_FIELD: "error"}
    spam = result.verdict == "spam"
    status = f"score={points(result, spam_cutoff):.1f} required={THRESHOLD:.1f} tests={symbol(result)}"
    return {
        VERDICT_FIELD: verdict_value(result.verdict, result.probability),
        **({"X-Spam-Flag": "YES"} if spam else {}),
        "X-Spam-Status": f"{'Yes' if spam else 'No'}, {status}",
    }


def report(explanation: Explanation) -> str:
    """Short lines of printable ASCII, because Exim puts them in a header field."""
    result = explanation.result
    lines = [f"hamwise: {verdict_value(result.verdict, result.probability)}"]
    if result.reason:
        lines.append(result.reason)
    for clue in explanation.clues[:_REPORTED_CLUES]:
        lines.append(f"{clue.contribution:+7.2f} {clue.token.encode('unicode_escape').decode()[:_LONGEST_CLUE]}")
    return "".join(f"{line}\n" for line in lines)
