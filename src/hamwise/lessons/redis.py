"""A store that several hosts share, on Redis or Valkey.

Each user has the few keys below, all in one cluster slot. A change is one script that first checks that the head is
still the one it was planned on, so it is atomic, and harmless to send twice.
"""

import os
import struct
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from hamwise.errors import StoreError
from hamwise.lessons.base import FORMAT_VERSION, Change, ConflictError, Head, Lesson, check_versions
from hamwise.lessons.redis_server import Server

_PREFIX = "hamwise"
_VERSIONS = struct.Struct("<4sHH")
_MAGIC = b"HamW"
_LESSON = struct.Struct("<16s??qdqq?")
_FIELDS_A_CALL = 2000
_TURN_SECONDS = 15  # after which a writer that died no longer holds the others up

# ARGV: the expected head, the new head, the writer's turn, then triples of an operation on a key, a field and a value.
# The head is written first: a server that is out of memory refuses a script only at its first write.
_COMMIT = """
local head, turn = redis.call('GET', KEYS[1]) or '', redis.call('GET', KEYS[2])
if head == ARGV[2] then return 1 end
if head ~= ARGV[1] or (turn and turn ~= ARGV[3]) then return 0 end
if ARGV[2] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[2]) end
for at = 4, #ARGV, 3 do
  local operation, key = ARGV[at]:sub(1, 1), KEYS[tonumber(ARGV[at]:sub(2))]
  if operation == '+' then redis.call('HSET', key, ARGV[at + 1], ARGV[at + 2])
  elseif operation == '-' then redis.call('HDEL', key, ARGV[at + 1])
  else redis.call('UNLINK', key) end
end
return 1
"""
_END_TURN = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class _Keys(NamedTuple):
    head: str
    turn: str
    lessons: str  # number to everything but the tokens
    tokens: str  # number to tokens
    latest: str  # a message's key to the number of its latest lesson
    pages: str


_LESSONS, _TOKENS, _LATEST, _PAGES = range(3, 7)  # their places in KEYS


class RedisStore:
    remote = True
    private = False

    def __init__(self, url: str, tokeniser: int, *, timeout: float) -> None:
        self._server = Server(url, timeout)
        self.location = self._server.location
        self._tokeniser, self._timeout = tokeniser, timeout
        self._contended: set[str] = set()

    @contextmanager
    def session(self, user: str, *, write: bool = False, wait: bool = True) -> Iterator["RedisSession"]:
        keys = _Keys(*(f"{_PREFIX}:{{u{user.encode().hex()}}}:{name}" for name in _Keys._fields))
        with self._server.client() as client:
            # Writers race, except that one who has just lost takes a turn, or a long change would never win.
            turn = self._take_turn(client, keys.turn) if write and user in self._contended else b""
            try:
                yield RedisSession(client, keys, turn, self.location, self._tokeniser)
            except ConflictError:
                if write:
                    self._contended.add(user)
                raise
            else:
                if write:
                    self._contended.discard(user)
            finally:
                if turn:
                    with suppress(Exception):  # it expires by itself
                        client.eval(_END_TURN, 1, keys.turn, turn)

    def users(self) -> list[str]:
        with self._server.client() as client:
            heads = set(client.scan_iter(f"{_PREFIX}:{{u*}}:head", count=10_000))
        return sorted(bytes.fromhex(head.decode().partition("{u")[2].partition("}")[0]).decode() for head in heads)

    def size(self) -> int | None:
        return None

    def warnings(self) -> list[str]:
        return self._server.warnings()

    def close(self) -> None:
        self._server.close()

    def _take_turn(self, client: Any, key: str) -> bytes:
        turn, deadline = os.urandom(16), time.monotonic() + self._timeout
        while not client.set(key, turn, nx=True, ex=_TURN_SECONDS) and client.get(key) != turn:
            if time.monotonic() > deadline:
                raise StoreError(f"{self.location} is held by other writers for too long; try again later")
            time.sleep(0.005)
        return turn


class RedisSession:
    def __init__(self, client: Any, keys: _Keys, turn: bytes, location: str, tokeniser: int) -> None:
        self._client, self._keys, self._turn, self._location, self._tokeniser = client, keys, turn, location, tokeniser
        self._stored_head: bytes = client.get(keys.head) or b""
        self.head = self._unpack_head(self._stored_head)

    def lessons(self, after: int = 0, *, tokens: bool = True) -> list[Lesson]:
        if after >= self.head.last:
            return []
        if after:
            numbers: Sequence[int] = range(after + 1, self.head.last + 1)
            records = dict(zip(numbers, self._fetch(self._keys.lessons, numbers), strict=True))
        else:
            records = {int(number): record for number, record in self._client.hgetall(self._keys.lessons).items()}
        lessons = [_unpack(*item) for item in sorted(records.items()) if item[1] and item[0] <= self.head.last]
        whole = bool(lessons) and lessons[-1].number == self.head.last
        if tokens:
            wanted = [lesson.number for lesson in lessons if lesson.tokens is not None]
            found = dict(zip(wanted, self._fetch(self._keys.tokens, wanted), strict=True))
            lessons = [lesson._replace(tokens=found.get(lesson.number)) for lesson in lessons]
            whole = whole and None not in found.values()
        self._confirm(whole)
        return lessons

    def find(self, keys: Collection[bytes]) -> dict[bytes, Lesson]:
        numbers = [int(number) for number in self._fetch(self._keys.latest, list(keys)) if number]
        if not numbers or not self.head.last:
            return {}
        records = self._fetch(self._keys.lessons, numbers)
        if max(numbers) > self.head.last:
            raise ConflictError(self._location)
        self._confirm(all(records))
        return {lesson.key: lesson for lesson in map(_unpack, numbers, records)}

    def pages(self, numbers: Collection[int] | None = None) -> Iterable[bytes]:
        if not self.head.last:
            return []
        pages = self._fetch(self._keys.pages, range(1 << self.head.page_bits) if numbers is None else list(numbers))
        self._confirm(None not in pages, same_snapshot=True)
        return pages

    def commit(self, change: Change) -> None:
        head = _VERSIONS.pack(_MAGIC, FORMAT_VERSION, self._tokeniser) + change.head.pack() if change.head.last else b""
        steps = [part for step in self._steps(change) for part in step]
        if not self._client.eval(_COMMIT, len(self._keys), *self._keys, self._stored_head, head, self._turn, *steps):
            raise ConflictError(self._location)

    def _steps(self, change: Change) -> Iterator[tuple[str, bytes | int, bytes | int]]:
        if not (self.head.last and change.head.last):
            yield from ((f"!{key}", b"", b"") for key in (_LESSONS, _TOKENS, _LATEST, _PAGES))
        if not change.head.last:
            return
        for old in change.removed:
            yield from (
                (f"-{_LESSONS}", old.number, b""),
                (f"-{_TOKENS}", old.number, b""),
                (f"-{_LATEST}", old.key, b""),
            )
        if change.removed:
            numbers, keys = {old.number for old in change.removed}, {old.key for old in change.removed}
            earlier = (one for one in self.lessons(tokens=False) if one.key in keys and one.number not in numbers)
            yield from ((f"+{_LATEST}", one.key, one.number) for one in earlier)
        for old in change.aged:
            yield f"+{_LESSONS}", old.number, _pack(old._replace(tokens=None))
            yield f"-{_TOKENS}", old.number, b""
        for new in change.added:
            yield from ((f"+{_LESSONS}", new.number, _pack(new)), (f"+{_LATEST}", new.key, new.number))
            if new.tokens is not None:
                yield f"+{_TOKENS}", new.number, new.tokens
        if change.pages is not None:
            yield f"!{_PAGES}", b"", b""
            yield from ((f"+{_PAGES}", number, page) for number, page in enumerate(change.pages))

    def _fetch(self, key: str, fields: Sequence[int | bytes]) -> list[Any]:
        starts = range(0, len(fields), _FIELDS_A_CALL)
        return [value for at in starts for value in self._client.hmget(key, list(fields[at : at + _FIELDS_A_CALL]))]

    def _confirm(self, whole: bool, *, same_snapshot: bool = False) -> None:
        """What was read is good if the model has since only grown."""
        now = self._unpack_head(self._client.get(self._keys.head) or b"")
        if now.fit != self.head.fit or (same_snapshot and now.snapshot != self.head.snapshot):
            raise ConflictError(self._location)
        if not whole:
            raise StoreError(f"{self._location} has lost part of the model, perhaps to eviction; restore a backup")

    def _unpack_head(self, stored: bytes) -> Head:
        if not stored:
            return Head()
        if len(stored) < _VERSIONS.size or not stored.startswith(_MAGIC):
            raise StoreError(f"{self._location} has another program's data under {_PREFIX}:*; use another database")
        _, store_format, tokeniser = _VERSIONS.unpack_from(stored)
        check_versions(self._location, store_format, tokeniser, self._tokeniser)
        return Head.unpack(stored[_VERSIONS.size :])


def _pack(lesson: Lesson) -> bytes:
    _, key, spam, alone, batch, taught, origin, least_weight, weight, tokens = lesson
    return _LESSON.pack(key, spam, alone, batch, taught, least_weight, weight, tokens is None) + origin.encode()


def _unpack(number: int, record: bytes) -> Lesson:
    key, spam, alone, batch, taught, least_weight, weight, aged = _LESSON.unpack_from(record)
    origin = record[_LESSON.size :].decode()
    return Lesson(number, key, spam, alone, batch, taught, origin, least_weight, weight, None if aged else b"")
