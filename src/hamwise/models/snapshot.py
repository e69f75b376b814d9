"""A model as it is stored. Nothing here is part of the format: a cache that is not understood is made again.

A cache is a snapshot and a log. The snapshot is the counts up to some lesson, cut into pages by token, so that one
message can be judged without reading them all. The log has a step for each later change.
"""

import struct
from binascii import crc32
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from hamwise.store.reader import Reader
from hamwise.store.records import random_id

if TYPE_CHECKING:
    from hamwise.store.writer import Writer

_LAYOUT = 2  # raised with any change to the records of a cache, to the pages, or to replay
_STEPS = 1 << 30  # plus a step's number; the pages are numbered from 0
SUMMARY, EXTRA = _STEPS - 1, _STEPS - 2  # the latter is for each kind of model to use as it needs

_PAGES_AT_ONCE = 500  # so that little is held beside the table, and the same memory serves again
_STEPS_KEPT = 16  # from before a snapshot, so that a process that is nearly up to date need not load it
_RECORD_BYTES = 16  # what a store spends on each, beyond its contents
_BATCH = struct.Struct("<q")  # begins a step: the batch of the step before it


class CacheState(NamedTuple):
    version: int
    generation: int  # steps lead from one state to another only within a generation
    last: int  # the number of the last step
    batch: int  # of that step, as a failover can put other steps under the same numbers
    snapshot: int  # the last step that the snapshot includes
    salt: int  # new for each snapshot; it seeds the checksums

    @property
    def position(self) -> tuple[int, int, int]:
        return self.generation, self.last, self.batch


def version_of(constants: ModuleType) -> int:
    """Changes with any of a learner's constants. Never 0, which stands for no cache."""
    values = [value for name, value in sorted(vars(constants).items()) if name.isupper()]
    return crc32(repr((_LAYOUT, values)).encode()) + 1


class Cache(NamedTuple):
    """The records of one model in one of the store's tables. It knows nothing of what they mean."""

    table: str
    version: int

    def record(self, reader: Reader, state: CacheState, name: int) -> bytes:
        return reader.need(self.table, [name], state.salt)[name]

    def pages(self, reader: Reader, state: CacheState, numbers: Sequence[int]) -> Iterator[dict[int, bytes]]:
        for first in range(0, len(numbers), _PAGES_AT_ONCE):
            yield reader.need(self.table, numbers[first : first + _PAGES_AT_ONCE], state.salt)

    def tail(self, reader: Reader, state: CacheState) -> dict[int, bytes]:
        """The steps since the snapshot, by number."""
        return _in_order(reader.need(self.table, _steps(state.snapshot, state.last), state.salt))

    def steps_between(self, reader: Reader, old: CacheState, new: CacheState) -> dict[int, bytes] | None:
        """None if the log does not lead from the one to the other."""
        if old.generation != new.generation or old.last >= new.last:
            return {} if old.position == new.position else None
        names = _steps(old.last, new.last)
        records = reader.get(self.table, names, new.salt)
        is_unbroken = len(records) == len(names) and records[names[0]].startswith(_BATCH.pack(old.batch))
        return _in_order(records) if is_unbroken else None

    def append(self, writer: "Writer", state: CacheState, steps: Sequence[bytes]) -> tuple[CacheState, int]:
        """Log the steps of the batch that `writer` has appended. Gives their size too."""
        records = {}
        for step in steps:
            records[_STEPS + state.last + 1] = _BATCH.pack(state.batch) + step
            state = state._replace(last=state.last + 1, batch=writer.manifest.batch)
        return state, self._put(writer, state, records)

    def replace(self, writer: "Writer", records: dict[int, bytes], folded: CacheState | None) -> tuple[CacheState, int]:
        """Write a snapshot: of a new model, or of the one that was `folded`. Gives its size too."""
        if folded:
            recent = _steps(max(folded.last - _STEPS_KEPT, 0), folded.last)
            records |= writer.reader.get(self.table, recent, folded.salt)
        generation, last, batch = (folded or writer.manifest).position
        state = CacheState(self.version, generation, last, batch, last, random_id())
        writer.clear(self.table)
        return state, self._put(writer, state, records)

    def _put(self, writer: "Writer", state: CacheState, records: dict[int, bytes]) -> int:
        writer.put_all(self.table, records, state.salt)
        return sum(map(len, records.values())) + _RECORD_BYTES * len(records)


def _steps(after: int, last: int) -> range:
    return range(_STEPS + after + 1, _STEPS + last + 1)


def _in_order(records: dict[int, bytes]) -> dict[int, bytes]:
    return {name - _STEPS: records[name][_BATCH.size :] for name in sorted(records)}
