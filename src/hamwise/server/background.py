"""Writing that no message waits for."""

import time
from collections.abc import Callable
from queue import SimpleQueue
from threading import Lock, Thread

from hamwise.server.log import cause, log

_MOST_BYTES = 64_000_000  # held by the jobs that are waiting
_BYTES_A_JOB = 2000


class BackgroundQueue:
    """Does jobs in order, in a thread apart. One that fails, or finds no room, is logged and dropped."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: SimpleQueue[tuple[Callable[[], object], int] | None] = SimpleQueue()
        self._bytes, self._lock = 0, Lock()
        self._reported = "", 0.0
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def add(self, job: Callable[[], object], size: int) -> None:
        """`size` is the number of bytes that the job holds."""
        with self._lock:
            if self._bytes > _MOST_BYTES:
                self._report("too much is waiting to be written")
            else:
                self._bytes += size + _BYTES_A_JOB
                self._jobs.put((job, size + _BYTES_A_JOB))

    def finish(self, seconds: float) -> None:
        self._jobs.put(None)
        self._thread.join(seconds)

    def _work(self) -> None:
        for job, size in iter(self._jobs.get, None):
            try:
                job()
            except Exception as error:  # mail never depends on these jobs
                self._report(cause(error))
            del job  # or it would be held until the next
            with self._lock:
                self._bytes -= size

    def _report(self, failure: str) -> None:
        """A failure that goes on is logged once a minute."""
        if (latest := (failure, time.monotonic() // 60)) != self._reported:
            log(f"{self._name} not written", error=failure)
        self._reported = latest
