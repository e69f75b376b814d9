"""A connection that waits when the server says "later", and is made again when one command breaks it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import TypeVar

from imapclient import exceptions

from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client.errors import (
    HangUpError,
    LaterError,
    RefusedError,
    UnclearLoginError,
    says_later,
    server_words,
)
from hamwise.imap.client.imapclient_fixes import Client

Answer = TypeVar("Answer")

RETRIES = 3  # of one command, or of a job that someone is waiting for

_LONGEST_DEFERRAL = 6 * 3600
_CURE = (
    "if that lasts, sign in again as this very account and no other ('hamwise setup --sign-in'), and check that IMAP "
    "is switched on for it, which at work or school is up to an administrator"
)


@dataclass
class Backoff:
    """How to bear with a server. It outlasts a connection, but not the process: a new run tries everything again."""

    seconds: float = 60  # the longest pause that is sat out
    warn: Callable[[str], None] = lambda _: None
    sleep: Callable[[float], None] = time.sleep
    _deferred: dict[object, tuple[int, float]] = field(default_factory=dict)
    _warned: set[object] = field(default_factory=set)

    def warn_once(self, topic: object, warning: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            self.warn(warning)

    def defer(self, culprit: object, warning: str) -> None:
        """Leave a message or folder alone for a while, and for twice as long each time."""
        failures = self._deferred.get(culprit, (0, 0))[0]
        self._deferred[culprit] = failures + 1, time.monotonic() + min(2 ** (failures + 1), _LONGEST_DEFERRAL)
        if not failures:
            self.warn(warning)

    def is_deferred(self, culprit: object) -> bool:
        return culprit in self._deferred and time.monotonic() < self._deferred[culprit][1]


class Connection:
    def __init__(self, host: str, dial: Callable[[], Client], backoff: Backoff) -> None:
        self.host, self.backoff = host, backoff
        self.client = dial()
        self.opened: tuple[str, bool, int] | None = None  # the folder, whether for writing, and its UIDVALIDITY
        self.messages = 0  # in the open folder, when it was last counted
        self.withheld: TemporaryError | None = None  # why more than a damaged message has been left for later
        self._dial = dial
        self._broken = False
        self._waiting: tuple[LaterError, float] | None = None

    @property
    def folder(self) -> str:
        return self.opened[0] if self.opened else ""

    def recount(self) -> int:
        """The number of messages in the open folder now."""
        self.read(f"open {self.folder}", self._reopen)
        return self.messages

    def ask(self, what: str, command: Callable[[Client], Answer], *, retries: int = RETRIES) -> Answer:
        """Send a command, and again after a "later". One that changes anything must be given no retries."""
        for attempt in count():
            self._get_ready()
            try:
                with self._translating(what):
                    return command(self.client)
            except LaterError as error:
                self._waiting = error, error.seconds or (2**attempt if attempt < retries else 0)
                if attempt >= retries or self._waiting[1] > self.backoff.seconds:
                    error.repeated = retries > 0
                    raise
        raise AssertionError

    def read(self, what: str, command: Callable[[Client], Answer]) -> Answer:
        """As `ask`, for a command about one folder. It is refused if it fails twice, even by a hang-up."""
        with suppress(HangUpError, RefusedError):
            return self.ask(what, command)
        try:
            return self.ask(what, command)
        except HangUpError as error:
            raise RefusedError(f"{error} whenever the server is asked to {what}") from error

    def close(self, *, politely: bool = False) -> None:
        # Never CLOSE, which would expunge whatever the owner has flagged as deleted.
        if politely and not self._broken:
            with suppress(OSError, exceptions.IMAPClientError):
                self.client.logout()
        self.client.hang_up()

    def _get_ready(self) -> None:
        if self._waiting:
            error, pause = self._waiting
            if pause > self.backoff.seconds:
                raise error
            self._waiting = None
            if pause:
                self.backoff.warn(f"{error}; waiting {pause:.3g} s")
                self.backoff.sleep(pause)
        if self._broken:
            self.close()
            self.client = self._dial()
            if self.opened:
                with self._translating(f"open {self.folder}"):
                    self._reopen(self.client)
            self._broken = False

    def _reopen(self, client: Client) -> None:
        assert self.opened
        folder, write, validity = self.opened
        status = client.select_folder(folder, readonly=not write)
        if status.get(b"UIDVALIDITY", 0) != validity:
            self._broken = True
            raise LaterError(f"{folder} was renumbered while it was being read")
        self.messages = status.get(b"EXISTS", 0)

    @contextmanager
    def _translating(self, what: str) -> Iterator[None]:
        try:
            yield
        except exceptions.IMAPClientReadOnlyError as error:
            raise RefusedError(f"the server would not {what} for writing; check the account's rights") from error
        except (OSError, ValueError, exceptions.IMAPClientError) as error:
            words = server_words(error)
            lost = isinstance(error, OSError | exceptions.IMAPClientAbortError)
            garbled = isinstance(error, ValueError | exceptions.ProtocolError)
            self._broken = self._broken or lost or garbled
            if garbled:
                raise HangUpError(f"the server's answer made no sense ({words})") from error
            if "authenticated but not connected" in words.lower():
                self._broken = True
                raise UnclearLoginError(
                    f"{self.host} took the sign-in but opens no mailbox ({words}); {_CURE}"
                ) from error
            if says_later(words) and not isinstance(error, OSError):
                raise LaterError(f"the server will not {what} just now ({words})") from error
            if lost:
                raise HangUpError(f"the connection was lost ({words})") from error
            raise RefusedError(f"the server would not {what} ({words})") from error
