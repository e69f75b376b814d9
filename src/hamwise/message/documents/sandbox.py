"""Reading a message's documents within limits of number, size, time and memory.

Each is read in a forked process. Nothing else can stop a library in the midst of compiled code or of a regular
expression, and a crash there costs one attachment, not the verdict.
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
_STALLED = 30  # seconds by the clock, for a process that waits and so uses no processor time
_DONE = Finding("fault", "")


class Budget:
    def __init__(self) -> None:
        self._documents_left = limits.DOCUMENTS
        self._seconds_left = limits.DOCUMENT_SECONDS

    def read(self, kind: str, data: bytes, charset: str) -> list[Finding]:
        """What the reader in the module named `kind` finds, and then the fault that stopped it, if one did."""
        self._documents_left -= 1
        if self._documents_left < 0 or self._seconds_left <= 0:
            return [Finding("fault", "past the limit")]
        oversized = [Finding("fault", "oversized")] if len(data) > limits.DOCUMENT_BYTES else []
        if oversized and kind == "pdf":  # its index is at its end
            return oversized
        try:
            found = self._apart(import_module(f"{__package__}.{kind}").read, data[: limits.DOCUMENT_BYTES], charset)
        except (ImportError, OSError):
            return [Finding("fault", "unreadable on this system")]
        return [one for one in found if one.kind != "fault"] + oversized if oversized else found

    def _apart(self, reader: Reader, data: bytes, charset: str) -> list[Finding]:
        with mmap.mmap(-1, _ANSWER_BYTES) as answer:
            child = os.fork()
            if child == 0:
                _work(reader, data, charset, answer, self._seconds_left)
            timed_out = False
            with suppress(ChildProcessError):  # where SIGCHLD is ignored, this still waits for the child's end
                _, status, usage = os.wait4(child, 0)
                self._seconds_left -= usage.ru_utime + usage.ru_stime
                timed_out = os.WIFSIGNALED(status) and os.WTERMSIG(status) in (signal.SIGPROF, signal.SIGALRM)
            found = []
            with suppress(EOFError, ValueError, TypeError):
                while (finding := Finding(*marshal.loads(answer.read(int.from_bytes(answer.read(4)))))) != _DONE:
                    found.append(finding)
                return found
        if timed_out:
            self._seconds_left = 0
        return [*found, Finding("fault", "past the limit" if timed_out else "damaged")]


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
    signal.alarm(_STALLED)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError, ValueError), open("/proc/self/statm", "rb") as sizes:  # only Linux enforces this limit
        most = int(sizes.read().split()[0]) * mmap.PAGESIZE + limits.DOCUMENT_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
