"""HTTP's syntax: bytes in and whole requests out, with httptools for the parsing; a response in and bytes out."""

from collections import deque
from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import unquote

import httptools

Fields = list[tuple[bytes, bytes]]

_HEAD_BYTES = 1 << 16  # room for a thousand Rcpt fields


class HttpError(Exception):
    """The reason goes to the client and the log, so it never quotes the client's bytes."""

    def __init__(self, status: int, reason: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(reason)
        self.status, self.headers = status, headers


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes = b""

    def head(self, *, keep_alive: bool) -> bytes:
        lines = [f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}", *map(": ".join, self.headers.items())]
        return "\r\n".join((*lines, "\r\n" if keep_alive else "connection: close\r\n\r\n")).encode()


class WireRequest(NamedTuple):
    method: str
    path: str
    query: bytes
    fields: Fields  # with names in lower case
    body: bytes
    keep_alive: bool


class RequestReader:
    """Reads the requests of one connection into `whole`. The methods named on_* are httptools' to call."""

    def __init__(self, max_body_bytes: int) -> None:
        self.whole: deque[WireRequest] = deque()
        self.begun = self.wants_continue = False
        self.body = bytearray()
        self._most = max_body_bytes
        self._parser = httptools.HttpRequestParser(self)
        self._target = b""
        self._fields: Fields = []
        self._in_head = True
        self._since_body = 0  # httptools would buffer a header field or a trailer of any length

    def feed(self, data: bytes) -> None:
        """Raises HttpError."""
        self._since_body += len(data)
        while data:
            try:
                self._parser.feed_data(data)
                data = b""
            except httptools.HttpParserUpgrade as upgrade:
                data = self._plain_head() + data[upgrade.args[0] :]
                self._parser = httptools.HttpRequestParser(self)
            except httptools.HttpParserError as error:
                if isinstance(error.__context__, HttpError):
                    raise error.__context__ from None
                raise HttpError(400, "this is not a well-formed HTTP/1 request") from None
        _check_head(self._since_body)

    def close(self) -> None:
        """The parser refers back to us, which would keep a refused body until the garbage is next collected."""
        self.body = bytearray()
        del self._parser

    def on_message_begin(self) -> None:
        self.begun = self._in_head = True
        self._target, self._fields = b"", []

    def on_url(self, piece: bytes) -> None:
        self._target += piece

    def on_header(self, name: bytes, value: bytes) -> None:
        if self._in_head:
            self._fields.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        self._in_head, self._since_body = False, 0
        _check_head(len(self._target) + sum(len(name) + len(value) for name, value in self._fields))
        if self._parser.get_method() == b"CONNECT":
            raise HttpError(400, "this is not a proxy")
        fields = dict(self._fields)
        check_size(int(fields.get(b"content-length", 0)), self._most)
        self.wants_continue = fields.get(b"expect", b"").lower() == b"100-continue"

    def on_body(self, piece: bytes) -> None:
        self._since_body = 0
        self.body += piece
        check_size(len(self.body), self._most)

    def on_message_complete(self) -> None:
        if self._parser.should_upgrade():
            return
        url, method = httptools.parse_url(self._target), self._parser.get_method().decode()
        keep_alive = self._parser.should_keep_alive() and self._parser.get_http_version() == "1.1"
        path = unquote(url.path or b"/")
        self.whole.append(WireRequest(method, path, url.query or b"", self._fields, bytes(self.body), keep_alive))
        self.begun = self.wants_continue = False
        self.body, self._since_body = bytearray(), 0

    def _plain_head(self) -> bytes:
        """Java's client offers HTTP/2 with every request, and httptools then skips the body. So we read it again."""
        fields = (b"%s: %s\r\n" % field for field in self._fields if field[0] != b"upgrade")
        return b"%s %s HTTP/1.1\r\n%s\r\n" % (self._parser.get_method(), self._target, b"".join(fields))


def check_size(size: int, most: int) -> None:
    if size > most:
        raise HttpError(413, f"the body is over {most} bytes; see max_message_megabytes")


def _check_head(size: int) -> None:
    if size > _HEAD_BYTES:
        raise HttpError(431, f"the request's header is over {_HEAD_BYTES} bytes")
