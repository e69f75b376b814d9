"""One user's counts in this process's memory, kept in step with the store."""

import struct
import time
from _thread import allocate_lock
from collections.abc import Callable
from typing import TypeVar

from hamwise.errors import StoreError
from hamwise.kernel import native
from hamwise.learner.model import Model
from hamwise.lessons.base import ConflictError, Head, Session, Store

Answer = TypeVar("Answer")

TAIL_LESSONS = 128  # a one-message command reads the whole tail: about 5 ms at this length
_REMOTE_SECONDS = 0.25  # how often a remote store is asked for news, and how long a message waits for them
_ATTEMPTS = 200


class Replica:
    def __init__(self, store: Store, user: str) -> None:
        self.store, self.user = store, user
        self.model = Model()
        self.head = Head(fit=-1)
        self.busy = allocate_lock()  # held by the one thread that may change the replica
        self.whole = False  # or else the model has only the counts that one message needed
        self._next_check = 0.0

    def current(self, tokens: bytes | None = None) -> Model:
        """The latest model, with at least the counts of `tokens`; with all counts if none are given.

        Once the whole model is in memory, it serves while the store is busy or away.
        """
        if not self.whole:
            return self.transact(lambda session: self.follow(session, tokens))
        if self.store.private or time.monotonic() < self._next_check or not self.busy.acquire(blocking=False):
            return self.model
        if self.store.remote:
            from threading import Thread

            checker = Thread(target=self._check, daemon=True)
            checker.start()
            checker.join(_REMOTE_SECONDS)
        else:
            self._check()
        return self.model

    def transact(self, work: Callable[[Session], Answer], *, write: bool = False) -> Answer:
        """Run `work` in a session, again if another writer got in its way."""
        with self.busy:
            for attempt in range(_ATTEMPTS):
                try:
                    with self.store.session(self.user, write=write) as session:
                        return work(session)
                except ConflictError:
                    time.sleep(min(attempt, 20) / 200)
        raise StoreError(f"{self.store.location} keeps changing under this command; try again later")

    def follow(self, session: Session, tokens: bytes | None = None) -> Model:
        """Catch up with the session's head. Only a first message is worth loading part of the snapshot for."""
        try:
            if not self._follow_tail(session):
                self._load(session, tokens if self.head.fit == -1 else None)
        except (ValueError, TypeError, struct.error) as error:
            raise StoreError(f"{self.store.location} is damaged ({error}); restore a backup") from error
        return self.model

    def adopt(self, model: Model, head: Head) -> None:
        self.model, self.head, self.whole = model, head, True

    def _check(self) -> None:
        try:
            with self.store.session(self.user, wait=False) as session:
                self.follow(session)
        except StoreError:
            pass  # the last known model keeps mail flowing; teaching and `status` report the failure
        finally:
            self._next_check = time.monotonic() + _REMOTE_SECONDS if self.store.remote else 0.0
            self.busy.release()

    def _follow_tail(self, session: Session) -> bool:
        head, mine = session.head, self.head
        if not self.whole or head.fit != mine.fit or not 0 <= head.last - mine.last <= 2 * TAIL_LESSONS:
            return False
        if (head.last, head.batch) != (mine.last, mine.batch):
            # A failover or a restored backup can put another lesson under the number that we saw last.
            tail = session.lessons(after=max(mine.last - 1, 0))
            if not tail or (tail[0].number, tail[0].batch) != (mine.last, mine.batch):
                return False
            self.model.add_all(tail[1:])
        self.head = head
        return True

    def _load(self, session: Session, tokens: bytes | None) -> None:
        head = session.head
        model = Model.from_summary(head.summary)
        pages = None if tokens is None else native.pages_of(tokens, head.page_bits)
        if pages is not None and 2 * len(pages) > 1 << head.page_bits:
            pages = None
        tail = session.lessons(after=head.snapshot)
        if tokens is None or pages is None:
            model.table.reserve(head.snapshot_tokens)
        else:
            model.table.reserve(len(tokens))  # sparse, so that the pages' other tokens are turned away quickly
            model.table.add(tokens, False, 0, 0)
        for page in session.pages(pages):
            model.table.load(page, pages is None)
        model.add_all(tail)
        self.model, self.head, self.whole = model, head, pages is None
