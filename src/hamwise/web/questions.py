"""Which message to ask about next."""

from collections.abc import Mapping

from hamwise.filter import Digest, Filter
from hamwise.results import Result

GOAL = 20  # answers


class Questions:
    def __init__(self, spam_filter: Filter) -> None:
        self._filter = spam_filter
        self.skipped: set[int] = set()
        self.asked: set[bytes] = set()

    def answered(self) -> int:
        """Of the questions of this sitting. An answer that was undone does not count."""
        return len(self._filter.labels(list(self.asked)))

    def next(self, pool: Mapping[int, Digest], results: Mapping[int, Result]) -> int | None:
        labels = self._filter.labels([digest.key for digest in pool.values()])
        open_ = {n: d for n, d in pool.items() if d.key not in labels and n not in self.skipped}
        return min(open_, key=lambda number: abs(results[number].score), default=None)
