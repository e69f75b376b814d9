"""Open connections: how many each worker has, and those that are waiting for their client."""

import mmap
import selectors
import socket
import time
from dataclasses import dataclass, field
from threading import Lock

from hamwise.server.service import Conversation

_STALLED_SECONDS = 1.0  # a request that has begun does not give way sooner
_SESSIONS_SHARE = 0.85  # of the waiting connections; up to this, milter sessions never give way


class ConnectionCounts:
    """How many connections each worker has, in memory that stays shared after a fork."""

    def __init__(self, workers: int) -> None:
        self._counts = memoryview(mmap.mmap(-1, 8 * workers)).cast("q")
        self._lock = Lock()

    def total(self) -> int:
        return sum(self._counts)

    def of(self, worker: int) -> int:
        return self._counts[worker]

    def add(self, worker: int, connections: int) -> None:
        with self._lock:
            self._counts[worker] += connections


@dataclass(eq=False)
class Connection:
    socket: socket.socket
    conversation: Conversation
    answered: float = field(default_factory=time.monotonic)  # when it was last sent anything, or accepted
    deadline: float = 0.0  # for the client's next bytes


class IdleConnections:
    """Where connections wait for their clients, at the cost of no thread. Any thread may add one."""

    def __init__(self, selector: selectors.BaseSelector) -> None:
        self._selector = selector
        self._waiting: set[Connection] = set()
        self._lock = Lock()

    def add(self, connection: Connection) -> None:
        with self._lock:
            self._waiting.add(connection)
            self._selector.register(connection.socket, selectors.EVENT_READ, connection)

    def take(self, connection: Connection) -> Connection:
        with self._lock:
            self._waiting.remove(connection)
            self._selector.unregister(connection.socket)
        return connection

    def waiting(self) -> list[Connection]:
        with self._lock:
            return list(self._waiting)

    def idlest(self) -> Connection | None:
        """The connection to end when room is needed. Mail goes unjudged if that is a session, so those are spared."""
        stalled = time.monotonic() - _STALLED_SECONDS
        waiting = self.waiting()
        idle = [
            connection
            for connection in waiting
            if not connection.conversation.in_flight or connection.answered < stalled
        ]
        if sum(connection.conversation.in_session for connection in waiting) <= _SESSIONS_SHARE * len(waiting):
            idle = [connection for connection in idle if not connection.conversation.in_session]
        return min(
            idle, key=lambda connection: (not connection.conversation.finished, connection.answered), default=None
        )
