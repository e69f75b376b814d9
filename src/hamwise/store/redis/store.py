"""A store that several hosts share, on Redis or Valkey.

Each user has a head and a hash for each table, all in one cluster slot. A change is one script that first checks that
the head is still the one it was planned on, so it is atomic, and harmless to send twice.
"""

import os
import struct
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from hamwise.errors import StoreError
from hamwise.store import backend, format1
from hamwise.store.backend import FORMAT_VERSION, NAMED, NUMBERED, ConflictError, Edits, Name, Session
from hamwise.store.redis.connection import Server

_PREFIX = "hamwise"
_VERSIONS = struct.Struct("<4sHH")
_MAGIC = b"HamW"
_KEYS = ("head", "turn", "probe", *NUMBERED, *NAMED, *format1.REDIS_KEYS)
_ARGUMENTS_A_CALL = 2000  # even, for HSET's pairs; Lua can unpack 8,000
_TURN_SECONDS = 15  # after which a writer that died no longer holds the others up

# ARGV: the expected head, the new head, the writer's turn, then for each command its name, the place of its key, the
# number of its further arguments, and those.
# A script that fails is not rolled back. So every command is first tried on a key that holds nothing, and every table
# with a command that changes nothing: a full or read-only server, or an ACL that is too small, then refuses it whole.
# The reading commands are tried too, or an account could write a model that it can never load.
_COMMIT = """
local head, turn = redis.call('GET', KEYS[1]) or '', redis.call('GET', KEYS[2])
if head == ARGV[2] then return 1 end
if head ~= ARGV[1] or (turn and turn ~= ARGV[3]) then return 0 end
redis.call('SET', KEYS[3], '', 'PX', 1)
redis.call('UNLINK', KEYS[3])
redis.call('HMGET', KEYS[3], 'none')
redis.call('HGETALL', KEYS[3])
redis.call('HDEL', KEYS[3], 'none')
redis.call('HSET', KEYS[3], 'none', '')
redis.call('UNLINK', KEYS[3])
for key = 4, #KEYS do redis.call('HDEL', KEYS[key], 'none') end
if ARGV[2] == '' then redis.call('UNLINK', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[2]) end
local at = 4
while ARGV[at] do
  local last = at + 2 + ARGV[at + 2]
  redis.call(ARGV[at], KEYS[tonumber(ARGV[at + 1])], unpack(ARGV, at + 3, last))
  at = last + 1
end
return 1
"""
_END_TURN = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('UNLINK', KEYS[1]) end"


class RedisStore:
    remote = True
    private = False

    def __init__(self, url: str, tokeniser: int, *, timeout: float, upgrade: bool) -> None:
        self._server = Server(url, timeout)
        self.location = self._server.location
        self._tokeniser, self._timeout, self._upgrade = tokeniser, timeout, upgrade
        self._contended: set[str] = set()
        self._converted: dict[str, format1.Converted] = {}

    @contextmanager
    def session(self, user: str, *, write: bool = False, wait: bool = True) -> Iterator[Session]:
        keys = {name: _key(user, name) for name in _KEYS}
        with self._server.client(write=write) as client:
            # Writers race, except that one who has just lost takes a turn, or a long change would never win.
            turn = self._take_turn(client, keys["turn"]) if write and user in self._contended else b""
            try:
                session = RedisSession(client, keys, turn, self.location, self._tokeniser)
                yield session if session.format == FORMAT_VERSION else self._from_format_1(session, user, write)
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
                        client.eval(_END_TURN, 1, keys["turn"], turn)

    def revisions(self, users: Sequence[str]) -> list[object]:
        with self._server.client() as client:
            if len(users) == 1:
                return [client.get(_key(users[0], "head"))]
            pipeline = client.pipeline(transaction=False)
            for user in users:
                pipeline.get(_key(user, "head"))
            return list(pipeline.execute())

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

    def _from_format_1(self, session: "RedisSession", user: str, write: bool) -> Session:
        """Each user is upgraded when first met, in one script."""
        converted = self._converted.pop(user, None)
        is_news = converted is None or converted.old_head != session.head
        if converted is None or is_news:
            lessons = format1.from_redis(session.all(backend.LESSONS), session.all("tokens"))
            if session.latest_head() != session.head:
                raise ConflictError(self.location)
            converted = format1.Converted(user, session.head, lessons, self.location)
            converted.edits.cleared.update(format1.REDIS_KEYS)
        if write or (is_news and self._upgrade):
            with suppress(*() if write else (StoreError,)), self._server.client():  # a reader can do without
                session.commit(converted.head, converted.edits)
                return session
        self._converted[user] = converted
        return converted

    def _take_turn(self, client: Any, key: str) -> bytes:
        turn, deadline = os.urandom(16), time.monotonic() + self._timeout
        while not client.set(key, turn, nx=True, ex=_TURN_SECONDS) and client.get(key) != turn:
            if time.monotonic() > deadline:
                raise StoreError(f"{self.location} is held by other writers for too long; try again later")
            time.sleep(0.005)
        return turn


class RedisSession:
    def __init__(self, client: Any, keys: Mapping[str, str], turn: bytes, location: str, tokeniser: int) -> None:
        self._client, self._keys, self._turn, self._location = client, keys, turn, location
        self._versions = _VERSIONS.pack(_MAGIC, FORMAT_VERSION, tokeniser)
        self._stored: bytes = client.get(keys["head"]) or b""
        stored = self._stored or self._versions
        if len(stored) < _VERSIONS.size or not stored.startswith(_MAGIC):
            raise StoreError(f"{location} has another program's data under {_PREFIX}:*; use another database")
        _, self.format, its_tokeniser = _VERSIONS.unpack_from(stored)
        backend.check_versions(location, self.format, its_tokeniser, tokeniser)

    @property
    def head(self) -> bytes:
        return self._stored[_VERSIONS.size :]

    def get(self, table: str, names: Collection[Name]) -> Mapping[Name, bytes]:
        fields = list(names)
        values = [value for some in _by_call(fields) for value in self._client.hmget(self._keys[table], some)]
        return {name: value for name, value in zip(fields, values, strict=True) if value is not None}

    def all(self, table: str) -> Mapping[Any, bytes]:
        values: dict[bytes, bytes] = self._client.hgetall(self._keys[table])
        return values if table in NAMED else {int(name): value for name, value in values.items() if name.isdigit()}

    def latest_head(self) -> bytes:
        stored: bytes = self._client.get(self._keys["head"]) or b""
        return stored[_VERSIONS.size :]

    def commit(self, head: bytes, edits: Edits) -> None:
        if not head:
            edits = Edits()
            edits.cleared.update(NUMBERED + NAMED)
        stored = self._versions + head if head else b""
        touched = edits.cleared | {table for table in edits.put if edits.put[table] or edits.deleted[table]}
        names = [*_KEYS[:3], *sorted(touched)]
        steps: list[str | bytes | int] = []
        for place, table in enumerate(names[3:], 4):
            steps += ("UNLINK", place, 0) * (table in edits.cleared)
            for some in _by_call(edits.deleted.get(table, [])):
                steps += ("HDEL", place, len(some), *some)
            for some in _by_call([*chain(*edits.put.get(table, {}).items())]):
                steps += ("HSET", place, len(some), *some)
        keys = [self._keys[name] for name in names]
        if not self._client.eval(_COMMIT, len(keys), *keys, self._stored, stored, self._turn, *steps):
            raise ConflictError(self._location)
        self._stored = stored


def _key(user: str, name: str) -> str:
    return f"{_PREFIX}:{{u{user.encode().hex()}}}:{name}"


def _by_call(arguments: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (arguments[at : at + _ARGUMENTS_A_CALL] for at in range(0, len(arguments), _ARGUMENTS_A_CALL))
