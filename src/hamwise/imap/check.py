"""Trying what hamwise relies on in a server, and changing nothing.

The findings are meant for bug reports. So they name folders only by their roles, and never quote the server, whose
words may hold an address or a folder's name.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from hamwise.accounts.account import Account
from hamwise.errors import HamwiseError, InputError
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.connection import Backoff
from hamwise.imap.client.errors import (
    CertificateError,
    HangUpError,
    LaterError,
    LoginError,
    RefusedError,
    UnclearLoginError,
)
from hamwise.imap.client.fetch import Fetcher
from hamwise.imap.client.imapclient_fixes import Client
from hamwise.imap.client.login import connect
from hamwise.imap.client.records import FINGERPRINT_FIELDS
from hamwise.imap.client.search import FLAG_KEYS, Query
from hamwise.imap.client.uids import Criteria, Lister
from hamwise.imap.sync.folders import FILING, assign_roles
from hamwise.results import INBOX
from hamwise.util.text import counted

_MOST_FOLDERS = 12
_SAMPLED = 30  # the newest messages of a folder
_CAUSES = {
    UnclearLoginError: "the password or the account is wrong, or the server is not ready for it",
    LoginError: "the login was refused",
    CertificateError: "the server's certificate cannot be trusted",
    LaterError: "the server asks to try again later",
    HangUpError: "the connection broke",
    RefusedError: "the server refused, or showed less than it holds",
    HamwiseError: "the server or the secret could not be had",
}


Outcome: TypeAlias = Literal["works", "without", "fails", "untried"]
_Result: TypeAlias = tuple[Outcome, str]
_WORKS: _Result = "works", ""


class Finding(NamedTuple):
    """`without` means that hamwise works all the same, in the way that the text says."""

    outcome: Outcome
    what: str
    text: str = ""

    def __str__(self) -> str:
        return f"{self.outcome:8} {self.what}{self.text and ': '}{self.text}"


def check(account: Account, secret: Callable[[], str]) -> Iterator[Finding]:
    what = "Signing in"
    try:
        with connect(account, secret, Backoff(seconds=5)) as imap:
            imap.folders()  # Microsoft tells of a useless sign-in only now
            yield Finding("works", what, "by OAuth" if account.uses_token else "by password")
            what = "The connection"
            yield from _Check(account, imap).run()
    except HamwiseError as error:
        yield _failure(what, error)


def _failure(what: str, error: HamwiseError) -> Finding:
    return Finding("fails", what, next(cause for kind, cause in _CAUSES.items() if isinstance(error, kind)))


class _Check:
    def __init__(self, account: Account, imap: ImapSession) -> None:
        self._account, self._imap, self._connection = account, imap, imap.connection
        self._lister = Lister(imap.connection)
        self._folders = {INBOX: "the inbox"}  # with what to call them
        self._sample: tuple[str, list[int]] = INBOX, []

    def run(self) -> Iterator[Finding]:
        yield self._tried("Capabilities", self._capabilities)
        yield self._tried("Folders", self._layout)
        for folder, title in self._folders.items():
            yield self._tried(f"Listing {title}", partial(self._listing, folder))
        yield self._tried("UIDNEXT", self._next_uid)
        for what, step in (("SEARCH", self._search), ("Header fields", self._fields), ("Whole messages", self._body)):
            yield self._tried(what, step) if self._sample[1] else Finding("untried", what, "no mail was found")
        yield self._tried("IDLE", self._idle)
        yield self._tried("Moving", self._moving)

    def _tried(self, what: str, step: Callable[[], _Result]) -> Finding:
        try:
            outcome, text = step()
        except (RefusedError, HangUpError, LaterError) as error:
            return _failure(what, error)
        return Finding(outcome, what, text)

    def _capabilities(self) -> _Result:
        names = (name.decode("latin-1") for name in self._connection.ask("list them", Client.capabilities))
        return "works", " ".join(name for name in names if re.fullmatch(r"[A-Z0-9=+_-]{1,32}", name))

    def _layout(self) -> _Result:
        try:
            layout = assign_roles(self._imap.folders(), self._account)
        except InputError:
            return "fails", "there is no Junk folder, or a setting names a folder that will not do"
        self._folders[layout.junk] = "Junk"
        for number, folder in enumerate(layout.having("sent", *FILING)[: _MOST_FOLDERS - 2], 1):
            self._folders[folder] = f"folder {number} ({layout.roles[folder]})"
        return "works", ", ".join(f"{count} {role}" for role, count in Counter(layout.roles.values()).items())

    def _listing(self, folder: str) -> _Result:
        if not self._imap.open(folder).validity:
            return "without", "it has no UIDVALIDITY, so hamwise cannot tell if it is renumbered"
        uids, held = self._imap.search(["ALL"]), self._connection.messages
        if min(len(uids), _SAMPLED) > len(self._sample[1]):
            self._sample = folder, uids[-_SAMPLED:]
        if len(uids) < held:
            return "without", f"it shows {len(uids)} of {held} messages, and hamwise leaves the rest alone"
        return "works", counted(len(uids), "message", "messages")

    def _next_uid(self) -> _Result:
        in_status = self._imap.peek(INBOX).next_uid
        self._imap.open(INBOX)
        if not in_status:
            return "without", "hamwise opens each folder to look for news, which is slower"
        return ("without", "it is missing from SELECT, so hamwise asks STATUS") if self._imap.asks_status else _WORKS

    def _search(self) -> _Result:
        folder, uids = self._sample
        self._imap.open(folder)
        shown = Fetcher(self._connection).fetch(uids, ["FLAGS", "INTERNALDATE"])
        if not shown:
            return "fails", "FETCH shows no flags"
        never, always = date.today() + timedelta(days=400), date(1971, 1, 1)
        searches: list[Criteria] = [[prefix + key] for key in FLAG_KEYS for prefix in ("", "UN")]
        searches += [[key, day] for key in ("SINCE", "BEFORE") for day in (never, always)]
        wrong = {
            search[0]: None
            for search in searches
            if self._lister.searched(search, shown) != {uid for uid in shown if Query(search).fits(shown[uid])}
        }
        return ("without", f"{', '.join(wrong)} cannot be relied on, so FETCH decides alone") if wrong else _WORKS

    def _fields(self) -> _Result:
        folder, uids = self._sample
        self._imap.open(folder)
        described = list(self._imap.headers(uids, FINGERPRINT_FIELDS))
        if not any(header.strip() for _, header in described):
            return "fails", "the server shows none"
        if not any(re.search(rb"(?im)^received:", header) for _, header in described):
            return "without", "no Received field is shown, so hamwise knows a moved message by its size and time"
        return _WORKS

    def _body(self) -> _Result:
        folder, uids = self._sample
        self._imap.open(folder)
        smallest = sorted(self._imap.describe(uids), key=lambda info: info.size)[:3]
        given = list(self._imap.download({info.uid: info.size for info in smallest}))
        return _WORKS if given else ("fails", "the server gives none")

    def _idle(self) -> _Result:
        self._imap.open(INBOX)
        self._imap.wait(0)
        polling = f"hamwise looks for new mail every {self._account.poll_seconds:g} s"
        return _WORKS if self._imap.idles else ("without", polling)

    def _moving(self) -> _Result:
        if self._imap.can("MOVE"):
            return "untried", "the server offers MOVE"
        if self._imap.can("UIDPLUS"):
            return "without", "there is no MOVE, so hamwise copies a message and then removes the original"
        return "without", "there is no MOVE or UIDPLUS, so an original stays, marked as deleted, beside its copy"
