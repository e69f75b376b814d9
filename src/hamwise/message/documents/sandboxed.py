"""The process that reads documents, one after another, until its connection closes.

It answers each with None when it begins, then with the findings, and last with the processor time that it took.
"""

import gc
import marshal
import os
import resource
import select
import signal
import time
from contextlib import suppress
from importlib import import_module
from threading import Thread
from typing import Any, BinaryIO, NoReturn

from hamwise.message import limits
from hamwise.message.documents import UNREADABLE, Finding

STALL_TIMEOUT = 30  # seconds by the clock, for a process that waits and so uses no processor time

_ANSWER_BYTES = 8 * limits.DOCUMENT_BYTES
_MOST_DOCUMENTS = 500  # after which a new process is rid of whatever the libraries have leaked
_FORKED_IDLE_SECONDS = 5  # for which it holds a copy of its parent's memory


def packed(value: Any) -> bytes:
    record = marshal.dumps(value)
    return len(record).to_bytes(4) + record


def receive(stream: BinaryIO) -> Any:
    return marshal.loads(stream.read(int.from_bytes(stream.read(4))))


def serve(connection: int, *, is_forked: bool = False) -> NoReturn:
    try:
        _detach(connection)
        with open(0, "rb", closefd=False) as requests, open(0, "wb", closefd=False) as answers:
            for _ in range(_MOST_DOCUMENTS):
                request = receive(requests)
                signal.alarm(STALL_TIMEOUT)
                _send(answers, _read(answers, *request))
                signal.alarm(_FORKED_IDLE_SECONDS * is_forked)
    finally:
        os._exit(0)


def _read(answers: BinaryIO, module: str, data: bytes, charset: str, seconds: float) -> float:
    try:
        reader = import_module(module).read
    except (ImportError, OSError):
        _send(answers, None)
        _send(answers, tuple(UNREADABLE))
        return 0.0
    _send(answers, None)
    began, room = time.process_time(), _ANSWER_BYTES
    _limit(seconds, limits.DOCUMENT_MEMORY)
    try:
        for finding in reader(data, charset):
            if (room := room - len(finding.text) - len(finding.data) - 32) < 0:
                raise MemoryError
            _send(answers, tuple(finding))
    except Exception:
        _send(answers, tuple(Finding("fault", "damaged")))
    _limit(0, None)
    return time.process_time() - began


def _send(answers: BinaryIO, value: Any) -> None:
    answers.write(packed(value))
    answers.flush()


def _limit(seconds: float, more_bytes: int | None) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    with suppress(OSError, ValueError):  # only Linux enforces this limit
        most = ceiling = resource.getrlimit(resource.RLIMIT_AS)[1]
        if more_bytes:
            with open("/proc/self/statm", "rb") as sizes:
                most = int(sizes.read().split()[0]) * resource.getpagesize() + more_bytes
        resource.setrlimit(resource.RLIMIT_AS, (most, ceiling))


def _detach(connection: int) -> None:
    """Keep nothing of the parent's but the connection, as standard input: no file, lock or handler of signals."""
    gc.freeze()  # a finaliser must not close what is the parent's
    signal.set_wakeup_fd(-1)
    os.dup2(connection, 0)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    os.setpgid(0, 0)  # Ctrl-C is for the host to handle
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)) or number in (signal.SIGPROF, signal.SIGALRM):
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(RuntimeError):  # without it, the timers end a reader that has outlived its parent
        Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    hang_up.poll()
    os._exit(0)
