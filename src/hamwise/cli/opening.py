"""The Filter that a command's options describe."""

import os
from typing import TYPE_CHECKING, Any

from hamwise.cli.output import warn
from hamwise.errors import StoreError
from hamwise.util.settings import FILTER_SETTINGS, read_settings

if TYPE_CHECKING:
    from argparse import Namespace

    from hamwise.filter import Filter


def open_filter(options: "Namespace", *, manages_store: bool = False, **overrides: Any) -> "Filter":
    """The command line wins over the environment, and that over the settings file. The caller closes it."""
    from hamwise.filter import Filter

    settings = read_settings(options.config)
    arguments = {name: value for name, value in settings.items() if name in FILTER_SETTINGS}
    if db := os.environ.get("HAMWISE_DB"):
        arguments["db"] = db
    given = {name: value for name in (*FILTER_SETTINGS, "user") if (value := getattr(options, name, None)) is not None}
    arguments |= given | overrides
    if arguments.get("user") is None or getattr(options, "unmapped", False):
        return Filter(**arguments)
    from hamwise.filter import user_key
    from hamwise.server.users import read_users

    name = arguments["user"]
    user = arguments["user"] = read_users(settings.get("serve", {})).user_of(name)
    spam_filter = Filter(**arguments)
    if user != user_key(name) and _means_unmapped(spam_filter, name, user, manages_store=manages_store):
        spam_filter.close()
        return Filter(**arguments | {"user": name})
    return spam_filter


def _means_unmapped(mapped: "Filter", name: str, user: str | None, *, manages_store: bool) -> bool:
    """Lessons may have been stored under `name` itself before `[serve.users]` mapped it to `user`.

    A command that manages the store says whom it is about, and takes those lessons while the mapped user has none.
    """
    whose = "the shared model" if user is None else f"the user {user}"
    if count := _lessons(mapped.for_user(name)):
        if manages_store and not _lessons(mapped):
            warn(f"this is about the lessons stored under {name} itself; the daemon takes that name for {whose}")
            return True
        warn(f"{name} means {whose}; add --unmapped to reach the {count} lessons stored under that name itself")
    elif manages_store:
        warn(f"{name} means {whose}")
    return False


def _lessons(spam_filter: "Filter") -> int:
    try:
        totals = spam_filter.totals()
    except StoreError:  # the command itself will say so, unless it is erasing the damage
        return 0
    return totals.spam + totals.ham
