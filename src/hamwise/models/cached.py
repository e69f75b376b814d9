"""One user's model in this process's memory, kept in step with the store."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Lock, Thread
from typing import TYPE_CHECKING, TypeVar

from hamwise.classifiers.spam.model import Model
from hamwise.errors import StoreError
from hamwise.models import snapshot
from hamwise.models.replay import Replayed, Schedule, Step, replay
from hamwise.store.backend import ACCUSED, CACHE, SORTING, ConflictError, Edits, Session, StaleError, Store
from hamwise.store.reader import Reader
from hamwise.store.records import Manifest
from hamwise.store.writer import Writer

if TYPE_CHECKING:
    from hamwise.models.folder import CachedFolderModel

Answer = TypeVar("Answer")

TAIL_LESSONS = 128  # a one-message command takes every step since the snapshot: about 3 ms at this length
_REMOTE_SECONDS = 0.25  # how often a remote store is asked for news, and how long a message waits for them
_ATTEMPTS = 200
_UNSEEN = Manifest(edition=-1)


class CachedModel:
    def __init__(self, store: Store, user: str) -> None:
        self.store, self.user = store, user
        self.learner = snapshot.learner_version()
        self.model, self.schedule, self.head = Model(), Schedule(), _UNSEEN
        self.whole = False  # or else the model has only the counts that one message needed
        self.recent: deque[Step] = deque(maxlen=8)  # the last steps that this very model took
        self.senders: tuple[int, dict[bytes, bytes], set[bytes]] | None = None  # edition, records and the accused
        self._busy = Lock()  # held by the one thread that may change the replica
        self._next_check = 0.0
        self._revision: object = None  # of the store, before it was last asked for news
        self._sorter: CachedFolderModel | None = None

    @property
    def folder_model(self) -> "CachedFolderModel":
        """The model of the user's folders."""
        from hamwise.models.folder import CachedFolderModel

        self._sorter = self._sorter or CachedFolderModel()
        return self._sorter

    def current(self, tokens: bytes | None = None) -> Model:
        """The latest model, with at least the counts of `tokens`; with all counts if none are given.

        Once the whole model is in memory, it serves while the store is busy or away.
        """
        if not self.whole:
            with self._busy:
                return self._refresh(tokens, wait=True)
        if self.store.private or time.monotonic() < self._next_check or not self._busy.acquire(blocking=False):
            return self.model
        if self.store.remote:
            checker = Thread(target=self._check, daemon=True)
            checker.start()
            checker.join(_REMOTE_SECONDS)
        else:
            self._check()
        return self.model

    def added_since(self, model: Model, changes: int) -> list[tuple[bytes, bool]]:
        """Empty unless all that has happened to `model` since its table had this many changes is a few new lessons."""
        gained = model.table.changes - changes
        steps = list(self.recent)[-gained:] if gained and model is self.model else []
        return [] if any(step.withdrawn for step in steps) else [(step.added.tokens, step.added.spam) for step in steps]

    def transact(self, work: Callable[[Reader], Answer], *, write: bool = False, wait: bool = True) -> Answer:
        """Run `work` in a session; again if another writer got in its way, or once a stale cache has been mended."""
        with self._busy:
            try:
                return self._attempt(work, write=write, wait=wait)
            except StaleError:
                self._mend(wait=wait)
                return self._attempt(work, write=write, wait=wait)

    def overwrite(self, head: bytes, edits: Edits) -> None:
        """Replace all that is stored for this user, without reading it."""
        with self._busy:
            try:
                self._retry(lambda session: session.commit(head, edits), write=True)
            except StaleError:  # the store has only now found that it must replace a table
                self._retry(lambda session: session.commit(head, edits), write=True)
            self.model, self.head, self.whole = Model(), _UNSEEN, False

    def follow(self, reader: Reader, tokens: bytes | None = None) -> Model:
        """Catch up with the archive. Only a first message is worth loading part of the snapshot for."""
        head, first = reader.head, self.head is _UNSEEN
        if not head.lessons:
            self.adopt(Replayed(Model(), Schedule(), {}), head)
        elif not (self.whole and self._follow_steps(reader)):
            if head.learner != self.learner:
                reader.fail(CACHE)
            self.model, self.schedule, self.whole = snapshot.load(reader, tokens if first else None)
            self.recent.clear()
        self.head = head
        if self.whole and not (first and tokens is not None):
            self._follow_senders(reader)
        self._follow_folders(reader)
        return self.model

    def adopt(self, replayed: Replayed, head: Manifest) -> None:
        self.model, self.schedule, self.head, self.whole = replayed.model, replayed.schedule, head, True
        self.recent.clear()

    def take(self, steps: Sequence[Step], head: Manifest) -> None:
        for step in steps:
            step.take(self.model)
        self.recent += steps
        self.schedule, self.head = self.schedule.after([step.added.spam for step in steps]), head

    def _refresh(self, tokens: bytes | None, *, wait: bool) -> Model:
        def in_memory(reader: Reader) -> Model:
            if not self.whole or reader.head.position != self.head.position:
                self.adopt(replay(reader.lessons()), reader.head)
            self._follow_folders(reader)
            return self.model

        try:
            return self._attempt(lambda reader: self.follow(reader, tokens), wait=wait)
        except StaleError:
            with suppress(StoreError):  # someone who may not write, or cannot just now, still gets a verdict
                self._mend(wait=False)
            return self._attempt(in_memory, wait=wait)

    def _mend(self, *, wait: bool) -> None:
        """Make every derived shelf again from the lessons."""

        def work(reader: Reader) -> None:
            lessons, writer = reader.lessons(), Writer(reader)
            replayed = replay(lessons)
            self.adopt(replayed, reader.head)
            writer.reindex(lessons)
            writer.clear(SORTING)
            snapshot.write_snapshot(writer, replayed, self.learner)
            writer.commit()
            self.head = writer.head

        try:
            self._attempt(work, write=True, wait=wait)
        except StaleError:  # the store has only now found that it must replace a table
            self._attempt(work, write=True, wait=wait)

    def _attempt(self, work: Callable[[Reader], Answer], *, write: bool = False, wait: bool = True) -> Answer:
        return self._retry(lambda it: work(Reader(it, self.user, self.store.location)), write=write, wait=wait)

    def _retry(self, work: Callable[[Session], Answer], *, write: bool, wait: bool = True) -> Answer:
        if write:  # one that fails leaves the store as it was, but perhaps not what is in memory
            self._revision = None
        for attempt in range(_ATTEMPTS):
            try:
                with self.store.session(self.user, write=write, wait=wait) as session:
                    return work(session)
            except ConflictError:
                time.sleep(min(attempt, 20) / 200)
        raise StoreError(f"{self.store.location} keeps changing under this command; try again later")

    def _check(self) -> None:
        try:
            if (revision := self.store.revision()) != self._revision:
                self._refresh(None, wait=False)
                self._revision = revision
        except StoreError:
            pass  # the last known model keeps mail flowing; teaching and `status` report the failure
        finally:
            self._next_check = time.monotonic() + _REMOTE_SECONDS if self.store.remote else 0.0
            self._busy.release()

    def _follow_steps(self, reader: Reader) -> bool:
        """Unchanged lessons need no cache at all, so hosts with different learners do not take turns to rebuild it."""
        head, mine = reader.head, self.head
        if head.position == mine.position:
            return True
        if (head.edition, head.learner) != (mine.edition, self.learner) or head.last - mine.last > 2 * TAIL_LESSONS:
            return False
        if steps := snapshot.steps_after(reader, mine.last, mine.batch):
            self.take(steps, head)
        return bool(steps)

    def _follow_folders(self, reader: Reader) -> None:
        if self._sorter and self._sorter.whole:
            self._sorter.follow(reader)

    def _follow_senders(self, reader: Reader) -> None:
        edition = reader.head.senders_edition
        if reader.head.senders and (self.senders is None or self.senders[0] != edition):
            self.senders = edition, reader.senders(), set(reader.everything(ACCUSED))
