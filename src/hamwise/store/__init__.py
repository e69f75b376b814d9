"""Durable records of what each user has taught, in SQLite or Redis. No mathematics."""

from hamwise.store.backend import Store
from hamwise.store.sqlite.store import SqliteStore
from hamwise.util.paths import is_url


def open_store(
    location: str, tokeniser: int, *, timeout: float = 600, create: bool = True, upgrade: bool = True
) -> Store:
    """Without `upgrade`, an older format stays as it is until something is written."""
    if is_url(location):
        from hamwise.store.redis.store import RedisStore

        return RedisStore(location, tokeniser, timeout=timeout, upgrade=upgrade)
    return SqliteStore(location, tokeniser, timeout=timeout, create=create, upgrade=upgrade)
