"""Copying a whole store."""

import os
from contextlib import closing

from hamwise.errors import InputError
from hamwise.message.tokens import TOKENISER_VERSION
from hamwise.models.copy import copy_models
from hamwise.store import open_store
from hamwise.util.paths import is_url


def location_and_users(store: str) -> tuple[str, list[str]]:
    """As a Filter on it would have them, but an older format stays as it is."""
    with closing(open_store(store, TOKENISER_VERSION, create=False, upgrade=False)) as opened:
        return opened.location, list(opened.users())


def copy_store(source: str, target: str, *, overwrite: bool = False) -> tuple[int, int]:
    """Copy every user's lessons from one store to another. Gives the number of models and of lessons."""
    if not is_url(source) and not os.path.exists(source):
        raise InputError(f"there is no model at {source}; 'hamwise status' shows where yours is")
    with closing(open_store(source, TOKENISER_VERSION, upgrade=False)) as reading:
        reading.users()  # a source that is away must not leave an empty backup behind
        with closing(open_store(target, TOKENISER_VERSION, upgrade=False)) as writing:
            return copy_models(reading, writing, overwrite=overwrite)
