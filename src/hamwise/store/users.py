"""The models of one store that are in memory: the shared one, and those of the users seen lately."""

from _thread import allocate_lock

from hamwise.errors import InputError
from hamwise.store.base import SHARED, Store
from hamwise.store.ledger import Ledger

_MOST_USERS = 2048
_MOST_TOKENS = 4_000_000  # in all users' models together: about 200 MB


def user_key(name: str | None) -> str:
    """A name is compared without case, and is only ever a value in the store, never a path."""
    if name is None:
        return SHARED
    key = name.strip().casefold()
    if not 0 < len(key) <= 320 or not key.isprintable():
        raise InputError(f"{name[:40]!r} is no user name; give 1 to 320 printable characters")
    return key


class Ledgers:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.shared = Ledger(store, SHARED)
        self.whole = False  # whether a user's first message loads all of their model
        self._recent: dict[str, tuple[Ledger, int]] = {}  # least recent first, with the size at its last use
        self._tokens = 0
        self._lock = allocate_lock()

    def of(self, user: str) -> Ledger:
        if user == SHARED:
            return self.shared
        with self._lock:
            ledger, counted = self._recent.pop(user) if user in self._recent else (Ledger(self.store, user), 0)
            self._recent[user] = ledger, len(ledger.model.table)
            self._tokens += len(ledger.model.table) - counted
            while len(self._recent) > 1 and (len(self._recent) > _MOST_USERS or self._tokens > _MOST_TOKENS):
                self._tokens -= self._recent.pop(next(iter(self._recent)))[1]
            return ledger
