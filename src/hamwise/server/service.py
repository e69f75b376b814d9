"""What both protocols share: the Filter, which may be slow or fail to open, and the shape of a conversation."""

import time
from collections.abc import Callable
from threading import Event, Thread
from typing import Protocol

from hamwise.errors import StoreError
from hamwise.filter import Filter
from hamwise.server.config import Config
from hamwise.server.log import cause, log

STORE_PATIENCE = 20  # seconds to wait for a locked store; long enough for another process to learn a large batch
_RETRY_SECONDS = 0.5


class Service:
    def __init__(self, config: Config, open_filter: Callable[[], Filter]) -> None:
        self.config = config
        self._open_filter = open_filter
        self._filter: Filter | None = None
        self._failure = "the model is still being loaded"
        self._tried = Event()
        Thread(target=self._load, daemon=True).start()

    def filter_for(self, user: str | None) -> Filter:
        """Raises StoreError for as long as the model cannot be loaded."""
        if self._filter is None:
            self._tried.wait(STORE_PATIENCE)
        if self._filter is None:
            raise StoreError(self._failure)
        return self._filter.for_user(user)

    def _load(self) -> None:
        while self._filter is None:
            try:
                self._filter = self._loaded()
                if self._tried.is_set():
                    log("model recovered")
            except Exception as error:  # whatever it is, requests are answered with it until it passes
                if cause(error) != self._failure:
                    log("model unavailable", error=cause(error))
                self._failure = cause(error)
            self._tried.set()
            time.sleep(_RETRY_SECONDS)

    def _loaded(self) -> Filter:
        spam_filter = self._open_filter()
        try:
            spam_filter.load()
        except Exception:
            spam_filter.close()
            raise
        return spam_filter


class Conversation(Protocol):
    """One connection's protocol, as bytes in and bytes out."""

    finished: bool

    @property
    def in_flight(self) -> bool:
        """Whether a request has begun, which a stopping server must then finish."""

    def patience(self) -> float:
        """How many seconds from now the client's next bytes are waited for."""

    def receive(self, data: bytes) -> bytes:
        """Take the client's bytes, which are empty once it has no more, and give those to send."""

    def give_up(self, reason: str, *, temporary: bool = True) -> bytes:
        """End the conversation from our side, and give the last bytes to send."""
