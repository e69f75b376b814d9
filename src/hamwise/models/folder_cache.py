"""The folder model as it is stored. Nothing here is part of the format: a cache that is not understood is made again.

A snapshot is cut into pages by token, so that one message can be filed without reading them all. Later lessons are
steps.
"""

import struct
from binascii import crc32
from collections.abc import Sequence
from typing import NamedTuple

from hamwise.classifiers.folder import constants
from hamwise.classifiers.folder.model import FolderModel
from hamwise.classifiers.folder.replay import Step
from hamwise.kernel import native
from hamwise.store.backend import SORTING
from hamwise.store.reader import Reader
from hamwise.store.records import random_id
from hamwise.store.writer import Writer

_LAYOUT = 1  # raised with any change to this file's records, or to the pages
_STEPS, _SUMMARY, _STATE = 1 << 30, (1 << 30) - 1, (1 << 30) - 2  # the pages are numbered from 0

_TOKENS_A_PAGE = 64
_PAGES_AT_ONCE = 4096  # so that little is held beside the table
_RECORD_BYTES = 16  # what a store spends on each, beyond its contents

_STATE_FIELDS = struct.Struct("<6q")
_STEP = struct.Struct("<q?II")
_GRADIENT = struct.Struct("<Ii")


class State(NamedTuple):
    version: int = 0
    snapshot: int = 0  # new for each; it seeds the checksums of the other records
    page_bits: int = 0
    tokens: int = 0
    steps: int = 0  # since the snapshot
    mark: int = 0  # new with each batch of steps, as a failover can put other steps under the same numbers


def read_state(reader: Reader) -> State:
    record = reader.need(SORTING, [_STATE])[_STATE]
    if len(record) != _STATE_FIELDS.size or (state := State(*_STATE_FIELDS.unpack(record))).version != _version():
        reader.fail(SORTING)
    return state


def load(reader: Reader, state: State, tokens: bytes | None) -> tuple[FolderModel, bool]:
    """The model, and whether it is whole; if not, it is good only for `tokens`."""
    model = FolderModel.from_summary(reader.need(SORTING, [_SUMMARY], state.snapshot)[_SUMMARY])
    pages: Sequence[int] = range(1 << state.page_bits)
    needed = pages if tokens is None else list(native.pages_of(model.select_tokens(tokens), state.page_bits))
    if whole := 2 * len(needed) > len(pages):
        model.table.reserve(state.tokens)
    else:
        pages = needed
    for first in range(0, len(pages), _PAGES_AT_ONCE):
        for page in reader.need(SORTING, pages[first : first + _PAGES_AT_ONCE], state.snapshot).values():
            model.table.load(page)
    for _, step in _steps(reader, state, 0):
        step.take(model)
    return model, whole


def steps_between(reader: Reader, old: State, new: State) -> list[Step] | None:
    """None if steps do not lead from the one to the other."""
    if old.snapshot != new.snapshot or old.steps >= new.steps:
        return [] if old == new else None
    marked = _steps(reader, new, old.steps)
    return [step for _, step in marked] if marked[0][0] == old.mark else None


def add_steps(writer: Writer, state: State, steps: Sequence[Step]) -> State:
    records = {number: _pack(state.mark, step) for number, step in enumerate(steps, _STEPS + state.steps)}
    return _write(writer, state._replace(steps=state.steps + len(steps), mark=random_id()), records)


def write_snapshot(writer: Writer, model: FolderModel) -> State:
    """Without folders, nothing is stored."""
    writer.clear(SORTING)
    writer.set(sorting_bytes=0)
    if not model.names:
        return State()
    page_bits = (len(model.table) // _TOKENS_A_PAGE).bit_length()
    records = dict(enumerate(model.table.dump(page_bits))) | {_SUMMARY: model.summary()}
    return _write(writer, State(_version(), random_id(), page_bits, len(model.table)), records)


def _version() -> int:
    values = [value for name, value in sorted(vars(constants).items()) if name.isupper()]
    return crc32(repr((_LAYOUT, values)).encode())


def _write(writer: Writer, state: State, records: dict[int, bytes]) -> State:
    writer.put_all(SORTING, records, state.snapshot)
    writer.put(SORTING, _STATE, _STATE_FIELDS.pack(*state))
    writer.set(sorting_bytes=writer.head.sorting_bytes + sum(map(len, records.values())) + _RECORD_BYTES * len(records))
    return state


def _steps(reader: Reader, state: State, first: int) -> list[tuple[int, Step]]:
    """Each with the mark that came before its batch."""
    numbers = range(_STEPS + first, _STEPS + state.steps)
    records = reader.need(SORTING, numbers, state.snapshot)
    return [_unpack(records[number]) for number in numbers]


def _pack(mark: int, step: Step) -> bytes:
    parts = step.folder.encode(), b"".join(_GRADIENT.pack(*gradient) for gradient in step.gradients), step.tokens
    return _STEP.pack(mark, step.joins, *map(len, parts[:2])) + b"".join(parts)


def _unpack(record: bytes) -> tuple[int, Step]:
    mark, joins, name_length, gradients_length = _STEP.unpack_from(record)
    name_end = _STEP.size + name_length
    gradients = list(_GRADIENT.iter_unpack(record[name_end : name_end + gradients_length]))
    return mark, Step(record[_STEP.size : name_end].decode(), joins, record[name_end + gradients_length :], gradients)
