"""The library's face: joins mail reading, the mathematics and the store."""

import os
from contextlib import closing

from hamwise.engine.filing import Sorting
from hamwise.engine.sample import Digest
from hamwise.engine.sent_mail import Correspondence
from hamwise.engine.teaching import likelier_folder
from hamwise.errors import InputError
from hamwise.message.tokens import TOKENISER_VERSION
from hamwise.models.ageing import DEFAULT_CAP
from hamwise.models.users import user_key
from hamwise.store import open_store
from hamwise.util.paths import MEMORY, is_url

__all__ = [
    "DEFAULT_MAX_MEGABYTES",
    "MEMORY",
    "Digest",
    "Filter",
    "classic_methods",
    "copy_store",
    "likelier_folder",
    "user_key",
]

DEFAULT_MAX_MEGABYTES = DEFAULT_CAP // 1_000_000


class Filter(Sorting, Correspondence):
    """Learns spam and ham, and judges new mail. One Filter can be shared between threads.

    A message is bytes or an `email.message.Message`; a str is a plain text, such as a comment.

    `db` is the store: a file's path, a redis:// URL, or ":memory:". By default it is `HAMWISE_DB`, or else a file
    in the user's data folder. With `create=False`, a file that does not exist reads as empty and is not made.
    `user` selects that user's lessons, blended with the shared ones. `timeout` is the number of seconds to wait for
    another process that is writing. A cut-off that is not given is the method's own. `max_megabytes` is stored with
    a model when it is taught; without it, the model keeps the cap that it has.
    """


def classic_methods(option: str | None = None) -> list[str]:
    """The names that `with_method` takes beside "default", or those of them that take this option."""
    from hamwise.classifiers.classic.methods import METHODS, methods_with

    return methods_with(option) if option else list(METHODS)


def copy_store(source: str, target: str, *, overwrite: bool = False) -> tuple[int, int]:
    """Copy every user's lessons from one store to another. Gives the number of models and of lessons."""
    from hamwise.models.copy import copy_models

    if not is_url(source) and not os.path.exists(source):
        raise InputError(f"there is no model at {source}; 'hamwise status' shows where yours is")
    with closing(open_store(source, TOKENISER_VERSION, upgrade=False)) as reading:
        reading.users()  # a source that is away must not leave an empty backup behind
        with closing(open_store(target, TOKENISER_VERSION, upgrade=False)) as writing:
            return copy_models(reading, writing, overwrite=overwrite)
