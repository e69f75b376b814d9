"""Passing one message through a command, whole, however long it is."""

import sys
from typing import BinaryIO

from hamwise.mail import limits

PATIENCE = 5  # seconds to wait for a locked store; Dovecot's Sieve gives a program ten


def read_start(source: BinaryIO) -> bytes:
    """All of a message that is within the size limit; of a longer one, a byte more than the limit."""
    return source.read(limits.MESSAGE_BYTES + 1)


def pass_on_rest(start: bytes, source: BinaryIO) -> None:
    """Copy to standard output whatever `read_start` left unread."""
    while len(start) > limits.MESSAGE_BYTES and (more := source.read(1 << 20)):
        sys.stdout.buffer.write(more)
