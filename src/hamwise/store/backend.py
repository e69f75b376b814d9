"""All that a store must do: keep a head and a few tables of named values for each user, and change them atomically."""

import time
from collections.abc import Callable, Collection, Mapping, MutableMapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Final, Protocol, TypeVar

from hamwise.errors import StoreError
from hamwise.store.spool import Spool

Name = TypeVar("Name", int, bytes)
Answer = TypeVar("Answer")

FORMAT_VERSION: Final = 2
SHARED: Final = ""  # the user whose lessons count for everyone

LESSONS: Final = "lessons"  # a lesson's number to all of it but its tokens
BUNDLES: Final = "bundles"  # the lessons' tokens
SPAM_CACHE: Final = "cache"  # the spam model
FOLDER_CACHE: Final = "sorting"  # the model of the user's folders
SENDERS: Final = "senders"  # who is trusted, blocked or written to
KEYS: Final = "keys"  # a message's identity to the number of its latest lesson
REPUTATION: Final = "accused"  # the record of senders

NUMBERED: Final = (LESSONS, BUNDLES, SPAM_CACHE, FOLDER_CACHE)
NAMED: Final = (SENDERS, KEYS, REPUTATION)
DERIVED: Final = (SPAM_CACHE, FOLDER_CACHE, KEYS, REPUTATION)  # these can be made again from the rest
NUMBERS: Final = 1 << 36  # every number in a table is below this

_ATTEMPTS = 200


class ConflictError(StoreError):
    """Another writer changed the model during a session. Nothing was written; begin again."""


class StaleError(StoreError):
    """A derived table is damaged, missing, or the work of another learner."""


class Edits:
    """Tables are cleared first, then values are deleted, then put."""

    def __init__(self) -> None:
        self.cleared: set[str] = set()
        self.deleted: dict[str, list[Any]] = {table: [] for table in NUMBERED + NAMED}
        self.put: dict[str, MutableMapping[Any, bytes]] = {table: {} for table in NUMBERED + NAMED}
        self.put[BUNDLES] = Spool()


class Session(Protocol):
    """One user's data. Values are as they were found: the caller checks them."""

    @property
    def head(self) -> bytes:
        """Empty if the user has nothing."""

    def get(self, table: str, names: Collection[Name]) -> Mapping[Name, bytes]:
        """Those that exist."""

    def all(self, table: str) -> Mapping[Any, bytes]: ...

    def latest_head(self) -> bytes:
        """It differs from `head` if the store cannot hold its data still, and a writer came by."""

    def commit(self, head: bytes, edits: Edits) -> None:
        """Apply all, durably, or nothing. An empty head erases the user. This is a session's last call."""


class Store(Protocol):
    location: str  # safe to show: it holds no credentials
    remote: bool  # whether asking for news is too slow to do for every message
    private: bool  # whether it lives in this process alone

    def session(self, user: str, *, write: bool = False, wait: bool = True) -> AbstractContextManager[Session]: ...

    def revisions(self, users: Sequence[str]) -> Sequence[object]:
        """Each equals an earlier answer only if that user's data is unchanged. Cheaper than a session."""

    def users(self) -> list[str]: ...

    def size(self) -> int | None:
        """Bytes on disk, where that can be known."""

    def warnings(self) -> list[str]: ...

    def close(self) -> None: ...


def retrying(store: Store, user: str, work: Callable[[Session], Answer], *, write: bool, wait: bool = True) -> Answer:
    """Run `work` in a session, and again whenever another writer gets in its way."""
    for attempt in range(_ATTEMPTS):
        try:
            with store.session(user, write=write, wait=wait) as session:
                return work(session)
        except ConflictError:
            time.sleep(min(attempt, 20) / 200)
    raise StoreError(f"{store.location} keeps changing under this command; try again later")


def overwrite(store: Store, user: str, head: bytes, edits: Edits) -> None:
    """Replace all that is stored for this user, without reading it."""
    retrying(store, user, lambda session: session.commit(head, edits), write=True)


def damaged(location: str) -> StoreError:
    return StoreError(f"{location} is damaged or has lost lessons; restore a backup, or move it away and train again")


def check_versions(location: str, store_format: int, tokeniser: int, our_tokeniser: int) -> None:
    if not 1 <= store_format <= FORMAT_VERSION or tokeniser != our_tokeniser:
        raise StoreError(
            f"{location} was written by a newer hamwise (format {store_format}, tokeniser {tokeniser}; this one reads "
            f"format {FORMAT_VERSION}, tokeniser {our_tokeniser}); upgrade hamwise"
        )
