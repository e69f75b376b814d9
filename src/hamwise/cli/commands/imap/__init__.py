"""Move new spam from an IMAP inbox to Junk, and learn from the mail that you keep, and move into and out of Junk."""

import os
import re
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from threading import Event, Lock, Thread

from hamwise.accounts.account import Account, choose_account, choose_accounts
from hamwise.accounts.credentials import PASSWORD_VARIABLE, secret_source
from hamwise.accounts.errors import TemporaryError
from hamwise.cli import UsageError, args
from hamwise.cli.commands.imap.flags import account_flags, add_account_flags
from hamwise.cli.commands.imap.printer import Printer, as_json
from hamwise.cli.opening import open_filter
from hamwise.cli.output import warn
from hamwise.errors import HamwiseError, InputError
from hamwise.filter import Filter, engine_of
from hamwise.imap.check import check
from hamwise.imap.session import Session
from hamwise.imap.sync.records import Move
from hamwise.imap.sync.state import State, state_path
from hamwise.util.settings import read_settings


def configure(parser: ArgumentParser) -> None:
    add_account_flags(parser)
    group = parser.add_argument_group("in place of plain watching")
    add = group.add_mutually_exclusive_group().add_argument
    add("--once", action="store_true", help="do one pass and exit")
    add("--check", action="store_true", help="try what hamwise needs of the server; change and reveal nothing")
    add("--log", action="store_true", help="list the moves that hamwise has made")
    add("--undo", nargs="*", type=_numbers, metavar="N", help="undo moves: 7, 3-9 or all (default: the latest pass's)")
    add = group.add_argument
    add("--stay", action="store_true", help="for a service manager: keep trying, and never exit until told to")
    add("--dry-run", action="store_true", help="show what one pass or an undo would do; change nothing")
    add(
        "--since",
        type=args.date_or_age,
        metavar="WHEN",
        help="with --log: from a date like 2026-03-31, or an age like 7d",
    )
    add("--json", action="store_true", help="with --log: a JSON object on each line")
    args.add_cutoffs(parser)
    args.add_store(parser)


def run(given: Namespace) -> int:
    if (given.since or given.json) and not given.log:
        raise UsageError("--since and --json go with --log")
    flags, settings = account_flags(given), read_settings(given.config)
    choice = settings.get("imap", {}), given.account, flags
    accounts, mistakes = choose_accounts(*choice) if given.undo is None else ([choose_account(*choice)], [])
    for mistake in mistakes:
        warn(mistake)
    if given.check:
        return _check(accounts) or int(bool(mistakes))
    with ExitStack() as stack:
        stored = stack.enter_context(open_filter(given, create=False))
        if given.log:
            return _show_log(given, stored, accounts)
        opening, opened = Lock(), cache(lambda: stack.enter_context(open_filter(given)))

        def writable() -> Filter:
            with opening:
                return opened()

        command = _Command(given, accounts, stored, writable, journalled=settings.get("journal", True))
        if given.undo is not None:
            return command.undo()
        status = command.run_passes() if given.once or given.dry_run else command.watch()
        return 1 if mistakes else status


class _Command:
    def __init__(
        self,
        given: Namespace,
        accounts: Sequence[Account],
        stored: Filter,
        writable: Callable[[], Filter],
        *,
        journalled: bool,
    ) -> None:
        self._given, self._accounts, self._stored, self._journalled = given, accounts, stored, journalled
        self._writable = None if given.dry_run else writable
        self._printers = {
            account.name: Printer(dry=given.dry_run, account=account.name if len(accounts) > 1 else "")
            for account in accounts
        }
        self._statuses: list[int] = []

    def undo(self) -> int:
        [account] = self._accounts
        moves = _chosen(_moves(self._stored, account, self._given.user, "done"), self._given.undo, account)

        def undo(session: Session) -> None:
            missing = session.undo(moves)
            for move in missing:
                warn(f"move {move.number} cannot be undone: its message is no longer in {move.target}")
            self._statuses.append(int(len(missing) == len(moves)))

        self._guarded(account, lambda: undo(self._session(account)))
        return self._status()

    def run_passes(self) -> int:
        def run_pass(account: Account) -> None:
            self._printers[account.name].summarise(self._session(account).run_pass())

        for account in self._accounts:
            self._guarded(account, partial(run_pass, account))
        return self._status()

    def watch(self) -> int:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        if len(self._accounts) == 1 and not self._given.stay:
            with suppress(KeyboardInterrupt):
                self._guarded(self._accounts[0], lambda: self._session(self._accounts[0]).watch())
            return self._status()
        threads = []

        def prepare(account: Account) -> None:
            watch = partial(self._session(account).watch, proven=True)
            threads.append(Thread(target=self._guarded, args=(account, watch), name=account.name, daemon=True))

        for account in self._accounts:  # all before any begins, since they may ask for passwords
            self._guarded(account, partial(prepare, account))
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            if self._given.stay:  # a service manager would start it again, and repeat a wrong password
                warn("no account is being watched; mend what is named above, and then restart hamwise")
                Event().wait()
        except (KeyboardInterrupt, SystemExit):
            os._exit(0)  # a pass may be killed at any point, but must not find the model closed under it
        return self._status() or 1

    def _session(self, account: Account) -> Session:
        printer = self._printers[account.name]
        try:
            secret = _secret_source(account, self._accounts)
        except HamwiseError as error:
            unattended = self._given.stay and self._writable is not None
            self._stored.journal.for_account(account.name, writing=self._journalled and unattended).failed(str(error))
            raise
        parts = account, secret, self._stored, self._given.user, printer
        return Session(*parts, writable=self._writable, journalled=self._journalled)

    def _guarded(self, account: Account, job: Callable[[], object]) -> None:
        """One account's failure is no other's."""
        try:
            job()
        except HamwiseError as error:
            self._printers[account.name].warn(str(error))
            self._statuses.append(os.EX_TEMPFAIL if isinstance(error, TemporaryError) else 1)

    def _status(self) -> int:
        return min(filter(None, self._statuses), default=0)


def _secret_source(account: Account, accounts: Sequence[Account]) -> Callable[[], str]:
    hosts = {other.host.lower() for other in accounts if not other.has_own_secret}
    if len(hosts) > 1 and not account.has_own_secret and os.environ.get(PASSWORD_VARIABLE):
        raise InputError(f"{PASSWORD_VARIABLE} would go to several servers; choose one with --account")
    return secret_source(account)


def _check(accounts: Sequence[Account]) -> int:
    from importlib.metadata import version

    failed = False
    secrets = [_secret_source(account, accounts) for account in accounts]
    for number, (account, secret) in enumerate(zip(accounts, secrets, strict=True), 1):
        print(f"hamwise {version('hamwise')}, account {number} of {len(accounts)}")
        for finding in check(account, secret):
            print(f"  {finding}", flush=True)
            failed = failed or finding.outcome == "fails"
    if failed:
        print("Something that hamwise needs fails. --dry-run tells more, but its output is private.")
    else:
        print("hamwise can work with this. Nothing was changed.")
    return int(failed)


def _numbers(text: str) -> range:
    if text == "all":
        return range(sys.maxsize)
    if not (match := re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", text)):
        raise ArgumentTypeError(f"{text!r} is not a move's number, a range like 3-9, or all")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _moves(stored: Filter, account: Account, user: str | None, *stages: str) -> list[Move]:
    with closing(State(state_path(engine_of(stored).location, account, user), scratch=True)) as state:
        return state.log(*stages)


def _chosen(standing: list[Move], ranges: list[range], account: Account) -> list[Move]:
    if ranges:
        chosen = [move for move in standing if any((move.number or 0) in numbers for numbers in ranges)]
    else:
        chosen = [move for move in standing if move.time == standing[-1].time]
    if not chosen:
        raise InputError(f"there is no such move to undo for {account.name}; --log lists them")
    return chosen


def _show_log(given: Namespace, stored: Filter, accounts: Sequence[Account]) -> int:
    start = given.since.timestamp() if given.since else 0
    for account in accounts:
        printer = Printer(dry=False, account=account.name if len(accounts) > 1 else "")
        moves = [move for move in _moves(stored, account, given.user, "done", "undone") if move.time >= start]
        for move in moves:
            if given.json:
                print(as_json(move, account.name))
            else:
                printer.logged(move)
        if not moves:
            warn(f"no mail has been moved for {account.name}{' since then' * bool(start)}")
    return 0
