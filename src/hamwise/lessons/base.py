"""What a store keeps for each user, and the few operations that every store offers.

The lessons are the truth. The snapshot is their counts up to some lesson, cut into pages by token, so that one
message can be scored without reading them all; later lessons are the tail, and carry their weights.
"""

import os
import struct
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Final, NamedTuple, Protocol

from hamwise.errors import StoreError

FORMAT_VERSION: Final = 1
SHARED: Final = ""  # the user whose lessons count for everyone

_HEAD = struct.Struct("<8q")


class Lesson(NamedTuple):
    number: int  # its place in the order of teaching, from 1
    key: bytes  # the message's identity; the latest lesson of a key replaces the earlier ones
    spam: bool
    alone: bool  # taught by itself, so trusted
    batch: int  # shared by the lessons that were taught together
    time: float
    origin: str
    least_weight: int  # what a user's correction needed to outweigh the shared model
    weight: int  # read only while the lesson is in the tail
    tokens: bytes | None  # None once it has aged out; empty when not asked for

    @property
    def arrived(self) -> float:
        return self.time


class Head(NamedTuple):
    fit: int = 0  # changes whenever the counts are rebuilt and can no longer be followed lesson by lesson
    batch: int = 0  # of the last lesson
    last: int = 0  # the last lesson's number
    lesson_bytes: int = 0
    snapshot: int = 0  # the number of the last lesson in the snapshot
    snapshot_bytes: int = 0
    snapshot_tokens: int = 0
    page_bits: int = 0
    summary: bytes = b""  # the model's totals and calibration at the snapshot

    def pack(self) -> bytes:
        return _HEAD.pack(*self[:-1]) + self.summary

    @classmethod
    def unpack(cls, packed: bytes | None) -> "Head":
        if packed and len(packed) < _HEAD.size:
            raise StoreError("the model's summary is damaged; restore a backup, or move the model away and train again")
        return cls._make((*_HEAD.unpack_from(packed), packed[_HEAD.size :])) if packed else cls()


class Change(NamedTuple):
    head: Head
    added: Sequence[Lesson] = ()
    removed: Sequence[Lesson] = ()
    aged: Sequence[Lesson] = ()  # these lose their tokens
    pages: Sequence[bytes] | None = None  # a whole new snapshot


class ConflictError(StoreError):
    """Another writer changed the model during a session. Nothing was written; begin again."""


class Session(Protocol):
    """One user's model at one moment. A store that cannot hold it still raises ConflictError instead."""

    @property
    def head(self) -> Head: ...

    def lessons(self, after: int = 0, *, tokens: bool = True) -> list[Lesson]:
        """In order of their numbers."""

    def find(self, keys: Collection[bytes]) -> dict[bytes, Lesson]:
        """The latest lesson of each known key, without its tokens."""

    def pages(self, numbers: Collection[int] | None = None) -> Iterable[bytes]:
        """Some pages in any order, or all of them in theirs."""

    def commit(self, change: Change) -> None:
        """Apply all of the change, durably, or none of it. This is a session's last call."""


class Store(Protocol):
    location: str  # safe to show: it holds no credentials
    remote: bool  # whether asking for news is too slow to do for every message
    private: bool  # whether it lives in this process alone

    def session(self, user: str, *, write: bool = False, wait: bool = True) -> AbstractContextManager[Session]: ...

    def users(self) -> list[str]: ...

    def size(self) -> int | None:
        """Bytes on disk, where that can be known."""

    def warnings(self) -> list[str]: ...

    def close(self) -> None: ...


def random_id() -> int:
    return int.from_bytes(os.urandom(7), "big") + 1


def check_versions(location: str, store_format: int, tokeniser: int, our_tokeniser: int) -> None:
    if (store_format, tokeniser) != (FORMAT_VERSION, our_tokeniser):
        raise StoreError(
            f"{location} was written by a newer hamwise (format {store_format}, tokeniser {tokeniser}; this one reads "
            f"format {FORMAT_VERSION}, tokeniser {our_tokeniser}); upgrade hamwise"
        )
