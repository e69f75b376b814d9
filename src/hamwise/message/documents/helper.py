"""Reading documents for a process that has threads, which must not fork: its child could inherit a held lock.

A helper process with one thread is spawned on first need, and forks in its stead. Each document has a socket and a
child of its own, so a slow one holds up no other. The helper ends when the socket from its parent closes.
"""

import atexit
import marshal
import os
import signal
import socket
import struct
import sys
from contextlib import suppress
from importlib import import_module
from threading import Lock
from typing import NoReturn

from hamwise.message.documents import Finding, sandbox

_NAME_BYTES = 64  # of a reader's module, padded
_TIMEOUT = 2 * sandbox.STALL_TIMEOUT
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)
# Unlike `multiprocessing`, this does not run the host's main module again.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Helper:
    def __init__(self) -> None:
        self._lock = Lock()
        self._control: socket.socket | None = None
        self._pid = 0

    def connect(self, module: str) -> socket.socket:
        """A socket to a child that will read one document. After an OSError, the next call starts a new helper."""
        ours, theirs = socket.socketpair()
        with self._lock, theirs:
            try:
                self._control = self._control or self._spawn()
                passed = socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", theirs.fileno())
                self._control.sendmsg([module.encode().ljust(_NAME_BYTES)], [passed], _NO_SIGPIPE)
                if not self._control.recv(1):
                    raise ConnectionResetError
            except BaseException:
                ours.close()
                self._stop()
                raise
        return ours

    def disown(self) -> None:
        """At exit, and in a forked child, which starts a helper of its own and must not keep this one alive."""
        if self._control:
            self._control.close()
        self._lock, self._control, self._pid = Lock(), None, 0

    def _spawn(self) -> socket.socket:
        python = sys.executable or ""
        if not os.path.basename(python).startswith("python"):  # a host that embeds Python, such as uWSGI
            python = os.path.join(sys.exec_prefix, "bin", "python{}.{}".format(*sys.version_info))
        ours, theirs = socket.socketpair()
        with ours, theirs:
            quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
            self._pid = os.posix_spawn(
                python,
                [python, "-P", "-c", _PROGRAM, *map(str, sys.path)],
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0), *quiet],
                setpgroup=0,  # Ctrl-C is for the host to handle
                setsigmask=(),
            )
            ours.settimeout(_TIMEOUT)
            return ours.dup()

    def _stop(self) -> None:
        with suppress(OSError):
            if self._pid and os.waitpid(self._pid, os.WNOHANG)[0] == 0:
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
        if self._control:
            self._control.close()
        self._control, self._pid = None, 0


_helper = _Helper()
os.register_at_fork(after_in_child=_helper.disown)
atexit.register(_helper.disown)


def read(module: str, data: bytes, charset: str, seconds: float) -> tuple[list[Finding], float]:
    """`sandbox.read`, done by the helper."""
    for _ in range(2):  # it may have been killed
        with suppress(OSError, EOFError), _helper.connect(module) as connection, connection.makefile("rb") as answer:
            connection.settimeout(_TIMEOUT)
            connection.sendall(marshal.dumps((data, charset, seconds)), _NO_SIGPIPE)
            found, seconds_left = marshal.load(answer)
            return [Finding(*fields) for fields in found], seconds_left
    return [sandbox.UNREADABLE], 0


def serve() -> None:
    """The helper's main loop."""
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # what the host left inheritable
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control = socket.socket(fileno=0)
    control.setblocking(True)
    with suppress(ConnectionError):
        while (request := socket.recv_fds(control, _NAME_BYTES, 1))[0]:
            module, (descriptor,) = request[0].decode().rstrip(), request[1]
            control.send(b"+")
            with suppress(ImportError, OSError):  # once for all children; the child reports a failure
                import_module(module)
            with socket.socket(fileno=descriptor) as connection:
                if os.fork() == 0:
                    _answer(control, connection, module)
    os.killpg(os.getpid(), signal.SIGKILL)  # with the children that are still reading


def _answer(control: socket.socket, connection: socket.socket, module: str) -> NoReturn:
    try:
        control.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # to learn the reader's processor time
        connection.settimeout(_TIMEOUT)
        found, seconds_left = sandbox.read(module, *marshal.load(connection.makefile("rb")))
        connection.sendall(marshal.dumps((list(map(tuple, found)), seconds_left)))
    finally:
        os._exit(0)
