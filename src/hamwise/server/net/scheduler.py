"""Running jobs one after another in one thread, without letting a slow one hold up the rest.

With a thread for each of 32 connections, the fight over the interpreter's lock took a request from about 0.75 to
1.1 ms of processor time. So one thread, the runner, takes job after job. When a job is about to wait, or has run for
a few milliseconds, its thread keeps it and another becomes the runner.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock, get_ident

Job = Callable[[], None]
Turn = tuple[int, Job]  # the runner's thread, and the job that it is in

_TURN_SECONDS = 0.004  # several ordinary messages' worth


class Scheduler:
    def __init__(self, most_threads: int) -> None:
        self._threads = ThreadPoolExecutor(most_threads)
        self._jobs: Iterator[Job] = iter(())
        self._lock = Lock()
        self._turn: Turn | None = None
        self._stirred = Event()
        self._over = False
        self._failure: BaseException | None = None

    def run(self, jobs: Iterator[Job]) -> None:
        """Return once all the jobs are done. Only one thread at a time advances `jobs`, which may block."""
        self._jobs = jobs
        self._threads.submit(self._take_jobs)
        while not self._over:
            self._stirred.wait()
            self._stirred.clear()
            while turn := self._turn:
                time.sleep(_TURN_SECONDS)
                self._replace_runner(turn)
        self._threads.shutdown()
        if self._failure:
            raise self._failure

    def step_aside(self) -> None:
        """For a job to call before it waits."""
        if (turn := self._turn) and turn[0] == get_ident():
            self._replace_runner(turn)

    def _take_jobs(self) -> None:
        try:
            for job in self._jobs:
                turn = self._turn = get_ident(), job
                if not self._stirred.is_set():
                    self._stirred.set()
                job()
                if not self._end(turn):
                    return
        except BaseException as error:  # a pool would keep it quiet
            self._failure = error
        self._over = True
        self._stirred.set()

    def _replace_runner(self, turn: Turn) -> None:
        if self._end(turn):
            self._threads.submit(self._take_jobs)

    def _end(self, turn: Turn) -> bool:
        """False if the turn has been ended already."""
        with self._lock:
            current = self._turn is turn
            if current:
                self._turn = None
            return current
