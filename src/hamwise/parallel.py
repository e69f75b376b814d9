"""Spreading work on a stream of messages over several cores, in order.

Workers are forked, so they share the loaded model. Unlike those of `concurrent.futures`, they end when the parent
is killed, and the stream is read no faster than they work.
"""

import marshal
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO, NamedTuple, TypeVar

from hamwise.errors import HamwiseError

Tag = TypeVar("Tag")
Payload = TypeVar("Payload", bound=bytes | str)
Answer = TypeVar("Answer")

_CHUNK_BYTES = 1 << 18
_CHUNK_ITEMS = 128
_MOST_WORKERS = 8  # one process reads the mailbox, and cannot feed more


class _Worker(NamedTuple):
    process: int
    requests: BinaryIO
    replies: BinaryIO


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    work: Callable[[Payload], Answer], items: Iterable[tuple[Tag, Payload]], cores: int
) -> Iterator[tuple[Tag, Answer]]:
    """Yield each tag with `work(payload)`, which must be made of plain built-in values."""
    chunks = _chunks(items)
    first, second = next(chunks, []), next(chunks, [])
    if cores < 2 or len(first) < 2 or not second:
        yield from ((tag, work(payload)) for chunk in chain((first, second), chunks) for tag, payload in chunk)
        return
    workers: list[_Worker] = []
    pending: deque[tuple[_Worker, list[Tag]]] = deque()
    try:
        for chunk in chain((first, second), chunks):
            answers: Iterable[tuple[Tag, Answer]] = ()
            # One more worker than cores keeps them busy while a worker waits for its next chunk.
            if len(workers) <= min(cores, _MOST_WORKERS):
                worker = _start(work, workers)
                workers.append(worker)
            else:
                worker, tags = pending.popleft()
                answers = zip(tags, _answers(worker), strict=True)
            _send(worker.requests, [payload for _, payload in chunk])
            pending.append((worker, [tag for tag, _ in chunk]))
            yield from answers
        for worker, tags in pending:
            yield from zip(tags, _answers(worker), strict=True)
    finally:
        for worker in workers:
            os.kill(worker.process, signal.SIGKILL)
        for worker in workers:
            os.waitpid(worker.process, 0)
            worker.replies.close()
            worker.requests.close()


def _chunks(items: Iterable[tuple[Tag, Payload]]) -> Iterator[list[tuple[Tag, Payload]]]:
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += len(item[1])
        if size >= _CHUNK_BYTES or len(chunk) == _CHUNK_ITEMS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _start(work: Callable[[Payload], Answer], others: list[_Worker]) -> _Worker:
    (requests_out, requests_in), (replies_out, replies_in) = os.pipe(), os.pipe()
    if process := os.fork():
        os.close(requests_out)
        os.close(replies_in)
        return _Worker(process, os.fdopen(requests_in, "wb"), os.fdopen(replies_out, "rb"))
    try:
        for descriptor in (requests_in, replies_out, *(end.fileno() for other in others for end in other[1:])):
            os.close(descriptor)
        requests, replies = os.fdopen(requests_out, "rb"), os.fdopen(replies_in, "wb")
        while True:
            _send(replies, [work(payload) for payload in _receive(requests)])
    finally:
        os._exit(0)  # the parent's files and buffers are not ours to flush


def _answers(worker: _Worker) -> list[Any]:
    try:
        return _receive(worker.replies)
    except EOFError:
        raise HamwiseError("a worker process died, perhaps for lack of memory; run the command again") from None


def _send(pipe: BinaryIO, values: list[Any]) -> None:
    packed = marshal.dumps(values)
    pipe.write(len(packed).to_bytes(8, "big"))
    pipe.write(packed)
    pipe.flush()


def _receive(pipe: BinaryIO) -> list[Any]:
    values: list[Any] = marshal.loads(pipe.read(int.from_bytes(pipe.read(8), "big")))
    return values
