"""The online test: each message is scored, and only then learned."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hamwise.evaluation.corpus import Labelled
from hamwise.filter import Filter
from hamwise.results import Label, Result


class Scored(NamedTuple):
    source: str
    label: Label
    result: Result


def replay(spam_filter: Filter, mail: Iterable[Labelled]) -> Iterator[Scored]:
    for source, label, message in mail:
        yield Scored(source, label, spam_filter.classify(message))
        spam_filter.learn_many([(message, label)])
