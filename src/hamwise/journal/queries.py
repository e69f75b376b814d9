"""Reading the journal. Every list comes from an index or a tally, so a long journal is as quick as a short one."""

import json
import os
import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from datetime import date, timedelta
from typing import Any, get_args

from hamwise.journal.database import CHECKED, is_current, transaction, verify
from hamwise.journal.records import KINDS, AccountHealth, Entry, Figures, Kind, Page, Place, Summary
from hamwise.journal.search import terms_of
from hamwise.results import Verdict

# The ranks of each kind lie within 5 of its own figure, which is part of the format.
RANKS: dict[Kind, int] = {
    "perhaps_good": 0, "junked": 10, "unsure": 20, "rescued": 30, "filed": 40, "kept": 50, "perhaps_spam": 60,
    "blocked": 70,
}  # fmt: skip
SCANNED = 3000  # of the latest entries, for words that are too short for the index

_COLUMNS = """number time key sender address subject verdict probability reasons kind label filed account folder mark
    hint day rank""".split()
_LATEST_TIME = 1e10  # seconds since 1970, some centuries from now
_LABELS = ("", "spam", "ham")
_LOCK_TIMEOUT = 5  # seconds
_WEEKS = 12  # of figures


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

    def marks_among(self, account: str, marks: Sequence[bytes]) -> set[bytes]:
        """Those of these fingerprints that have an entry."""
        query = f"SELECT mark FROM entries WHERE account = ? AND mark IN ({', '.join('?' * len(marks))})"
        with self._reading() as db:
            return {mark for (mark,) in db.execute(query, (account, *marks))}

    def since(self, start: float, account: str | None = None) -> list[Entry]:
        """Oldest first."""
        return self._entries("WHERE time >= ? AND account = coalesce(?, account) ORDER BY time, number", start, account)

    def latest_place(self, account: str) -> Place | None:
        entries = self._entries("WHERE +account = ? ORDER BY number DESC LIMIT 1", account)
        return entries[0].place if entries else None

    def contents(self, number: int) -> tuple[bytes, bytes | None] | None:
        """An entry's packed `Digest`, and the copy of its message if one was kept."""
        with self._reading() as db:
            row = db.execute("SELECT * FROM contents WHERE number = ?", (number,)).fetchone()
            return (_digest(row), row[2] and zlib.decompress(row[2])) if row else None

    def digests(
        self, most: int, kinds: Collection[Kind] = KINDS, labels: Collection[str] = _LABELS
    ) -> dict[int, bytes]:
        """The packed `Digest` of each of the latest entries of these kinds and labels, where "" is no label."""
        wanted = f"+kind IN ({', '.join('?' * len(kinds))}) AND +label IN ({', '.join('?' * len(labels))})"
        query = f"SELECT contents.* FROM entries CROSS JOIN contents USING (number) WHERE {wanted}"
        with self._reading() as db:
            rows = db.execute(f"{query} ORDER BY entries.number DESC LIMIT ?", (*kinds, *labels, most))
            return {row[0]: _digest(row) for row in rows}

    def waiting(self, kind: Kind, size: int, *, after: int = 0, before: int = 0) -> Page:
        """The unanswered entries of one kind, the likeliest mistakes first.

        A page follows or precedes the entry of that number, so that answers given meanwhile make it skip nothing.
        """
        with self._reading() as db:
            edge = db.execute("SELECT rank, number FROM entries WHERE number = ?", (after or before,)).fetchone()
            edge = edge and (float(edge[0]), edge[1])
        low, high = RANKS[kind] - 5.0, RANKS[kind] + 5.0
        if not edge:
            clause = "WHERE label = '' AND rank BETWEEN ? AND ? ORDER BY rank, number LIMIT ?"
            return Page.of(self._entries(clause, low, high, size + 1), size, 0, 0)
        beyond, way = (">", "ASC") if after else ("<", "DESC")
        low, high = (max(low, edge[0]), high) if after else (low, min(high, edge[0]))
        clause = f"WHERE label = '' AND rank BETWEEN ? AND ? AND (rank, number) {beyond} (?, ?)"
        found = self._entries(f"{clause} ORDER BY rank {way}, number {way} LIMIT ?", low, high, *edge, size + 1)
        return Page.of(found, size, after, before)

    def latest(self, size: int, *, kind: Kind | None = None, search: str = "", after: int = 0, before: int = 0) -> Page:
        """Entries, answered or not, newest first. Each term of `search` must be in the sender or the subject."""
        words = terms_of(search)
        indexed = " ".join('"{}"'.format(word.replace('"', '""')) for word in words if len(word) >= 3)
        tests: list[tuple[str, object]] = [("words MATCH ?", indexed)] if indexed else []
        if short := [word for word in words if len(word) < 3]:
            with self._reading() as db:
                text = "entries.searched" if is_current(db) else "lower(entries.sender || entries.subject)"
            tests += [(f"instr({text}, ?)", word) for word in short]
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
            held = dict(rows)
            return {kind: int(held.get(kind, 0)) for kind in KINDS}

    def weeks(self) -> list[Figures]:
        """Oldest first, ending with this week. A week begins on Monday."""
        today = date.today()
        first = today - timedelta(days=today.weekday(), weeks=_WEEKS - 1)
        weeks = [Figures(first + timedelta(weeks=number)) for number in range(_WEEKS)]
        with self._reading() as db:
            query = "SELECT day, kind, label, ever FROM tallies WHERE day BETWEEN ? AND ?"
            for day, kind, label, ever in db.execute(query, (first.toordinal(), today.toordinal())):
                weeks[(day - first.toordinal()) // 7].add(_one_of(KINDS, kind), label, int(ever))
        return weeks

    def tally(self, first: date, last: date) -> Counter[tuple[Kind, str]]:
        """How many verdicts of these days there were, by kind and label. It includes entries that were dropped."""
        query = "SELECT kind, label, sum(ever) FROM tallies WHERE day BETWEEN ? AND ? GROUP BY kind, label"
        with self._reading() as db:
            rows = db.execute(query, (first.toordinal(), last.toordinal()))
            return Counter({(kind, label): int(count) for kind, label, count in rows})

    def accounts(self) -> list[AccountHealth]:
        with self._reading() as db:
            rows = db.execute("SELECT * FROM accounts ORDER BY name").fetchall()
            # Settings may name a command to run, so those in another user's file are not to be obeyed.
            ours = bool(rows and self.path and os.stat(self.path).st_uid == os.geteuid())
            return [_account(row, ours=ours) for row in rows]

    def alerts(self, since: float, account: str | None = None) -> list[str]:
        """What passes have had to tell the owner."""
        query = "SELECT text FROM alerts WHERE time > ? AND account = coalesce(?, account) ORDER BY time"
        with self._reading() as db:
            if db.execute("PRAGMA user_version").fetchone() == (1,):
                return []
            return [str(text) for (text,) in db.execute(query, (since, account))]

    def last_summary(self, reader: str) -> float | None:
        with self._reading() as db:
            row = db.execute("SELECT time FROM digests WHERE reader = ?", (reader,)).fetchone()
            return _moment(row[0]) if row else None

    def summary(
        self, since: float, until: float | None = None, *, account: str | None = None, most: int = 25
    ) -> Summary:
        """What happened after `since`, with at most `most` entries of each kind but "kept"."""
        until = until or time.time()
        accounts = [health for health in self.accounts() if account in (None, health.name)]
        figures, counts = Figures(date.fromtimestamp(since)), dict.fromkeys(KINDS[:-1], 0)
        summary = Summary(since, until, figures, accounts, counts, {}, self.alerts(since, account))
        within, values = "time > ? AND time <= ? AND account = coalesce(?, account)", (since, until, account)
        with self._reading() as db:
            query = f"SELECT kind, label, count(*) FROM entries WHERE {within} GROUP BY kind, label"
            for kind, label, count in db.execute(query, values):
                summary.figures.add(_one_of(KINDS, kind), label, count)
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
            return [_entry(row) for row in db.execute(f"SELECT entries.* FROM {source} {clause}", values)]


# These take a row apart within its transaction, which knows their errors for damage.


def _entry(row: Sequence[Any]) -> Entry:
    found = dict(zip(_COLUMNS, row[: len(_COLUMNS)], strict=True))
    verify(row[len(_COLUMNS) :], *(found[name] for name in CHECKED))
    if not 0 <= found["probability"] <= 1:
        raise ValueError("no probability")
    return Entry(
        number=found["number"],
        time=_moment(found["time"]),
        key=bytes(memoryview(found["key"])),
        verdict=_one_of(get_args(Verdict), found["verdict"]),
        probability=found["probability"],
        reasons=[_text(reason) for reason in json.loads(found["reasons"])],
        kind=_one_of(KINDS, found["kind"]),
        label=_one_of(_LABELS, found["label"]) or None,
        place=Place(_text(found["account"]), _text(found["folder"]), found["mark"], _text(found["hint"])),
        sender=_text(found["sender"]),
        address=_text(found["address"]),
        subject=_text(found["subject"]),
        filed=_text(found["filed"]),
    )


def _digest(row: Sequence[Any]) -> bytes:
    verify(row[3:], *row[:3])
    return bytes(memoryview(row[1]))


def _account(row: Sequence[Any], *, ours: bool) -> AccountHealth:
    name, last_pass, error, error_time, settings = row[:5]
    verify(row[5:], name, settings)
    times = [None if moment is None else _moment(moment) for moment in (last_pass, error_time)]
    known = dict(json.loads(settings)) if ours else {}
    return AccountHealth(_text(name), times[0], error and _text(error), times[1], known)


def _moment(value: Any) -> float:
    if not 0 <= value < _LATEST_TIME:
        raise ValueError("no time")
    return float(value)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("no text")
    return value


def _one_of(choices: Sequence[str], value: object) -> Any:
    return choices[choices.index(value)]
