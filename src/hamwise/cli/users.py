"""Users on the command line: `--user` means whom the daemon would take it for, and `status --users` lists them."""

import time
from typing import TYPE_CHECKING

from hamwise.cli.output import printable

if TYPE_CHECKING:
    from hamwise.filter import Filter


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
