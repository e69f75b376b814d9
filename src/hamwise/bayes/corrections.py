"""A lesson taught alone is the user's word: it gets whatever weight it needs to take effect."""

from hamwise.bayes import constants
from hamwise.bayes.model import UNIT, Model
from hamwise.bayes.scoring import Scorer, Trial

SPAM_CUTOFF = 0.99
HAM_CUTOFF = 0.2

_RIGHT = (1.39, 4.6)  # log-odds on the label's side at which the default cut-offs give its verdict: ham, spam
_SAFELY_RIGHT = 9.0  # leaves room for a near copy, and for stricter cut-offs
_HEAVIEST = 256 * UNIT


def is_right(log_odds: float, spam: bool) -> bool:
    return (log_odds if spam else -log_odds) >= _RIGHT[spam]


def enough_weight(scorer: Scorer, tokens: bytes, spam: bool, *, lessons: float, start: int, factor: float = 1) -> int:
    """The least weight, from `start` up, at which one more lesson of this message puts it safely on its side."""
    weight = start
    while weight < _HEAVIEST:
        log_odds = scorer.log_odds(tokens, Trial(spam, lessons * factor, weight * factor))
        if (log_odds if spam else -log_odds) >= _SAFELY_RIGHT:
            break
        weight = max(weight * 3 // 2, UNIT // 4)
    return weight


def weight_against(own: Model, shared: Model, tokens: bytes, spam: bool) -> int:
    """What a user's lesson must weigh to overturn the verdict that they were given."""
    scorer = Scorer.for_user(own, shared)
    if not any(shared.lessons) or not scorer.lessons[not spam] or is_right(scorer.log_odds(tokens), spam):
        return 0
    return enough_weight(scorer, tokens, spam, lessons=1, start=0, factor=constants.PERSONAL_FACTOR)


def overrules(own: Model, shared: Model | None, tokens: bytes, spam: bool, *, trusted: bool) -> bool:
    """Whether teaching a known message again, alone, should replace its lesson."""
    scorer = Scorer.for_user(own, shared)
    log_odds = scorer.log_odds(tokens)
    if not all(scorer.lessons) or is_right(log_odds, spam):
        return False
    if (log_odds > 0) != spam:
        return True
    # Merely unsure: replace the lesson only if the others speak against it, which is when it was damped.
    return not trusted and (scorer.log_odds(tokens, Trial(spam, -1)) > 0) != spam
