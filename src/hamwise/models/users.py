"""The models of one store that are in memory: the shared one, and those of the users seen lately."""

import time
from threading import Lock, Thread

from hamwise.errors import InputError, StoreError
from hamwise.models.user_model import REMOTE_SECONDS, UserModel
from hamwise.store.backend import SHARED, Store

_MOST_WHOLE = 64  # users; the others' models are packed
_MOST_TOKENS = 2_000_000  # in the whole models together: about 100 MB
_MOST_PACKED_BYTES = 150_000_000
_BYTES_A_USER = 15_000  # beside the packed counts
_USERS_A_QUESTION = 40  # asking a remote store about so many users at once costs what asking about one alone does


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
        # Least recent first.
        self._recent: dict[str, UserModel] = {}
        self._packed: dict[str, tuple[UserModel, int]] = {}  # with its bytes
        self._packed_bytes = 0
        self._lock, self._sweeping = Lock(), Lock()
        self._questions, self._counted_since = 0, 0.0

    def of(self, user: str) -> UserModel:
        if user == SHARED:
            return self.shared
        with self._lock:
            if user in self._recent:
                user_model = self._recent[user] = self._recent.pop(user)
                return user_model
            if user in self._packed:
                user_model, size = self._packed.pop(user)
            else:
                user_model, size = UserModel(self.store, user, self._count_question), 0
            if user_model.packed and not user_model.spam.whole:
                self._packed[user] = user_model, size
            else:
                self._packed_bytes -= size
                self._make_room()
                self._recent[user] = user_model
            return user_model

    def _count_question(self) -> None:
        """Once asking for each user's news has cost as much as asking for everybody's, do that."""
        if (now := time.monotonic()) > self._counted_since + REMOTE_SECONDS:
            self._questions, self._counted_since = 0, now
        self._questions += 1
        is_due = self._questions > 1 + (len(self._recent) + len(self._packed)) / _USERS_A_QUESTION
        if is_due and self._sweeping.acquire(blocking=False):
            self._questions = 0
            Thread(target=self._sweep, daemon=True).start()

    def _sweep(self) -> None:
        try:
            with self._lock:
                held = [*self._recent.values(), *(user_model for user_model, _ in self._packed.values())]
            asked = time.monotonic()
            for user_model, revision in zip(held, self.store.revisions([one.user for one in held]), strict=True):
                user_model.heard(revision, asked)
        except StoreError:
            pass  # each model then asks for itself
        finally:
            self._sweeping.release()

    def _make_room(self) -> None:
        tokens = sum(len(user_model.spam.model.table) for user_model in self._recent.values())
        while len(self._recent) >= _MOST_WHOLE or tokens > _MOST_TOKENS:
            oldest = self._recent.pop(next(iter(self._recent)))
            tokens -= len(oldest.spam.model.table)
            if (copy := oldest.packed_copy()) and copy.packed:
                size = sum(map(len, copy.packed)) + _BYTES_A_USER
                self._packed[copy.user] = copy, size
                self._packed_bytes += size
        while self._packed_bytes > _MOST_PACKED_BYTES:
            self._packed_bytes -= self._packed.pop(next(iter(self._packed)))[1]
