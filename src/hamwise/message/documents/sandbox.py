"""Reading one document in a forked process, within limits of time and memory.

Nothing else can stop a library in the midst of compiled code or of a regular expression, and a crash there costs one
attachment, not the verdict.
"""

import gc
import marshal
import mmap
import os
import resource
import signal
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from hamwise.message import limits
from hamwise.message.documents import Finding, Reader

_ANSWER_BYTES = 8 * limits.DOCUMENT_BYTES
STALL_TIMEOUT = 30  # seconds by the clock, for a process that waits and so uses no processor time
UNREADABLE = Finding("fault", "unreadable on this system")
_DONE = Finding("fault", "")


def read(module: str, data: bytes, charset: str, seconds: float) -> tuple[list[Finding], float]:
    """What the reader in `module` finds, and what is left of `seconds`. The caller must be the only thread."""
    try:
        return _read_forked(import_module(module).read, data, charset, seconds)
    except (ImportError, OSError):
        return [UNREADABLE], seconds


def _read_forked(reader: Reader, data: bytes, charset: str, seconds: float) -> tuple[list[Finding], float]:
    with mmap.mmap(-1, _ANSWER_BYTES) as answer:
        child = os.fork()
        if child == 0:
            _work(reader, data, charset, answer, seconds)
        timed_out = False
        with suppress(ChildProcessError):  # where SIGCHLD is ignored, this still waits for the child's end
            _, status, usage = os.wait4(child, 0)
            seconds -= usage.ru_utime + usage.ru_stime
            timed_out = os.WIFSIGNALED(status) and os.WTERMSIG(status) in (signal.SIGPROF, signal.SIGALRM)
        found = []
        with suppress(EOFError, ValueError, TypeError):
            while (finding := Finding(*marshal.loads(answer.read(int.from_bytes(answer.read(4)))))) != _DONE:
                found.append(finding)
            return found, seconds
    return [*found, Finding("fault", "past the limit" if timed_out else "damaged")], 0 if timed_out else seconds


def _work(reader: Reader, data: bytes, charset: str, answer: mmap.mmap, seconds: float) -> NoReturn:
    def send(finding: Finding) -> None:
        record = marshal.dumps(tuple(finding))
        answer.write(len(record).to_bytes(4) + record)

    try:
        _confine(seconds)
        for finding in reader(data, charset):
            send(finding)
        send(_DONE)
    finally:
        os._exit(0)


def _confine(seconds: float) -> None:
    gc.disable()  # a finaliser must not close what is the parent's
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    for number in (signal.SIGPROF, signal.SIGALRM, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, (signal.SIGPROF, signal.SIGALRM))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.alarm(STALL_TIMEOUT)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError, ValueError), open("/proc/self/statm", "rb") as sizes:  # only Linux enforces this limit
        most = int(sizes.read().split()[0]) * mmap.PAGESIZE + limits.DOCUMENT_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
