"""The plain word counts of one or two models, added together, as the classic methods read them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import NamedTuple, TypeAlias

from hamwise.classifiers.method import Addition
from hamwise.classifiers.spam.model import Model
from hamwise.kernel import kinds
from hamwise.textbook.classic import Counts
from hamwise.textbook.events import CountHistogram, bernoulli_all_absent
from hamwise.textbook.smoothing import Likelihood, Smoothing


class Extent(NamedTuple):
    """How far a model has come. Forgetting makes a new one."""

    model: Model
    changes: int


Extents: TypeAlias = tuple[Extent, ...]


def words_of(tokens: bytes) -> dict[int, bytes]:
    """The tokens that are words, by their place."""
    size = kinds.TOKEN_BYTES
    return {at: tokens[at * size : (at + 1) * size] for at, low in enumerate(tokens[::size]) if low % 16 == kinds.WORD}


class WordCounts:
    """To be read only inside `held`, so that the counts and their totals belong to one moment."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.models = models

    @contextmanager
    def held(self) -> Iterator[None]:
        with ExitStack() as locks:
            for model in self.models:
                locks.enter_context(model.lock)
            yield

    @property
    def lessons(self) -> Counts:
        return Counts(*(sum(model.lessons[spam] for model in self.models) for spam in (False, True)))

    @property
    def extents(self) -> Extents:
        return tuple(Extent(model, model.table.changes) for model in self.models)

    def of(self, tokens: bytes) -> list[Counts]:
        first, *others = (model.table.counts(tokens) for model in self.models)
        counts = [Counts(found[0], found[1]) for found in first]
        for other in others:
            counts = [Counts(ham + found[0], spam + found[1]) for (ham, spam), found in zip(counts, other, strict=True)]
        return counts


class Vocabulary:
    """The figures that depend on every word of the models. Never changed, so threads can share it."""

    def __init__(
        self, counts: WordCounts, size: int, histograms: Sequence[CountHistogram], smoothing: Smoothing
    ) -> None:
        self.extents = counts.extents
        self.size, self._histograms, self._smoothing = size, histograms, smoothing
        self.totals = Counts(*(sum(count * words for count, words in histogram.items()) for histogram in histograms))
        self.all_absent: dict[str, Likelihood] = {
            label: bernoulli_all_absent(histogram, size, lessons, smoothing)
            for label, histogram, lessons in zip(Counts._fields, histograms, counts.lessons, strict=True)
        }

    @classmethod
    def scan(cls, counts: WordCounts, smoothing: Smoothing) -> "Vocabulary":
        """Go through every word of the models."""
        listed = [model.table.tokens_of_kind(kinds.WORD) for model in counts.models]
        words = listed[0] if len(listed) == 1 else b"".join(set(words_of(b"".join(listed)).values()))
        known = list(filter(any, counts.of(words)))
        histograms = [CountHistogram(word[at] for word in known if word[at]) for at in (0, 1)]
        return cls(counts, len(known), histograms, smoothing)

    def after(self, counts: WordCounts, gained: Sequence[Sequence[Addition]]) -> "Vocabulary | None":
        """Follow the lessons that each model has gained, at the cost of their words. None if they do not add up."""
        expected = tuple(
            Extent(model, changes + len(new)) for (model, changes), new in zip(self.extents, gained, strict=True)
        )
        if expected != counts.extents:
            return None
        added: list[Counter[bytes]] = [Counter(), Counter()]
        for tokens, spam in chain(*gained):
            added[spam].update(words_of(tokens).values())
        words = list(added[0].keys() | added[1].keys())
        size, histograms = self.size, [histogram.copy() for histogram in self._histograms]
        for word, now in zip(words, counts.of(b"".join(words)), strict=True):
            before = now.ham - added[0][word], now.spam - added[1][word]
            size += not any(before)
            for histogram, old, new_count in zip(histograms, before, now, strict=True):
                if old != new_count:
                    histogram.move(old, new_count)
        return Vocabulary(counts, size, histograms, self._smoothing)
