"""The Teach page's state: what has been asked, and what to ask next."""

from itertools import takewhile
from typing import NamedTuple

from hamwise.filter import Digest, Filter, engine_of
from hamwise.results import Label, Result
from hamwise.review.active_learning import Questions, clear_cases
from hamwise.review.unsorted import UnsortedMailbox

GOAL = 20  # answers in a round
ANSWER, CLEAR_CASES = "teach", "teach/clear"  # their lessons' origins

_POOL = 500  # of the journal's latest entries


class Standing(NamedTuple):
    questions: Questions
    labels: dict[int, Label]
    results: dict[int, Result]


class Teaching:
    """It asks about the unsorted mailbox if there is one, and else about the journal."""

    def __init__(self, spam_filter: Filter, unsorted: UnsortedMailbox | None) -> None:
        self.skipped: set[int] = set()
        self.asked: set[bytes] = set()
        if unsorted:  # an earlier run's round goes on
            lessons = engine_of(spam_filter).find([digest.key for digest in unsorted.digests.values()])
            self.asked = {key for key, lesson in lessons.items() if lesson.origin == ANSWER}
        self._filter, self._unsorted = spam_filter, unsorted
        self._questions = Questions({})

    def answered(self) -> int:
        """An answer that was undone does not count."""
        return len(self._filter.labels(self.asked))

    def standing(self) -> Standing:
        if self._unsorted:
            pool, results = self._unsorted.digests, self._unsorted.results()
        else:
            pool = {number: Digest.unpack(packed) for number, packed in self._filter.journal.digests(_POOL).items()}
            results = {number: self._filter.classify(digest) for number, digest in pool.items()}
        if pool != self._questions.pool:
            self._questions = Questions(pool)
        taught = self._filter.labels([digest.key for digest in pool.values()])
        labels = {number: taught[digest.key] for number, digest in pool.items() if digest.key in taught}
        return Standing(self._questions, labels, results)

    def clear_cases(self, standing: Standing) -> tuple[list[int], list[int]]:
        """Only of an unsorted mailbox, whose mail is not moved, and only while the answers are too few to go by."""
        if not self._unsorted or self._filter.outlook().ready:
            return [], []
        since = takewhile(lambda batch: batch.origin != CLEAR_CASES, self._filter.batches())
        if sum(batch.origin == ANSWER for batch in since) < GOAL:  # no guesses upon guesses
            return [], []
        return clear_cases(standing.labels, standing.results)
