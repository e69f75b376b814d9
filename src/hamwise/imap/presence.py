"""Whether some process is watching an account. A lock says so, since it cannot outlive a kill as a note would."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from hamwise.util.paths import MEMORY


@contextmanager
def present(state_path: str) -> Iterator[None]:
    """Hold this for as long as the account is watched, or tried again."""
    if state_path == MEMORY:
        yield
        return
    os.makedirs(os.path.dirname(state_path), 0o700, exist_ok=True)
    with open(os.open(f"{state_path}.watched", os.O_RDONLY | os.O_CREAT, 0o600)) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def is_watched(state_path: str) -> bool:
    try:
        with open(f"{state_path}.watched") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
