"""One worker process. It serves one connection after another, and any that has to wait goes on in a thread apart."""

import mmap
import select
import selectors
import socket
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from threading import Lock

from hamwise.server.listening import UNIX_PEER, Listener, is_allowed
from hamwise.server.log import cause, log
from hamwise.server.relay import Job, Relay
from hamwise.server.service import Conversation, Service

Protocols = Mapping[str, Callable[[Service, str], Conversation]]

MOST_REFUSALS = 64  # at a time; beyond this, a refused client may see a reset and not the reason
_READ_BYTES = 1 << 16
_TICK_SECONDS = 1.0  # how soon a silent connection notices that the server is stopping
_LINGER_SECONDS = 1.0


class Census:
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


class Worker:
    def __init__(self, number: int, service: Service, protocols: Protocols, census: Census) -> None:
        self._number, self._service, self._protocols, self._census = number, service, protocols, census
        self._config = service.config
        self._relay = Relay(self._config.max_connections + MOST_REFUSALS + 1)
        self._refusing: set[socket.socket] = set()
        self._stop_by: float | None = None

    def run(self, listeners: Sequence[Listener], stop_signs: Sequence[int]) -> None:
        """Serve until one of the file descriptors `stop_signs` is readable, then finish the requests in flight."""
        self._relay.run(self._jobs(listeners, stop_signs))

    def _jobs(self, listeners: Sequence[Listener], stop_signs: Sequence[int]) -> Iterator[Job]:
        with selectors.DefaultSelector() as selector:
            for sign in stop_signs:
                selector.register(sign, selectors.EVENT_READ)
            for listener in listeners:
                listener.socket.setblocking(False)
                selector.register(listener.socket, selectors.EVENT_READ, listener)
            while self._stop_by is None:
                for key, _ in selector.select():
                    if not key.data:
                        self._stop_by = time.monotonic() + self._config.idle_seconds
                    elif job := self._accept(key.data):
                        yield job
        # Those who are still in the kernel's queue believe that they are connected.
        queued: list[Job] = []
        for listener in listeners:
            queued += islice(iter(partial(self._accept, listener), None), self._config.max_connections)
            listener.socket.close()
        yield from queued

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
        peer = address[0] if isinstance(address, tuple) else UNIX_PEER
        conversation = self._protocols[listener.protocol](self._service, peer)
        if not is_allowed(peer, self._config.allow):
            farewell = conversation.give_up("this address may not connect; see --allow", temporary=False)
        elif self._census.total() >= self._config.max_connections:
            farewell = conversation.give_up("too many connections; see max_connections")
        else:
            self._census.add(self._number, 1)
            return partial(self._serve, client, conversation)
        return partial(self._refuse, client, farewell)

    def _refuse(self, client: socket.socket, farewell: bytes) -> None:
        with client, suppress(OSError):
            client.send(farewell)
            if farewell and len(self._refusing) < MOST_REFUSALS:
                self._refusing.add(client)
                self._linger(client)
        self._refusing.discard(client)

    def _serve(self, client: socket.socket, conversation: Conversation) -> None:
        try:
            while not conversation.finished:
                self._send(client, self._next_reply(client, conversation))
            self._linger(client)
        except Exception as error:  # one connection's end, never the server's
            if not conversation.finished:
                conversation.give_up(f"the connection broke ({cause(error)})")
        finally:
            self._census.add(self._number, -1)
            client.close()

    def _next_reply(self, client: socket.socket, conversation: Conversation) -> bytes:
        deadline = time.monotonic() + conversation.patience()
        while (left := min(deadline, self._stop_by or deadline) - time.monotonic()) > 0:
            if (data := self._receive(client, min(left, _TICK_SECONDS))) is not None:
                return conversation.receive(data)
            if self._stop_by and not conversation.in_flight:
                break
        return conversation.give_up("the server is stopping" if self._stop_by else "timed out waiting for the client")

    def _receive(self, client: socket.socket, seconds: float) -> bytes | None:
        try:
            return client.recv(_READ_BYTES)
        except BlockingIOError:
            # Postfix holds back its next packet until we acknowledge an unanswered one, which Linux delays by 40 ms.
            if sys.platform == "linux" and client.family != socket.AF_UNIX:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            return client.recv(_READ_BYTES) if self._wait(client, select.POLLIN, seconds) else None

    def _send(self, client: socket.socket, reply: bytes) -> None:
        unsent, deadline = memoryview(reply), time.monotonic() + self._config.idle_seconds
        while unsent:
            try:
                unsent = unsent[client.send(unsent) :]
            except BlockingIOError:
                if not self._wait(client, select.POLLOUT, deadline - time.monotonic()):
                    raise TimeoutError from None

    def _linger(self, client: socket.socket) -> None:
        """Closing with bytes unread would reset the connection, and the client could lose the reply."""
        client.shutdown(socket.SHUT_WR)
        deadline = time.monotonic() + _LINGER_SECONDS
        while (left := deadline - time.monotonic()) > 0 and self._receive(client, left):
            pass

    def _wait(self, client: socket.socket, event: int, seconds: float) -> bool:
        self._relay.step_aside()
        poll = select.poll()
        poll.register(client, event)
        return seconds > 0 and bool(poll.poll(seconds * 1000))
