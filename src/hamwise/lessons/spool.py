"""Numbered values that go to a temporary file once they outgrow memory, so that a batch can be of any size."""

import os
from collections.abc import Iterator, MutableMapping
from typing import IO

from hamwise.errors import StoreError

_IN_MEMORY = 32 << 20  # bytes: the tokens of about 8,000 messages


class Spool(MutableMapping[int, bytes]):
    def __init__(self) -> None:
        self._values: dict[int, bytes | tuple[int, int]] = {}  # the value, or its length and offset in the file
        self._size = 0
        self._file: IO[bytes] | None = None

    def __setitem__(self, number: int, value: bytes) -> None:
        self._size += len(value)
        self._values[number] = value if self._size <= _IN_MEMORY else self._write(value)

    def __getitem__(self, number: int) -> bytes:
        value = self._values[number]
        if isinstance(value, bytes):
            return value
        assert self._file
        return os.pread(self._file.fileno(), *value)

    def __delitem__(self, number: int) -> None:
        del self._values[number]

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def _write(self, value: bytes) -> tuple[int, int]:
        import tempfile  # both are slow to import
        import weakref

        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset, rest = self._file.tell(), memoryview(value)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise StoreError(
                f"a batch this large needs a temporary file ({error.strerror}); free some space, or set TMPDIR"
            ) from error
        return len(value), offset
