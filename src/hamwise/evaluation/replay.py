"""The online test and cross-validation. In both, a message is scored by a model that has not learned it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.evaluation.corpus import Labelled
from hamwise.filter import Filter
from hamwise.results import Label, Result
from hamwise.textbook.tables.validation import stratified_folds


class Scored(NamedTuple):
    source: str
    label: Label
    result: Result


def replay_side_by_side(filters: Sequence[Filter], mail: Iterable[Labelled]) -> Iterator[list[Scored]]:
    """For filters that share their lessons, as those from `with_method` do: each message is learned once."""
    for source, label, message in mail:
        yield [Scored(source, label, spam_filter.classify(message)) for spam_filter in filters]
        filters[0].learn_many([(message, label)])


def cross_validate(
    filters: Sequence[Filter], mail: Sequence[Labelled], folds: int, cores: int = 1
) -> Iterator[tuple[int, list[Scored]]]:
    """Each message's place and scores, a fold at a time. The filters share their lessons, which are erased."""
    labels = [item.label for item in mail]
    if scarce := next((label for label in ("spam", "ham") if labels.count(label) < 2), None):
        raise InputError(f"cross-validation needs at least two {scarce}, one to judge and one to learn; give more")
    for held_out in stratified_folds(labels, folds):
        unseen = set(held_out)
        filters[0].erase()
        lessons = ((item.message, item.label) for place, item in enumerate(mail) if place not in unseen)
        filters[0].learn_many(lessons, cores=cores)
        tagged = [(place, mail[place].message) for place in held_out]
        results = [dict(spam_filter.classify_many(tagged, cores=cores)) for spam_filter in filters]
        for place in held_out:
            yield place, [Scored(mail[place].source, mail[place].label, by_place[place]) for by_place in results]
