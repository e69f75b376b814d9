"""One worker process. It serves whichever connection has something to say, while the rest wait at no cost."""

import math
import select
import selectors
import socket
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from hamwise.server.log import cause, log
from hamwise.server.net.connections import Connection, ConnectionCounts, IdleConnections
from hamwise.server.net.listening import Listener, is_allowed
from hamwise.server.net.scheduler import Job, Scheduler
from hamwise.server.service import CloseReason, Conversation, Service

Protocols = Mapping[str, Callable[[Service, str], Conversation]]

MOST_REFUSALS = 64  # at a time; beyond this, a refused client may see a reset and not the reason
_READ_BYTES = 1 << 16
_TICK_SECONDS = 0.2  # how often idle connections are searched for those whose time is up
_LINGER_SECONDS = 1.0  # of silence from a client that has had its last answer
_MOST_LINGER_SECONDS = 10.0
_LAST_CALL_SECONDS = 1.0  # for a client that is connected when the server stops to begin its request


class Worker:
    def __init__(self, number: int, service: Service, protocols: Protocols, counts: ConnectionCounts) -> None:
        self._number, self._service, self._protocols, self._counts = number, service, protocols, counts
        self._config = service.config
        self._scheduler = Scheduler(self._config.max_connections + MOST_REFUSALS + 1)
        self._selector = selectors.DefaultSelector()
        self._idle = IdleConnections(self._selector)
        self._stopped = math.inf  # when it was told to stop

    def run(self, listeners: Sequence[Listener], stop_signs: Sequence[int]) -> None:
        """Serve until one of the file descriptors `stop_signs` is readable, then finish the requests in flight."""
        self._scheduler.run(self._jobs(listeners, stop_signs))
        self._service.finish()

    def _jobs(self, listeners: Sequence[Listener], stop_signs: Sequence[int]) -> Iterator[Job]:
        for sign in stop_signs:
            self._selector.register(sign, selectors.EVENT_READ)
        for listener in listeners:
            listener.socket.setblocking(False)
            self._selector.register(listener.socket, selectors.EVENT_READ, listener)
        swept = 0.0
        while (occupied := self._counts.of(self._number)) or self._stopped == math.inf:
            now = time.monotonic()
            ready = [key.data for key, _ in self._selector.select(_TICK_SECONDS if occupied else None)]
            # Taken out first, so that the sweep does not end a connection that has just spoken.
            jobs: list[Job] = [
                partial(self._serve, self._idle.take(owner)) for owner in ready if type(owner) is Connection
            ]
            if now > swept + _TICK_SECONDS:
                swept = now
                self._sweep(now)
            yield from jobs
            yield from filter(None, (self._accept(owner) for owner in ready if type(owner) is Listener))
            if None in ready:
                yield from self._stop(listeners, stop_signs)

    def _stop(self, listeners: Sequence[Listener], stop_signs: Sequence[int]) -> list[Job]:
        self._stopped = time.monotonic()
        for sign in stop_signs:
            self._selector.unregister(sign)
        # Those who are still in the kernel's queue believe that they are connected.
        queued: list[Job] = []
        for listener in listeners:
            queued += islice(iter(partial(self._accept, listener), None), self._config.max_connections)
            self._selector.unregister(listener.socket)
            listener.socket.close()
        return queued

    def _sweep(self, now: float) -> None:
        for connection in self._idle.waiting():
            if why := self._overdue(connection, now):
                self._dismiss(self._idle.take(connection), why)
        self._make_room(0)

    def _overdue(self, connection: Connection, now: float) -> CloseReason | None:
        if now > connection.deadline:
            return CloseReason.SILENT
        grace = self._config.idle_seconds if connection.conversation.in_flight else _LAST_CALL_SECONDS
        return CloseReason.STOPPING if now > self._stopped + grace and not connection.conversation.finished else None

    def _make_room(self, wanted: int) -> bool:
        """Only a worker with more than its share ends connections, or a flood at one would cost the other's clients."""
        most, counts = self._config.max_connections, self._counts
        while counts.total() + wanted > most and (counts.of(self._number) + wanted) * self._config.workers > most:
            if (idlest := self._idle.idlest()) is None:
                return False
            self._dismiss(self._idle.take(idlest), CloseReason.DISPLACED)
        return True

    def _accept(self, listener: Listener) -> Job | None:
        try:
            client, address = listener.socket.accept()
        except (BlockingIOError, ConnectionError):  # another worker was quicker, or the client has left
            return None
        except OSError as error:
            log("accept failed", error=error.strerror)
            time.sleep(_TICK_SECONDS)
            return None
        client.setblocking(False)
        peer = address[0] if isinstance(address, tuple) else listener.unix_peer
        connection = Connection(client, self._protocols[listener.protocol](self._service, peer))
        allowed = is_allowed(peer, self._config.allowed_peers)
        welcome = allowed and self._make_room(1)
        self._counts.add(self._number, 1)
        if welcome:
            return partial(self._serve, connection)
        linger = self._counts.total() <= self._config.max_connections + MOST_REFUSALS
        return partial(self._dismiss, connection, CloseReason.FULL if allowed else CloseReason.FORBIDDEN, linger=linger)

    def _dismiss(self, connection: Connection, why: CloseReason, *, linger: bool = False) -> None:
        with suppress(OSError):
            if not connection.conversation.finished and (last_reply := connection.conversation.give_up(why)):
                connection.socket.send(last_reply)
                connection.answered = time.monotonic()
                if linger:
                    self._linger(connection)
                    self._idle.add(connection)
                    return
        self._close(connection)

    def _serve(self, connection: Connection) -> None:
        """Take one piece of what the client has sent, so that no client keeps the others waiting."""
        conversation = connection.conversation
        try:
            data = self._receive(connection.socket)
            if data is not None and not conversation.finished:
                self._send(connection, conversation.receive(data))
                if conversation.finished and data:
                    self._linger(connection)
                    data = self._receive(connection.socket)
            now = time.monotonic()
            if not conversation.finished:
                connection.deadline = now + conversation.timeout()
            elif data:  # many clients send the whole of a refused body before they read the refusal
                connection.deadline = min(now + _LINGER_SECONDS, connection.answered + _MOST_LINGER_SECONDS)
            if data == b"":
                self._close(connection)
            elif why := self._overdue(connection, now):
                self._dismiss(connection, why, linger=True)
            else:
                self._idle.add(connection)
        except Exception as error:  # one connection's end, never the server's
            if conversation.in_flight and not conversation.finished:
                conversation.give_up(CloseReason.BROKEN)
            if not isinstance(error, OSError):
                log("connection failed", error=cause(error))
            self._close(connection)

    def _receive(self, client: socket.socket) -> bytes | None:
        try:
            return client.recv(_READ_BYTES)
        except BlockingIOError:
            return None

    def _send(self, connection: Connection, reply: bytes) -> None:
        client = connection.socket
        if not reply:
            # A client may hold back its next packet until we acknowledge an unanswered one; Linux delays that 40 ms.
            if sys.platform == "linux" and client.family != socket.AF_UNIX:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            return
        connection.answered = time.monotonic()
        unsent, deadline = memoryview(reply), connection.answered + self._config.idle_seconds
        while unsent:
            try:
                unsent = unsent[client.send(unsent) :]
            except BlockingIOError:
                self._scheduler.step_aside()
                poll = select.poll()
                poll.register(client, select.POLLOUT)
                if not poll.poll(max(deadline - time.monotonic(), 0) * 1000):
                    raise TimeoutError from None

    def _linger(self, connection: Connection) -> None:
        """Closing with bytes unread would reset the connection, and the client could lose the reply."""
        connection.socket.shutdown(socket.SHUT_WR)
        connection.deadline = time.monotonic() + _LINGER_SECONDS

    def _close(self, connection: Connection) -> None:
        connection.socket.close()
        self._counts.add(self._number, -1)
