"""Whether the model can give verdicts, found out quickly even while the store hangs."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock, Thread
from typing import Literal, NamedTuple

from hamwise.filter import Filter
from hamwise.tallies import Totals

_CHECK_TIMEOUT = 2  # seconds


class Health(NamedTuple):
    status: Literal["ok", "degraded", "untrained", "unavailable"]
    reason: str = ""
    totals: Totals | None = None  # of the shared model; None if the store does not answer

    @property
    def usable(self) -> bool:
        return self.status in ("ok", "degraded")


_UNAVAILABLE = Health("unavailable", "the model cannot be loaded; see the server's log")
_DEGRADED = Health("degraded", "the store does not answer: the last known model judges, and teaching fails")


class HealthCheck:
    """One check runs at a time, and all who ask meanwhile share it."""

    def __init__(self, shared_filter: Callable[[], Filter]) -> None:
        self._shared_filter = shared_filter
        self._outcome: Future[Health] | None = None
        self._without_store = _UNAVAILABLE
        self._lock = Lock()

    def health(self) -> Health:
        with self._lock:
            if self._outcome is None or self._outcome.done():
                self._outcome = Future()
                Thread(target=self._check, args=[self._outcome], daemon=True).start()
            outcome = self._outcome
        try:
            return outcome.result(_CHECK_TIMEOUT)
        except TimeoutError:
            return self._without_store

    def _check(self, outcome: Future[Health]) -> None:
        try:
            spam_filter = self._shared_filter()
            lacking = spam_filter.classify("").reason  # from memory, as any verdict would be
            self._without_store = _UNAVAILABLE if lacking else _DEGRADED
            totals = spam_filter.totals()
            # A site may have personal models only.
            trained = (totals.spam and totals.ham) or spam_filter.users()
            outcome.set_result(Health("ok", "", totals) if trained else Health("untrained", lacking, totals))
        except Exception:  # the log has the cause, from loading or from the next lesson
            outcome.set_result(self._without_store)
