"""Split an mbox into messages, in linear time and bounded memory."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from hamwise.kernel.native import find
from hamwise.mailboxes.envelopes import LONGEST_MATCH, envelope_length, separator_pattern
from hamwise.message.limits import MESSAGE_BYTES

BLOCK_BYTES = 1 << 18
_HEADER_BYTES = 1 << 16  # how far into a message Content-Length is looked for
_SLACK = 8  # room for the line ends around a separator


def split_mbox(stream: BinaryIO, *, block_bytes: int = BLOCK_BYTES, limit: int = MESSAGE_BYTES) -> Iterator[bytes]:
    """Each message of an mbox, unquoted, without its envelope, and cut to `limit` + 1 bytes.

    Anything before the first envelope counts as a message. The result does not depend on `block_bytes`.
    """
    return (raw for raw, _ in Splitter(iter(lambda: stream.read(block_bytes), b""), limit))


class Splitter:
    """Iterates over (message, whether it is the last). The window always starts at the current message's envelope."""

    def __init__(self, blocks: Iterator[bytes], limit: int = MESSAGE_BYTES) -> None:
        self._blocks = blocks
        self._limit = limit
        self._window = bytearray()
        self._exhausted = False
        self._fill(LONGEST_MATCH)
        head = bytes(self._window[:LONGEST_MATCH])
        self._first_start = envelope_length(head)
        self._separator = separator_pattern(head)

    def __iter__(self) -> Iterator[tuple[bytes, bool]]:
        window = self._window
        start = self._first_start
        while window:
            end, next_start, first_from = self._next_separator(start)
            declared = self._declared_end(start, end)
            if declared:
                end, next_start = declared
            raw = self._copy(start, end)
            del window[:end]
            may_be_quoted = first_from < end and find(raw, b">From ") >= 0
            # A counted body with a bare "From " line is mboxcl2, whose writer quotes nothing.
            if may_be_quoted and not (declared and b"\nFrom " in raw):
                was_cut = len(raw) > self._limit
                raw = _unquote(raw)
                if was_cut:
                    raw = raw.ljust(self._limit + 1, b"\n")
            yield raw, not window
            start = next_start - end

    def _fill(self, size: int) -> None:
        while len(self._window) < size and not self._exhausted:
            block = next(self._blocks, None)
            if block is None:
                self._exhausted = True
            else:
                self._window += block

    def _next_separator(self, start: int) -> tuple[int, int, int]:
        """Where the next envelope line starts and ends (the window's end if none), and where "From " first occurs.

        Most messages have no "From " in them, and this one pass then also shows that there is nothing to unquote.
        """
        window = self._window
        position = start
        kept = start + self._limit + _SLACK
        first_from = kept
        while True:
            match = None
            if (found := find(window, b"From ", position)) >= 0:
                if found < first_from:
                    first_from = found
                match = self._separator.search(window, found - 1)
            if match and (self._exhausted or match.start() + LONGEST_MATCH <= len(window)):
                return match.start() + 1, match.end(), first_from
            if self._exhausted:
                return len(window), len(window), first_from
            position = max(position, len(window) - LONGEST_MATCH)
            if position > kept + _SLACK:
                del window[kept : position - _SLACK]
                position = kept + _SLACK
            self._fill(len(window) + 1)

    def _declared_end(self, start: int, end: int) -> tuple[int, int] | None:
        """The separator that Content-Length points at. Lengths go stale and can be forged, so it must hit one."""
        window = self._window
        stop = min(end, start + min(_HEADER_BYTES, self._limit))
        header = find(window, b"\nContent-Length:", start and start - 1, stop)
        if header < 0:
            return None
        length = re.compile(rb"[ \t]*(\d{1,12})\s").match(window, header + len(b"\nContent-Length:"), stop)
        blank_line = re.compile(rb"\n\r?\n").search(window, start, stop)
        if not length or not blank_line or blank_line.start() < header:
            return None
        body_end = blank_line.end() + int(length[1])
        if not end - _SLACK <= body_end <= start + self._limit:
            return None
        self._fill(body_end + _SLACK + LONGEST_MATCH)
        after = window[body_end : body_end + _SLACK]
        envelope = body_end + len(after) - len(after.lstrip(b"\r\n"))
        if envelope == len(window):
            return envelope, envelope
        match = self._separator.match(window, envelope - 1)
        return (envelope, match.end()) if match and envelope >= end else None

    def _copy(self, start: int, end: int) -> bytes:
        window = self._window
        if window.endswith(b"\n\n", 0, end):
            end -= 1
        elif window.endswith(b"\n\r\n", 0, end):
            end -= 2
        return bytes(memoryview(window)[start : min(end, start + self._limit + 1)])


def _unquote(raw: bytes) -> bytes:
    """Take one ">" from each quoted "From " line, a block at a time because sub() lists every piece."""
    quote = re.compile(rb"\n>(?=>*+From )")
    unquoted = io.BytesIO()
    position = 1 if re.match(rb">++From ", raw) else 0
    while position < len(raw):
        end = raw.find(b"\n", position + BLOCK_BYTES)
        if end < 0:
            end = len(raw)
        last_line = max(raw.rfind(b"\n", position, end), position)  # may be huge, so it is copied only once
        lines = raw[position:last_line]
        unquoted.write(quote.sub(b"\n", lines) if b">>From " in lines else lines.replace(b"\n>From ", b"\nFrom "))
        if quote.match(raw, last_line):
            unquoted.write(b"\n")
            last_line += 2
        unquoted.write(memoryview(raw)[last_line:end])
        position = end
    return unquoted.getvalue()
