"""Writing the journal. Mail matters more than its record, so a failure here is logged and never raised."""

import json
import math
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from hamwise.errors import HamwiseError, InputError, StoreError
from hamwise.journal.database import CHECKED, bytes_used, checksum, is_current, transaction
from hamwise.journal.queries import RANKS, Queries
from hamwise.journal.records import KIND_OF, SUMMARY_FIELD, Entry, Judged, Kind, Parsed, Place, bytes_of
from hamwise.journal.search import searched_text
from hamwise.message.addresses import sender_of
from hamwise.message.mime.header import shown, top_of
from hamwise.results import FAKE, Label, Result

if TYPE_CHECKING:
    from hamwise.journal.subscriptions import Subscriptions

DEFAULT_DAYS = 30  # as long as providers keep Junk
DEFAULT_MEGABYTES = 256
COPY_BYTES = 256 << 10  # the text comes before the attachments

OUR_SUMMARY = Result("ham", 0.0, -100.0, "it is a digest from hamwise")
_TALLY_DAYS = 371
_ACCOUNT_DAYS = 30  # of silence, after which an account is taken to have been given up
_SHOWN_CHARACTERS = 200
_TRIMMED_TO = 0.9  # of the cap
_ENTRY_BYTES = 1000  # beside its contents, with its share of the indexes
_REWRITE_INDEX = "INSERT INTO words (words) VALUES ('optimize')"
_LOCK_TIMEOUT = 1  # seconds that mail may wait for a locked journal


class Judge(Protocol):
    """What the journal needs of the engine. A message is bytes, or what `read` has made of them."""

    def read(self, message: Any) -> Parsed: ...

    def reasons(self, message: Any) -> list[str]: ...

    def labels(self, keys: Collection[bytes]) -> Mapping[bytes, Label]: ...


class Journal(Queries):
    """One user's journal. It holds nothing open, so it can be shared between threads and across a fork."""

    def __init__(
        self, judge: Judge, path: str | None, days: float = DEFAULT_DAYS, megabytes: float = DEFAULT_MEGABYTES
    ) -> None:
        super().__init__(path)
        self.days, self._cap, self._judge = days, megabytes * 1e6, judge

    def for_account(self, name: str, *, writing: bool = True) -> "AccountJournal":
        return AccountJournal(name, self, self if writing else Journal(self._judge, None))

    @property
    def subscriptions(self) -> "Subscriptions":
        from hamwise.journal.subscriptions import Subscriptions

        return Subscriptions(self._reading, self._write, self._cap)

    def record(self, verdicts: Iterable[Judged], now: float | None = None) -> list[int]:
        """Gives their numbers, or none if they could not be written. A message judged again keeps its number."""
        numbers: list[int] = []
        rows = []
        for judged in verdicts if self.path else ():
            try:
                rows.append(self._row(judged, now or time.time()))
            except Exception as error:
                _complain(error)
        return numbers if rows and self._write(lambda db: numbers.extend(_save(db, row) for row in rows)) else []

    def passing(self, account: str, message: Parsed, result: Result) -> Result:
        """Record mail that only passes through, and give its verdict: our own summary is ham, whatever it quotes."""
        if self.is_summary(message):
            return OUR_SUMMARY
        self.record([Judged(message, result, Place(account))])
        return result

    def moved(self, places: Iterable[Place], kind: Kind | None = None) -> None:
        """The messages with these fingerprints are now here. `kind` is given if hamwise has changed its own mind."""

        def change(db: sqlite3.Connection) -> None:
            for place in places:
                where, found = "WHERE account = ? AND mark = ?", (place.account, place.mark)
                db.execute(f"UPDATE entries SET folder = ?, hint = ? {where}", (place.folder, place.hint, *found))
                if kind:
                    old = db.execute(f"SELECT kind, rank, number FROM entries {where}", found).fetchall()
                    for was, rank, number in old:
                        rank += RANKS[kind] - RANKS[was]
                        values = (kind, rank, place.folder if kind == "filed" else "", number)
                        db.execute("UPDATE entries SET kind = ?, rank = ?, filed = ? WHERE number = ?", values)

        self._write(change, create=False)

    def renamed(self, account: str, old: str, new: str) -> None:
        def change(db: sqlite3.Connection) -> None:
            for name in ("folder", "filed"):
                db.execute(f"UPDATE entries SET {name} = ? WHERE account = ? AND {name} = ?", (new, account, old))

        self._write(change, create=False)

    def taught(self, labels: Iterable[tuple[bytes, Label]]) -> None:
        """Label the entries of the messages with these keys. A Filter does this whenever it learns."""
        self._write(lambda db: _set_labels(db, labels), create=False)

    def forgotten(self) -> None:
        """Bring the labels into line with the lessons, after some of those were undone."""

        def change(db: sqlite3.Connection) -> None:
            keys = [key for (key,) in db.execute("SELECT key FROM entries WHERE label > ''")]
            labels = self._judge.labels(keys)
            _set_labels(db, ((key, labels.get(key, "")) for key in keys))

        self._write(change, create=False)

    def passed(self, account: str, settings: Mapping[str, Any] | None = None, now: float | None = None) -> None:
        """A pass over the account has ended well. `settings` say how to reach it, and hold no secret."""
        text = json.dumps(dict(settings or {}))
        known = {"settings": text, "checksum": checksum(account, text)} if settings else {}
        self._write(lambda db: _note(db, account, last_pass=now or time.time(), **known))

    def failed(self, account: str, error: str) -> None:
        self._write(lambda db: _note(db, account, last_error=_short(error, 500), last_error_time=time.time()))

    def alert(self, account: str, topic: str, text: str, now: float) -> None:
        """Something for `status`, the page and the digest to say. It replaces what was said on the topic."""
        self._write(lambda db: db.execute("REPLACE INTO alerts VALUES (?, ?, ?, ?)", (account, topic, now, text)))

    def summarised(self, reader: str, until: float) -> None:
        """`reader`, an account or "" for the command, has had a summary up to this time."""
        self._write(lambda db: db.execute("REPLACE INTO digests VALUES (?, ?)", (reader, until)), create=bool(reader))

    def issued(self, summary: bytes) -> None:
        self._write(lambda db: db.execute("REPLACE INTO issued VALUES (?)", (self._judge.read(summary).digest.key,)))

    def is_summary(self, message: bytes | Parsed) -> bool:
        """Whether this is one of our own summaries, word for word. Anyone can write the header field."""
        with suppress(StoreError):
            if shown(bytes_of(message), SUMMARY_FIELD.lower().encode()):
                key = self._judge.read(message).digest.key
                with self._reading() as db:
                    return bool(db.execute("SELECT 1 FROM issued WHERE key = ?", (key,)).fetchone())
        return False

    def fakes(self, since: float, until: float, account: str | None = None) -> list[Entry]:
        """The unanswered entries that forge a known address or borrow a known name. Those in Junk come last."""
        with self._reading() as db:
            if not is_current(db):
                return []
        wanted = "time > ? AND time <= ? AND account = coalesce(?, account) AND +label = '' AND rule IN (?, ?)"
        order = "kind = 'junked', rank, number"
        return self._entries(f"WHERE {wanted} AND kind != 'blocked' ORDER BY {order}", since, until, account, *FAKE)

    def expire(self) -> bool:
        """Drop what is past the bounds, as every change does. False if the journal could not be written."""
        return self._write(lambda _: None, create=False)

    def erase(self) -> None:
        """Unlike the rest, this raises if it fails."""
        for path in (self.path, f"{self.path}-journal") if self.path else ():
            with suppress(FileNotFoundError):
                os.unlink(path)

    def _row(self, judged: Judged, now: float) -> dict[str, Any]:
        parsed, result, place = self._judge.read(judged.message), judged.result, judged.place
        kind = judged.kind or KIND_OF[result.verdict]
        message, digest = bytes_of(judged.message), parsed.digest
        sender, address, subject = heading(message)
        reasons = self._judge.reasons(parsed)
        # What was left in Junk is likeliest a mistake if it scored low, and the rest if it scored high.
        doubt = math.atan(result.score / 10) * (1 if kind in ("perhaps_good", "junked") else -1)
        # Good mail that can be fetched from its account is not copied.
        copied = not (place.mark and kind in ("kept", "filed", "blocked"))
        return place._asdict() | {
            "mark": place.mark or digest.key,
            "time": now,
            "day": date.fromtimestamp(now).toordinal(),
            "key": digest.key,
            "sender": sender,
            "address": address,
            "subject": subject,
            "searched": searched_text(sender, subject),
            "verdict": result.verdict,
            "probability": result.probability,
            "reasons": json.dumps([_short(reason, 300) for reason in reasons if reason]),
            "kind": kind,
            "rule": result.rule or "",
            "label": self._judge.labels([digest.key]).get(digest.key, ""),
            "filed": place.folder if kind == "filed" else "",
            "rank": RANKS[kind] + doubt,
            "contents": (digest.pack(), zlib.compress(message[:COPY_BYTES]) if copied else None),
        }

    def _write(self, change: Callable[[sqlite3.Connection], object], *, create: bool = True) -> bool:
        if not (self.exists or (self.path and create)):
            return False
        try:
            if not (self.days > 0 and self._cap >= 1e6):
                raise InputError("the journal is not kept: set journal_days above 0 and journal_megabytes to 1 or more")
            with transaction(self.path, write=True, create=create, timeout=_LOCK_TIMEOUT) as db:
                change(db)
                self._keep_in_bounds(db)
        except Exception as error:
            _complain(error)
            return False
        return True

    def _keep_in_bounds(self, db: sqlite3.Connection) -> None:
        now, first_day = time.time(), "SELECT day FROM entries ORDER BY time LIMIT 1"
        began = db.execute(first_day).fetchone()
        db.execute("DELETE FROM entries WHERE time < ?", (now - self.days * 86400,))
        db.execute("DELETE FROM tallies WHERE day < ? AND NOT held", (date.today().toordinal() - _TALLY_DAYS,))
        heard = "max(coalesce(last_pass, 0), coalesce(last_error_time, 0))"
        db.execute(f"DELETE FROM accounts WHERE {heard} < ?", (now - max(self.days, _ACCOUNT_DAYS) * 86400,))
        for table in ("alerts", "mailings"):
            db.execute(f"DELETE FROM {table} WHERE time < ?", (now - self.days * 86400,))
        # The index keeps pieces of deleted subjects until it is rewritten, which is too slow for every message.
        if db.execute(first_day).fetchone() != began:
            db.execute(_REWRITE_INDEX)
        # Until then a deletion makes the index larger, so room is made for many entries at once.
        while (used := bytes_used(db)) > self._cap and (oldest := _oldest(db, used - _TRIMMED_TO * self._cap)):
            db.executemany("DELETE FROM entries WHERE number = ?", oldest)
            db.execute(_REWRITE_INDEX)


class AccountJournal:
    """It reads `whole`, and writes to `sink`: the same journal or, as in a dry run, one that has no file."""

    def __init__(self, name: str, whole: Journal, sink: Journal) -> None:
        self.whole, self.writing, self._sink = whole, sink is whole, sink
        self.passed, self.failed = partial(sink.passed, name), partial(sink.failed, name)
        self.renamed, self.alert = partial(sink.renamed, name), partial(sink.alert, name)

    def record(self, verdicts: Sequence[Judged], now: float) -> Sequence[int | None]:
        """Gives each one's number in the journal, if it has one."""
        numbers = self._sink.record(verdicts, now)
        return numbers if len(numbers) == len(verdicts) else [None] * len(verdicts)

    def moved(self, places: Sequence[Place], kind: Kind | None = None) -> None:
        if places:
            self._sink.moved(places, kind)


def heading(message: bytes, most: int = _SHOWN_CHARACTERS) -> tuple[str, str, str]:
    """A message's sender, address and subject."""
    sender, subject = (_short(shown(message, name), most) for name in (b"from", b"subject"))
    return sender, sender_of(top_of(message)).decode(errors="replace"), subject


def _save(db: sqlite3.Connection, row: dict[str, Any]) -> int:
    contents = row.pop("contents")
    query = "SELECT number, kind FROM entries WHERE account = :account AND mark = :mark"
    if known := db.execute(query, row).fetchone():
        number = known[0]
        names = "verdict probability reasons kind rule filed folder hint rank".split()
        names += ["time"] * (row["kind"] == "perhaps_spam" != known[1])  # a new question, for the next digest
        changes = ", ".join(f"{name} = :{name}" for name in names)
        db.execute(f"UPDATE entries SET {changes} WHERE number = :number", row | {"number": number})
    else:
        # A verdict is dated by the start of its pass, and a summary that was made since then did not have it.
        latest = db.execute("SELECT time FROM digests WHERE reader = '' AND time <= ?", (time.time(),)).fetchone()
        if latest and row["time"] <= latest[0]:
            row["time"] = math.nextafter(latest[0], math.inf)
        row["checksum"] = checksum(*(row[name] for name in CHECKED))
        values = ", ".join(f":{name}" for name in row)
        number = db.execute(f"INSERT INTO entries ({', '.join(row)}) VALUES ({values})", row).lastrowid
    db.execute("REPLACE INTO contents VALUES (?, ?, ?, ?)", (number, *contents, checksum(number, *contents)))
    return int(number)


def _oldest(db: sqlite3.Connection, excess: float) -> list[tuple[int]]:
    """The numbers of those that take up about so many bytes."""
    size = "coalesce(length(digest), 0) + coalesce(length(copy), 0)"
    query = f"SELECT number, {size} FROM entries LEFT JOIN contents USING (number) ORDER BY time, number"
    numbers: list[tuple[int]] = []
    with closing(db.execute(query)) as rows:
        while excess > 0 and (row := rows.fetchone()):
            numbers.append((row[0],))
            excess -= row[1] + _ENTRY_BYTES
    return numbers


def _set_labels(db: sqlite3.Connection, labels: Iterable[tuple[bytes, str]]) -> None:
    changes = ((label, key, label) for key, label in labels)
    db.executemany("UPDATE entries SET label = ? WHERE key = ? AND +label != ?", changes)


def _note(db: sqlite3.Connection, account: str, **values: object) -> None:
    db.execute("INSERT OR IGNORE INTO accounts (name) VALUES (?)", (account,))
    changes = ", ".join(f"{name} = ?" for name in values)
    db.execute(f"UPDATE accounts SET {changes} WHERE name = ?", (*values.values(), account))


def _short(text: str, most: int) -> str:
    return text[:most].encode(errors="replace").decode()


def _complain(error: Exception) -> None:
    import logging

    cause = str(error) if isinstance(error, HamwiseError) else f"the journal could not be written ({error!r})"
    logging.getLogger("hamwise.journal").warning("hamwise: %s", cause)
