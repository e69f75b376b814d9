"""A model in this process's memory, kept in step with its cache. The spam and the folder model both work this way."""

import struct
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from hamwise.kernel import native
from hamwise.models.snapshot import SUMMARY, Cache, CacheState
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson, Manifest

if TYPE_CHECKING:
    from hamwise.store.writer import Writer

TAIL_STEPS = 128  # a one-message command takes every step since the snapshot: about 3 ms at this length
NO_PAGES = -1

_TOKENS_A_PAGE = 64  # small enough that one message reads a twentieth of a million-token model
_HEADER = struct.Struct("<2q")  # begins a summary: the bits of a page's number, and the tokens in all pages


class _Model(Protocol):
    @property
    def table(self) -> native.Table | native.FolderTable: ...
    def summary(self) -> bytes: ...


class _Step(Protocol):
    def take(self, model: Any) -> None: ...


Model = TypeVar("Model", bound=_Model)
Step = TypeVar("Step", bound=_Step)


class CachedModel(ABC, Generic[Model, Step]):
    """One thread at a time may call its methods. Any may read `model`."""

    def __init__(self, cache: Cache) -> None:
        self.cache, self.model = cache, self._new_model()
        self.whole = False  # or else the model has only the counts that one message needed
        self.position: tuple[int, int, int] | None = None  # of the lessons, when the model last matched them
        self.state: CacheState | None = None  # of the cache that the model equals, if any does
        self.recent: deque[Step] = deque(maxlen=8)  # the last steps that this very model took
        self._has_served = False
        self._part_for: bytes | None = None  # the tokens for which a model that is not whole was loaded

    def follow(self, reader: Reader, tokens: bytes | None = None) -> Model:
        """Catch up with the store. Only a first message is worth loading part of the snapshot for.

        Unchanged lessons need no cache at all, so hosts with different learners do not take turns to rebuild it.
        """
        if self.whole and self.position == reader.manifest.position:
            return self.model
        if (state := self._checked_state(reader)) is None:
            self.adopt(self._new_model(), None, reader.manifest)
        elif tokens and tokens == self._part_for and state == self.state:  # as when a verdict is then explained
            self.position = reader.manifest.position
        elif (records := self._steps_to(reader, state)) is not None:
            self.take([self._unpack(*record) for record in records.items()], state, reader.manifest)
        else:
            in_part = not self.whole and not (self._has_served and tokens)
            model, whole = self._load(reader, state, tokens if in_part else None)
            self.adopt(model, state, reader.manifest, whole=whole)
            self._part_for = None if whole else tokens
        self._has_served |= bool(tokens)
        return self.model

    def adopt(self, model: Model, state: CacheState | None, manifest: Manifest | None, *, whole: bool = True) -> None:
        """Without a manifest, the model counts as current only once `follow` has found `state` in the store."""
        self.model, self.state, self.position, self.whole = model, state, manifest and manifest.position, whole
        self.recent.clear()
        self._part_for = None

    def take(self, steps: Sequence[Step], state: CacheState, manifest: Manifest) -> None:
        for step in steps:
            step.take(self.model)
        self.recent += steps
        self.state, self.position, self._part_for = state, manifest.position, None

    def verify(self, reader: Reader) -> None:
        if state := self._checked_state(reader):
            self._load(reader, state, None)

    def extensible_state(self, reader: Reader) -> CacheState | None:
        """That of the stored cache, if there is one and this learner may add to it."""
        state = self._stored_state(reader)
        return state if state and state.version == self.cache.version else None

    @property
    def has_long_tail(self) -> bool:
        return self.state is not None and self.state.last - self.state.snapshot > TAIL_STEPS

    def fold(self, reader: Reader) -> None:
        """Make a long log part of the snapshot, unless another writer just has."""
        if (state := self.extensible_state(reader)) and state.last - state.snapshot > TAIL_STEPS:
            from hamwise.store.writer import Writer

            writer = Writer(reader)
            state = self._fold(writer, self.follow(reader), state)
            writer.commit()
            self.state = state

    def _snapshot_of(self, model: Model, *, paged: bool = True) -> dict[int, bytes]:
        page_bits = (len(model.table) // _TOKENS_A_PAGE).bit_length() if paged else NO_PAGES
        pages = dict(enumerate(model.table.dump(page_bits))) if paged else {}
        return pages | {SUMMARY: _HEADER.pack(page_bits, len(model.table)) + model.summary()}

    def _checked_state(self, reader: Reader) -> CacheState | None:
        if (state := self._stored_state(reader)) and state.version != self.cache.version:
            reader.fail(self.cache.table)
        return state

    def _steps_to(self, reader: Reader, state: CacheState) -> dict[int, bytes] | None:
        if self.whole and self.state and state.last - self.state.last <= 2 * TAIL_STEPS:
            return self.cache.steps_between(reader, self.state, state)
        return None

    def _load(self, reader: Reader, state: CacheState, tokens: bytes | None) -> tuple[Model, bool]:
        """The model, and whether it is whole; if not, it is good only for `tokens`."""
        summary = self.cache.record(reader, state, SUMMARY)
        (page_bits, size), model = _HEADER.unpack_from(summary), self._new_model(summary[_HEADER.size :])
        pages: Sequence[int] = () if page_bits == NO_PAGES else range(1 << page_bits)
        whole = True
        if pages and tokens is not None:
            needed = list(native.pages_of(self._select(model, tokens), page_bits))
            if len(needed) < len(pages):
                pages, whole = needed, False
                self._restrict(model, tokens)
        if whole:
            model.table.reserve(size)
        self._fill(reader, state, model, pages, page_bits)
        for step in self._tail(reader, state):
            step.take(model)
        return model, whole

    def _tail(self, reader: Reader, state: CacheState) -> list[Step]:
        return [self._unpack(*record) for record in self.cache.tail(reader, state).items()]

    def _select(self, model: Model, tokens: bytes) -> bytes:
        """Those of a message's tokens that the model counts."""
        return tokens

    def _restrict(self, model: Model, tokens: bytes) -> None:
        """A chance to prepare a model that will be asked about these tokens alone."""

    @abstractmethod
    def replay(self, lessons: Sequence[Lesson]) -> Model:
        """The model that these lessons lead to, made without the cache."""

    @abstractmethod
    def _new_model(self, summary: bytes = b"") -> Model:
        """With an empty table."""

    @abstractmethod
    def _stored_state(self, reader: Reader) -> CacheState | None:
        """None if the user has no such model."""

    @abstractmethod
    def _fill(self, reader: Reader, state: CacheState, model: Model, pages: Sequence[int], page_bits: int, /) -> None:
        """Load the counts of these pages."""

    @abstractmethod
    def _fold(self, writer: "Writer", model: Model, state: CacheState) -> CacheState:
        """Write the model, which equals `state`, as a snapshot."""

    @abstractmethod
    def _unpack(self, number: int, record: bytes) -> Step: ...
