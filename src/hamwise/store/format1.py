"""Reading a store of format 1 as format 2. Its counts are not read: they are made again from the lessons."""

import sqlite3
import struct
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from hamwise.kernel.kinds import TOKEN_BYTES
from hamwise.store.backend import NUMBERS, Edits, Name, damaged
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson
from hamwise.store.writer import Writer

REDIS_KEYS = ("tokens", "latest", "pages")  # those that format 2 does not have

_REDIS_LESSON = struct.Struct("<16s??qdqq?")
_DEFAULT_CAP = 256_000_000
_SLACK = 1.15
_LONG_AGO = -1  # as the batch that aged a lesson out


class _OldHead(NamedTuple):
    fit: int
    batch: int
    last: int
    lesson_bytes: int
    snapshot: int
    snapshot_bytes: int


class Converted:
    """One user's tables in memory: to be written in an upgrade, or to serve someone who may only read."""

    def __init__(self, user: str, old_head: bytes, lessons: Iterable[Lesson], location: str) -> None:
        self.head, self.edits, self.old_head = b"", Edits(), old_head
        try:
            if old_head:
                writer = Writer(Reader(self, user, location))
                self._convert(writer, _OldHead(*struct.unpack_from("<6q", old_head)), list(lessons))
        except (ValueError, TypeError, AttributeError, struct.error):
            raise damaged(location) from None

    def get(self, table: str, names: Collection[Name]) -> Mapping[Name, bytes]:
        values = self.edits.put[table]
        return {name: values[name] for name in names if name in values}

    def all(self, table: str) -> Mapping[Any, bytes]:
        return self.edits.put[table]

    def latest_head(self) -> bytes:
        return self.head

    def commit(self, head: bytes, edits: Edits) -> None:
        self.head, self.edits = head, edits

    @staticmethod
    def _convert(writer: Writer, old: _OldHead, lessons: list[Lesson]) -> None:
        if not lessons or lessons[-1].number != old.last or any(lesson.length % TOKEN_BYTES for lesson in lessons):
            raise ValueError("lessons are missing or cut short")
        writer.reach(lessons[-1])
        writer.rewrite([], lessons)
        # Format 1 did not store the cap, but a model larger than the default shows that its owner had raised it.
        size = int((old.lesson_bytes + old.snapshot_bytes) * _SLACK)
        writer.set(generation=old.fit, cap=size if size > _DEFAULT_CAP else 0)
        writer.commit()


def from_sqlite(connection: sqlite3.Connection, table: str, model: int) -> Iterable[Lesson]:
    base = model * NUMBERS

    def tokens(number: int) -> bytes:
        found: bytes = connection.execute(f"SELECT tokens FROM {table} WHERE id = ?", (base + number,)).fetchone()[0]
        return found

    query = f"SELECT id, key, spam, alone, batch, time, origin, least_weight, length(tokens) FROM {table}"
    for number, *fields in connection.execute(f"{query} WHERE id > ? AND id < ? ORDER BY id", (base, base + NUMBERS)):
        yield _lesson(number - base, tokens, *fields)


def from_redis(records: Mapping[int, bytes], tokens: Mapping[int, bytes]) -> Iterable[Lesson]:
    for number, record in sorted(records.items()):
        key, spam, is_correction, batch, time, least_weight, _, aged = _REDIS_LESSON.unpack_from(record)
        if not aged and number not in tokens:
            raise ValueError("a lesson has lost its tokens")
        origin, length = record[_REDIS_LESSON.size :].decode(), None if aged else len(tokens[number])
        yield _lesson(number, tokens.__getitem__, key, spam, is_correction, batch, time, origin, least_weight, length)


def _lesson(number: int, source: Any, *fields: Any) -> Lesson:
    """When the mail arrived was not stored, so the time of teaching stands in."""
    key, spam, is_correction, batch, time, origin, least_weight, length = fields
    lesson = Lesson(
        number, source, key, bool(spam), bool(is_correction), batch, time, time, origin, length or 0, least_weight
    )
    return lesson._replace(aged_by=_LONG_AGO, kept=False) if length is None else lesson
