"""Move new spam from an IMAP inbox to Junk, and learn from the mail that you move into and out of Junk."""

import os
import re
import signal
import sqlite3
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from tempfile import TemporaryDirectory
from typing import Literal, TypeVar

from hamwise.cli import options
from hamwise.cli.imap_flags import account_flags, add_account_flags
from hamwise.cli.terminal import printable, progress, warn
from hamwise.errors import InputError
from hamwise.filter import MEMORY, Filter
from hamwise.imap.account import Account, choose_account
from hamwise.imap.cleaner import Cleaner
from hamwise.imap.credentials import secret_source
from hamwise.imap.errors import TemporaryError
from hamwise.imap.mailbox import Mailbox
from hamwise.imap.records import Move
from hamwise.imap.state import State, copy_database, state_path
from hamwise.imap.watch import watch, with_retries
from hamwise.results import Label
from hamwise.settings import read_settings

Item = TypeVar("Item")


def configure(parser: ArgumentParser) -> None:
    add_account_flags(parser)
    group = parser.add_argument_group("in place of watching")
    add = group.add_mutually_exclusive_group().add_argument
    add("--once", action="store_true", help="do one pass and exit")
    add("--log", action="store_true", help="list the moves that hamwise has made")
    add("--undo", nargs="*", type=_numbers, metavar="N", help="undo moves: 7, 3-9 or all (default: the latest pass's)")
    group.add_argument("--dry-run", action="store_true", help="show what one pass or an undo would do; change nothing")
    options.add_cutoffs(parser)
    options.add_store(parser)


def run(given: Namespace) -> int:
    flags = account_flags(given)
    account = choose_account(read_settings(given.config).get("imap", {}), given.account, flags)
    with ExitStack() as stack:
        spam_filter = stack.enter_context(options.open_filter(given, create=False))
        path = state_path(spam_filter.status().location, account, given.user)
        known = stack.enter_context(closing(State(path, scratch=True)))
        if given.log:
            return _show_log(known, account)
        undoing = [] if given.undo is None else _chosen(known, given.undo, account)
        secret = secret_source(account)
        printer = _Printer(dry=given.dry_run)
        cleaners: list[Cleaner] = []

        def job(mailbox: Mailbox) -> int:
            if not cleaners:  # only after a login, so that a mistyped account leaves no files
                model, mode = _model(given, spam_filter, stack)
                state = known if given.dry_run else stack.enter_context(closing(State(path)))
                cleaners.append(Cleaner(account, model, state, printer, mode=mode))
            if undoing:
                missing = cleaners[0].undo(mailbox, undoing)
                for move in missing:
                    warn(f"move {move.id} cannot be undone: its message is no longer in {move.target}")
                return 1 if len(missing) == len(undoing) else 0
            if watching:
                how = "with IDLE" if mailbox.can("IDLE") else f"every {account.poll_seconds:g} s"
                watch(cleaners[0], mailbox, lambda: printer.note(f"Watching {account.name} {how}."))
            cleaners[0].run_pass(mailbox)
            printer.summarise(cleaners[0])
            return 0

        watching = not (given.once or given.dry_run or undoing)
        if watching:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        try:
            return with_retries(account, secret, job, warn, for_ever=watching)
        except TemporaryError as error:
            warn(str(error))
            return os.EX_TEMPFAIL
        except KeyboardInterrupt:
            if not watching:
                raise
            return 0


def _model(given: Namespace, stored: Filter, stack: ExitStack) -> tuple[Filter, Literal["live", "rehearsal", "judge"]]:
    """A dry run learns in a throw-away copy of the model, so that its verdicts are those of a real run."""
    if not given.dry_run:
        return stack.enter_context(options.open_filter(given)), "live"
    status = stored.status()
    if os.path.isfile(status.location):
        scratch = os.path.join(stack.enter_context(TemporaryDirectory(prefix="hamwise-")), "model.db")
        with closing(sqlite3.connect(scratch)) as target:
            copy_database(status.location, target)
        return stack.enter_context(options.open_filter(given, db=scratch)), "rehearsal"
    shared = stored.for_user(None).status()
    if status.spam or status.ham or shared.spam or shared.ham:
        warn("a model on a server cannot be copied, so these verdicts lack the lessons of this pass")
        return stored, "judge"
    return stack.enter_context(options.open_filter(given, db=MEMORY)), "rehearsal"


def _numbers(text: str) -> range:
    if text == "all":
        return range(sys.maxsize)
    if not (match := re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", text)):
        raise ArgumentTypeError(f"{text!r} is not a move's number, a range like 3-9, or all")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _chosen(state: State, ranges: list[range], account: Account) -> list[Move]:
    standing = state.moves("stage = 'done' AND undoes IS NULL")
    if ranges:
        chosen = [move for move in standing if any((move.id or 0) in numbers for numbers in ranges)]
    else:
        chosen = [move for move in standing if move.time == standing[-1].time]
    if not chosen:
        raise InputError(f"there is no such move to undo for {account.name}; --log lists them")
    return chosen


def _show_log(state: State, account: Account) -> int:
    moves = state.moves("stage != 'begun' AND undoes IS NULL")
    for move in moves:
        where = "undone" if move.stage == "undone" else move.target
        when = f"{datetime.fromtimestamp(move.time):%Y-%m-%d %H:%M}"
        print(printable(f"{move.id:5}  {when}  {where:8} {move.probability:.4f}  {move.sender:40.40}  {move.subject}"))
    if not moves:
        warn(f"no mail has been moved for {account.name}")
    return 0


class _Printer:
    def __init__(self, *, dry: bool) -> None:
        self._dry = dry
        self._learned, self._moved = ("Would learn", "Would move") if dry else ("Learned", "Moved")
        self._moves = 0

    def note(self, text: str) -> None:
        print(printable(text), flush=True)

    def learned(self, spam: int, ham: int, known: int) -> None:
        self.note(f"{self._learned} {spam} spam and {ham} ham" + (f"; {known} were known already." if known else "."))

    def corrected(self, label: Label, folder: str, sender: str, subject: str) -> None:
        self.note(f"{self._learned} as {label}, since you moved it to {folder}: {sender:.40}  {subject}")

    def moved(self, move: Move) -> None:
        self._moves += 1
        what = f"back to {move.target}" if move.undoes else f"to {move.target} ({move.probability:.4f})"
        self.note(f"{self._moved} {what}: {move.sender:.40}  {move.subject}")

    def progress(self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
        return progress(items, description, total)

    def summarise(self, cleaner: Cleaner) -> None:
        verdicts = ", ".join(f"{cleaner.verdicts[verdict]} {verdict}" for verdict in ("spam", "unsure", "ham"))
        ending = "would be moved. Nothing was changed" if self._dry else "moved"
        self.note(f"New mail: {verdicts}; {self._moves} {ending}.")
