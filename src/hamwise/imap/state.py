"""What is remembered about one account between passes, in a private SQLite file."""

import fcntl
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from hamwise.errors import StoreError
from hamwise.filter import MEMORY, user_key
from hamwise.imap.account import Account
from hamwise.imap.records import Copy, Cursor, Move

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"HamI", "big")
_SCHEMA = (
    """CREATE TABLE folders (name TEXT PRIMARY KEY, validity INTEGER NOT NULL, next_uid INTEGER NOT NULL,
        messages INTEGER NOT NULL, time REAL NOT NULL)""",
    """CREATE TABLE copies (id INTEGER PRIMARY KEY, folder TEXT NOT NULL, uid INTEGER, mark BLOB NOT NULL,
        arrived INTEGER NOT NULL, size INTEGER NOT NULL, noticed REAL NOT NULL, side TEXT NOT NULL,
        sortable INTEGER NOT NULL, ripens INTEGER NOT NULL, read_at REAL, lesson TEXT, corrects INTEGER NOT NULL,
        held INTEGER NOT NULL, gone INTEGER NOT NULL, UNIQUE (folder, uid))""",
    "CREATE INDEX copies_by_mark ON copies (mark)",
    """CREATE TABLE moves (id INTEGER PRIMARY KEY, time REAL NOT NULL, mark BLOB NOT NULL, arrived INTEGER NOT NULL,
        size INTEGER NOT NULL, source TEXT NOT NULL, uid INTEGER NOT NULL, target TEXT NOT NULL, side TEXT NOT NULL,
        probability REAL NOT NULL, sender TEXT NOT NULL, subject TEXT NOT NULL, source_validity INTEGER NOT NULL,
        target_validity INTEGER NOT NULL, target_next_uid INTEGER NOT NULL, stage TEXT NOT NULL, undoes INTEGER)""",
    "CREATE INDEX moves_by_mark ON moves (mark)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_TABLES = {Copy: "copies", Move: "moves"}
_COLUMNS = {kind: [field.name for field in fields(kind)] for kind in _TABLES}
_FOREIGN = "is not hamwise's record of an IMAP account; move it away"
_CURES = {"SQLITE_NOTADB": _FOREIGN, "SQLITE_CORRUPT": "is damaged; move it away to begin again with a first pass"}


class Visit(NamedTuple):
    """The last look at a folder."""

    cursor: Cursor
    time: float


def state_path(model: str, account: Account, user: str | None) -> str:
    """Beside the model, because the state says what that model has been taught."""
    if model == MEMORY:
        return MEMORY
    remote = "://" in model
    identity = "\n".join((account.name, user_key(user), model if remote else ""))
    digest = sha256(identity.encode()).hexdigest()[:8]
    name = f"imap-{re.sub(r'[^A-Za-z0-9@.-]', '_', account.name)[:80]}-{digest}"
    if not remote:
        return f"{model}.{name}"
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "hamwise", name)


class State:
    """With `scratch`, changes go to a copy in memory, and no file is made or touched."""

    def __init__(self, path: str, *, scratch: bool = False) -> None:
        self.path = path
        self._on_disk = not scratch and path != MEMORY
        if self._on_disk:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            os.close(_open_private(path))
        with self._translating():
            self._db = sqlite3.connect(path if self._on_disk else MEMORY, timeout=60, isolation_level=None)
        try:
            if scratch and path != MEMORY and os.path.exists(path):
                with self._translating():
                    copy_database(path, self._db)
            self._check_format()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Runs on one account take turns, a pass at a time, so that an undo need not stop the watcher."""
        if not self._on_disk:
            yield
            return
        lock = _open_private(f"{self.path}.lock")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        finally:
            os.close(lock)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        try:
            yield
            self._run("COMMIT")
        finally:
            self._db.rollback()

    def visits(self) -> dict[str, Visit]:
        rows = self._run("SELECT name, validity, next_uid, messages, time FROM folders")
        return {name: Visit(Cursor(*cursor), time) for name, *cursor, time in rows}

    def visit(self, folder: str, visit: Visit) -> None:
        self._run("REPLACE INTO folders VALUES (?, ?, ?, ?, ?)", folder, *visit.cursor, visit.time)

    def void_uids(self, folder: str) -> None:
        self._run("UPDATE copies SET uid = NULL WHERE folder = ?", folder)

    def drop_folder(self, folder: str) -> None:
        self.void_uids(folder)
        self._run("DELETE FROM folders WHERE name = ?", folder)

    def copies(self, condition: str, *values: object) -> list[Copy]:
        return [Copy(*row) for row in self._select(Copy, condition, values)]

    def copy_at(self, folder: str, uid: int) -> Copy | None:
        return next(iter(self.copies("folder = ? AND uid = ?", folder, uid)), None)

    def uids(self, folder: str, condition: str = "TRUE", *values: object) -> set[int]:
        query = f"SELECT uid FROM copies WHERE folder = ? AND uid NOT NULL AND {condition}"
        return {uid for (uid,) in self._run(query, folder, *values)}

    def moves(self, condition: str, *values: object) -> list[Move]:
        return [Move(*row) for row in self._select(Move, condition, values)]

    def save(self, records: Iterable[Copy | Move]) -> None:
        """Add or update, and number those that are new."""
        for record in records:
            columns = _COLUMNS[type(record)]
            slots = ", ".join("?" * len(columns))
            statement = f"REPLACE INTO {_TABLES[type(record)]} ({', '.join(columns)}) VALUES ({slots})"
            with self._translating():
                record.id = self._db.execute(statement, [getattr(record, name) for name in columns]).lastrowid

    def delete(self, records: Iterable[Copy | Move]) -> None:
        for record in records:
            self._run(f"DELETE FROM {_TABLES[type(record)]} WHERE id = ?", record.id)

    def prune(self, before: float, spared_folders: Sequence[str]) -> None:
        """Forget old places, except those of mail that is still in these folders or is about to become ham."""
        spared = f"folder IN ({', '.join('?' * len(spared_folders))}) OR (ripens AND read_at NOT NULL)"
        condition = f"noticed < ? AND (gone OR uid IS NULL OR NOT ({spared}))"
        self._run(f"DELETE FROM copies WHERE {condition}", before, *spared_folders)

    def _select(self, kind: type[Copy | Move], condition: str, values: tuple[object, ...]) -> list[Any]:
        columns = ", ".join(_COLUMNS[kind])
        return self._run(f"SELECT {columns} FROM {_TABLES[kind]} WHERE {condition} ORDER BY id", *values)

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._translating():
            return self._db.execute(statement, values).fetchall()

    def _check_format(self) -> None:
        with self.transaction():
            [(application,)], [(version,)] = self._run("PRAGMA application_id"), self._run("PRAGMA user_version")
            if application == _APPLICATION_ID and version != FORMAT_VERSION:
                raise StoreError(
                    f"{self.path} was written by a newer hamwise (format {version}; this one reads {FORMAT_VERSION}); "
                    "upgrade hamwise"
                )
            if application != _APPLICATION_ID:
                if application or self._run("SELECT 1 FROM sqlite_master"):
                    raise StoreError(f"{self.path} {_FOREIGN}")
                for statement in _SCHEMA:
                    self._run(statement)

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            usual = f"cannot be used ({error}); check its permissions and the disk's free space"
            raise StoreError(f"{self.path} {_CURES.get(getattr(error, 'sqlite_errorname', ''), usual)}") from error


def copy_database(path: str, target: sqlite3.Connection) -> None:
    """A consistent copy, even while another process writes."""
    with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=rw", uri=True, timeout=60)) as source:
        source.backup(target)


def _open_private(path: str) -> int:
    return os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
