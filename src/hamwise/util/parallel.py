"""Work on several cores, in forked processes that share the loaded model.

Unlike those of `concurrent.futures`, they end when the parent is killed, and the stream is read no faster than they
work.
"""

import atexit
import fcntl
import marshal
import os
import select
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from threading import Thread, active_count
from typing import Any, BinaryIO, NamedTuple, TypeVar

from hamwise.errors import HamwiseError

Tag = TypeVar("Tag")
Payload = TypeVar("Payload", bound=bytes | str)
Answer = TypeVar("Answer")

_CHUNK_BYTES = 1 << 18
_CHUNK_ITEMS = 128
_CHUNKS_AHEAD = 16
_HEAP_BYTES = 8 << 20
_MOST_WORKERS = 8  # one process reads the mailbox, and cannot feed more


class _Worker(NamedTuple):
    process: int
    requests: BinaryIO
    replies: BinaryIO


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_single_threaded() -> bool:
    """Whether it is safe to fork: a lock that another thread holds would stay held in the child for good."""
    try:
        return len(os.listdir("/proc/self/task")) == 1  # those of compiled libraries too
    except OSError:
        return active_count() == 1


def parallel_map(
    work: Callable[[list[Payload]], list[Answer]], items: Iterable[tuple[Tag, Payload]], cores: int
) -> Iterator[tuple[Tag, Answer]]:
    """Yield each tag with its payload's answer. `work` answers a list at a time, in plain built-in values."""
    chunks = _chunks(items)
    first, second = next(chunks, []), next(chunks, [])
    every_chunk = chain((first, second), chunks)
    for chunk in every_chunk:
        # Asked for each chunk, since a thread that was just joined takes a moment to go.
        if cores > 1 and len(first) > 1 and second and is_single_threaded():
            yield from _map_in_workers(work, chain([chunk], every_chunk), cores)
        else:
            yield from zip((tag for tag, _ in chunk), work([payload for _, payload in chunk]), strict=True)


@contextmanager
def in_background(work: Callable[[], None]) -> Iterator[None]:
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
        if size >= _CHUNK_BYTES or len(chunk) == _CHUNK_ITEMS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _map_in_workers(
    work: Callable[[list[Payload]], list[Answer]], chunks: Iterable[list[tuple[Tag, Payload]]], cores: int
) -> Iterator[tuple[Tag, Answer]]:
    workers: list[_Worker] = []
    idle: list[_Worker] = []
    busy: dict[BinaryIO, tuple[_Worker, int]] = {}  # by the pipe on which the answers will come
    tags: deque[list[Tag]] = deque()
    answers: dict[int, list[Answer]] = {}
    most_workers, given = min(cores, _MOST_WORKERS), 0
    try:
        for number, chunk in enumerate(chain(chunks, [[]])):
            request = _packed([payload for _, payload in chunk])
            if chunk and len(workers) < most_workers and (not workers or is_single_threaded()):
                workers.append(_start(work, workers))
                idle.append(workers[-1])
            # One slow chunk does not hold the other workers up, unless they get far ahead of it.
            while busy and (not idle or not chunk or (len(answers) > _CHUNKS_AHEAD and given not in answers)):
                for pipe in select.select(list(busy), [], [])[0]:
                    worker, finished = busy.pop(pipe)
                    answers[finished] = _answers(worker)
                    idle.append(worker)
            if chunk:
                worker = idle.pop()
                worker.requests.write(request)
                worker.requests.flush()
                busy[worker.replies] = worker, number
                tags.append([tag for tag, _ in chunk])
            while given in answers:
                yield from zip(tags.popleft(), answers.pop(given), strict=True)
                given += 1
    finally:
        for worker in workers:
            with suppress(BrokenPipeError), worker.requests:
                if worker in idle:  # it ends by itself, so that it can wait for its own children
                    worker.requests.write(_packed([]))
                else:
                    os.kill(worker.process, signal.SIGKILL)
        for worker in workers:
            os.waitpid(worker.process, 0)
            worker.replies.close()


def _start(work: Callable[[list[Payload]], list[Answer]], others: list[_Worker]) -> _Worker:
    (requests_out, requests_in), (replies_out, replies_in) = os.pipe(), os.pipe()
    for descriptor in (requests_in, replies_in):
        if sys.platform == "linux":
            with suppress(OSError):  # a whole chunk then passes without a wait
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 2 * _CHUNK_BYTES)
    if process := os.fork():
        os.close(requests_out)
        os.close(replies_in)
        return _Worker(process, os.fdopen(requests_in, "wb"), os.fdopen(replies_out, "rb"))
    try:
        atexit._clear()
        bytes(_HEAP_BYTES)  # once it has freed so large a block, glibc keeps the heap between chunks
        for descriptor in (requests_in, replies_out, *(end.fileno() for other in others for end in other[1:])):
            os.close(descriptor)
        requests, replies = os.fdopen(requests_out, "rb"), os.fdopen(replies_in, "wb")
        while payloads := _receive(requests):
            try:
                replies.write(_packed(work(payloads)))
            except HamwiseError as error:
                replies.write(_packed(str(error)))
            replies.flush()
        atexit._run_exitfuncs()
    finally:
        os._exit(0)  # the parent's files and buffers are not ours to flush


def _answers(worker: _Worker) -> list[Any]:
    try:
        return _receive(worker.replies)
    except EOFError:
        raise HamwiseError("a worker process died, perhaps for lack of memory; run the command again") from None


def _packed(values: list[Any] | str) -> bytes:
    packed = marshal.dumps(values)
    return len(packed).to_bytes(8, "big") + packed


def _receive(pipe: BinaryIO) -> list[Any]:
    values: list[Any] | str = marshal.loads(pipe.read(int.from_bytes(pipe.read(8), "big")))
    if isinstance(values, str):
        raise HamwiseError(values)
    return values
