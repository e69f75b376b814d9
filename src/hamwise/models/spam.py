"""The cached spam model. Its state is part of the manifest, and its steps have the numbers of their lessons."""

import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from hamwise.classifiers.spam import constants, replay
from hamwise.classifiers.spam.model import Model
from hamwise.classifiers.spam.replay import Replayed, Step, Weighed
from hamwise.models.cached import NO_PAGES, CachedModel
from hamwise.models.snapshot import EXTRA, Cache, CacheState, version_of
from hamwise.store.backend import SPAM_CACHE
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson, not_aged

if TYPE_CHECKING:
    from hamwise.store.writer import Writer

_TOKENS_A_PACKED_PAGE = 4
_PAGELESS_LESSONS = 128  # pages would double a small model, and adding its lessons up is as quick
_STEP = struct.Struct("<q?qq?q")


class Packed(NamedTuple):
    """A model in about a fifth of its memory, from which a message's counts can be picked."""

    summary: bytes
    pages: bytes
    bounds: bytes  # where each page begins, and the last one ends


class CachedSpamModel(CachedModel[Model, Step]):
    def __init__(self) -> None:
        super().__init__(Cache(SPAM_CACHE, version_of(constants)))

    def replay(self, lessons: Sequence[Lesson]) -> Model:
        return replay.replay(not_aged(lessons)).model

    def verify(self, reader: Reader) -> None:
        super().verify(reader)
        if state := self._stored_state(reader):
            self.weights(reader, state)

    def weights(self, reader: Reader, state: CacheState) -> dict[int, int]:
        """What each lesson in force weighs, by its number."""
        weights = self._snapshot_weights(reader, state)
        replay.reweigh(weights, self._tail(reader, state))
        return weights

    def write_steps(self, writer: "Writer", state: CacheState, steps: Sequence[Step]) -> CacheState:
        return self.cache.append(writer, state, list(map(_pack, steps)))[0]

    def write_snapshot(self, writer: "Writer", replayed: Replayed, folded: CacheState | None = None) -> CacheState:
        """`replayed` is the model as of the writer's last lesson."""
        model, weights = replayed
        records = self._snapshot_of(model, paged=len(weights) > _PAGELESS_LESSONS)
        records[EXTRA] = struct.pack(f"<{2 * len(weights)}I", *weights, *weights.values())
        state, size = self.cache.replace(writer, records, folded)
        writer.set(cache_version=state.version, cache_salt=state.salt, snapshot=state.snapshot, cache_bytes=size)
        return state

    def packed(self) -> Packed:
        from array import array

        with self.model.lock:
            page_bits = (len(self.model.table) // _TOKENS_A_PACKED_PAGE).bit_length()
            summary, pages = self.model.summary(), self.model.table.dump(page_bits)
        return Packed(summary, b"".join(pages), array("I", accumulate(map(len, pages), initial=0)).tobytes())

    def unpacked(self, packed: Packed, tokens: bytes) -> Model:
        """Good only for `tokens`."""
        model = self._new_model(packed.summary)
        model.table.pick(tokens, packed.pages, packed.bounds)
        return model

    def _snapshot_weights(self, reader: Reader, state: CacheState) -> dict[int, int]:
        record = self.cache.record(reader, state, EXTRA)
        count = len(record) // 8
        values = struct.unpack(f"<{2 * count}I", record)
        return dict(zip(values[:count], values[count:], strict=True))

    def _new_model(self, summary: bytes = b"") -> Model:
        return Model.from_summary(summary) if summary else Model()

    def _stored_state(self, reader: Reader) -> CacheState | None:
        if not (manifest := reader.manifest).lessons:
            return None
        return CacheState(manifest.cache_version, *manifest.position, manifest.snapshot, manifest.cache_salt)

    def _restrict(self, model: Model, tokens: bytes) -> None:
        model.table.reserve(len(tokens))  # sparse, so that the pages' other tokens are turned away quickly
        model.table.add(tokens, False, 0, 0)
        model.table.closed = True

    def _fill(self, reader: Reader, state: CacheState, model: Model, pages: Sequence[int], page_bits: int) -> None:
        for some in self.cache.pages(reader, state, pages):
            model.table.load(some, page_bits)
        if page_bits == NO_PAGES:
            weights = self._snapshot_weights(reader, state)
            for number, lesson in reader.numbered(weights).items():
                model.table.add(lesson.tokens, lesson.spam, 1, weights[number])

    def _fold(self, writer: "Writer", model: Model, state: CacheState) -> CacheState:
        writer.pack()  # the same lessons' tokens are due to be bundled
        return self.write_snapshot(writer, Replayed(model, self.weights(writer.reader, state)), state)

    def _unpack(self, number: int, record: bytes) -> Step:
        length, spam, weight, old_number, old_spam, old_weight = _STEP.unpack_from(record)
        added = Weighed(number, spam, weight, record[_STEP.size : _STEP.size + length])
        withdrawn = Weighed(old_number, old_spam, old_weight, record[_STEP.size + length :])
        return Step(added, withdrawn if old_number else None)


def _pack(step: Step) -> bytes:
    added, old = step.added, step.withdrawn or Weighed(0, False, 0, b"")
    fields = len(added.tokens), added.spam, added.weight, old.number, old.spam, old.weight
    return _STEP.pack(*fields) + added.tokens + old.tokens
