"""The cached folder model. Its state is a record of its own. Imported only for a user who has taught folders."""

import struct
from collections.abc import Mapping, Sequence

from hamwise.classifiers.folder import constants, replay, training
from hamwise.classifiers.folder.model import FolderModel
from hamwise.classifiers.folder.replay import Step
from hamwise.models.cached import CachedModel
from hamwise.models.snapshot import EXTRA, Cache, CacheState, version_of
from hamwise.store.backend import FOLDER_CACHE
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson, not_aged
from hamwise.store.writer import Writer

_STATE = struct.Struct("<6q")
_STEP = struct.Struct("<?II")
_GRADIENT = struct.Struct("<Ii")


class CachedFolderModel(CachedModel[FolderModel, Step]):
    """A change is made in memory before it is committed. If that fails, `follow` finds another state, and loads it."""

    def __init__(self) -> None:
        super().__init__(Cache(FOLDER_CACHE, version_of(constants)))

    def replay(self, lessons: Sequence[Lesson]) -> FolderModel:
        return replay.replay(_history(lessons))

    def misfiles(self, reader: Reader, tokens: bytes, folder: str) -> bool:
        """Whether this message would not be filed there."""
        model = self.follow(reader)
        return training.needs_correcting(model, model.select_tokens(tokens), model.numbers[folder])

    def extend(self, writer: Writer, batch: Sequence[Lesson], earlier: Mapping[bytes, Lesson]) -> None:
        """The writer has appended `batch`. `earlier` has, by key, the lessons in force that it replaces."""
        if not (changes := replay.changes_by(batch, earlier)):
            return
        reader, tokens = writer.reader, batch[0].tokens if len(batch) == 1 else None
        if not (state := self.extensible_state(reader)) or replay.is_due(self.follow(reader, tokens), changes):
            self.replace(writer, replay.replay([*_history(reader.lessons()), changes]))
            return
        self.state = self.position = None
        self.state, size = self.cache.append(writer, state, list(map(_pack, replay.follow(self.model, changes))))
        _save(writer, self.state, writer.manifest.folder_cache_bytes + size)

    def rewrite(self, writer: Writer, stored: Sequence[Lesson], wanted: Sequence[Lesson]) -> None:
        """The writer holds `wanted` in place of all that is `stored`."""
        if (history := _history(wanted)) != _history(stored):
            self.replace(writer, replay.replay(history))

    def replace(self, writer: Writer, model: FolderModel) -> None:
        """Without folders, nothing is stored."""
        writer.clear(FOLDER_CACHE)
        writer.set(folder_cache_bytes=0)
        self.adopt(model, self._fold(writer, model, None) if model.names else None, None)

    def _new_model(self, summary: bytes = b"") -> FolderModel:
        return FolderModel.from_summary(summary) if summary else FolderModel()

    def _stored_state(self, reader: Reader) -> CacheState | None:
        if not reader.manifest.folder_cache_bytes:
            return None
        if len(record := reader.need(FOLDER_CACHE, [EXTRA])[EXTRA]) != _STATE.size:
            reader.fail(FOLDER_CACHE)
        return CacheState(*_STATE.unpack(record))

    def _select(self, model: FolderModel, tokens: bytes) -> bytes:
        return model.select_tokens(tokens)

    def _fill(self, reader: Reader, state: CacheState, model: FolderModel, pages: Sequence[int], _: int, /) -> None:
        for some in self.cache.pages(reader, state, pages):
            for page in some.values():
                model.table.load(page)

    def _fold(self, writer: Writer, model: FolderModel, state: CacheState | None) -> CacheState:
        state, size = self.cache.replace(writer, self._snapshot_of(model), state)
        _save(writer, state, size)
        return state

    def _unpack(self, number: int, record: bytes) -> Step:
        joins, name_length, gradients_length = _STEP.unpack_from(record)
        name_end = _STEP.size + name_length
        gradients = list(_GRADIENT.iter_unpack(record[name_end : name_end + gradients_length]))
        return Step(record[_STEP.size : name_end].decode(), joins, record[name_end + gradients_length :], gradients)


def _pack(step: Step) -> bytes:
    name, gradients = step.folder.encode(), b"".join(_GRADIENT.pack(*gradient) for gradient in step.gradients)
    return _STEP.pack(step.joins, len(name), len(gradients)) + name + gradients + step.tokens


def _save(writer: Writer, state: CacheState, size: int) -> None:
    writer.put(FOLDER_CACHE, EXTRA, _STATE.pack(*state))
    writer.set(folder_cache_bytes=size)


def _history(lessons: Sequence[Lesson]) -> list[list[replay.Change]]:
    return replay.history(not_aged(lessons))
