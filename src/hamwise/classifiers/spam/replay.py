"""A model is a function of the list of lessons alone, which makes forgetting exact.

All weights are worked out afresh whenever a class has grown enough. Each lesson after that is one step: it is weighed
against the model as it stands, and what it replaces is taken out by the weight that it had.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Protocol

from hamwise.classifiers.spam.model import Example, Model, Schedule


class Lesson(Example, Protocol):
    @property
    def number(self) -> int: ...
    @property
    def key(self) -> bytes: ...
    @property
    def batch(self) -> int: ...


class Weighed(NamedTuple):
    number: int
    spam: bool
    weight: int
    tokens: bytes


class Step(NamedTuple):
    added: Weighed
    withdrawn: Weighed | None

    def take(self, model: Model) -> None:
        if old := self.withdrawn:
            model.withdraw(old.tokens, old.spam, old.weight)
        model.add(self.added.tokens, self.added.spam, 1, self.added.weight)
        model.schedule = model.schedule.after([self.added.spam])


class Replayed(NamedTuple):
    model: Model
    weights: dict[int, int]  # of the lessons in force, by number


def replay(lessons: Sequence[Lesson]) -> Replayed:
    """Where teaching these lessons, batch by batch, leads."""
    from hamwise.classifiers.spam.training import fit  # a verdict only takes the steps

    batches = [list(batch) for _, batch in groupby(lessons, key=lambda lesson: lesson.batch)]
    schedule, last_fit = Schedule(), 0
    for count, batch in enumerate(batches, 1):
        schedule = schedule.after([lesson.spam for lesson in batch])
        if schedule.is_due:
            schedule, last_fit = schedule._replace(fitted=schedule.taught), count
    latest = {lesson.key: lesson for lesson in lessons[: sum(schedule.fitted)]}
    settled = sorted(latest.values(), key=attrgetter("number"))
    model, fitted_weights = fit(settled)
    model.schedule = Schedule(schedule.fitted, schedule.fitted)
    weights = {lesson.number: weight for lesson, weight in zip(settled, fitted_weights, strict=True)}
    for batch in batches[last_fit:]:
        for step in steps_for(model, batch, latest, weights):
            step.take(model)
            reweigh(weights, [step])
        latest |= {lesson.key: lesson for lesson in batch}
    return Replayed(model, weights)


def steps_for(
    model: Model, batch: Sequence[Lesson], latest: Mapping[bytes, Lesson], weights: Mapping[int, int]
) -> list[Step]:
    """`latest` has, by key, the lessons in force that the batch may replace. The model is left as it was."""
    from hamwise.classifiers.spam.training import weigh_batch

    replaced = {
        old.key: Weighed(old.number, old.spam, weights[old.number], old.tokens)
        for lesson in batch
        if (old := latest.get(lesson.key))
    }
    for _, spam, weight, tokens in replaced.values():
        model.withdraw(tokens, spam, weight)
    try:
        weighed = zip(batch, weigh_batch(model, batch), strict=True)
    finally:
        for _, spam, weight, tokens in replaced.values():
            model.add(tokens, spam, 1, weight)
    return [Step(Weighed(new.number, new.spam, weight, new.tokens), replaced.get(new.key)) for new, weight in weighed]


def reweigh(weights: dict[int, int], steps: Iterable[Step]) -> None:
    for added, withdrawn in steps:
        weights[added.number] = added.weight
        if withdrawn:
            del weights[withdrawn.number]
