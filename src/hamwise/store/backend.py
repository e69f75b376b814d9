"""All that a store must do: keep a head and a few shelves of named values for each user, and change them atomically."""

from collections.abc import Collection, Mapping, MutableMapping
from contextlib import AbstractContextManager
from typing import Any, Final, Protocol, TypeVar

from hamwise.errors import StoreError
from hamwise.store.spool import Spool

Name = TypeVar("Name", int, bytes)

FORMAT_VERSION: Final = 2
SHARED: Final = ""  # the user whose lessons count for everyone

LESSONS: Final = "lessons"  # a lesson's number to all of it but its tokens
BUNDLES: Final = "bundles"  # the lessons' tokens
CACHE: Final = "cache"  # the model
SORTING: Final = "sorting"  # the model of the user's folders
SENDERS: Final = "senders"  # who is trusted, blocked or written to
KEYS: Final = "keys"  # a message's identity to the number of its latest lesson
ACCUSED: Final = "accused"  # a sender's hash to the number of their messages that stand as spam

NUMBERED: Final = (LESSONS, BUNDLES, CACHE, SORTING)
NAMED: Final = (SENDERS, KEYS, ACCUSED)
DERIVED: Final = (CACHE, SORTING, KEYS, ACCUSED)  # these can be made again from the lessons
NUMBERS: Final = 1 << 36  # every number on a shelf is below this


class ConflictError(StoreError):
    """Another writer changed the model during a session. Nothing was written; begin again."""


class StaleError(StoreError):
    """A derived shelf is damaged, missing, or the work of another learner."""


class Edits:
    """Shelves are cleared first, then values are deleted, then put."""

    def __init__(self) -> None:
        self.cleared: set[str] = set()
        self.deleted: dict[str, list[Any]] = {table_name: [] for table_name in NUMBERED + NAMED}
        self.put: dict[str, MutableMapping[Any, bytes]] = {table_name: {} for table_name in NUMBERED + NAMED}
        self.put[BUNDLES] = Spool()


class Session(Protocol):
    """One user's data. Values are as they were found: the caller checks them."""

    @property
    def head(self) -> bytes:
        """Empty if the user has nothing."""

    def get(self, table_name: str, names: Collection[Name]) -> Mapping[Name, bytes]:
        """Those that exist."""

    def all(self, table_name: str) -> Mapping[Any, bytes]: ...

    def latest_head(self) -> bytes:
        """It differs from `head` if the store cannot hold its data still, and a writer came by."""

    def commit(self, head: bytes, edits: Edits) -> None:
        """Apply all, durably, or nothing. An empty head erases the user. This is a session's last call."""


class Store(Protocol):
    location: str  # safe to show: it holds no credentials
    remote: bool  # whether asking for news is too slow to do for every message
    private: bool  # whether it lives in this process alone

    def session(self, user: str, *, write: bool = False, wait: bool = True) -> AbstractContextManager[Session]: ...

    def revision(self) -> object:
        """Equal to an earlier answer only if nothing has changed since. Far cheaper than a session; never waits."""

    def users(self) -> list[str]: ...

    def size(self) -> int | None:
        """Bytes on disk, where that can be known."""

    def warnings(self) -> list[str]: ...

    def close(self) -> None: ...


def damaged(location: str) -> StoreError:
    return StoreError(f"{location} is damaged or has lost lessons; restore a backup, or move it away and train again")


def check_versions(location: str, store_format: int, tokeniser: int, our_tokeniser: int) -> None:
    if not 1 <= store_format <= FORMAT_VERSION or tokeniser != our_tokeniser:
        raise StoreError(
            f"{location} was written by a newer hamwise (format {store_format}, tokeniser {tokeniser}; this one reads "
            f"format {FORMAT_VERSION}, tokeniser {our_tokeniser}); upgrade hamwise"
        )
