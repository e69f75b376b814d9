"""Erasing what the accounts' state files say of a user's mail."""

import glob
import os
from contextlib import closing, suppress

from hamwise.errors import StoreError
from hamwise.filter import Filter, engine_of
from hamwise.imap.sync.state import State, state_path_by_name
from hamwise.util.paths import MEMORY


def erase_logs(spam_filter: Filter, user: str | None) -> None:
    """Call this before the lessons and the journal are erased, since they tell which accounts there are."""
    engine = engine_of(spam_filter)
    if engine.location == MEMORY:
        return
    # A file's name has its account's, with any unusual character replaced, and a hash that includes the user.
    prefix = state_path_by_name(engine.location, "", user).rpartition("-")[0]
    names = {path.removeprefix(prefix).rpartition("-")[0] for path in glob.glob(f"{glob.escape(prefix)}*")}
    with suppress(StoreError):  # what is damaged can still be erased
        names.update(account.name for account in spam_filter.journal.accounts())
    with suppress(StoreError):
        names.update(origin[5:].partition("/")[0] for origin in engine.origins() if origin.startswith("imap:"))
    for path in {state_path_by_name(engine.location, name, user) for name in names}:
        if os.path.exists(path):
            with closing(State(path)) as state:
                state.erase_log()
