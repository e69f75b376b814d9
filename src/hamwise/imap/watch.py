"""Staying connected: a pass whenever there is news, and a new connection when one is lost."""

import time
from collections.abc import Callable
from typing import NoReturn, TypeVar

from hamwise.accounts.account import Account
from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.connection import RETRIES, Backoff
from hamwise.imap.client.errors import CertificateError, LaterError, LoginError, RefusedError, UnclearLoginError
from hamwise.imap.client.login import connect
from hamwise.imap.run_pass import AccountSync
from hamwise.results import INBOX

Answer = TypeVar("Answer")

LONGEST_PAUSE = 600

_LONGEST_LOGIN_PAUSE = 3600
_THOROUGH_SECONDS = 300  # an account may have hundreds of folders, and each costs a round trip
_STEADY_SECONDS = 120  # a connection that lasted this long was not part of a run of failures


def with_retries(
    account: Account,
    secret: Callable[[], str],
    job: Callable[[ImapSession], Answer],
    backoff: Backoff,
    *,
    for_ever: bool = False,
    proven: bool = False,
    failed: Callable[[str], None] = lambda _: None,
) -> Answer:
    """Do a job that can be begun again. `failed` hears of each failure that is outlasted.

    Unless the account is `proven`, a first connection that fails is most likely a mistake, and is not retried.
    """
    failures = 0
    while True:
        connected = None
        try:
            with connect(account, secret, backoff) as imap:
                proven, connected = True, time.monotonic()
                return job(imap)
        except (TemporaryError, CertificateError, LoginError) as error:
            # A hotel's network shows a wrong certificate for a while, and the next token may be good.
            unclear = isinstance(error, UnclearLoginError)
            if isinstance(error, LoginError) and not (account.uses_token or unclear):
                raise
            if connected is not None and time.monotonic() - connected > _STEADY_SECONDS:
                failures = 0
            later = error if isinstance(error, LaterError) else None
            pause = max(min(2**failures, LONGEST_PAUSE), later.seconds if later else 0)
            if unclear:  # ever more rarely, as every third wrong password shuts all clients out of Proton's bridge
                pause = min(3 * 2**failures, _LONGEST_LOGIN_PAUSE)
            hopeless = isinstance(error, RefusedError) or (later and later.repeated) or pause > backoff.seconds
            if not (proven or later) or (not for_ever and (failures >= RETRIES or hopeless)):
                raise
            failures += 1
            failed(str(error))
            backoff.warn(f"{error}; connecting again in {pause:.0f} s")
            backoff.sleep(pause)


def watch(sync: AccountSync, imap: ImapSession, ready: Callable[[], None]) -> NoReturn:
    """`ready` is called once the connection's first pass is done."""
    sync.run_pass(imap)
    ready()
    scanned = time.monotonic()
    while True:
        # What came during the pass would not be announced.
        if imap.open(INBOX) == sync.inbox:
            imap.wait(sync.account.poll_seconds)
        if thorough := time.monotonic() - scanned > min(_THOROUGH_SECONDS, 10 * sync.account.poll_seconds):
            scanned = time.monotonic()
        sync.run_pass(imap, thorough=thorough)
