"""Lessons that wait to be learned, in a temporary file once they outgrow memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from hamwise.engine.engine import Engine
from hamwise.engine.sample import Digest, MessageLike
from hamwise.engine.teaching import digests
from hamwise.results import Label
from hamwise.store.spool import SpillBuffer

Form = TypeVar("Form", bytes, Digest)


class Waiting(Generic[Form]):
    """Each is a message or its digest, with its label, origin and folder. They can be read many times."""

    def __init__(self, unpack: Callable[[bytes], Form]) -> None:
        self._unpack: Callable[[bytes], Form] = unpack
        self._buffer = SpillBuffer()
        self._lessons: list[tuple[Callable[[], bytes], Label, str, str | None]] = []
        self.unreadable = 0

    def add(self, packed: bytes, label: Label, origin: str, folder: str | None) -> None:
        self._lessons.append((self._buffer.keep(packed), label, origin, folder))

    def __len__(self) -> int:
        return len(self._lessons)

    def __iter__(self) -> Iterator[tuple[Form, Label, str, str | None]]:
        return ((self._unpack(read()), label, origin, folder) for read, label, origin, folder in self._lessons)


def digested(
    engine: Engine, lessons: Iterable[tuple[MessageLike, Label, str, str | None]], cores: int
) -> Waiting[Digest]:
    waiting = Waiting(Digest.unpack)
    for rest, digest in digests(engine, ((lesson[0], lesson[1:]) for lesson in lessons), cores):
        if digest:
            waiting.add(digest.pack(), *rest)
        else:
            waiting.unreadable += 1
    return waiting
