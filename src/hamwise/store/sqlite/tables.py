"""Shelves as SQLite tables, each shared by all users."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from hamwise.store.backend import DERIVED, NAMED, NUMBERED, NUMBERS, Edits, Name, StaleError, damaged

HEADS = "CREATE TABLE heads (id INTEGER PRIMARY KEY, user TEXT NOT NULL UNIQUE, head BLOB NOT NULL)"
# A name holds the model's id above or before the value's own name, which saves an index on each table.
TABLES = {shelf: f"CREATE TABLE {shelf} (name INTEGER PRIMARY KEY, value BLOB NOT NULL)" for shelf in NUMBERED} | {
    shelf: f"CREATE TABLE {shelf} (name BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID" for shelf in NAMED
}

_ID_BYTES = 4
_NAMES_A_QUERY = 500


class TornError(StaleError):
    """A derived table is so damaged that SQLite cannot even empty it."""


class SqliteShelves:
    def __init__(self, connection: sqlite3.Connection, user: str, location: str) -> None:
        self._connection, self._user, self._location = connection, user, location
        found = connection.execute("SELECT id, head FROM heads WHERE user = ?", (user,)).fetchone()
        # A damaged index would pass for a user with no lessons. Looking at these rows covers all but a large site.
        unindexed = "SELECT 1 FROM (SELECT user FROM heads NOT INDEXED LIMIT 500) WHERE user = ?"
        if not found[1] if found else connection.execute(unindexed, (user,)).fetchone():
            raise damaged(location)
        self._model: int = found[0] if found else 0
        self.head: bytes = found[1] if found else b""

    def get(self, shelf: str, names: Collection[Name]) -> Mapping[Name, bytes]:
        if isinstance(names, range):
            return self._select(shelf, "name >= ? AND name < ?", *self._full(shelf, (names.start, names.stop)))
        found: dict[Name, bytes] = {}
        rest = self._full(shelf, sorted(names))
        while some := list(islice(rest, _NAMES_A_QUERY)):
            found |= self._select(shelf, f"name IN ({','.join('?' * len(some))})", *some)
        return found

    def all(self, shelf: str) -> Mapping[Any, bytes]:
        return self._select(shelf, "name >= ? AND name < ?", *self._bounds(shelf))

    def latest_head(self) -> bytes:
        return self.head

    def commit(self, head: bytes, edits: Edits) -> None:
        self.write(head, edits)
        self._connection.commit()

    def write(self, head: bytes, edits: Edits) -> None:
        run, run_many = self._connection.execute, self._connection.executemany
        if not head:
            run("DELETE FROM heads WHERE id = ?", (self._model,))
            edits = Edits()
            edits.cleared.update(TABLES)
        elif self._model:
            run("UPDATE heads SET head = ? WHERE id = ?", (head, self._model))
        else:
            self._model = run("INSERT INTO heads (user, head) VALUES (?, ?)", (self._user, head)).lastrowid or 0
        for shelf in TABLES:
            with self._using(shelf):
                if shelf in edits.cleared:
                    run(f"DELETE FROM {shelf} WHERE name >= ? AND name < ?", self._bounds(shelf))
                if names := edits.deleted[shelf]:
                    run_many(f"DELETE FROM {shelf} WHERE name = ?", zip(self._full(shelf, names)))
                if values := edits.put[shelf]:
                    names = sorted(values)
                    rows = zip(self._full(shelf, names), map(values.__getitem__, names), strict=True)
                    run_many(f"INSERT OR REPLACE INTO {shelf} VALUES (?, ?)", rows)

    def _select(self, shelf: str, condition: str, *arguments: int | bytes) -> dict[Any, bytes]:
        own_name = f"name % {NUMBERS}" if shelf in NUMBERED else f"substr(name, {_ID_BYTES + 1})"
        with self._using(shelf):
            return dict(self._connection.execute(f"SELECT {own_name}, value FROM {shelf} WHERE {condition}", arguments))

    def _full(self, shelf: str, names: Iterable[Any]) -> Iterator[Any]:
        return map(self._bounds(shelf)[0].__add__, names)

    def _bounds(self, shelf: str) -> list[int | bytes]:
        models = self._model, self._model + 1
        return [model * NUMBERS if shelf in NUMBERED else model.to_bytes(_ID_BYTES) for model in models]

    @contextmanager
    def _using(self, shelf: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            # The error has no code if a value turned into text that cannot be decoded.
            if not getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith("SQLITE_CORRUPT"):
                raise
            if shelf in DERIVED:
                raise TornError(f"{self._location} has a damaged {shelf} table; restore a backup") from error
            raise damaged(self._location) from error
