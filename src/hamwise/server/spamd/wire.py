"""The spamd protocol's syntax: bytes in and a request out, a reply in and bytes out."""

import re
import zlib
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

PONG = b"SPAMD/1.5 0 PONG\r\n"

_BARE_VERBS = ("PING", "SKIP")
_VERBS = (*_BARE_VERBS, "CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS", "TELL")
_FIRST_LINE = re.compile(r"([A-Z_]+) (R?)SPAMC/([0-9]{1,3})\.([0-9]{1,3})")
_LENGTH = re.compile(r"[0-9]{1,18}")
_HEAD_BYTES = 8192  # spamc's is about a hundred
_RSPAMC_HEAD_BYTES = 1 << 20  # it has a line for each recipient


class Status(IntEnum):
    """The protocol borrows the exit codes of sysexits.h."""

    EX_DATAERR = 65
    EX_NOUSER = 67
    EX_TEMPFAIL = 75
    EX_PROTOCOL = 76
    EX_NOPERM = 77


class RefusalError(Exception):
    """The reason goes to the client and the log, so it never quotes the client's bytes."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    headers: Mapping[str, str]  # by lower-case name
    message: bytes
    is_rspamc: bool = False
    recipients: Sequence[str] = ()


class RequestReader:
    """Reads the one request of a connection. Bytes after its declared length are no part of it."""

    def __init__(self, max_message_bytes: int) -> None:
        self.verb = ""
        self._version = (0, 0)
        self._headers: dict[str, str] = {}
        self._is_rspamc, self._recipients = False, list[str]()
        self._most = max_message_bytes
        self._buffer = bytearray()
        self._head_bytes = 0
        self._in_head = True
        self._length: int | None = None

    def feed(self, data: bytes) -> Request | None:
        """The request, once it is whole. Empty data is the end of the stream. Raises RefusalError."""
        self._buffer += data
        while self._in_head and (line := self._next_line()) is not None:
            self._take_line(line)
        if self.verb in _BARE_VERBS:
            return Request(self.verb, self._version, {}, b"")
        if not self._in_head:
            if self._length is None:
                self._check_size(len(self._buffer))
            if not data if self._length is None else len(self._buffer) >= self._length:
                message = self._message()
                return Request(self.verb, self._version, self._headers, message, self._is_rspamc, (*self._recipients,))
        if not data:
            raise RefusalError(Status.EX_PROTOCOL, "the request ended before it was whole")
        return None

    def _next_line(self) -> str | None:
        most = _RSPAMC_HEAD_BYTES if self._is_rspamc else _HEAD_BYTES
        room = most - self._head_bytes
        end = self._buffer.find(b"\n", 0, room) + 1
        if not end:
            if len(self._buffer) >= room:
                raise RefusalError(Status.EX_PROTOCOL, f"the request's header is over {most} bytes")
            return None
        line = self._buffer[:end].rstrip(b"\r\n").decode(errors="surrogateescape")
        del self._buffer[:end]
        self._head_bytes += end
        return line

    def _take_line(self, line: str) -> None:
        if not self.verb:
            first = _FIRST_LINE.fullmatch(line)
            if not first or first[1] not in (("CHECK",) if first[2] else _VERBS):
                raise RefusalError(Status.EX_PROTOCOL, "not a spamd request, such as CHECK SPAMC/1.5")
            self.verb, self._is_rspamc, self._version = first[1], bool(first[2]), (int(first[3]), int(first[4]))
            self._in_head = self.verb not in _BARE_VERBS
        elif self._is_rspamc and line.lower().startswith("rcpt:"):
            self._recipients.append(line.partition(":")[2])
        elif line:
            name, colon, value = line.partition(":")
            if not colon or name.lower() in self._headers:
                raise RefusalError(Status.EX_PROTOCOL, "a header line is malformed or repeated")
            self._headers[name.lower()] = value.strip()
        else:
            self._end_head()

    def _end_head(self) -> None:
        self._in_head = False
        if (length := self._headers.get("content-length")) is not None:
            if not _LENGTH.fullmatch(length):
                raise RefusalError(Status.EX_PROTOCOL, "Content-length is not a number")
            self._length = int(length)
            self._check_size(self._length)
        if "compress" in self._headers and (self._headers["compress"].lower() != "zlib" or self._length is None):
            raise RefusalError(Status.EX_PROTOCOL, "Compress must be zlib, with a Content-length")

    def _message(self) -> bytes:
        message = bytes(memoryview(self._buffer)[: self._length])
        self._buffer = bytearray()
        if "compress" not in self._headers:
            return message
        inflater = zlib.decompressobj()
        try:
            message = inflater.decompress(message, self._most + 1)
        except zlib.error:
            raise RefusalError(Status.EX_DATAERR, "the compressed message is damaged") from None
        self._check_size(len(message))
        if not inflater.eof or inflater.unused_data:
            raise RefusalError(Status.EX_DATAERR, "the compressed message is damaged")
        return message

    def _check_size(self, size: int) -> None:
        if size > self._most:
            raise RefusalError(Status.EX_DATAERR, f"the message is over {self._most} bytes; see max_message_megabytes")


def success(headers: Mapping[str, str], body: bytes | None = None, *, with_length: bool = True) -> bytes:
    """Clients match the spelling and the order of these lines exactly."""
    lines = ["SPAMD/1.1 0 EX_OK"]
    if body is not None and with_length:
        lines.append(f"Content-length: {len(body)}")
    lines += (f"{name}: {value}" for name, value in headers.items())
    return "\r\n".join((*lines, "\r\n")).encode() + (body or b"")


def failure(refusal: RefusalError) -> bytes:
    return f"SPAMD/1.0 {refusal.status.value} {refusal.status.name}: {refusal}\r\n".encode()
