"""The model is a function of the list of lessons alone, which makes forgetting exact."""

from collections.abc import Sequence
from itertools import groupby

from hamwise.learner import constants
from hamwise.learner.model import Example, Model
from hamwise.learner.training import fit, weigh_batch


def is_due(model: Model, batch: Sequence[Example]) -> bool:
    """Whether this batch makes a class outgrow the last fit, so that all weights are to be worked out afresh."""
    return _outgrown(_counted(model.lessons, batch), model.fitted)


def replay(examples: Sequence[Example]) -> Model:
    """The model that teaching these lessons, batch by batch, leads to."""
    batches = [list(batch) for _, batch in groupby(examples, key=lambda example: example.batch)]
    lessons, fitted, last_fit = [0, 0], [0, 0], 0
    for number, batch in enumerate(batches, 1):
        lessons = _counted(lessons, batch)
        if _outgrown(lessons, fitted):
            fitted, last_fit = lessons, number
    model, _ = fit(examples[: sum(fitted)])
    for batch in batches[last_fit:]:
        for example, weight in zip(batch, weigh_batch(model, batch), strict=True):
            model.add(example.tokens or b"", example.spam, 1, weight)
    return model


def _counted(lessons: list[int], batch: Sequence[Example]) -> list[int]:
    spam = sum(example.spam for example in batch)
    return [lessons[0] + len(batch) - spam, lessons[1] + spam]


def _outgrown(lessons: list[int], fitted: list[int]) -> bool:
    return any(now > constants.GROWTH_BETWEEN_FITS * then for now, then in zip(lessons, fitted, strict=True))
