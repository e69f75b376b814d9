"""Who is at work on an account. Locks say so, since they cannot outlive a kill as a note would."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from hamwise.accounts.errors import TemporaryError
from hamwise.util.paths import MEMORY


@contextmanager
def locked(path: str, kind: int = fcntl.LOCK_EX, seconds: float | None = None) -> Iterator[None]:
    """Waits for the lock for `seconds`, or else for as long as it takes."""
    os.makedirs(os.path.dirname(os.path.abspath(path)), 0o700, exist_ok=True)
    deadline = time.monotonic() + (seconds or 0)
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600)) as file:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, kind if seconds is None else kind | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise TemporaryError("hamwise is busy with a long pass over this account; try again soon")
            time.sleep(0.02)
        yield


def present(state_path: str) -> AbstractContextManager[None]:
    """Hold this for as long as the account is watched, or tried again."""
    return nullcontext() if state_path == MEMORY else locked(f"{state_path}.watched", fcntl.LOCK_SH)


def is_watched(state_path: str) -> bool:
    try:
        with open(f"{state_path}.watched") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
