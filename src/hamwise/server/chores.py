"""Writing that no message waits for."""

from collections.abc import Callable
from queue import Full, Queue
from threading import Thread

from hamwise.server.log import cause, log

_MOST_WAITING = 1000


class Chores:
    """Does jobs in order, in a thread apart. One that fails, or finds no room, is logged and dropped."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: Queue[Callable[[], object] | None] = Queue(_MOST_WAITING)
        self._failure = ""
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def add(self, job: Callable[[], object]) -> None:
        try:
            self._jobs.put_nowait(job)
        except Full:
            self._report("too much is waiting to be written")

    def finish(self, seconds: float) -> None:
        try:
            self._jobs.put(None, timeout=seconds)
        except Full:
            return
        self._thread.join(seconds)

    def _work(self) -> None:
        for job in iter(self._jobs.get, None):
            try:
                job()
                self._failure = ""
            except Exception as error:  # mail never depends on a chore
                self._report(cause(error))

    def _report(self, failure: str) -> None:
        if failure != self._failure:
            log(f"{self._name} not written", error=failure)
        self._failure = failure
