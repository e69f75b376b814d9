"""Turn an open file into blocks of plain bytes: unzipped, with real line ends, from its first line of mail."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from hamwise.mailboxes.envelopes import starts_like_mail
from hamwise.mailboxes.mbox import BLOCK_BYTES
from hamwise.mailboxes.signatures import why_not_mail

_HEAD_BYTES = 8192


def explain(error: OSError) -> str:
    """A failed read as cause and cure."""
    if isinstance(error, PermissionError):
        return "permission denied; make it readable, or run as its owner"
    if isinstance(error, FileNotFoundError):
        return "moved, deleted or a broken link; check it and run again"
    return f"cannot be read ({error.strerror or error}); check it and run again"


class Contents:
    """`head` is for recognising the file, and `blocks` is all of it.

    A failure ends the blocks early and sets `fault`, so that messages which were read whole can still be used.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self.fault: str | None = None
        head = stream.read(_HEAD_BYTES)
        if head.startswith(b"\x1f\x8b\x08"):
            rest = self._unzip(_Rewound(head, stream))
            head = b""
            while len(head) < _HEAD_BYTES and (block := next(rest, b"")):
                head += block
        else:
            rest = self._read(stream) if len(head) == _HEAD_BYTES else iter(())
        if reason := why_not_mail(head):
            self.fault, head, rest = reason, b"", iter(())
        head = head.removeprefix(b"\xef\xbb\xbf")
        if b"\r" in head[:-1] and b"\n" not in head.rstrip(b"\n"):  # classic Mac OS line ends
            head = head.replace(b"\r", b"\n")
            rest = (block.replace(b"\r", b"\n") for block in rest)
        if head[:1].isspace() and starts_like_mail(head.lstrip()):
            head = head.lstrip()
        self.head = head
        self.blocks: Iterator[bytes] = chain((head,), rest)

    def read(self, size: int) -> bytes:
        """The next `size` bytes, or up to a block more."""
        gathered = io.BytesIO()
        for block in self.blocks:
            gathered.write(block)
            if gathered.tell() >= size:
                break
        return gathered.getvalue()

    def _read(self, stream: BinaryIO) -> Iterator[bytes]:
        try:
            while block := stream.read(BLOCK_BYTES):
                yield block
        except OSError as error:
            self.fault = explain(error)

    def _unzip(self, stream: "_Rewound") -> Iterator[bytes]:
        import gzip
        import zlib

        try:
            with gzip.GzipFile(fileobj=stream, mode="rb") as unzipped:
                while block := unzipped.read1(BLOCK_BYTES):
                    yield block
        except (OSError, EOFError, zlib.error):
            self.fault = "a damaged or incomplete gzip file; get a whole copy to read the rest"


class _Rewound(io.BytesIO):
    """A stream with its first bytes put back, as a pipe cannot seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        super().__init__(head)
        self._rest = rest

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size) or self._rest.read(-1 if size is None else size)
