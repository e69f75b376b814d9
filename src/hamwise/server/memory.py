"""Keeping the daemon small. Any lesson may fit its model afresh, which takes several times the model's memory."""

import ctypes
import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from hamwise.errors import StoreError

_LOCK_TIMEOUT = 60  # seconds
_FIT_SECONDS = 0.05  # a lesson that took longer may have been a fit
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "gnu_get_libc_version")


def tune_allocator() -> None:
    """glibc would keep a heap for each thread that has ever fitted, and old models' tables in them."""
    if _IS_GLIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 4 << 20)  # or each large message would grow and shrink the heap


class TrainingLock:
    """One lesson at a time, over all threads and the workers forked from here. A worker that dies lets go."""

    def __init__(self) -> None:
        self._among_threads = Lock()
        if hasattr(os, "memfd_create"):  # a container may have no folder to write to
            self._among_workers = os.memfd_create("training-lock")
        else:
            self._among_workers, path = tempfile.mkstemp()
            os.unlink(path)

    @contextmanager
    def held(self) -> Iterator[None]:
        if not self._among_threads.acquire(timeout=_LOCK_TIMEOUT):
            raise StoreError("too many lessons are waiting; try again later")
        began = time.monotonic()
        try:
            fcntl.lockf(self._among_workers, fcntl.LOCK_EX)
            yield
        finally:
            if _IS_GLIBC and time.monotonic() - began > _FIT_SECONDS:
                _LIBC.malloc_trim(0)
            fcntl.lockf(self._among_workers, fcntl.LOCK_UN)
            self._among_threads.release()
