"""One HTTP connection, served by the same workers and under the same limits as the other protocols.

uvicorn would need an event loop beside the workers, sets no limit on a slow request or a long header, and refuses a
malformed one in plain text. So its parser is used alone, and a route is called once its request is whole.
"""

import time

from hamwise.server.http.app import ROUTES, respond
from hamwise.server.http.calls import Call, error_response
from hamwise.server.http.wire import HttpError, RequestReader, Response, WireRequest
from hamwise.server.metrics import Record
from hamwise.server.service import CloseReason, Conversation, Service
from hamwise.server.spamd import rspamc
from hamwise.server.spamd.requests import SpamdConversation

_STALL_SECONDS = 5  # within a request; mail servers and web apps have all of it at hand before they begin
_SLOWEST_BYTES_A_SECOND = 50_000
_STATUSES = {CloseReason.FORBIDDEN: 403, CloseReason.SILENT: 408, CloseReason.DISPLACED: 408}


class HttpConversation:
    def __init__(self, service: Service, peer: str) -> None:
        self.finished = self.in_session = self._served = False
        self._service, self._config, self._peer = service, service.config, peer
        self._reader = RequestReader(service.config.max_message_bytes)
        self._record = Record("http", peer)

    @property
    def in_flight(self) -> bool:
        return self._reader.begun and not self.finished

    def timeout(self) -> float:
        if not self.in_flight:
            return self._record.began + self._config.idle_seconds - time.monotonic()
        stall = min(self._config.idle_seconds, _STALL_SECONDS)
        due = self._record.began + stall + len(self._reader.body) / _SLOWEST_BYTES_A_SECOND
        return min(stall, due - time.monotonic())

    def receive(self, data: bytes) -> bytes:
        if not data:
            if self.in_flight:
                return self._refuse(HttpError(400, "the request ended before it was whole"))
            self._finish()
            return b""
        if not self.in_flight and data.strip():
            self._record.began = time.monotonic()
        refusal, replies = None, []
        try:
            self._reader.feed(data)
        except HttpError as error:
            refusal = error
        while self._reader.whole and not self.finished:
            replies.append(self._answer(self._reader.whole.popleft()))
        if refusal and not self.finished:
            replies.append(self._refuse(refusal))
        elif self._reader.wants_continue and not self.finished:
            self._reader.wants_continue = False
            replies.append(Response(100, {}).head(keep_alive=True))
        return b"".join(replies)

    def give_up(self, why: CloseReason) -> bytes:
        if self._served and not self.in_flight:  # a client would take a reply now for that to its next request
            self._finish()
            return b""
        self._record.refused(why, our_fault=why.is_our_fault)
        return self._refuse(HttpError(_STATUSES.get(why, 503), why))

    def _finish(self) -> None:
        self.finished = True
        self._reader.close()

    def _refuse(self, refusal: HttpError) -> bytes:
        self._finish()
        response = error_response(self._record, refusal)
        self._service.metrics.close(self._record)
        return response.head(keep_alive=False) + response.body

    def _answer(self, request: WireRequest) -> bytes:
        record = self._record
        if request.path in ROUTES:  # any other path could be anything, a secret included
            record.protocol, record.action = ROUTES[request.path].protocol, f"{request.method} {request.path}"
        try:
            response = respond(Call(request, self._service, record))
        except Exception as error:  # only the log has paths and causes
            record.failed(error)
            return self._refuse(HttpError(500, "the request failed; see the server's log"))
        self._service.metrics.close(record)
        self._record, self._served = Record("http", self._peer), True
        if not request.keep_alive:
            self._finish()
        head = response.head(keep_alive=request.keep_alive)
        return head if request.method == "HEAD" else head + response.body


class RspamdConversation:
    """Exim looks for RSPAMC on the port where rspamd speaks HTTP, so the first bytes choose between the two."""

    def __init__(self, service: Service, peer: str) -> None:
        self._service, self._peer, self._has_begun = service, peer, False
        self._chosen: Conversation = HttpConversation(service, peer)
        self.finished = self.in_session = False

    @property
    def in_flight(self) -> bool:
        return self._chosen.in_flight

    def timeout(self) -> float:
        return self._chosen.timeout()

    def receive(self, data: bytes) -> bytes:
        if not self._has_begun and data.startswith(rspamc.GREETING):
            self._chosen = SpamdConversation(self._service, self._peer)
        self._has_begun = True
        return self._passed_on(self._chosen.receive(data))

    def give_up(self, why: CloseReason) -> bytes:
        return self._passed_on(self._chosen.give_up(why))

    def _passed_on(self, reply: bytes) -> bytes:
        self.finished, self.in_session = self._chosen.finished, self._chosen.in_session
        return reply
