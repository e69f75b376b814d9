"""Reaching journalled messages on their accounts, for the review page.

A move is made under the account's lock and entered in its state, as a pass's own moves are. So a watcher beside it
finds the message on its new side already, and neither learns from the move nor makes it again.
"""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from imapclient import SocketTimeout

from hamwise.accounts.account import ACCOUNT_SETTINGS, Account, accounts
from hamwise.accounts.credentials import PASSWORD_VARIABLE, secret_source
from hamwise.accounts.errors import TemporaryError
from hamwise.errors import InputError
from hamwise.filter import Filter, engine_of
from hamwise.imap.client.commands import ImapSession, around
from hamwise.imap.client.connection import Backoff
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.login import connect
from hamwise.imap.client.records import MessageInfo
from hamwise.imap.sync.folders import FILING, Layout, assign_roles
from hamwise.imap.sync.mover import Mover
from hamwise.imap.sync.records import Move, Side
from hamwise.imap.sync.state import State, state_path
from hamwise.journal import GoneError, Place
from hamwise.results import INBOX, Label

_TIMEOUT = SocketTimeout(connect=8, read=20)  # someone is waiting for a page
_LOCK_SECONDS = 15
_FRESH_SECONDS = 60  # for which a connection is used again, as when many messages are chosen at once


class _Found(NamedTuple):
    folder: str
    validity: int
    info: MessageInfo


class Accounts:
    """The page's `Remote` for the accounts in the settings' [imap] `table`, and those that `imap` was given by flags.

    One thread may use it at a time.
    """

    def __init__(self, spam_filter: Filter, user: str | None, table: Mapping[str, Any]) -> None:
        self._filter, self._user = spam_filter, user
        self._configured = {account.name: account for account in accounts(table).values()}
        self._stack = ExitStack()
        self._latest: tuple[str, ImapSession, float] | None = None

    def locate(self, place: Place) -> Place:
        with self._reaching(place) as (imap, state, layout):
            return Place(place.account, _find(imap, state, layout, place).folder, place.mark, place.hint)

    def fetch(self, place: Place) -> bytes:
        with self._reaching(place) as (imap, state, layout):
            info = _find(imap, state, layout, place).info
            for _, raw in imap.download({info.uid: info.size}):
                return raw
            raise RefusedError("the server would not give the message; try again later")

    def move_for_label(self, place: Place, label: Label) -> Place:
        def target(layout: Layout, folder: str) -> str:
            if label == "spam":
                return folder if layout.roles[folder] == "junk" else layout.junk
            return INBOX if layout.roles[folder] in ("junk", "unsure") else folder

        return self._move(place, target)

    def move(self, place: Place, folder: str) -> Place:
        def target(layout: Layout, _: str) -> str:
            if found := layout.find(folder):
                return found
            raise InputError(f"{place.account} has no folder {folder}")

        return self._move(place, target)

    def close(self) -> None:
        self._latest = None
        self._stack.close()

    def _move(self, place: Place, choose: Callable[[Layout, str], str]) -> Place:
        with self._reaching(place) as (imap, state, layout), state.turn(_LOCK_SECONDS):
            mover = Mover(imap, state, layout, now := time.time())
            mover.recover()
            source, validity, info = _find(imap, state, layout, place)
            if (target := choose(layout, source)) != source:
                role = layout.roles[target]
                side: Side = "junk" if role == "junk" else "unsure" if role == "unsure" else "kept"
                route = source, info.uid, target, side
                if not mover.move(
                    [Move(now, info.fingerprint, info.arrived, info.size, *route, 0, "", "", validity, kind="asked")]
                ):
                    raise GoneError(f"the message left {source} before it could be moved")
            return Place(place.account, target, place.mark, place.hint)

    @contextmanager
    def _reaching(self, place: Place) -> Iterator[tuple[ImapSession, State, Layout]]:
        account = self._account(place.account)
        name, imap, used = self._latest or ("", None, 0)
        if not imap or name != account.name or time.monotonic() - used > _FRESH_SECONDS:
            self.close()
            if not (account.has_own_secret or os.environ.get(PASSWORD_VARIABLE)):  # a page cannot ask for it
                raise InputError(f"there is no password for {account.name}; run 'hamwise setup {account.login}'")
            imap = self._stack.enter_context(connect(account, secret_source(account), Backoff(0), _TIMEOUT))
        self._latest = account.name, imap, time.monotonic()
        try:
            with closing(State(state_path(engine_of(self._filter).location, account, self._user))) as state:
                yield imap, state, assign_roles(imap.folders(), account)
        except TemporaryError:
            self.close()
            raise

    def _account(self, name: str) -> Account:
        if name in self._configured:
            return self._configured[name]
        for known in self._filter.journal.accounts():
            if known.name == name and known.settings:
                return Account(**{key: value for key, value in known.settings.items() if key in ACCOUNT_SETTINGS})
        raise InputError(f"the settings do not say how to reach {name}; run 'hamwise setup' for it")


def _find(imap: ImapSession, state: State, layout: Layout, place: Place) -> _Found:
    """Where the message is now, with that folder open. The owner may have moved it since the last pass."""
    known = {placement.folder: placement.uid for placement in state.placements(mark=place.mark, placed=True)}
    last_scans, withheld = state.last_scans(), False
    # All Mail shows a message wherever it is, so it goes last.
    folders = [place.folder, *known, INBOX, layout.junk, *layout.having("unsure", *FILING, "ignored")]
    for folder in sorted(filter(layout.roles.get, dict.fromkeys(folders)), key=layout.having("all").__contains__):
        likely = folder in known or folder == place.folder or folder not in last_scans
        if not likely and imap.peek(folder) == last_scans[folder].status:
            continue
        validity = imap.open(folder).validity
        for uid in dict.fromkeys([known.get(folder), None]):
            uids = imap.among([uid]) if uid else imap.search(around(int(place.hint or 0)))
            infos = imap.describe(uids)
            withheld = withheld or len(infos) < len(uids)
            for info in infos:
                if info.fingerprint == place.mark and not info.deleted:
                    return _Found(folder, validity, info)
    if withheld:
        raise RefusedError("the server would not show the message; try again later")
    raise GoneError(f"the message is no longer on {place.account}")
