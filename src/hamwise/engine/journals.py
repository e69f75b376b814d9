"""All the journals of one store. A file's name is a hash, so the daemon notes in each entry whom it was for."""

import glob
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from hamwise.engine.engine import Engine
from hamwise.errors import StoreError
from hamwise.journal import Journal, Place
from hamwise.util.paths import is_url, journal_path

_ACCOUNT = "serve"
_HASH = "[0-9a-f]" * 24


class Owner(NamedTuple):
    user: str
    address: str = ""  # that their mail was last delivered to, if the daemon was told

    @property
    def place(self) -> Place:
        return Place(_ACCOUNT, hint=f"{self.user}\n{self.address}")


def has_own_data(engine: Engine) -> bool:
    """Whether the store has any lesson or sender of this user. In a daemon, the answer comes from memory."""
    model = engine.model
    model.current(b"" if model.packed else None)
    return bool(model.manifest.revision)


def owners(engine: Engine) -> list[Owner]:
    """The users who have a journal, in alphabetical order."""
    return sorted(owner for _, owner in _journals(engine) if owner)


def expire_all(engine: Engine) -> None:
    """Only a change expires a journal's entries, and nothing changes that of a user who gets no mail."""
    for journal, owner in _journals(engine):
        with suppress(OSError, StoreError):
            is_idle = time.time() - os.path.getmtime(journal.path or "") > journal.days * 86400 > 0
            # The journals of all the stores on servers lie in one folder.
            if owner is None and is_url(engine.location) and _latest_place(journal).account != _ACCOUNT:
                continue
            is_a_user = journal.accounts() or (owner and has_own_data(engine._replace(user=owner.user)))
            if is_idle and not is_a_user:
                journal.erase()
            else:
                journal.expire()


def _journals(engine: Engine) -> Iterator[tuple[Journal, Owner | None]]:
    if engine.pool.store.private or not (example := journal_path(engine.location, "anybody")):
        return
    paths = glob.glob(f"{glob.escape(example.rpartition('-')[0])}-{_HASH}")
    stored = {journal_path(engine.location, user): user for user in engine.pool.store.users()} if paths else {}
    for path in paths:
        journal = Journal(engine, path, **engine.journal_bounds)
        user, _, address = _latest_place(journal).hint.partition("\n")
        if user and journal_path(engine.location, user) == path:
            yield journal, Owner(user, address)
        elif stored.get(path):
            yield journal, Owner(stored[path])
        elif not (address and is_url(engine.location)) and stored.get(path) is None:
            yield journal, None


def _latest_place(journal: Journal) -> Place:
    with suppress(StoreError):  # one damaged journal must not hide the others
        return journal.latest_place(_ACCOUNT) or Place("")
    return Place("")
