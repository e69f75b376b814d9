"""One user's folder model in this process's memory, kept in step with their lessons. Imported only if they have one."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from hamwise.classifiers.folder import replay, training
from hamwise.classifiers.folder.model import FolderModel
from hamwise.classifiers.folder.scoring import FolderScorer
from hamwise.errors import StoreError
from hamwise.models import folder_cache
from hamwise.store.backend import StaleError
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson
from hamwise.store.writer import Writer

if TYPE_CHECKING:
    from hamwise.models.cached import CachedModel

_MOST_STEPS = 128  # a one-message command takes every step since the snapshot


class CachedFolderModel:
    """But for `current`, its methods are called within a session of its replica, so by one thread at a time.

    A change is made in memory before it is committed. If the commit fails, `follow` finds the store in another state,
    and loads that.
    """

    def __init__(self) -> None:
        self.model = FolderModel()
        self.whole = False  # or else the model is good only for the message that it was loaded for
        self._is_new = True
        self._state: folder_cache.State | None = None  # of the cache that the model equals, if any does
        self._position: tuple[int, int, int] | None = None  # of the lessons, when the two were last compared

    def current(self, replica: "CachedModel", tokens: bytes | None, *, caught_up: bool) -> FolderScorer | None:
        """Good for `tokens`, or for any message. A replica that has `caught_up` has brought a whole model along."""
        model = self.model
        if not (caught_up and self.whole) or (replica.store.private and self._position != replica.head.position):
            model = replica.transact(lambda reader: self.follow(reader, tokens))
            if self._state is None:
                with suppress(StoreError):  # someone who may not write, or cannot just now, still gets an answer
                    replica.transact(self._mend, write=True, wait=False)
        return FolderScorer(model) if any(model.lessons) else None

    def follow(self, reader: Reader, tokens: bytes | None = None) -> FolderModel:
        """Catch up with the archive. Only a first message is worth loading part of the snapshot for."""
        if not self.whole or self._position != reader.head.position:
            try:
                self._catch_up(reader, tokens if self._is_new or tokens == b"" else None)
            except StaleError:
                self._adopt(replay.replay(_history(reader.lessons())), None)
            self._position, self._is_new = reader.head.position, self._is_new and tokens == b""
        return self.model

    def misfiles(self, reader: Reader, tokens: bytes, folder: str) -> bool:
        """Whether this message would not be filed there."""
        model = self.follow(reader)
        return training.needs_correcting(model, model.select_tokens(tokens), model.numbers[folder])

    def extend(self, writer: Writer, batch: Sequence[Lesson], earlier: Mapping[bytes, Lesson]) -> None:
        """The draft appends `batch`. `earlier` has, by key, the lessons in force that it replaces."""
        if not (changes := replay.changes_by(batch, earlier)):
            return
        model = self.follow(writer.reader, batch[0].tokens if len(batch) == 1 else None)
        if replay.is_due(model, changes):
            self._replace(writer, replay.replay([*_history(writer.reader.lessons()), changes]))
            return
        state = self._state
        if state is None or state.steps + len(changes) > _MOST_STEPS:
            state, model = None, self.follow(writer.reader)
        self._state = self._position = None
        steps = replay.follow(model, changes)
        if state:
            self._state = folder_cache.add_steps(writer, state, steps)
        else:
            self._replace(writer, model)

    def rewrite(self, writer: Writer, stored: Sequence[Lesson], wanted: Sequence[Lesson]) -> None:
        """The draft holds `wanted` in place of all that is `stored`."""
        history = _history(wanted)
        if history != _history(stored):
            self._replace(writer, replay.replay(history))

    def _catch_up(self, reader: Reader, tokens: bytes | None) -> None:
        if not reader.head.sorting_bytes:
            self._adopt(FolderModel(), None)
            return
        state = folder_cache.read_state(reader)
        steps = folder_cache.steps_between(reader, self._state, state) if self.whole and self._state else None
        if steps is None:
            self.model, self.whole = folder_cache.load(reader, state, tokens)
        for step in steps or ():
            step.take(self.model)
        self._state = state

    def _mend(self, reader: Reader) -> None:
        if reader.head.sorting_bytes and reader.head.position == self._position:
            writer = Writer(reader)
            self._state = folder_cache.write_snapshot(writer, self.model)
            writer.commit()

    def _replace(self, writer: Writer, model: FolderModel) -> None:
        self._adopt(model, folder_cache.write_snapshot(writer, model))
        self._position = None

    def _adopt(self, model: FolderModel, state: folder_cache.State | None) -> None:
        self.model, self._state, self.whole = model, state, True


def _history(lessons: Iterable[Lesson]) -> list[list[replay.Change]]:
    return replay.history(lesson for lesson in lessons if not lesson.aged_by)
