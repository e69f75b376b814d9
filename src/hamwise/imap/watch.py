"""Staying connected: a pass whenever there is news, and a new connection when one is lost."""

import time
from collections.abc import Callable
from typing import NoReturn, TypeVar

from hamwise.errors import StoreError
from hamwise.imap.account import Account
from hamwise.imap.cleaner import Cleaner
from hamwise.imap.connection import connect
from hamwise.imap.errors import CertificateError, LoginError, RefusedError, TemporaryError
from hamwise.imap.mailbox import Mailbox
from hamwise.imap.records import INBOX

Answer = TypeVar("Answer")

_THOROUGH_SECONDS = 300  # an account may have hundreds of folders, and each costs a round trip
_LONGEST_PAUSE = 600
_STEADY_SECONDS = 120  # a connection that lasted this long was not part of a run of failures
_RETRIES = 3  # for a job that someone is waiting for


def with_retries(
    account: Account,
    secret: Callable[[], str],
    job: Callable[[Mailbox], Answer],
    warn: Callable[[str], None],
    *,
    for_ever: bool = False,
    sleep: Callable[[float], None] = time.sleep,
) -> Answer:
    """Do a job that can be begun again. A first connection that fails is not retried: it is most likely a mistake."""
    has_worked, failures = False, 0
    while True:
        connected = None
        try:
            with connect(account, secret()) as mailbox:
                has_worked, connected = True, time.monotonic()
                return job(mailbox)
        except (TemporaryError, CertificateError, LoginError) as error:
            # A hotel's network shows a wrong certificate for a while, and the next token may be good.
            if isinstance(error, LoginError) and not account.uses_token:
                raise
            if connected is not None and time.monotonic() - connected > _STEADY_SECONDS:
                failures = 0
            if not has_worked or (not for_ever and (failures >= _RETRIES or isinstance(error, RefusedError))):
                raise
            pause = min(2**failures, _LONGEST_PAUSE)
            failures += 1
            warn(f"{error}; connecting again in {pause} s")
            sleep(pause)


def watch(cleaner: Cleaner, mailbox: Mailbox, ready: Callable[[], None]) -> NoReturn:
    """`ready` is called once the connection's first pass is done."""
    _run_pass(cleaner, mailbox, thorough=True)
    ready()
    surveyed = time.monotonic()
    while True:
        # What came during the pass would not be announced.
        if mailbox.open(INBOX) == cleaner.inbox:
            mailbox.wait(cleaner.account.poll_seconds)
        if thorough := time.monotonic() - surveyed > _THOROUGH_SECONDS:
            surveyed = time.monotonic()
        _run_pass(cleaner, mailbox, thorough=thorough)


def _run_pass(cleaner: Cleaner, mailbox: Mailbox, *, thorough: bool) -> None:
    try:
        cleaner.run_pass(mailbox, thorough=thorough)
    except StoreError as error:
        if not cleaner.passes:
            raise
        raise TemporaryError(str(error)) from error  # a model that has worked may only be restarting, or full
