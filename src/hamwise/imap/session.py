"""One account from its login on: a pass, a dry run, an undo, or watching."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import NoReturn, TypeVar

from hamwise.accounts.account import Account
from hamwise.accounts.errors import TemporaryError
from hamwise.errors import HamwiseError, StoreError
from hamwise.filter import Filter, engine_of
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.connection import Backoff
from hamwise.imap.context import Reporter
from hamwise.imap.locks import present
from hamwise.imap.run_pass import AccountSync
from hamwise.imap.sync.records import Move
from hamwise.imap.sync.state import State, state_path
from hamwise.imap.watch import LONGEST_PAUSE, watch, with_retries

Answer = TypeVar("Answer")


class Session:
    """Nothing is written before a login has worked, so that a mistyped account leaves no files.

    Until then `stored` is only read, and may be a filter that creates no store; `writable` then gives the one to
    teach. Without `writable` this is a dry run, which learns in a copy so that its verdicts are those of a real run.
    """

    def __init__(
        self,
        account: Account,
        secret: Callable[[], str],
        stored: Filter,
        user: str | None,
        reporter: Reporter,
        *,
        writable: Callable[[], Filter] | None = None,
        journalled: bool = True,
    ) -> None:
        self._account, self._secret, self._reporter = account, secret, reporter
        self._stored, self._writable, self._journalled = stored, writable, journalled and writable is not None
        self._path = state_path(engine_of(stored).location, account, user)

    def run_pass(self) -> AccountSync:
        def job(sync: AccountSync, imap: ImapSession) -> AccountSync:
            sync.run_pass(imap)
            return sync

        return self._run(job)

    def undo(self, moves: Sequence[Move]) -> list[Move]:
        """Gives the moves whose message is no longer there."""
        return self._run(lambda sync, imap: sync.undo(imap, moves))

    def watch(self, *, proven: bool = False) -> NoReturn:
        """`proven` says that the settings are right, so that even a first connection is tried until it works."""

        def job(sync: AccountSync, imap: ImapSession) -> NoReturn:
            how = "with IDLE" if imap.can("IDLE") else f"every {self._account.poll_seconds:g} s"
            watch(sync, imap, lambda: self._reporter.note(f"Watching {self._account.name} {how}."))

        self._run(job, watching=True, proven=proven)

    def _run(
        self, job: Callable[[AccountSync, ImapSession], Answer], *, watching: bool = False, proven: bool = False
    ) -> Answer:
        syncs: list[AccountSync] = []

        def failed(error: str) -> None:
            if proven or os.path.exists(self._path):
                self._stored.journal.for_account(self._account.name, writing=self._journalled).failed(error)

        def logged_in(imap: ImapSession) -> Answer:
            try:
                if not syncs:
                    syncs.append(self._new_sync(stack))
                    if watching and not proven:
                        stack.enter_context(present(self._path))
                return job(syncs[0], imap)
            except StoreError as error:
                # A model that has worked may only be restarting, or full; after a reboot, Redis may start after us.
                if proven or (syncs and syncs[0].passes):
                    raise TemporaryError(str(error)) from error
                raise

        backoff = Backoff(LONGEST_PAUSE if watching else Backoff.seconds, self._reporter.warn)
        with ExitStack() as stack:
            if proven:
                stack.enter_context(present(self._path))
            try:
                return with_retries(
                    self._account, self._secret, logged_in, backoff, for_ever=watching, proven=proven, failed=failed
                )
            except HamwiseError as error:
                failed(str(error))
                raise

    def _new_sync(self, stack: ExitStack) -> AccountSync:
        live = self._writable is not None
        model = self._writable() if self._writable else stack.enter_context(self._stored.scratch_copy())
        state = stack.enter_context(closing(State(self._path, scratch=not live)))
        journal = (model if live else self._stored).journal.for_account(self._account.name, writing=self._journalled)
        return AccountSync(self._account, model, state, self._reporter, journal, live=live)


def dry_run(
    account: Account, secret: Callable[[], str], spam_filter: Filter, user: str | None, reporter: Reporter
) -> AccountSync:
    """Tell the reporter what one pass would learn and move. No file, model or folder is changed."""
    return Session(account, secret, spam_filter, user, reporter).run_pass()
