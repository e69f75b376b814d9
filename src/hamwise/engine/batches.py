"""Judging a stream of messages, on several cores."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from hamwise.engine.engine import Engine
from hamwise.engine.filing import folder_scorer
from hamwise.engine.judging import UNREADABLE
from hamwise.message.source import Mail, as_plain_value
from hamwise.results import Filing, Result
from hamwise.util.parallel import parallel_map

Tag = TypeVar("Tag")


def judge_many(
    engine: Engine, messages: Iterable[tuple[Tag, Mail]], cores: int, *, folders: bool
) -> Iterator[tuple[Tag, Result, Filing | None]]:
    """In order, by the models as they are at the start."""
    classifier = engine.classifier(None)
    if classifier.senders:  # a forked worker must not ask the store
        classifier.senders = classifier.senders.snapshot()
    scorer = folder_scorer(engine, None) if folders else None

    def judge(chunk: list[bytes | str]) -> list[tuple[Any, Any]]:
        # Reading all and then scoring all is faster than taking turns, as each keeps its code in the cache.
        samples = engine.read_chunk(chunk)
        results = [(classifier.classify(sample) if sample else UNREADABLE)[:] for sample in samples]
        filings = [scorer and scorer.file(sample.tokens if sample else b"") for sample in samples]
        return list(zip(results, filings, strict=True))

    for tag, (result, filing) in parallel_map(judge, ((tag, as_plain_value(mail)) for tag, mail in messages), cores):
        yield tag, Result(*result), filing and Filing(*filing)
