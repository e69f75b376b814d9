"""Users on the command line: `--user` means whom the daemon would take it for, and `status --users` lists them."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hamwise.cli.output import printable, warn
from hamwise.errors import StoreError

if TYPE_CHECKING:
    from hamwise.filter import Filter


def mapped(as_named: "Filter", name: str, serve: Mapping[str, Any], *, tending: bool) -> "Filter":
    """The filter of the user whom the `[serve]` table takes `name` for.

    Lessons may have been stored under the name itself before it was mapped. A command for `tending` the store says
    whom it is about, and takes those lessons for as long as the mapped user has none.
    """
    from hamwise.filter import user_key
    from hamwise.server.users import read_users

    user = read_users(serve).user_of(name)
    if user == user_key(name):
        return as_named
    theirs, whose = as_named.for_user(user), "the shared model" if user is None else f"the user {user}"
    if count := _lessons(as_named):
        if tending and not _lessons(theirs):
            warn(f"this is about the lessons stored under {name} itself; the daemon takes that name for {whose}")
            return as_named
        warn(f"{name} means {whose}; add --unmapped to reach the {count} lessons stored under that name itself")
    elif tending:
        warn(f"{name} means {whose}")
    return theirs


def print_users(spam_filter: "Filter", *, as_json: bool) -> None:
    rows = [(user, spam_filter.for_user(user).totals()) for user in (None, *spam_filter.users())]
    if as_json:
        import json  # which `filter` must not pay for

        print(json.dumps({"users": [{"user": user, **totals._asdict()} for user, totals in rows]}))
        return
    print(f"{'last taught':16} {'spam':>7} {'ham':>7} {'size':>11}  user")
    for user, (spam, ham, size, latest) in rows:
        when = time.strftime("%Y-%m-%dT%H:%M", time.localtime(latest)) if latest else "never"
        print(f"{when:16} {spam:7} {ham:7} {size / 1000:8,.0f} KB  {printable(user or '(shared)')}")


def _lessons(spam_filter: "Filter") -> int:
    try:
        totals = spam_filter.totals()
    except StoreError:  # the command itself will say so, unless it is erasing the damage
        return 0
    return totals.spam + totals.ham
