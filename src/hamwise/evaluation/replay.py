"""The online test: each message is scored, and only then learned."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hamwise.evaluation.corpus import Labelled
from hamwise.filter import Filter
from hamwise.results import Label, Result


class Scored(NamedTuple):
    source: str
    label: Label
    result: Result


def replay_side_by_side(filters: Sequence[Filter], mail: Iterable[Labelled]) -> Iterator[list[Scored]]:
    """For filters that share their lessons, as those from `with_method` do: each message is learned once."""
    for source, label, message in mail:
        yield [Scored(source, label, spam_filter.classify(message)) for spam_filter in filters]
        filters[0].learn_many([(message, label)])
