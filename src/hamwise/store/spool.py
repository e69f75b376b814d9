"""Values that go to a temporary file once they outgrow memory, so that a batch can be of any size."""

import os
from collections.abc import Callable, Iterator, MutableMapping
from typing import IO

from hamwise.errors import StoreError

_IN_MEMORY = 32 << 20  # bytes: the tokens of about 8,000 messages


class SpillBuffer:
    """One buffer and not many small ones, as only that goes back to the system when it is let go."""

    def __init__(self, in_memory: int = _IN_MEMORY) -> None:
        self._in_memory = in_memory
        self._held = bytearray()
        self._file: IO[bytes] | None = None
        self._length = 0

    def read(self, offset: int, length: int) -> bytes:
        if self._file:
            return os.pread(self._file.fileno(), length, offset)
        return bytes(memoryview(self._held)[offset : offset + length])

    def keep(self, value: bytes) -> Callable[[], bytes]:
        """Gives the way to read it."""
        kept = _Kept(self, self._length, len(value))
        self._held += value
        self._length += len(value)
        if self._length > self._in_memory:
            self._write(memoryview(self._held))
            self._held = bytearray()
        return kept

    def _write(self, rest: memoryview) -> None:
        import tempfile  # both are slow to import
        import weakref

        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise StoreError(
                f"a batch this large needs a temporary file ({error.strerror}); free some space, or set TMPDIR"
            ) from error


class _Kept:
    __slots__ = ("buffer", "length", "offset")  # a batch has one for each message

    def __init__(self, buffer: SpillBuffer, offset: int, length: int) -> None:
        self.buffer, self.offset, self.length = buffer, offset, length

    def __call__(self) -> bytes:
        return self.buffer.read(self.offset, self.length)


class Spool(MutableMapping[int, bytes]):
    """By number, for bundles."""

    def __init__(self) -> None:
        self._buffer = SpillBuffer(_IN_MEMORY // 2)  # bundled tokens take half the room
        self._values: dict[int, Callable[[], bytes]] = {}

    def __setitem__(self, number: int, value: bytes) -> None:
        self._values[number] = self._buffer.keep(value)

    def __getitem__(self, number: int) -> bytes:
        return self._values[number]()

    def __delitem__(self, number: int) -> None:
        del self._values[number]

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
