"""Judging lessons as if they were later mail, from senders who had not been seen."""

from collections import Counter
from collections.abc import Sequence

from hamwise.classifiers.spam.calibration import Evidence
from hamwise.classifiers.spam.model import Example, Model
from hamwise.classifiers.spam.scoring import Scorer

_FOLDS = 5
_SAMPLE = 60  # lessons of a class in a fold: enough for the quartiles


def by_arrival(examples: Sequence[Example], spam: bool) -> list[int]:
    """The places of one class, oldest first. Mail that does not say when it came is in the order of teaching."""
    places = [place for place, example in enumerate(examples) if example.spam == spam]
    return sorted(places, key=lambda place: examples[place].arrived)


def held_out(model: Model, examples: Sequence[Example], weights: Sequence[int]) -> list[list[Evidence]]:
    """The evidence on a sample of the ham and of the spam, each lesson without its whole fold."""
    found: list[list[Evidence]] = [[], []]
    for fold in zip(_folds(examples, False), _folds(examples, True), strict=True):
        samples = [[examples[place].tokens for place in one[:: len(one) // _SAMPLE + 1]] for one in fold]
        rest = model.part(b"".join(samples[False] + samples[True]))
        for place in fold[False] + fold[True]:
            rest.withdraw(examples[place].tokens, examples[place].spam, weights[place])
        for spam in False, True:
            found[spam] += map(Scorer(rest).evidence, samples[spam])
    return found


def _folds(examples: Sequence[Example], spam: bool) -> list[list[int]]:
    """Stretches of time. A sender's mail all goes with their first message, unless it would fill a fold."""
    places = by_arrival(examples, spam)
    sent = Counter(examples[place].sender for place in places)
    folds: list[list[int]] = [[] for _ in range(_FOLDS)]
    fold_of: dict[bytes, int] = {}
    room = [len(places) // 2] * _FOLDS  # regular senders all write early, and would leave no lessons to judge by
    for rank, place in enumerate(places):
        sender, fold = examples[place].sender, rank * _FOLDS // len(places)
        if sender and sender not in fold_of and sent[sender] * _FOLDS <= len(places):
            fold_of[sender] = next((later for later in range(fold, _FOLDS) if room[later] >= sent[sender]), fold)
            room[fold_of[sender]] -= sent[sender]
        folds[fold_of.get(sender, fold)].append(place)
    return folds
