"""The models of one store that are in memory: the shared one, and those of the users seen lately."""

from threading import Lock

from hamwise.errors import InputError
from hamwise.models.user_model import UserModel
from hamwise.store.backend import SHARED, Store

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


class ModelPool:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.shared = UserModel(store, SHARED)
        self.whole = False  # whether a user's first message loads all of their model
        self._recent: dict[str, UserModel] = {}  # least recent first
        self._lock = Lock()

    def of(self, user: str) -> UserModel:
        if user == SHARED:
            return self.shared
        with self._lock:
            if user not in self._recent:
                self._evict()
                self._recent[user] = UserModel(self.store, user)
            user_model = self._recent[user] = self._recent.pop(user)
            return user_model

    def _evict(self) -> None:
        tokens = sum(len(user_model.spam.model.table) for user_model in self._recent.values())
        while len(self._recent) >= _MOST_USERS or tokens > _MOST_TOKENS:
            tokens -= len(self._recent.pop(next(iter(self._recent))).spam.model.table)
