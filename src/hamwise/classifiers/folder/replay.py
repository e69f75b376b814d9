"""The folder model is a function of the list of lessons alone, which makes forgetting exact.

It is fitted afresh whenever the folders have changed enough. After that, each lesson that joins or leaves a folder is
one step.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from hamwise.classifiers.folder import constants, training
from hamwise.classifiers.folder.model import FolderModel, Gradients
from hamwise.classifiers.folder.training import Example


class Change(NamedTuple):
    lesson: Example
    joins: bool  # its folder; or else it leaves, as a later lesson has replaced it


class Step(NamedTuple):
    """A change with its arithmetic done, so that a model that holds only some tokens can take it too."""

    folder: str
    joins: bool
    tokens: bytes
    gradients: Gradients

    def take(self, model: FolderModel) -> None:
        (model.add if self.joins else model.withdraw)(self.tokens, model.number(self.folder))
        model.table.update(self.tokens, self.gradients)
        model.steps += 1


def changes_by(batch: Sequence[Example], earlier: Mapping[bytes, Example]) -> list[Change]:
    """`earlier` has, by key, the lessons in force that the batch may replace."""
    leaving = [Change(old, False) for lesson in batch if (old := earlier.get(lesson.key)) and old.folder]
    return leaving + [Change(lesson, True) for lesson in batch if lesson.folder]


def history(lessons: Iterable[Example]) -> list[list[Change]]:
    """What each batch did to the folders, if anything."""
    batches: list[list[Change]] = []
    latest: dict[bytes, Example] = {}
    for _, grouped in groupby(lessons, key=lambda lesson: lesson.batch):
        batch = list(grouped)
        batches.append(changes_by(batch, latest))
        latest.update((lesson.key, lesson) for lesson in batch)
    return list(filter(None, batches))


def replay(batches: Sequence[list[Change]]) -> FolderModel:
    """Where this history leads."""
    sizes, fitted = Counter[str](), Counter[str]()
    steps = last_fit = 0
    for count, changes in enumerate(batches, 1):
        _resize(sizes, changes)
        steps += len(changes)
        if _is_outgrown(sizes, fitted, steps):
            fitted, steps, last_fit = sizes.copy(), 0, count
    settled: dict[bytes, Example] = {}
    for changes in batches[:last_fit]:
        for lesson, joins in changes:
            settled.pop(lesson.key, None)
            if joins:
                settled[lesson.key] = lesson
    model = training.fit(list(settled.values()))
    for changes in batches[last_fit:]:
        follow(model, changes)
    return model


def is_due(model: FolderModel, changes: Sequence[Change]) -> bool:
    """Whether these changes call for a new fit, in place of `follow`."""
    sizes = Counter(dict(zip(model.names, model.lessons, strict=True)))
    _resize(sizes, changes)
    return _is_outgrown(sizes, dict(zip(model.names, model.fitted, strict=True)), model.steps + len(changes))


def follow(model: FolderModel, changes: Iterable[Change]) -> list[Step]:
    """Make the changes, and give the steps that would do the same to a copy of the model."""
    steps = []
    for lesson, joins in changes:
        tokens, folder = model.select_tokens(lesson.tokens), model.number(lesson.folder)
        (model.add if joins else model.withdraw)(tokens, folder)
        gradients = training.weigh(model, tokens, folder, is_correction=lesson.is_correction) if joins else []
        steps.append(Step(lesson.folder, joins, tokens, gradients))
        model.steps += 1
    return steps


def _resize(sizes: Counter[str], changes: Iterable[Change]) -> None:
    for lesson, joins in changes:
        sizes[lesson.folder] += 1 if joins else -1


def _is_outgrown(sizes: Mapping[str, int], fitted: Mapping[str, int], steps: int) -> bool:
    total, growth = sum(fitted.values()), constants.GROWTH_BETWEEN_FITS
    least = constants.LEAST_CHANGE + constants.LEAST_SHARE_CHANGED * total
    pairs = ((now, fitted.get(name, 0)) for name, now in sizes.items())
    return steps > growth * total or (
        steps > least and any(abs(now - was) > growth * was + least for now, was in pairs)
    )
