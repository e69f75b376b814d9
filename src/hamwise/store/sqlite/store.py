"""The default store: one SQLite file.

It uses the rollback journal rather than WAL, so that it stays one file, works in a home folder on NFS, and can be
read by a user who may not write beside it. Readers wait only while a writer commits.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from threading import Lock
from typing import TYPE_CHECKING

from hamwise.errors import StoreError
from hamwise.store.backend import FORMAT_VERSION, Session, check_versions, damaged
from hamwise.store.sqlite.tables import COPY_ADVICE, HEADS, TABLES, SqliteSession
from hamwise.util import sqlite
from hamwise.util.paths import MEMORY, is_writable

if TYPE_CHECKING:
    from hamwise.store.format1 import Converted

_FILE = sqlite.FileFormat(
    b"HamW",
    FORMAT_VERSION,
    if_foreign="is not a hamwise model; choose another path with --db",
    if_corrupt="is damaged; restore a backup, or move it away and train again",
)


class SqliteStore:
    remote = False

    def __init__(self, path: str, tokeniser: int, *, timeout: float, create: bool, upgrade: bool) -> None:
        self.location = path if path == MEMORY else os.path.abspath(os.path.expanduser(path))
        self.private = path == MEMORY or not (create or os.path.exists(self.location))
        self._tokeniser, self._timeout = tokeniser, timeout
        # One connection for each thread at work, except in memory, where a connection is the database.
        self._idle: dict[bool, list[sqlite3.Connection]] = {True: [], False: []}
        self._lock = Lock() if self.private else nullcontext()
        self._converted: dict[str, Converted] = {}
        self._closed = False
        if not self.private:
            _FILE.create(self.location)
        try:
            self._format = self._check_format()
        except StoreError:
            self.close()
            raise
        if upgrade and self._format < FORMAT_VERSION:
            with suppress(StoreError):  # it can still be read
                self._upgrade(wait=False)

    @contextmanager
    def session(self, user: str, *, write: bool = False, wait: bool = True) -> Iterator[Session]:
        if write and self._format < FORMAT_VERSION:
            self._upgrade(wait=wait)
        with self._transaction(write=write, wait=wait) as connection:
            old = self._is_old(connection)
            yield self._convert(connection, user) if old else SqliteSession(connection, user, self.location)

    def revisions(self, users: Sequence[str]) -> list[object]:
        return [self._revision()] * len(users)

    def _revision(self) -> object:
        """SQLite counts other connections' commits for each connection, and one that never waits makes none itself."""
        try:
            connection = self._idle[False].pop()
        except IndexError:
            return object()
        try:
            return connection, connection.execute("PRAGMA data_version").fetchall()
        except sqlite3.Error:  # a session will say why
            return object()
        finally:
            self._idle[False].append(connection)

    def users(self) -> list[str]:
        with self._transaction() as connection:
            table = "models" if self._is_old(connection) else "heads"
            users = [user for (user,) in connection.execute(f"SELECT user FROM {table} NOT INDEXED")]
            whole = connection.execute(f"PRAGMA integrity_check({table})").fetchall() == [("ok",)]  # with its index
        if not whole or not all(isinstance(user, str) for user in users):
            raise damaged(self.location)
        return sorted(users)

    def size(self) -> int | None:
        return None if self.private else os.path.getsize(self.location)

    def warnings(self) -> list[str]:
        with self._transaction() as connection:
            if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return [f"The file's structure is damaged, {COPY_ADVICE}."]
        if self.private or is_writable(self.location):
            return []
        return ["The model is not writable, so it cannot learn: fix the permissions of the file and its folder."]

    def close(self) -> None:
        self._closed = True
        for connections in self._idle.values():
            while connections:
                connections.pop().close()

    def _check_format(self) -> int:
        """An empty file becomes a store."""
        with self._transaction() as connection:
            if found := self._format_of(connection):
                # A message's pages are each read once, and fresh memory to keep them in costs as much as reading them.
                connection.execute("PRAGMA cache_size = 64")
                connection.execute("PRAGMA cache_spill = 500")  # changed pages wait as usual, so readers need not
                return found
            connection.rollback()
            with suppress(sqlite3.OperationalError):  # another process is making it
                connection.execute("PRAGMA auto_vacuum = FULL")
        with self._transaction(write=True) as connection:
            if found := self._format_of(connection):
                return found
            connection.execute("CREATE TABLE format (tokeniser INTEGER NOT NULL)")
            connection.execute("INSERT INTO format VALUES (?)", (self._tokeniser,))
            _create_tables(connection)
            connection.commit()
        return FORMAT_VERSION

    def _format_of(self, connection: sqlite3.Connection) -> int:
        if version := _FILE.version_of(connection, self.location):
            (tokeniser,) = connection.execute("SELECT max(tokeniser) FROM format").fetchone()
            check_versions(self.location, version, tokeniser, self._tokeniser)
        return version

    def _is_old(self, connection: sqlite3.Connection) -> bool:
        if self._format < FORMAT_VERSION:
            self._format = self._format_of(connection)  # its owner may have upgraded it
        return self._format < FORMAT_VERSION

    def _convert(self, connection: sqlite3.Connection, user: str) -> Session:
        from hamwise.store import format1

        model, head = connection.execute("SELECT id, head FROM models WHERE user = ?", (user,)).fetchone() or (0, b"")
        if user not in self._converted or self._converted[user].old_head != head:
            lessons = format1.from_sqlite(connection, "lessons", model)
            self._converted[user] = format1.Converted(user, head, lessons, self.location)
        return self._converted[user]

    def _upgrade(self, *, wait: bool) -> None:
        """All users in one transaction, so a kill or a full disk leaves the old format whole."""
        from hamwise.store import format1

        with self._transaction(write=True, wait=wait) as connection:
            if self._is_old(connection):
                connection.execute("DROP TABLE pages")
                connection.execute("ALTER TABLE lessons RENAME TO old_lessons")
                _create_tables(connection)
                for model, user, head in connection.execute("SELECT id, user, head FROM models").fetchall():
                    lessons = format1.from_sqlite(connection, "old_lessons", model)
                    converted = format1.Converted(user, head, lessons, self.location)
                    SqliteSession(connection, user, self.location).write(converted.head, converted.edits)
                connection.execute("DROP TABLE old_lessons")
                connection.execute("DROP TABLE models")
                connection.commit()
        self._format, self._converted = FORMAT_VERSION, {}

    @contextmanager
    def _transaction(self, *, write: bool = False, wait: bool = True) -> Iterator[sqlite3.Connection]:
        if self._closed:
            raise StoreError(f"{self.location} has been closed")
        waits = wait or write or self.private
        with _FILE.translating_errors(self.location), self._lock, ExitStack() as cleanup:
            connection = self._connection(waits)
            cleanup.callback(self._idle[waits].append, connection)
            cleanup.callback(connection.rollback)
            yield self._begin_writing(connection, wait) if write else self._begin_reading(connection, wait, cleanup)

    def _begin_writing(self, connection: sqlite3.Connection, wait: bool) -> sqlite3.Connection:
        """Even a writer that will not wait for another waits for readers when it commits."""
        milliseconds = int(min(self._timeout, 2e6) * 1000)
        try:
            connection.execute(f"PRAGMA busy_timeout = {milliseconds if wait else 0}")
            connection.execute("BEGIN IMMEDIATE")
        finally:
            connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
        return connection

    def _begin_reading(self, connection: sqlite3.Connection, wait: bool, cleanup: ExitStack) -> sqlite3.Connection:
        connection.execute("BEGIN")
        if not wait:
            return connection
        try:
            connection.execute("PRAGMA user_version").fetchone()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY") or not (copy := _rolled_back(self.location, cleanup)):
                raise
            return copy
        return connection

    def _connection(self, waits: bool) -> sqlite3.Connection:
        try:
            return self._idle[waits].pop()
        except IndexError:
            return sqlite.connect(MEMORY if self.private else self.location, self._timeout if waits else 0)


def _create_tables(connection: sqlite3.Connection) -> None:
    for statement in (HEADS, *TABLES.values()):
        connection.execute(statement)
    _FILE.write_header(connection)


def _rolled_back(path: str, cleanup: ExitStack) -> sqlite3.Connection | None:
    """A killed writer leaves a journal that only a writer can roll back. A reader does so in a private copy."""
    from shutil import copyfile
    from tempfile import TemporaryDirectory

    journal = f"{os.path.realpath(path)}-journal"
    if not os.path.exists(journal):
        return None
    try:
        copy = os.path.join(cleanup.enter_context(TemporaryDirectory(prefix="hamwise-")), "model.db")
        written = os.stat(journal).st_mtime_ns
        copyfile(journal, f"{copy}-journal")
        copyfile(path, copy)
        if os.stat(journal).st_mtime_ns == written:
            return cleanup.enter_context(closing(sqlite.connect(copy)))
    except OSError:
        pass
    raise StoreError(f"{path} was left half written by a command that was killed; run 'hamwise status' as its owner")
