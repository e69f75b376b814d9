"""Having documents read by another process, within limits of time and memory.

Nothing else can stop a library in the midst of compiled code or of a regular expression, and a crash there costs one
attachment, not the verdict. Starting that process costs far more than a usual document, so it is kept for the next.
Each thread takes its own, so a slow document holds up no other.
"""

import atexit
import os
import signal
import socket
import sys
import time
from contextlib import suppress

from hamwise.message.documents import UNREADABLE, Finding, sandboxed
from hamwise.util.parallel import is_single_threaded

_MOST_IDLE = 4
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)
# Unlike `multiprocessing`, this does not run the host's main module again.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {sandboxed.__name__} import serve; serve(0)"


class _Sandbox:
    def __init__(self) -> None:
        self.connection, theirs = socket.socketpair()
        self.pid, self.is_new = 0, True
        _open.add(self)
        atexit.unregister(_stop_all)
        atexit.register(_stop_all)
        with theirs, suppress(OSError):  # then the first document finds the connection closed
            theirs.setblocking(True)
            self.pid = _forked(theirs.fileno()) if is_single_threaded() else _spawned(theirs.fileno())
        self.connection.settimeout(2 * sandboxed.STALL_TIMEOUT)

    def read(self, module: str, data: bytes, charset: str, seconds: float) -> tuple[list[Finding], float] | None:
        """None if its process had ended, or may have been harmed by an earlier document."""
        found: list[Finding] = []
        began = None
        with suppress(OSError, EOFError, ValueError, TypeError), self.connection.makefile("rb") as answers:
            self.connection.sendall(sandboxed.packed((module, data, charset, seconds)), _NO_SIGPIPE)
            sandboxed.receive(answers)
            began = time.monotonic()
            while isinstance(answer := sandboxed.receive(answers), tuple):
                found.append(Finding(*answer))
            seconds, self.is_new = seconds - answer, False
            return found, seconds
        ended_by = self.stop()
        if began is None:
            return ([UNREADABLE], seconds) if self.is_new else None
        seconds -= time.monotonic() - began
        if ended_by in (signal.SIGPROF, signal.SIGALRM) or (ended_by is None and seconds <= 0):
            return [*found, Finding("fault", "past the limit")], 0
        return ([*found, Finding("fault", "damaged")], seconds) if self.is_new else None

    def stop(self) -> int | None:
        """Gives the signal that ended its process, unless the host has taken the news."""
        _open.discard(self)
        pid, self.pid = self.pid, 0
        with self.connection, suppress(OSError):
            ended, status = os.waitpid(pid, os.WNOHANG) if pid else (-1, 0)
            if not ended:
                os.kill(pid, signal.SIGKILL)
                status = os.waitpid(pid, 0)[1]
            return os.WTERMSIG(status)
        return None


_open: set[_Sandbox] = set()
_idle: list[_Sandbox] = []


def read(module: str, data: bytes, charset: str, seconds: float) -> tuple[list[Finding], float]:
    """What the reader in `module` finds, and what is left of `seconds`."""
    while True:
        try:
            sandbox = _take()
        except OSError:
            return [UNREADABLE], seconds
        answer = None
        try:
            answer = sandbox.read(module, data, charset, seconds)
        finally:
            if answer and sandbox.pid and len(_idle) < _MOST_IDLE:
                _idle.append(sandbox)
            else:
                sandbox.stop()
        if answer:
            return answer


def _take() -> _Sandbox:
    with suppress(IndexError):
        return _idle.pop()
    return _Sandbox()


def _forked(connection: int) -> int:
    """This spares `filter` the start of a second interpreter."""
    if not (pid := os.fork()):
        sandboxed.serve(connection, is_forked=True)
    return pid


def _spawned(connection: int) -> int:
    """For a process that has threads, which must not fork: its child could inherit a held lock."""
    python = sys.executable or ""
    if not os.path.basename(python).startswith("python"):  # a host that embeds Python, such as uWSGI
        python = os.path.join(sys.exec_prefix, "bin", "python{}.{}".format(*sys.version_info))
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    command = [python, "-P", "-c", _PROGRAM, *map(str, sys.path)]
    return os.posix_spawn(python, command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, connection, 0), *quiet])


def _stop_all() -> None:
    while _idle:
        _idle.pop().stop()


def _disown() -> None:
    """A forked child starts its own, and must not keep its parent's alive."""
    _idle.clear()
    while _open:
        os.close(_open.pop().connection.detach())  # even if a thread was reading from it


os.register_at_fork(after_in_child=_disown)
