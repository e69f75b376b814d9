"""A model as it is stored. Nothing here is part of the format: a cache that is not understood is made again.

The snapshot is the counts up to some lesson, cut into pages by token, so that one message can be scored without
reading them all. Each later lesson is a step.
"""

import struct
from binascii import crc32
from collections.abc import Mapping, Sequence

from hamwise.classifiers.spam import constants
from hamwise.classifiers.spam.model import Model
from hamwise.kernel import native
from hamwise.models.replay import Replayed, Schedule, Step, Weighed, reweigh
from hamwise.store.backend import CACHE
from hamwise.store.reader import Reader
from hamwise.store.records import random_id
from hamwise.store.writer import Writer

_LAYOUT = 1  # raised with any change to this file's records, to the pages, or to replay
_PAGES, _STEPS, _SUMMARY, _WEIGHTS = 0, 1 << 30, (1 << 30) - 1, (1 << 30) - 2

_TOKENS_A_PAGE = 64  # small enough that one message reads a twentieth of a million-token model
_PAGELESS_LESSONS = 128  # pages would double a small model, and adding its lessons up is as quick
_NO_PAGES = -1
_STEPS_KEPT = 16  # from before a snapshot, so that a process that is nearly up to date need not load it
_PAGE_BYTES = 16  # what a store spends on each, beyond its counts

_HEADER = struct.Struct("<6q")
_STEP = struct.Struct("<qq?qq?q")


def learner_version() -> int:
    values = [value for name, value in sorted(vars(constants).items()) if name.isupper()]
    return crc32(repr((_LAYOUT, values)).encode()) + 1


def load(reader: Reader, tokens: bytes | None) -> tuple[Model, Schedule, bool]:
    """The model, its schedule, and whether it is whole; if not, it has only the counts of `tokens`."""
    head = reader.head
    header = reader.need(CACHE, [_SUMMARY], head.cache)[_SUMMARY]
    page_bits, size, *counts = _HEADER.unpack_from(header)
    model, whole = Model.from_summary(header[_HEADER.size :]), True
    if page_bits == _NO_PAGES:
        model.table.reserve(size)
        weights = _snapshot_weights(reader)
        for number, lesson in reader.numbered(weights).items():
            model.table.add(lesson.tokens, lesson.spam, 1, weights[number])
    elif tokens is not None and 2 * len(pages := native.pages_of(tokens, page_bits)) <= 1 << page_bits:
        model.table.reserve(len(tokens))  # sparse, so that the pages' other tokens are turned away quickly
        model.table.add(tokens, False, 0, 0)
        model.table.closed, whole = True, False
        model.table.load(reader.need(CACHE, pages, head.cache), page_bits)
    else:
        model.table.reserve(size)
        for first in range(0, 1 << page_bits, 4096):  # a part at a time, to hold little beside the table
            some = range(first, min(first + 4096, 1 << page_bits))
            model.table.load(reader.need(CACHE, some, head.cache), page_bits)
    steps = tail(reader)
    for step in steps:
        step.take(model)
    schedule = Schedule((counts[0], counts[1]), (counts[2], counts[3]))
    return model, schedule.after([step.added.spam for step in steps]), whole


def tail(reader: Reader) -> list[Step]:
    """The steps since the snapshot."""
    names = range(_STEPS + reader.head.snapshot + 1, _STEPS + reader.head.last + 1)
    records = reader.need(CACHE, names, reader.head.cache)
    return [_unpack(name - _STEPS, records[name])[1] for name in names]


def steps_after(reader: Reader, number: int, batch: int) -> list[Step] | None:
    """The steps from that lesson of that batch to the last one, if they are all there."""
    names = range(_STEPS + number + 1, _STEPS + reader.head.last + 1)
    records = reader.get(CACHE, names, reader.head.cache)
    if not names or len(records) < len(names):
        return None
    unpacked = [_unpack(name - _STEPS, records[name]) for name in names]
    return [step for _, step in unpacked] if unpacked[0][0] == batch else None


def weights_of(reader: Reader) -> dict[int, int]:
    """What each lesson in force weighs, by its number."""
    weights = _snapshot_weights(reader)
    reweigh(weights, tail(reader))
    return weights


def add_steps(writer: Writer, steps: Sequence[Step]) -> None:
    """The steps are one batch, and `writer` has appended it."""
    previous = writer.reader.head.batch
    for step in steps:
        writer.put(CACHE, _STEPS + step.added.number, _pack(previous, step), writer.head.cache)
        previous = writer.head.batch


def write_snapshot(writer: Writer, replayed: Replayed, learner: int, *, keep_steps: bool = False) -> None:
    """`replayed` is the model as of the draft's last lesson."""
    (model, schedule, weights), old = replayed, writer.reader.head
    recent = range(_STEPS + max(old.last - _STEPS_KEPT, 0) + 1, _STEPS + old.last + 1)
    records = writer.reader.get(CACHE, recent, old.cache) if keep_steps else {}
    page_bits = (len(model.table) // _TOKENS_A_PAGE).bit_length() if len(weights) > _PAGELESS_LESSONS else _NO_PAGES
    if page_bits != _NO_PAGES:
        records |= enumerate(model.table.dump(page_bits), _PAGES)
    records[_SUMMARY] = _HEADER.pack(page_bits, len(model.table), *schedule.taught, *schedule.fitted) + model.summary()
    records[_WEIGHTS] = _pack_weights(weights)
    size = sum(map(len, records.values())) + _PAGE_BYTES * len(records)
    writer.set(cache=random_id(), learner=learner, snapshot=writer.head.last, cache_bytes=size)
    writer.clear(CACHE)
    writer.put_all(CACHE, records, writer.head.cache)


def _pack_weights(weights: Mapping[int, int]) -> bytes:
    return struct.pack(f"<{2 * len(weights)}I", *weights, *weights.values())


def _snapshot_weights(reader: Reader) -> dict[int, int]:
    record = reader.need(CACHE, [_WEIGHTS], reader.head.cache)[_WEIGHTS]
    count = len(record) // 8
    values = struct.unpack(f"<{2 * count}I", record)
    return dict(zip(values[:count], values[count:], strict=True))


def _pack(previous_batch: int, step: Step) -> bytes:
    added, old = step.added, step.withdrawn or Weighed(0, False, 0, b"")
    fields = len(added.tokens), added.spam, added.weight, old.number, old.spam, old.weight
    return _STEP.pack(previous_batch, *fields) + added.tokens + old.tokens


def _unpack(number: int, record: bytes) -> tuple[int, Step]:
    previous_batch, length, spam, weight, old_number, old_spam, old_weight = _STEP.unpack_from(record)
    added = Weighed(number, spam, weight, record[_STEP.size : _STEP.size + length])
    withdrawn = Weighed(old_number, old_spam, old_weight, record[_STEP.size + length :]) if old_number else None
    return previous_batch, Step(added, withdrawn)
