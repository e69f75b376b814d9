"""Reading the journal. Every list comes from an index or a tally, so a long journal is as quick as a short one."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields
from datetime import date, timedelta
from typing import Any

from hamwise.journal.database import transaction
from hamwise.journal.records import KINDS, AccountHealth, Entry, Figures, Kind, Page, Place, Summary

RANKS_A_KIND = 10  # the ranks of each kind lie within a range of their own
SCANNED = 3000  # of the latest entries, for words that are too short for the index

_COLUMNS = """number, time, key, entries.sender, address, entries.subject, verdict, probability, reasons, kind,
    label, filed, account, folder, mark, hint"""
_LOCK_TIMEOUT = 5  # seconds


class Queries:
    """These raise StoreError if the file cannot be read. A journal that was never written reads as empty."""

    def __init__(self, path: str | None) -> None:
        self.path = path

    @property
    def exists(self) -> bool:
        return bool(self.path and os.path.exists(self.path))

    def entry(self, number: int) -> Entry | None:
        return next(iter(self._entries("WHERE number = ?", number)), None) if 0 < number < 1 << 63 else None

    def with_keys(self, keys: Collection[bytes]) -> list[Entry]:
        """The entries of the messages with these identities; a page of them at most."""
        return self._entries(f"WHERE key IN ({', '.join('?' * len(keys))})", *keys)

    def since(self, start: float, account: str | None = None) -> list[Entry]:
        """Oldest first."""
        return self._entries("WHERE time >= ? AND account = coalesce(?, account) ORDER BY time, number", start, account)

    def contents(self, number: int) -> tuple[bytes, bytes | None] | None:
        """An entry's packed `Digest`, and the copy of its message if one was kept."""
        with self._reading() as db:
            row = db.execute("SELECT digest, copy FROM contents WHERE number = ?", (number,)).fetchone()
        return (row[0], row[1] and zlib.decompress(row[1])) if row else None

    def digests(self, most: int) -> dict[int, bytes]:
        """The packed `Digest` of each of the latest entries."""
        with self._reading() as db:
            return dict(db.execute("SELECT number, digest FROM contents ORDER BY number DESC LIMIT ?", (most,)))

    def waiting(self, kind: Kind, size: int, *, after: int = 0, before: int = 0) -> Page:
        """The unanswered entries of one kind, the likeliest mistakes first.

        A page follows or precedes the entry of that number, so that answers given meanwhile make it skip nothing.
        """
        with self._reading() as db:
            edge = db.execute("SELECT rank, number FROM entries WHERE number = ?", (after or before,)).fetchone()
        low, high = ((KINDS.index(kind) + half) * RANKS_A_KIND for half in (-0.5, 0.5))
        if not edge:
            clause = "WHERE label = '' AND rank BETWEEN ? AND ? ORDER BY rank, number LIMIT ?"
            return Page.of(self._entries(clause, low, high, size + 1), size, 0, 0)
        beyond, way = (">", "ASC") if after else ("<", "DESC")
        low, high = (max(low, edge[0]), high) if after else (low, min(high, edge[0]))
        clause = f"WHERE label = '' AND rank BETWEEN ? AND ? AND (rank, number) {beyond} (?, ?)"
        found = self._entries(f"{clause} ORDER BY rank {way}, number {way} LIMIT ?", low, high, *edge, size + 1)
        return Page.of(found, size, after, before)

    def latest(self, size: int, *, kind: Kind | None = None, search: str = "", after: int = 0, before: int = 0) -> Page:
        """Entries, answered or not, newest first. Each word of `search` must be in the sender or the subject."""
        words = search.replace("\0", " ").split()[:10]
        indexed = " ".join('"{}"'.format(word.replace('"', '""')) for word in words if len(word) >= 3)
        tests: list[tuple[str, object]] = [("words MATCH ?", indexed)] if indexed else []
        tests += [
            ("instr(lower(entries.sender || entries.subject), lower(?))", word) for word in words if len(word) < 3
        ]
        if words and not indexed:
            tests.append(("number > (SELECT max(number) FROM entries) - ?", SCANNED))
        tests += [("kind = ?", kind)] if kind else []
        order = "words.rowid" if indexed else "number"
        before = 0 if after else before
        tests += [(f"{order} < ?", after)] if after else [(f"{order} > ?", before)] if before else []
        wanted = " AND ".join(test for test, _ in tests) or "TRUE"
        clause = f"WHERE {wanted} ORDER BY {order} {'ASC' if before else 'DESC'}"
        source = "words CROSS JOIN entries ON number = words.rowid" if indexed else "entries"
        found = self._entries(f"{clause} LIMIT ?", *(value for _, value in tests), size + 1, source=source)
        return Page.of(found, size, after, before)

    def counts(self, *, waiting: bool = False) -> dict[Kind, int]:
        """How many entries of each kind there are, or how many of them are unanswered."""
        with self._reading() as db:
            rows = db.execute("SELECT kind, sum(held) FROM tallies WHERE label = '' OR NOT ? GROUP BY kind", (waiting,))
            return dict.fromkeys(KINDS, 0) | dict(rows)

    def weeks(self, count: int = 12) -> list[Figures]:
        """Oldest first, ending with this week. A week begins on Monday."""
        today = date.today()
        first = today - timedelta(days=today.weekday(), weeks=count - 1)
        weeks = [Figures(first + timedelta(weeks=number)) for number in range(count)]
        with self._reading() as db:
            query = "SELECT day, kind, label, ever FROM tallies WHERE day BETWEEN ? AND ?"
            for day, kind, label, ever in db.execute(query, (first.toordinal(), today.toordinal())):
                weeks[(day - first.toordinal()) // 7].add(kind, label, ever)
        return weeks

    def accounts(self) -> list[AccountHealth]:
        with self._reading() as db:
            rows = db.execute("SELECT * FROM accounts ORDER BY name").fetchall()
        # Settings may name a command to run, so those in another user's file are not to be obeyed.
        ours = rows and self.path and os.stat(self.path).st_uid == os.geteuid()
        return [AccountHealth(row[0], row[1], row[2], row[3], json.loads(row[4]) if ours else {}) for row in rows]

    def last_summary(self, reader: str) -> float | None:
        with self._reading() as db:
            row = db.execute("SELECT time FROM digests WHERE reader = ?", (reader,)).fetchone()
        return float(row[0]) if row else None

    def summary(
        self, since: float, until: float | None = None, *, account: str | None = None, most: int = 25
    ) -> Summary:
        """What happened after `since`, with at most `most` entries of each kind but "kept"."""
        until = until or time.time()
        accounts = [health for health in self.accounts() if account in (None, health.name)]
        summary = Summary(since, until, Figures(date.fromtimestamp(since)), accounts, dict.fromkeys(KINDS[:-1], 0))
        within, values = "time > ? AND time <= ? AND account = coalesce(?, account)", (since, until, account)
        with self._reading() as db:
            query = f"SELECT kind, label, count(*) FROM entries WHERE {within} GROUP BY kind, label"
            for kind, label, count in db.execute(query, values):
                summary.figures.add(kind, label, count)
                if kind in summary.counts and not label:
                    summary.counts[kind] = count
        for kind in summary.counts:
            clause = f"WHERE {within} AND label = '' AND kind = ? ORDER BY rank, number LIMIT ?"
            summary.entries[kind] = self._entries(clause, *values, kind, most)
        return summary

    def _reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self.path, write=False, create=False, timeout=_LOCK_TIMEOUT)

    def _entries(self, clause: str, *values: object, source: str = "entries") -> list[Entry]:
        with self._reading() as db:
            return [_entry(row) for row in db.execute(f"SELECT {_COLUMNS} FROM {source} {clause}", values)]


def _entry(row: Sequence[Any]) -> Entry:
    names = (field.name for field in fields(Entry))
    values: dict[str, Any] = dict(zip(names, (*row[:-4], Place(*row[-4:])), strict=True))
    values.update(reasons=json.loads(values["reasons"]), label=values["label"] or None)
    return Entry(**values)
