"""Reaching journalled messages on their accounts, for the review page.

A choice takes the account's lock and catches up with the server, as a pass does, and only then becomes an intent.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from imapclient import SocketTimeout

from hamwise.accounts.account import ACCOUNT_SETTINGS, SECRET_SETTINGS, SERVER_SETTINGS, Account, accounts
from hamwise.accounts.credentials import PASSWORD_VARIABLE, secret_source
from hamwise.accounts.errors import TemporaryError
from hamwise.errors import HamwiseError, InputError
from hamwise.filter import Filter, engine_of
from hamwise.imap import intents
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.connection import Backoff
from hamwise.imap.client.errors import HangUpError, RefusedError
from hamwise.imap.client.login import connect
from hamwise.imap.client.records import FINGERPRINT_FIELDS
from hamwise.imap.context import Item, Pass
from hamwise.imap.rules.teaching import teach_corrections
from hamwise.imap.run_pass import AccountSync
from hamwise.imap.sync.folders import assign_roles
from hamwise.imap.sync.locate import Found, locate
from hamwise.imap.sync.records import Intent, Move, Side
from hamwise.imap.sync.state import State, state_path_by_name
from hamwise.journal import GoneError, Place
from hamwise.results import INBOX
from hamwise.review.remote import JUNK_SEARCHED, Outcome, Request

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_TIMEOUT = SocketTimeout(connect=8, read=20)  # someone is waiting for a page
_LOCK_SECONDS = 15
_FRESH_SECONDS = 60  # for which a connection is used again, as when one question after another is answered


class _Silent:
    """A Reporter for the page, which shows what happened from the journal."""

    def _ignore(self, *_: object, **__: object) -> None:
        pass

    note = warn = learned = corrected = perhaps_good = moved = _ignore

    def progress(self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
        return iter(items)


def _reconnecting(work: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """A connection that was kept may have been dropped. The work must raise only while it has changed nothing."""

    @wraps(work)
    def twice(*arguments: Arguments.args, **named: Arguments.kwargs) -> Answer:
        with suppress(HangUpError):
            return work(*arguments, **named)
        return work(*arguments, **named)

    return twice


class Accounts:
    """The page's `Remote` for the accounts in the settings' [imap] `table`, and those that `imap` was given by flags.

    One thread may use it at a time.
    """

    def __init__(
        self, spam_filter: Filter, user: str | None, table: Mapping[str, Any], clock: Callable[[], float] = time.time
    ) -> None:
        self._filter, self._user, self._clock = spam_filter, user, clock
        self._configured = {account.name: account for account in accounts(table).values()}
        self._stack = ExitStack()
        self._latest: tuple[str, ImapSession, float] | None = None
        self._junk: dict[tuple[str, str, int], dict[int, tuple[Place, bytes]]] = {}  # by folder, and then by UID

    @_reconnecting
    def fetch(self, place: Place) -> bytes:
        with self._reaching(place.account) as (account, imap, state):
            if not (found := locate(imap, state, assign_roles(imap.folders(), account), place)):
                raise self._gone(place)
            for _, raw in imap.download({info.uid: info.size for info in found.copies[:1]}):
                return raw
            raise RefusedError("the server would not give the message; try again later")

    @_reconnecting
    def junk(self, account: str) -> list[tuple[Place, bytes]]:
        found = []
        with self._reaching(account) as (settings, imap, _):
            for folder in assign_roles(imap.folders(), settings).having("junk"):
                seen = self._junk.setdefault((account, folder, imap.open(folder).validity), {})
                uids = sorted(imap.search(["UNDELETED"]))[-JUNK_SEARCHED:]
                for info, header in imap.headers(set(uids) - seen.keys(), FINGERPRINT_FIELDS):
                    seen[info.uid] = Place(account, folder, info.fingerprint, str(info.arrived)), header
                found += [seen[uid] for uid in uids if uid in seen]
        journalled = self._filter.journal.marks_among(account, [place.mark for place, _ in found])
        return [(place, header) for place, header in found if place.mark not in journalled]

    def last_seen(self, place: Place) -> Place:
        with self._state(place.account) as state:
            folders = [placement.folder for placement in state.placements(mark=place.mark, placed=True)]
        return place._replace(folder=folders[-1]) if folders and place.folder not in folders else place

    def choose(self, requests: Sequence[Request]) -> list[Outcome]:
        def plan(ctx: Pass, outcome: Outcome, found: Found | None) -> Intent:
            request = outcome.request
            if not found:
                raise self._gone(request.place)
            target = _target(ctx, request, found.folder)
            unsure = ctx.layout.roles[target] == "unsure"
            moves = _moves(ctx, found, target, "junk" if request.label == "spam" else "unsure" if unsure else "kept")
            before = ctx.state.placement_at(found.folder, moves[0].uid)
            if before and before.stage == "unlisted":
                raise RefusedError("the server would not show where the message came from; try again later")
            if before and before.stage == "corrected":  # its download has failed, and an undo must bring it back
                ctx.filter.learn(
                    request.digest, before.label, origin=ctx.account.origin(before.folder), folder=ctx.class_of(before)
                )
            usual: Side = "junk" if ctx.layout.roles[found.folder] == "junk" else "kept"
            outcome.source, outcome.target, outcome.side = found.folder, target, before.side if before else usual
            lesson = request.label, request.digest.pack(), request.origin, request.folder
            return Intent(request.place.mark, moves, 0, *lesson)

        return self._act([Outcome(request) for request in requests], plan)

    def undo(self, choices: Sequence[Outcome]) -> list[Outcome]:
        by_mark = {choice.request.place.mark: choice for choice in choices}
        batches = {choice.batch for choice in choices}  # copies of one message share its lesson

        def plan(ctx: Pass, outcome: Outcome, found: Found | None) -> Intent:
            choice = by_mark[mark := outcome.request.place.mark]
            moves = []
            if found:
                keys = choice.request.digest.keys
                taught = {lesson.batch for lesson in engine_of(self._filter).find(keys).values()}
                outcome.overtaken = found.folder != choice.target or bool(choice.batch and not batches & taught)
                if not outcome.overtaken and choice.source in ctx.layout.roles:
                    moves = _moves(ctx, found, choice.source, cast(Side, choice.side))
            return Intent(mark, moves, choice.batch)

        def reaffirm(ctx: Pass, outcomes: Sequence[Outcome]) -> None:
            """A lesson that the undo has brought back must not outrank the owner's later move."""
            for outcome in (outcome for outcome in outcomes if outcome.overtaken and not outcome.error):
                label = self._filter.label_of(outcome.request.digest)
                for placement in ctx.state.placements("settled", mark=outcome.request.place.mark, placed=True):
                    counts = ctx.layout.roles.get(placement.folder) not in ("ignored", "all", "unsure")
                    if counts and label not in (None, placement.label):
                        ctx.state.apply("corrected", [placement])
                        teach_corrections(ctx)

        return self._act([Outcome(choice.request) for choice in choices], plan, reaffirm)

    def teach(self, request: Request) -> Outcome:
        place = request.place
        with self._state(place.account) as state, state.turn(_LOCK_SECONDS):
            lesson = request.digest, request.label, request.origin, request.folder
            batch = self._filter.learn_many([lesson], correct=True).batch
            intents.supersede(state, place.mark)
        return Outcome(request, batch=batch)

    def close(self) -> None:
        self._latest = None
        self._stack.close()

    @_reconnecting
    def _act(
        self,
        outcomes: list[Outcome],
        plan: Callable[[Pass, Outcome, Found | None], Intent],
        afterwards: Callable[[Pass, Sequence[Outcome]], None] = lambda *_: None,
    ) -> list[Outcome]:
        """It raises only while nothing has been recorded."""
        places = [outcome.request.place for outcome in outcomes]
        with self._reaching(places[0].account) as (account, imap, state):
            journal = self._filter.journal.for_account(account.name)
            sync = AccountSync(account, self._filter, state, _Silent(), journal, clock=self._clock)
            with sync.turn(imap, _LOCK_SECONDS) as ctx:
                for thorough in (False, True):  # an account may have hundreds of folders
                    sync.catch_up(ctx, thorough=thorough)
                    found = [locate(imap, state, ctx.layout, place) for place in places]
                    if all(_is_recorded(state, one) for one in found if one):
                        break
                planned = []
                for outcome, where in zip(outcomes, found, strict=True):
                    try:
                        planned.append((outcome, plan(ctx, outcome, where)))
                    except (GoneError, InputError, RefusedError) as error:
                        outcome.error = error
                state.record_intents([intent for _, intent in planned])
                _carry_out(ctx, planned)
                with suppress(HamwiseError):  # what it leaves undone is due at the next pass
                    afterwards(ctx, outcomes)
        if any(isinstance(outcome.error, TemporaryError) for outcome in outcomes):
            self.close()
        return outcomes

    @contextmanager
    def _reaching(self, name: str) -> Iterator[tuple[Account, ImapSession, State]]:
        account = self._account(name)
        latest, imap, used = self._latest or ("", None, 0)
        if not imap or latest != name or time.monotonic() - used > _FRESH_SECONDS:
            self.close()
            imap = self._stack.enter_context(self._connect(account))
        self._latest = name, imap, time.monotonic()
        try:
            with self._state(name) as state:
                yield account, imap, state
        except TemporaryError:
            self.close()
            raise

    def _connect(self, account: Account) -> AbstractContextManager[ImapSession]:
        if not (account.has_own_secret or os.environ.get(PASSWORD_VARIABLE)):  # a page cannot ask for it
            raise InputError(f"there is no password for {account.name}; run 'hamwise setup {account.login}'")
        return connect(account, secret_source(account), Backoff(0), _TIMEOUT)

    def _state(self, name: str) -> AbstractContextManager[State]:
        return closing(State(state_path_by_name(engine_of(self._filter).location, name, self._user)))

    def _account(self, name: str) -> Account:
        """Reached as the settings say, and treated as its last pass did, which flags may have changed."""
        last = next((known.settings for known in self._filter.journal.accounts() if known.name == name), None) or {}
        last = {key: value for key, value in last.items() if key in ACCOUNT_SETTINGS}
        if name in self._configured:
            reaching = (*SERVER_SETTINGS, *SECRET_SETTINGS)
            return replace(self._configured[name], **{key: last[key] for key in last if key not in reaching})
        if not last:
            raise InputError(f"the settings do not say how to reach {name}; run 'hamwise setup' for it")
        return Account(**last)

    def _gone(self, place: Place) -> GoneError:
        self._filter.journal.moved([place._replace(folder="")])
        return GoneError(f"the message is no longer on {place.account}")


def _carry_out(ctx: Pass, planned: Sequence[tuple[Outcome, Intent]]) -> None:
    """After a failure, an intent whose move was not begun is withdrawn, and the rest are tried again."""
    for last in (False, True):
        try:
            batches = intents.carry_out(ctx, promised=False)
        except HamwiseError as error:
            for outcome, intent in planned:
                moving = any(move.source != move.target for move in intent.moves)
                reconnecting = isinstance(error, HangUpError) and not last
                outcome.error = error
                outcome.recorded = reconnecting or not moving or intents.has_begun(ctx.state, intent)
            planned = [(outcome, intent) for outcome, intent in planned if outcome.recorded]
            ctx.state.record_intents([intent for _, intent in planned])
        else:
            for outcome, intent in planned:
                outcome.error, outcome.recorded, outcome.batch = None, False, batches.get(intent.mark, 0)
            return


def _is_recorded(state: State, found: Found) -> bool:
    return bool(state.placements(folder=found.folder, uid=found.copies[0].uid, mark=found.copies[0].fingerprint))


def _target(ctx: Pass, request: Request, source: str) -> str:
    layout = ctx.layout
    if request.folder:
        if not (found := layout.find(request.folder)):
            raise InputError(f"{request.place.account} has no folder {request.folder}")
        return found
    if request.label == "spam":
        return source if layout.roles[source] == "junk" else layout.junk
    return INBOX if layout.roles[source] in ("junk", "unsure", "blocked") else source


def _moves(ctx: Pass, found: Found, target: str, side: Side) -> list[Move]:
    moves = []
    for info in found.copies:
        route = found.folder, info.uid, target, side
        moves.append(Move(ctx.now, info.fingerprint, info.arrived, info.size, *route, 0, "", "", found.validity))
        moves[-1].kind = "asked"
    return moves
