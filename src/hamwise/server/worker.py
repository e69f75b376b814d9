"""One worker process. Each connection has a thread, so a slow client, message or store holds up no other."""

import mmap
import selectors
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock

from hamwise.server.listening import UNIX_PEER, Listener, is_allowed
from hamwise.server.log import cause, log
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
        self._threads = ThreadPoolExecutor(self._config.max_connections + MOST_REFUSALS)
        self._refusing: set[socket.socket] = set()
        self._stop_by: float | None = None

    def run(self, listeners: Sequence[Listener], stop_signs: Sequence[int]) -> None:
        """Serve until one of the file descriptors `stop_signs` is readable, then finish the requests in flight."""
        with selectors.DefaultSelector() as selector:
            for sign in stop_signs:
                selector.register(sign, selectors.EVENT_READ)
            for listener in listeners:
                listener.socket.setblocking(False)
                selector.register(listener.socket, selectors.EVENT_READ, listener)
            while self._stop_by is None:
                for key, _ in selector.select():
                    if key.data:
                        self._accept(key.data)
                    else:
                        self._stop_by = time.monotonic() + self._config.idle_seconds
        for listener in listeners:
            # Those who are still in the kernel's queue believe that they are connected.
            for _ in range(self._config.max_connections):
                if not self._accept(listener):
                    break
            listener.socket.close()
        self._threads.shutdown()

    def _accept(self, listener: Listener) -> bool:
        try:
            client, address = listener.socket.accept()
        except (BlockingIOError, ConnectionError):  # another worker was quicker, or the client has left
            return False
        except OSError as error:
            log("accept failed", error=error.strerror)
            time.sleep(_TICK_SECONDS)
            return False
        peer = address[0] if isinstance(address, tuple) else UNIX_PEER
        conversation = self._protocols[listener.protocol](self._service, peer)
        if not is_allowed(peer, self._config.allow):
            self._refuse(client, conversation.give_up("this address may not connect; see --allow", temporary=False))
        elif self._census.total() >= self._config.max_connections:
            self._refuse(client, conversation.give_up("too many connections; see max_connections"))
        else:
            self._census.add(self._number, 1)
            self._threads.submit(self._serve, client, conversation)
        return True

    def _refuse(self, client: socket.socket, farewell: bytes) -> None:
        with suppress(OSError):
            client.send(farewell, socket.MSG_DONTWAIT)
        if farewell and len(self._refusing) < MOST_REFUSALS:
            self._refusing.add(client)
            self._threads.submit(_hang_up, client).add_done_callback(lambda _: self._refusing.discard(client))
        else:
            client.close()

    def _serve(self, client: socket.socket, conversation: Conversation) -> None:
        try:
            while not conversation.finished:
                if reply := self._next_reply(client, conversation):
                    client.settimeout(self._config.idle_seconds)
                    client.sendall(reply)
        except Exception as error:  # one connection's end, never the server's
            if not conversation.finished:
                conversation.give_up(f"the connection broke ({cause(error)})")
        finally:
            _hang_up(client)
            self._census.add(self._number, -1)

    def _next_reply(self, client: socket.socket, conversation: Conversation) -> bytes:
        deadline = time.monotonic() + conversation.patience()
        while (left := min(deadline, self._stop_by or deadline) - time.monotonic()) > 0:
            client.settimeout(min(left, _TICK_SECONDS))
            try:
                data = client.recv(_READ_BYTES)
            except TimeoutError:
                if self._stop_by and not conversation.in_flight:
                    break
            else:
                return conversation.receive(data)
        return conversation.give_up("the server is stopping" if self._stop_by else "timed out waiting for the client")


def _hang_up(client: socket.socket) -> None:
    """Closing with bytes unread would reset the connection, and the client could lose the reply."""
    deadline = time.monotonic() + _LINGER_SECONDS
    with client, suppress(OSError):
        client.shutdown(socket.SHUT_WR)
        while (left := deadline - time.monotonic()) > 0:
            client.settimeout(left)
            if not client.recv(_READ_BYTES):
                break
