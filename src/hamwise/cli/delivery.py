"""Passing one message through a command, whole, however long it is."""

import sys
from collections.abc import Iterator
from typing import BinaryIO

from hamwise.message import limits

STORE_TIMEOUT = 5  # seconds to wait for a locked store; Dovecot's Sieve gives a program ten
_PIECE_BYTES = 1 << 18


def read_start(source: BinaryIO) -> bytes:
    """All of a message that is within the size limit; of a longer one, a byte more than the limit."""
    return b"".join(pieces_of(source, limits.MESSAGE_BYTES + 1))


def pass_on_rest(start: bytes, source: BinaryIO) -> None:
    """Copy to standard output whatever `read_start` left unread."""
    if len(start) > limits.MESSAGE_BYTES:
        sys.stdout.buffer.writelines(pieces_of(source))


def pieces_of(source: BinaryIO, most: int = sys.maxsize) -> Iterator[bytes]:
    """Up to `most` bytes, with no more memory asked for than they need."""
    while most and (piece := source.read(min(most, _PIECE_BYTES))):
        most -= len(piece)
        yield piece
