"""The default store: one SQLite file.

It uses the rollback journal rather than WAL, so that it stays one file, works in a home folder on NFS, and can be
read by a user who may not write beside it. Readers wait only while a writer commits.
"""

import os
import sqlite3
from _thread import allocate_lock
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from typing import Any

from hamwise.errors import StoreError
from hamwise.lessons.base import FORMAT_VERSION, Change, Head, Lesson, check_versions

MEMORY = ":memory:"

_APPLICATION_ID = int.from_bytes(b"HamW", "big")
_SCHEMA = (
    "CREATE TABLE format (tokeniser INTEGER NOT NULL)",
    "CREATE TABLE models (id INTEGER PRIMARY KEY, user TEXT NOT NULL UNIQUE, head BLOB NOT NULL)",
    # Row ids hold the model's id above the lesson's or page's number, which saves an index on each table.
    """CREATE TABLE lessons (id INTEGER PRIMARY KEY, key BLOB NOT NULL, spam INTEGER NOT NULL, alone INTEGER NOT NULL,
        batch INTEGER NOT NULL, time REAL NOT NULL, origin TEXT NOT NULL, least_weight INTEGER NOT NULL,
        weight INTEGER NOT NULL, tokens BLOB)""",
    "CREATE INDEX lessons_by_key ON lessons (key)",
    "CREATE TABLE pages (id INTEGER PRIMARY KEY, counts BLOB NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_NUMBERS = 1 << 36
_COLUMNS = "key, spam, alone, batch, time, origin, least_weight, weight"
_NO_TOKENS = "CASE typeof(tokens) WHEN 'blob' THEN x'' END"
_CURES = {
    "SQLITE_NOTADB": "is not a hamwise model; choose another path with --db",
    "SQLITE_CORRUPT": "is damaged; restore a backup, or move it away and train again",
    "SQLITE_BUSY": "is held by another program for too long; try again when that has finished",
    "SQLITE_FULL": "cannot grow because the disk is full; free some space and try again",
    "SQLITE_IOERR": "cannot be read or written; check the disk's health, free space and quota",
    "SQLITE_READONLY": "is not writable; fix the permissions of the file and its folder",
    "SQLITE_CANTOPEN": "cannot be opened; check that it is a file, and the permissions of it and its folder",
}


class SqliteStore:
    remote = False

    def __init__(self, path: str, tokeniser: int, *, timeout: float, create: bool) -> None:
        self.location = path if path == MEMORY else os.path.abspath(os.path.expanduser(path))
        self.private = path == MEMORY or not (create or os.path.exists(self.location))
        self._timeout = timeout
        # One connection for each thread at work, except in memory, where a connection is the database.
        self._idle: dict[bool, list[sqlite3.Connection]] = {True: [], False: []}
        self._turn = allocate_lock() if self.private else nullcontext()
        self._closed = False
        if not self.private:
            self._create_file()
        try:
            self._check_format(tokeniser)
        except StoreError:
            self.close()
            raise

    @contextmanager
    def session(self, user: str, *, write: bool = False, wait: bool = True) -> Iterator["SqliteSession"]:
        with self._transaction(write=write, wait=wait) as connection:
            yield SqliteSession(connection, user)

    def users(self) -> list[str]:
        with self._transaction() as connection:
            return [user for (user,) in connection.execute("SELECT user FROM models ORDER BY user")]

    def size(self) -> int | None:
        return None if self.private else os.path.getsize(self.location)

    def warnings(self) -> list[str]:
        if self.private or all(os.access(path, os.W_OK) for path in (self.location, os.path.dirname(self.location))):
            return []
        return ["The model is not writable, so it cannot learn: fix the permissions of the file and its folder."]

    def close(self) -> None:
        self._closed = True
        for connections in self._idle.values():
            while connections:
                connections.pop().close()

    def _create_file(self) -> None:
        if os.path.exists(self.location):
            return
        try:
            os.makedirs(os.path.dirname(self.location), 0o700, exist_ok=True)
            with suppress(FileExistsError):
                os.close(os.open(os.path.realpath(self.location), os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            raise StoreError(
                f"{self.location} is out of reach ({error.strerror}); check its folder's permissions"
            ) from error

    def _check_format(self, tokeniser: int) -> None:
        for write in (False, True):
            with self._transaction(write=write) as connection:
                (application,) = connection.execute("PRAGMA application_id").fetchone()
                if application == _APPLICATION_ID:
                    (version,) = connection.execute("PRAGMA user_version").fetchone()
                    ours = version == FORMAT_VERSION
                    (theirs,) = connection.execute("SELECT tokeniser FROM format").fetchone() if ours else (tokeniser,)
                    check_versions(self.location, version, theirs, tokeniser)
                    return
                # SQLite takes a file of one byte for an empty database.
                if application or connection.execute("SELECT 1 FROM sqlite_master").fetchone() or self.size() == 1:
                    raise StoreError(f"{self.location} {_CURES['SQLITE_NOTADB']}")
                if write:
                    for statement in _SCHEMA:
                        connection.execute(statement)
                    connection.execute("INSERT INTO format VALUES (?)", (tokeniser,))
                    connection.commit()
                else:
                    connection.rollback()
                    with suppress(sqlite3.OperationalError):  # another process is making it
                        connection.execute("PRAGMA auto_vacuum = FULL")

    @contextmanager
    def _transaction(self, *, write: bool = False, wait: bool = True) -> Iterator[sqlite3.Connection]:
        if self._closed:
            raise StoreError(f"{self.location} has been closed")
        wait = wait or self.private
        with self._turn:
            try:
                connection = self._connection(wait)
                try:
                    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield connection
                finally:
                    connection.rollback()
                    self._idle[wait].append(connection)
            except sqlite3.Error as error:
                code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
                raise StoreError(f"{self.location} {_CURES.get(code, f'cannot be used: {error}')}") from error

    def _connection(self, wait: bool) -> sqlite3.Connection:
        try:
            return self._idle[wait].pop()
        except IndexError:
            path, timeout = MEMORY if self.private else self.location, self._timeout if wait else 0
            return sqlite3.connect(path, timeout, isolation_level=None, check_same_thread=False)


class SqliteSession:
    def __init__(self, connection: sqlite3.Connection, user: str) -> None:
        self._connection, self._user = connection, user
        model, head = connection.execute("SELECT id, head FROM models WHERE user = ?", (user,)).fetchone() or (0, b"")
        self._base: int = model * _NUMBERS
        self.head = Head.unpack(head)

    def lessons(self, after: int = 0, *, tokens: bool = True) -> list[Lesson]:
        query = f"SELECT id, {_COLUMNS}, {'tokens' if tokens else _NO_TOKENS} FROM lessons WHERE id > ? AND id < ?"
        rows = self._connection.execute(f"{query} ORDER BY id", (self._base + after, self._base + _NUMBERS))
        return list(map(_lesson, rows))

    def find(self, keys: Collection[bytes]) -> dict[bytes, Lesson]:
        query = f"SELECT id, {_COLUMNS}, {_NO_TOKENS} FROM lessons WHERE key = ? AND id > ? AND id < ? ORDER BY id DESC"
        rows = (self._connection.execute(query, (key, self._base, self._base + _NUMBERS)).fetchone() for key in keys)
        return {row[1]: _lesson(row) for row in rows if row}

    def pages(self, numbers: Collection[int] | None = None) -> Iterable[bytes]:
        if numbers is None:
            query = "SELECT counts FROM pages WHERE id >= ? AND id < ? ORDER BY id"
            yield from (page for (page,) in self._connection.execute(query, (self._base, self._base + _NUMBERS)))
            return
        ids = iter(sorted(self._base + number for number in numbers))
        while some := list(islice(ids, 500)):
            query = f"SELECT counts FROM pages WHERE id IN ({','.join('?' * len(some))})"
            yield from (page for (page,) in self._connection.execute(query, some))

    def commit(self, change: Change) -> None:
        run, run_many = self._connection.execute, self._connection.executemany
        if self._base:
            run("UPDATE models SET head = ? WHERE user = ?", (change.head.pack(), self._user))
        else:
            added = run("INSERT INTO models (user, head) VALUES (?, ?)", (self._user, change.head.pack()))
            self._base = (added.lastrowid or 0) * _NUMBERS
        base = self._base
        if change.removed:
            run_many("DELETE FROM lessons WHERE id = ?", ((base + old.number,) for old in change.removed))
        if change.aged:
            # Written afresh: a row that shrinks in place gives no space back.
            run_many("DELETE FROM lessons WHERE id = ?", ((base + old.number,) for old in change.aged))
        if change.pages is not None:
            run("DELETE FROM pages WHERE id >= ? AND id < ?", (base, base + _NUMBERS))
            run_many("INSERT INTO pages VALUES (?, ?)", enumerate(change.pages, base))
        written = (*(old._replace(tokens=None) for old in change.aged), *change.added)
        run_many(
            f"INSERT INTO lessons VALUES ({','.join('?' * 10)})", ((base + new.number, *new[1:]) for new in written)
        )
        if not change.head.last:
            run("DELETE FROM models WHERE user = ?", (self._user,))
        self._connection.commit()


def _lesson(row: tuple[Any, ...]) -> Lesson:
    return Lesson(row[0] % _NUMBERS, row[1], bool(row[2]), bool(row[3]), *row[4:])
