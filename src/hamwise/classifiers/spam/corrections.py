"""A lesson taught alone is the user's word: it gets whatever weight it needs to take effect."""

from hamwise.classifiers.spam import constants
from hamwise.classifiers.spam.calibration import is_right
from hamwise.classifiers.spam.model import UNIT, Model
from hamwise.classifiers.spam.scoring import Scorer, Trial
from hamwise.kernel.kinds import TOKEN_BYTES


def enough_weight(scorer: Scorer, tokens: bytes, spam: bool, *, lessons: int, start: int, factor: float = 1) -> int:
    """The least weight, from `start` up, at which one more lesson puts this message and near copies on its side."""
    weight, side = start, 1 if spam else -1
    while tokens and weight < constants.HEAVIEST_LESSON * UNIT:
        # A near copy is imagined at its worst: it lacks the very clues that do the most for the lesson.
        trial = Trial(spam, lessons, weight, factor)
        clues = scorer.break_down(tokens, trial).clues
        changed = min(int(len(clues) * constants.CHANGED_SHARE), constants.CHANGED_IN_A_COPY)
        places = sorted(range(len(clues)), key=lambda place: -side * clues[place])[changed:]
        near_copy = b"".join(tokens[place * TOKEN_BYTES : (place + 1) * TOKEN_BYTES] for place in places)
        if side * scorer.log_odds(near_copy, trial) >= constants.SAFELY_RIGHT:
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
