"""Carrying accounts' states along with a copy of their model."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from glob import escape, glob

from hamwise.engine.copying import copy_store, location_and_users
from hamwise.imap.sync.state import State, state_path_by_name
from hamwise.util.paths import MEMORY, is_url, xdg_path

_NAME = re.compile(r"imap-([A-Za-z0-9@._-]*)-[0-9a-f]{8}$")


def copy_with_states(source: str, target: str, *, overwrite: bool = False) -> tuple[int, int, int]:
    """Gives the number of models, of lessons and of accounts.

    The states are read first: one that is older than its model repeats a lesson, while a newer one would lose it.
    """
    with ExitStack() as stack:
        states = [stack.enter_context(closing(State(path, scratch=True))) for path in _candidates(source)]
        models, lessons = copy_store(source, target, overwrite=overwrite)
        copies = list(_destinations(states, source, target)) if states else []
        for state, path in copies:
            state.copy_to(path)
        return models, lessons, len(copies)


def _candidates(source: str) -> list[str]:
    """Those of all models on servers lie in one folder."""
    start = xdg_path("state", "hamwise", "imap-") if is_url(source) else f"{location_and_users(source)[0]}.imap-"
    return [path for path in sorted(glob(f"{escape(start)}*")) if _NAME.search(path)]


def _destinations(states: Sequence[State], source: str, target: str) -> Iterator[tuple[State, str]]:
    (source, users), (target, _) = location_and_users(source), location_and_users(target)
    for state in states if target != MEMORY else ():
        if not (is_url(source) or is_url(target)):
            yield state, target + state.path.removeprefix(source)
        elif found := _NAME.search(os.path.basename(state.path)):
            name = state.account or found[1]  # a file's name has it too, unless it has unusual characters
            for user in {None, *filter(None, users)}:
                if state_path_by_name(source, name, user) == state.path:
                    yield state, state_path_by_name(target, name, user)
