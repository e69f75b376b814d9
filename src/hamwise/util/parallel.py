"""Spreading work over several cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from threading import Thread
from typing import TypeVar

Tag = TypeVar("Tag")
Payload = TypeVar("Payload", bound=bytes | str)
Answer = TypeVar("Answer")

CHUNK_BYTES = 1 << 18
_CHUNK_ITEMS = 128


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    work: Callable[[list[Payload]], list[Answer]], items: Iterable[tuple[Tag, Payload]], cores: int
) -> Iterator[tuple[Tag, Answer]]:
    """Yield each tag with its payload's answer. `work` answers a list at a time, in plain built-in values."""
    chunks = _chunks(items)
    first, second = next(chunks, []), next(chunks, [])
    if cores < 2 or len(first) < 2 or not second:
        for chunk in chain((first, second), chunks):
            yield from zip((tag for tag, _ in chunk), work([payload for _, payload in chunk]), strict=True)
    else:
        from hamwise.util.workers import answered  # one message is spared its imports

        yield from answered(work, chain((first, second), chunks), cores)


@contextmanager
def alongside(work: Callable[[], None]) -> Iterator[None]:
    """Do `work` in a thread during the block. It gains only as far as the two are in the kernel, without the GIL."""
    failures: list[BaseException] = []

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            failures.append(error)

    thread = Thread(target=guarded)
    thread.start()
    try:
        yield
    finally:
        thread.join()
    if failures:
        raise failures.pop()


def _chunks(items: Iterable[tuple[Tag, Payload]]) -> Iterator[list[tuple[Tag, Payload]]]:
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += len(item[1])
        if size >= CHUNK_BYTES or len(chunk) == _CHUNK_ITEMS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
