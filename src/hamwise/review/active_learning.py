"""Which unsorted messages to ask about, so that a few answers teach the most. See docs/figures/review.md."""

import math
from collections import Counter
from collections.abc import Collection, Mapping

from hamwise.engine.readiness import LEAST_HAM
from hamwise.engine.sample import Digest
from hamwise.results import Label, Result

_ANCHORS = 40  # answered messages that the rest are compared with
_DOUBTFUL = 40  # of those nearest the boundary, to choose among; the nearest alone is often an oddity
_LEAST_SPAM = 3  # answers, or a mailbox without any spam would have its newsletters offered as spam
_CLEAR_SPAM = 2.0  # log-odds
_MOST_SPAM = 50  # as many as a person will look through
# Of the mailbox. Much clear spam beside only the easiest ham makes the harder kinds of good mail look like spam.
_PLENTIFUL_SPAM = 0.05
_CLEAR_SHARE = 0.5  # of the ham. Missed spam is among the rest, and more ham beside so little spam loses good mail


class Questions:
    """Messages are named by number. `labels` are those that have been taught, and `results` are the verdicts now."""

    def __init__(self, pool: Mapping[int, Digest]) -> None:
        self.pool = pool
        self._tokens = {number: _some_tokens(digest) for number, digest in pool.items()}
        self._holders = Counter(token for tokens in self._tokens.values() for token in tokens)

    def next(
        self, labels: Mapping[int, Label], results: Mapping[int, Result], skipped: Collection[int] = ()
    ) -> int | None:
        if not (unasked := [number for number in _unsettled(labels, results) if number not in skipped]):
            return None
        anchors = [self._tokens[number] for number in [*labels, *skipped][-_ANCHORS:] if number in self.pool]
        if results[unasked[0]].reason:  # a class is lacking, so there are no scores: seek what is unlike the rest
            if not anchors:
                return max(unasked, key=lambda number: self._reach(number, frozenset()))
            return min(unasked, key=lambda number: max(_likeness(self._tokens[number], anchor) for anchor in anchors))
        unasked.sort(key=lambda number: abs(results[number].score))
        answers = Counter(labels.values())
        if answers["spam"] < answers["ham"]:  # scarce spam is found at the boundary, and a typical message is ham
            return unasked[0]
        known = frozenset[bytes]().union(*anchors)
        return max(unasked[:_DOUBTFUL], key=lambda number: self._reach(number, known))

    def _reach(self, number: int, known: frozenset[bytes]) -> float:
        """How much an answer would say about the other messages. A long one has more tokens, and each counts less."""
        tokens = self._tokens[number]
        return float(sum(self._holders[token] - 1 for token in tokens - known) / (len(tokens) + 20) ** 0.75)


def clear_cases(labels: Mapping[int, Label], results: Mapping[int, Result]) -> tuple[list[int], list[int]]:
    """The spam and the ham that could be learned without asking, the least certain first."""
    if Counter(labels.values())["spam"] < _LEAST_SPAM:
        return [], []
    ranked = sorted(_unsettled(labels, results), key=lambda number: results[number].score)
    spam = [number for number in ranked if results[number].score > _CLEAR_SPAM]
    ham = [number for number in ranked if results[number].verdict == "ham"]
    ham = ham[: int(_CLEAR_SHARE * len(ham))][::-1]
    if len(spam) > _PLENTIFUL_SPAM * len(results):  # only as much as a model needs to be ready
        ham = ham[: max(LEAST_HAM - Counter(labels.values())["ham"], 0)]
    return spam[-_MOST_SPAM:], ham


def _unsettled(labels: Mapping[int, Label], results: Mapping[int, Result]) -> list[int]:
    return [number for number, result in results.items() if number not in labels and not result.rule]


def _some_tokens(digest: Digest) -> frozenset[bytes]:
    """A quarter of them, chosen by hash, which compares messages as well as all would."""
    return frozenset(token for token in digest.each_token() if not token[1] % 4)


def _likeness(first: frozenset[bytes], second: frozenset[bytes]) -> float:
    return len(first & second) / math.sqrt(len(first) * len(second) or 1)
