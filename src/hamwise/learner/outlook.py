"""What to expect from a model's lessons, in plain words. Needs only the model's summary."""

from typing import NamedTuple

from hamwise.learner.scoring import Scorer

_LEAST_HAM, _LEAST_SPAM = 20, 10


class Outlook(NamedTuple):
    ready: bool  # whether spam verdicts can be vouched for
    expected: str
    advice: list[str]  # what would help most comes first


def outlook(scorer: Scorer) -> Outlook:
    ham, spam = scorer.lessons
    advice = [
        f"More {label} would help most: run 'hamwise train --{label} PATH'."
        for label, count, least in (("ham", ham, _LEAST_HAM), ("spam", spam, _LEAST_SPAM))
        if count < least
    ]
    if not ham or not spam:
        return Outlook(False, "Every verdict will be unsure until both spam and ham have been learned.", advice)
    if advice:
        return Outlook(False, "With so few lessons, many verdicts will be unsure.", advice)
    return Outlook(True, "Expect most spam to be caught, and good mail to be kept.", advice)
