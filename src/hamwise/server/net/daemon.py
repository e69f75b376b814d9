"""The parent process: listens, forks the workers, replaces one that dies, and stops them all."""

import os
import resource
import signal
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from hamwise.errors import InputError, lacks_extra
from hamwise.filter import Filter
from hamwise.server.config import Config
from hamwise.server.log import cause, log
from hamwise.server.memory import TrainingLock, tune_allocator
from hamwise.server.metrics import Metrics
from hamwise.server.net.connections import ConnectionCounts
from hamwise.server.net.listening import Listener, listen, listen_privately, stop_listening
from hamwise.server.net.worker import MOST_REFUSALS, Protocols, Worker
from hamwise.server.service import Conversation, Service
from hamwise.server.spamd.requests import SpamdConversation

_STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}
_AWAITED_SIGNALS = {*_STOP_SIGNALS, signal.SIGCHLD}
_RESTART_SECONDS = 0.5  # keeps a worker that cannot start from spinning
_FILES_A_CONNECTION = 3  # its socket, and its thread's connections to the store


def serve(config: Config, open_filter: Callable[[], Filter]) -> None:
    """Serve until SIGTERM or SIGINT. Each worker calls `open_filter` itself, since no store survives a fork."""
    protocols = _protocols(config)
    _allow_open_files(_FILES_A_CONNECTION * config.max_connections + 2 * MOST_REFUSALS)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # sent out of habit to reload, for which there is no need
    signal.signal(signal.SIGCHLD, lambda *_: None)  # some systems discard a signal that has no handler
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED_SIGNALS)
    listeners: list[Listener] = []
    metrics, training_lock = Metrics(config.workers), TrainingLock()
    tune_allocator()

    def make_worker(number: int, counts: ConnectionCounts) -> Worker:
        metrics.worker = number
        return Worker(number, Service(config, open_filter, metrics, training_lock), protocols, counts)

    try:
        if config.private_spamd is not None:
            listeners.append(listen_privately("spamd", config.private_spamd, config.private_group))
        for protocol, address in config.addresses.items():
            listeners += listen(protocol, address, beyond_loopback=bool(config.allow))
        supervisor = Supervisor(config, listeners, make_worker)
        for listener in listeners:
            log("listening", protocol=listener.protocol, address=listener.address)
        while signal.sigwait(_AWAITED_SIGNALS) == signal.SIGCHLD:
            supervisor.replace_dead()
    finally:
        stop_listening(listeners)
    supervisor.stop()
    log("stopped")


class Supervisor:
    def __init__(
        self, config: Config, listeners: Sequence[Listener], make: Callable[[int, ConnectionCounts], Worker]
    ) -> None:
        self._listeners, self._make = listeners, make
        self._counts = ConnectionCounts(config.workers)
        # Workers stop when this pipe closes, so not even kill -9 of the parent leaves one behind.
        self._lifeline, self._held_end = os.pipe()
        self._pids = [self._fork(number) for number in range(config.workers)]

    def replace_dead(self) -> None:
        for number, pid in enumerate(self._pids):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                log("worker replaced", pid=pid, status=os.waitstatus_to_exitcode(status))
                self._counts.add(number, -self._counts.of(number))
                time.sleep(_RESTART_SECONDS)
                self._pids[number] = self._fork(number)

    def stop(self) -> None:
        os.close(self._held_end)
        for pid in self._pids:
            os.waitpid(pid, 0)

    def _fork(self, number: int) -> int:
        return os.fork() or self._work(number)

    def _work(self, number: int) -> NoReturn:
        try:
            os.close(self._held_end)
            signalled, wakeup = os.pipe()
            os.set_blocking(wakeup, False)
            signal.set_wakeup_fd(wakeup)
            for stop in _STOP_SIGNALS:
                signal.signal(stop, lambda *_: None)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
            self._make(number, self._counts).run(self._listeners, (self._lifeline, signalled))
        except BaseException as error:  # a child must never return into its parent's code
            log("worker failed", error=cause(error))
            os._exit(1)
        os._exit(0)


def _protocols(config: Config) -> Protocols:
    """Only those in use are imported, as each costs memory."""
    protocols: dict[str, Callable[[Service, str], Conversation]] = {"spamd": SpamdConversation}
    if config.http is not None:
        from hamwise.server.http.conversation import RspamdConversation

        protocols["http"] = RspamdConversation
    if config.milter is not None:
        try:
            from hamwise.server.milter.conversation import MilterConversation
        except ModuleNotFoundError as error:
            raise InputError(lacks_extra("the milter", "milter")) from error
        protocols["milter"] = MilterConversation
    return protocols


def _allow_open_files(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        except ValueError:
            raise InputError(
                f"only {hard} files may be open; raise that to {wanted}, or lower max_connections"
            ) from None
