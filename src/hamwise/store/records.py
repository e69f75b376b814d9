"""The records of format 2, and their checksums."""

import os
import struct
from binascii import crc32
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final, NamedTuple

from hamwise.store.backend import Name
from hamwise.store.reputation import rows_of_lessons

BUNDLE_LESSONS: Final = 1024  # twice as many save a tenth of the space, and double the cost of reading one
UNBUNDLED: Final = 1 << 35  # plus a lesson's number: its tokens, until they join a bundle
PRESENT: Final = b""  # a name in every named table, which tells a lost table from an absent name

_KEY_BYTES = 16
_LESSON = struct.Struct("<16s???qddqqIBBH")
_MANIFEST = struct.Struct("<19qd?")
_WORD = 0xFFFFFFFF
_INTACT = 0x2144DF1C  # the CRC-32 of anything followed by its own


class Lesson(NamedTuple):
    number: int  # its place in the order of teaching; never used again
    source: Callable[[int], bytes]  # of its tokens, by its number
    key: bytes  # the message's identity; the latest lesson of a key replaces the earlier ones
    spam: bool
    is_correction: bool  # taught by itself, so trusted
    batch: int  # shared by the lessons that were taught together
    time: float  # of teaching
    arrived: float
    origin: str
    length: int  # of its tokens, in bytes
    least_weight: int = 0  # what a user's correction needed to outweigh the shared model
    folder: str = ""
    sender: bytes = b""  # a packed fingerprint
    aliases: tuple[bytes, ...] = ()  # the message's identities with subject tags left out
    aged_by: int = 0  # the batch that pushed it out of the model
    kept: bool = True  # whether its tokens are still stored

    @property
    def tokens(self) -> bytes:
        return self.source(self.number)

    def pack(self) -> bytes:
        folder = self.folder.encode()
        numbers = self.batch, self.time, self.arrived, self.least_weight, self.aged_by, self.length
        lengths = len(self.sender), len(self.aliases), len(folder)
        fixed = _LESSON.pack(self.key, self.spam, self.is_correction, self.kept, *numbers, *lengths)
        return b"".join((fixed, self.sender, *self.aliases, folder, self.origin.encode()))

    @classmethod
    def unpack(cls, number: int, source: Callable[[int], bytes], record: bytes) -> "Lesson":
        key, spam, correction, kept, batch, time, arrived, least, aged_by, length, *lengths = _LESSON.unpack_from(
            record
        )
        sender_end = _LESSON.size + lengths[0]
        aliases_end = sender_end + lengths[1] * _KEY_BYTES
        folder_end = aliases_end + lengths[2]
        sender = record[_LESSON.size : sender_end]
        aliases = tuple(record[at : at + _KEY_BYTES] for at in range(sender_end, aliases_end, _KEY_BYTES))
        folder, origin = record[aliases_end:folder_end].decode(), record[folder_end:].decode()
        first = number, source, key, spam, correction, batch, time, arrived, origin, length
        return cls(*first, least, folder, sender, aliases, aged_by, kept)


class Manifest(NamedTuple):
    """What one user's tables should hold. Packed, it is the user's head."""

    revision: int = 0  # new at every change

    generation: int = 0  # new whenever anything but adding happens to the lessons
    last: int = 0  # the highest number that a lesson has had
    batch: int = 0  # of that lesson
    packed: int = 0  # the tokens of later lessons are not in bundles yet
    lessons: int = 0  # in their table, so that a lost one is seen
    ham: int = 0  # in force
    spam: int = 0

    senders: int = 0  # in their table
    senders_generation: int = 0  # new whenever the senders' records change, but for what new lessons add

    cap: int = 0  # bytes; 0 until the owner sets one
    row_bytes: int = 0
    token_bytes: int = 0
    aside_bytes: int = 0  # the part of those two that is kept only so that the latest ageing can be undone
    cache_bytes: int = 0
    folder_cache_bytes: int = 0

    cache_version: int = 0  # of the learner that made the spam model's cache
    cache_salt: int = 0  # new whenever the cache is written afresh; it seeds the checksums there
    snapshot: int = 0  # the last lesson in the cache's counts; later ones are steps

    latest: float = 0.0  # when the last lesson was taught
    copying: bool = False  # part of a copy that has more users to go

    @property
    def position(self) -> tuple[int, int, int]:
        """The same only for the same lessons. A failover can put another lesson under a number, in another batch."""
        return self.generation, self.last, self.batch

    def pack(self, user: str) -> bytes:
        return with_checksum(user.encode(), _MANIFEST.pack(*self))

    @classmethod
    def unpack(cls, user: str, stored: bytes) -> "Manifest":
        return cls._make(_MANIFEST.unpack(*checked({user.encode(): stored}).values())) if stored else cls()


def with_checksum(name: int | bytes, value: bytes, salt: int = 0) -> bytes:
    """The checksum covers the name too, so a value in the wrong place is as damaged."""
    return value + crc32(value, ((name if isinstance(name, int) else crc32(name)) ^ salt) & _WORD).to_bytes(4, "little")


def checked(values: Mapping[Name, bytes], salt: int = 0) -> dict[Name, bytes]:
    """Without their checksums. One verdict reads thousands, so there is no call for each."""
    seeds = [((name if isinstance(name, int) else crc32(name)) ^ salt) & _WORD for name in values]
    if set(map(crc32, values.values(), seeds)) - {_INTACT}:
        raise ValueError("wrong checksum")
    return {name: value[:-4] for name, value in values.items()}


def random_id() -> int:
    return int.from_bytes(os.urandom(7), "big") + 1


def standing(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Those that no later lesson has replaced."""
    return list({lesson.key: lesson for lesson in lessons}.values())


def not_aged(lessons: Iterable[Lesson]) -> list[Lesson]:
    return [lesson for lesson in lessons if not lesson.aged_by]


def in_force(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Those that stand and have not aged out, in the order of teaching."""
    return sorted(not_aged(standing(lessons)))


def keys_of(lessons: Sequence[Lesson]) -> dict[bytes, int]:
    latest = {lesson.key: lesson.number for lesson in lessons}
    return {alias: latest[lesson.key] for lesson in lessons for alias in lesson.aliases} | latest


def sender_rows(lessons: Iterable[Lesson]) -> Counter[bytes]:
    """What these lessons add to the record of senders."""
    return rows_of_lessons((lesson.sender, lesson.spam, lesson.number) for lesson in standing(lessons))
