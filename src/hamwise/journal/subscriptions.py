"""The bulk mail on an account, by who sends it. Unlike an entry, a message counts here without having been judged."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import NamedTuple

from more_itertools import map_reduce

from hamwise.journal.database import is_current
from hamwise.results import Verdict

LONGEST_LINK = 2000  # characters
_SHARE_OF_CAP = 8000  # bytes of the journal's cap for each mailing, which takes under a third of that


class Mailing(NamedTuple):
    """One bulk message."""

    mark: bytes
    time: float  # of arrival
    entry: str  # that would block it
    name: str
    subject: str
    link: str  # for unsubscribing, if the message is authenticated
    known: bool  # its sender's mail is never spam
    read: bool
    junked: bool | None  # None in Trash, which says nothing either way


class Subscription(NamedTuple):
    entry: str
    name: str  # these two are of its latest message
    subject: str
    messages: int
    read: int
    link: str


class _Row(NamedTuple):
    entry: str
    name: str
    subject: str
    link: str
    known: bool
    read: bool
    junked: bool | None
    verdict: str | None  # these four are of its entry, if it has one
    probability: float
    rule: str | None
    label: str | None

    @property
    def standing(self) -> Verdict:
        """By the owner's word, else by its verdict, else by where it lies, else by its sender."""
        if said := self.label or (self.rule != "blocked" and self.verdict):
            # Mail that is never read is never learned either, so to lean to ham is enough.
            is_good = said == "ham" or (said == "unsure" and self.probability < 0.5 and not self.junked)
            return "ham" if is_good else "spam" if said == "spam" or self.junked else "unsure"
        return "spam" if self.junked else "ham" if self.known else "unsure"


class Subscriptions:
    def __init__(
        self,
        reading: Callable[[], AbstractContextManager[sqlite3.Connection]],
        write: Callable[[Callable[[sqlite3.Connection], object]], bool],
        cap: float,
    ) -> None:
        self._reading, self._write, self._most = reading, write, int(cap / _SHARE_OF_CAP)

    def note(self, account: str, mailings: Iterable[Mailing]) -> None:
        """A message that is met again has been moved, or read."""

        def change(db: sqlite3.Connection) -> None:
            db.executemany(
                """INSERT INTO mailings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (account, mark) DO UPDATE
                SET read = max(read, excluded.read), junked = coalesce(excluded.junked, junked)""",
                ((account, *mailing) for mailing in mailings),
            )
            oldest = "SELECT rowid FROM mailings ORDER BY time DESC LIMIT -1 OFFSET ?"
            db.execute(f"DELETE FROM mailings WHERE rowid IN ({oldest})", (self._most,))

        self._write(change)

    def unread(self, account: str) -> set[bytes]:
        """Their fingerprints."""
        with self._reading() as db:
            query = "SELECT mark FROM mailings WHERE account = ? AND NOT read"
            return {mark for (mark,) in db.execute(query, (account,))} if is_current(db) else set()

    def were_read(self, account: str, marks: Iterable[bytes]) -> None:
        query = "UPDATE mailings SET read = TRUE WHERE account = ? AND mark = ?"
        self._write(lambda db: db.executemany(query, ((account, mark) for mark in marks)))

    def since(self, start: float) -> list[Subscription]:
        """Those with the most unread mail first. A sender whose mail is all in Junk is none."""
        query = """SELECT entry, name, mailings.subject, link, known, read,
            junked OR (kind IS 'junked' AND label != 'ham'), verdict, probability, rule, label
            FROM mailings LEFT JOIN entries USING (account, mark)
            WHERE mailings.time >= ? ORDER BY mailings.time DESC"""
        with self._reading() as db:
            rows = map(_Row._make, db.execute(query, (start,))) if is_current(db) else ()
            senders = map_reduce(rows, lambda row: row.entry).values()
            found = [_summed(mail) for mail in senders if not all(row.junked for row in mail)]
        return sorted(found, key=lambda one: (one.read - one.messages, -one.messages, one.entry))


def _summed(mail: list[_Row]) -> Subscription:
    """To follow a spammer's link is to tell them that the address is read."""
    is_doubted = any(row.standing == "spam" for row in mail)
    links = (row.link for row in mail if row.link and row.standing == "ham" and not is_doubted)
    return Subscription(*mail[0][:3], len(mail), sum(row.read for row in mail), next(links, ""))
