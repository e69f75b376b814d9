"""One user's models in this process's memory, and the transactions that keep them in step with the store."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any, TypeVar

from hamwise.classifiers.spam.model import Model
from hamwise.classifiers.spam.replay import replay
from hamwise.errors import StoreError
from hamwise.models.cached import CachedModel
from hamwise.models.held_senders import HeldSenders, follow_senders
from hamwise.models.spam import CachedSpamModel, Packed
from hamwise.store.backend import Edits, StaleError, Store, overwrite, retrying
from hamwise.store.reader import Reader
from hamwise.store.records import Manifest, not_aged

if TYPE_CHECKING:
    from hamwise.classifiers.folder.model import FolderModel
    from hamwise.models.folder import CachedFolderModel

Answer = TypeVar("Answer")

REMOTE_SECONDS = 0.25  # how often a remote store is asked for news, and how long a message waits for them
_UNSEEN = Manifest(generation=-1)
_UNKNOWN = object()


class UserModel:
    def __init__(self, store: Store, user: str, on_asking: Callable[[], None] = lambda: None) -> None:
        self.store, self.user = store, user
        self._on_asking = on_asking  # called when a remote store is asked for this user's news
        self.manifest = _UNSEEN  # as it was when the spam model last caught up
        self.spam = CachedSpamModel()
        self.packed: Packed | None = None  # stands in for the spam model of `manifest`, until that is whole again
        self.cached: list[CachedModel[Any, Any]] = [self.spam]  # and the folder model, once it has been needed
        self.senders: HeldSenders | None = None
        self._busy = Lock()  # held by the one thread that may change what is in memory
        self._next_check = 0.0
        self._revision = _UNKNOWN  # of the store, before it was last asked for news

    @cached_property
    def folders(self) -> "CachedFolderModel":
        """For use within a transaction."""
        from hamwise.models.folder import CachedFolderModel

        self.cached.append(folders := CachedFolderModel())
        return folders

    def current(self, tokens: bytes | None = None) -> Model:
        """The latest spam model, with at least the counts of `tokens`; with all counts if none are given.

        Once the whole model is in memory, it serves while the store is busy or away.
        """
        if self.spam.whole:
            self.packed = None
            self._look_for_news()
            return self.spam.model
        if self.packed and tokens is not None:
            self._look_for_news()
            if packed := self.packed:
                return self.spam.unpacked(packed, tokens)
        with self._busy:
            self._refresh(self.spam, tokens, wait=True)
            self.packed = None
            return self.spam.model

    def heard(self, revision: object, asked: float) -> None:
        """The store had this revision when it was asked. If that is no news, there is no need to ask again yet."""
        if revision == self._revision:
            self._next_check = max(self._next_check, asked + REMOTE_SECONDS)

    def packed_copy(self) -> "UserModel | None":
        """None if the model is not whole or is in use. This one stays as it is, for any thread that holds it."""
        if not self.spam.whole or not self._busy.acquire(blocking=False):
            return None
        try:
            if self.spam.position != self.manifest.position:
                return None
            copy = UserModel(self.store, self.user, self._on_asking)
            copy.manifest, copy.packed, copy.senders = self.manifest, self.spam.packed(), self.senders
            copy._revision, copy._next_check = self._revision, self._next_check
            return copy
        finally:
            self._busy.release()

    def current_folders(self, tokens: bytes | None, *, caught_up: bool) -> "FolderModel | None":
        """Good for `tokens`, or for any message. If `current` has `caught_up`, a whole model has come along."""
        if not (self.manifest if caught_up else self.transact(lambda reader: reader.manifest)).folder_cache_bytes:
            return None
        folders = self.folders
        if caught_up and folders.whole and not (self.store.private and folders.position != self.manifest.position):
            return folders.model
        with self._busy:
            self._refresh(folders, tokens, wait=True)
            return folders.model

    def added_since(self, model: Model, changes: int) -> list[tuple[bytes, bool]]:
        """Empty unless all that has happened to `model` since its table had this many changes is a few new lessons."""
        gained = model.table.changes - changes
        steps = list(self.spam.recent)[-gained:] if gained and model is self.spam.model else []
        return [] if any(step.withdrawn for step in steps) else [(step.added.tokens, step.added.spam) for step in steps]

    def transact(self, work: Callable[[Reader], Answer], *, write: bool = False) -> Answer:
        """Run `work` in a session; again if another writer got in its way, or once a stale cache has been rebuilt."""
        with self._busy:
            try:
                return self._attempt(work, write=write)
            except StaleError:
                self._attempt(self._rebuild, write=True)
                return self._attempt(work, write=write)

    def follow(self, reader: Reader, tokens: bytes | None = None) -> None:
        """Catch the spam model up, and with it all else that is wholly in memory."""
        is_first_message = self.manifest is _UNSEEN and tokens is not None
        self.spam.follow(reader, tokens)
        self.manifest = reader.manifest
        for cached in self.cached:
            if cached.whole:
                cached.follow(reader)
        if self.spam.whole and not is_first_message:
            self.senders = follow_senders(self.senders, reader)

    def erase(self) -> int:
        """This works even on a damaged model. Gives the number of messages."""
        count = 0
        with suppress(StoreError):
            count = len({lesson.key for lesson in self.transact(Reader.lessons)})
        with self._busy:
            overwrite(self.store, self.user, b"", Edits())
            self.manifest, self._revision, self.packed = _UNSEEN, _UNKNOWN, None
            self.spam.adopt(Model(), None, None, whole=False)
        return count

    def _refresh(self, wanted: CachedModel[Any, Any], tokens: bytes | None, *, wait: bool) -> None:
        """Someone who may not rebuild a stale cache, or cannot just now, still gets an answer from the lessons."""

        def from_cache(reader: Reader) -> None:
            (self if wanted is self.spam else wanted).follow(reader, tokens)

        def from_lessons(reader: Reader) -> None:
            for cached in self.cached:
                if cached is wanted or cached.whole:
                    try:
                        cached.follow(reader, tokens if cached is wanted else None)
                    except StaleError:
                        cached.adopt(cached.replay(reader.lessons()), None, reader.manifest)
            self.manifest = reader.manifest

        try:
            self._attempt(from_cache, wait=wait)
        except StaleError:
            with suppress(StoreError):
                self._attempt(self._rebuild, write=True, wait=False)
            self._attempt(from_lessons, wait=wait)

    def _rebuild(self, reader: Reader) -> None:
        """Make every derived table again from the lessons. The models are good even if they cannot be stored."""
        from hamwise.store.writer import Writer

        lessons, writer = reader.lessons(), Writer(reader)
        writer.reindex(lessons)
        replayed = replay(not_aged(lessons))
        self.spam.adopt(replayed.model, self.spam.write_snapshot(writer, replayed), reader.manifest)
        if reader.manifest.folder_cache_bytes:
            self.folders.replace(writer, self.folders.replay(lessons))
            self.folders.position = reader.manifest.position
        self.manifest = reader.manifest
        writer.commit()
        self.manifest = writer.manifest

    def _attempt(self, work: Callable[[Reader], Answer], *, write: bool = False, wait: bool = True) -> Answer:
        if write:  # one that fails leaves the store as it was, but perhaps not what is in memory
            self._revision, self.packed = _UNKNOWN, None
        user, location = self.user, self.store.location
        return retrying(self.store, user, lambda session: work(Reader(session, user, location)), write=write, wait=wait)

    def _look_for_news(self) -> None:
        if self.store.private or time.monotonic() < self._next_check or not self._busy.acquire(blocking=False):
            return
        if self.store.remote:
            checker = Thread(target=self._check, daemon=True)
            checker.start()
            checker.join(REMOTE_SECONDS)
            self._on_asking()
        else:
            self._check()

    def _check(self) -> None:
        try:
            if (revision := self.store.revisions([self.user])[0]) != self._revision:
                if not self.packed or self._attempt(lambda reader: reader.manifest, wait=False) != self.manifest:
                    self._refresh(self.spam, None, wait=False)
                    self.packed = None
                self._revision = revision
        except StoreError:
            pass  # the last known model keeps mail flowing; teaching and `status` report the failure
        finally:
            self._next_check = time.monotonic() + REMOTE_SECONDS if self.store.remote else 0.0
            self._busy.release()
