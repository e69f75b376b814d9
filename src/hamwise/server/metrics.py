"""What is kept of each request: a line in the log, and counts that all the workers share."""

import mmap
import time
from bisect import bisect_left
from itertools import product
from threading import Lock

from hamwise.results import Result
from hamwise.server.log import cause, log

PROTOCOLS = ("spamd", "milter", "http", "rspamd")
LATENCY_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, float("inf"))
# Every count is named here, so no label can hold a user or text from mail.
COUNTED: dict[str, tuple[object, ...]] = {
    "verdict": ("spam", "ham", "unsure", "none"),
    "fault": ("client", "server"),
    "lesson": ("spam", "ham", "forgotten"),
    "latency": (*LATENCY_BOUNDS, "sum"),
}
_NAMES = [(protocol, kind, value) for protocol, kind in product(PROTOCOLS, COUNTED) for value in COUNTED[kind]]
_PLACES = {name: place for place, name in enumerate(_NAMES)}


class Record:
    """One request. Its facts go to the log, so they never hold text from the message."""

    def __init__(self, protocol: str, peer: str) -> None:
        self.protocol, self.peer, self.action = protocol, peer, "-"
        self.began = time.monotonic()
        self.facts: dict[str, object] = {}
        self.counts = {"verdict": "none"}

    def judged(self, result: Result) -> None:
        self.counts["verdict"] = result.verdict
        self.facts.update(verdict=result.verdict, probability=f"{result.probability:.4f}")

    def taught(self, lesson: str, outcome: str) -> None:
        self.facts["outcome"] = outcome
        if outcome not in ("known", "unchanged"):
            self.counts["lesson"] = lesson

    def refused(self, reason: str, *, our_fault: bool = False) -> None:
        """The first reason stands."""
        self.facts.setdefault("error", reason)
        self.counts.setdefault("fault", "server" if our_fault else "client")

    def failed(self, error: BaseException) -> None:
        self.refused(cause(error), our_fault=True)


class Metrics:
    """Made before the workers are forked. Each writes a row of its own, which its replacement carries on."""

    def __init__(self, workers: int) -> None:
        self.worker = 0
        self._counts = memoryview(mmap.mmap(-1, 8 * workers * len(_PLACES))).cast("d")
        self._lock = Lock()

    def close(self, record: Record) -> None:
        """Log a request that is over, and count it unless it only asked after the daemon itself."""
        seconds = time.monotonic() - record.began
        if record.facts:
            row, protocol = self.worker * len(_PLACES), record.protocol
            bound = LATENCY_BOUNDS[bisect_left(LATENCY_BOUNDS, seconds)]
            with self._lock:
                for kind, value in (*record.counts.items(), ("latency", bound)):
                    self._counts[row + _PLACES[protocol, kind, value]] += 1
                self._counts[row + _PLACES[protocol, "latency", "sum"]] += seconds
        log(f"{record.protocol} {record.action}", peer=record.peer, **record.facts, ms=f"{seconds * 1000:.1f}")

    def total(self, protocol: str, kind: str, value: object) -> float:
        return sum(self._counts[_PLACES[protocol, kind, value] :: len(_PLACES)])
