"""Lessons and counts, kept atomically."""

import os

from hamwise.lessons.base import Store
from hamwise.lessons.sqlite import SqliteStore


def default_location() -> str:
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.environ.get("HAMWISE_DB") or os.path.join(data_home, "hamwise", "model.db")


def open_store(location: str, tokeniser: int, *, timeout: float = 600, create: bool = True) -> Store:
    if "://" in location or location.startswith(("redis:", "rediss:")):
        from hamwise.lessons.redis import RedisStore

        return RedisStore(location, tokeniser, timeout=timeout)
    return SqliteStore(location, tokeniser, timeout=timeout, create=create)
