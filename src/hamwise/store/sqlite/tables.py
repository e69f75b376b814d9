"""A user's session on the SQLite tables, which all users share."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from hamwise.store.backend import DERIVED, NAMED, NUMBERED, NUMBERS, Edits, Name, StaleError, damaged

HEADS = "CREATE TABLE heads (id INTEGER PRIMARY KEY, user TEXT NOT NULL UNIQUE, head BLOB NOT NULL)"
# A name holds the model's id above or before the value's own name, which saves an index on each table.
TABLES = {table: f"CREATE TABLE {table} (name INTEGER PRIMARY KEY, value BLOB NOT NULL)" for table in NUMBERED} | {
    table: f"CREATE TABLE {table} (name BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID" for table in NAMED
}

COPY_ADVICE = "but that loses no lesson; 'hamwise copy' it to a new file, and move that into its place"

_ID_BYTES = 4
_NAMES_A_QUERY = 500


class SqliteSession:
    def __init__(self, connection: sqlite3.Connection, user: str, location: str) -> None:
        self._connection, self._user, self._location = connection, user, location
        found = connection.execute("SELECT id, head FROM heads WHERE user = ?", (user,)).fetchone()
        # A damaged index would pass for a user with no lessons. Looking at these rows covers all but a large site.
        unindexed = "SELECT 1 FROM (SELECT user FROM heads NOT INDEXED LIMIT 500) WHERE user = ?"
        if not found[1] if found else connection.execute(unindexed, (user,)).fetchone():
            raise damaged(location)
        self._model: int = found[0] if found else 0
        self.head: bytes = found[1] if found else b""

    def get(self, table: str, names: Collection[Name]) -> Mapping[Name, bytes]:
        if isinstance(names, range):
            return self._select(table, "name >= ? AND name < ?", *self._full(table, (names.start, names.stop)))
        found: dict[Name, bytes] = {}
        rest = self._full(table, sorted(names))
        while some := list(islice(rest, _NAMES_A_QUERY)):
            found |= self._select(table, f"name IN ({','.join('?' * len(some))})", *some)
        return found

    def all(self, table: str) -> Mapping[Any, bytes]:
        return self._select(table, "name >= ? AND name < ?", *self._bounds(table))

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
        for table in TABLES:
            with self._using(table):
                if table in edits.cleared:
                    run(f"DELETE FROM {table} WHERE name >= ? AND name < ?", self._bounds(table))
                if names := edits.deleted[table]:
                    run_many(f"DELETE FROM {table} WHERE name = ?", zip(self._full(table, names)))
                if values := edits.put[table]:
                    names = sorted(values)
                    rows = zip(self._full(table, names), map(values.__getitem__, names), strict=True)
                    run_many(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", rows)

    def _select(self, table: str, condition: str, *arguments: int | bytes) -> dict[Any, bytes]:
        own_name = f"name % {NUMBERS}" if table in NUMBERED else f"substr(name, {_ID_BYTES + 1})"
        with self._using(table):
            return dict(self._connection.execute(f"SELECT {own_name}, value FROM {table} WHERE {condition}", arguments))

    def _full(self, table: str, names: Iterable[Any]) -> Iterator[Any]:
        return map(self._bounds(table)[0].__add__, names)

    def _bounds(self, table: str) -> list[int | bytes]:
        models = self._model, self._model + 1
        return [model * NUMBERS if table in NUMBERED else model.to_bytes(_ID_BYTES) for model in models]

    @contextmanager
    def _using(self, table: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            # The error has no code if a value turned into text that cannot be decoded.
            if not getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith("SQLITE_CORRUPT"):
                raise
            if table in DERIVED:
                raise StaleError(f"{self._location} has a damaged {table} table, {COPY_ADVICE}") from error
            raise damaged(self._location) from error
