"""The journal's part of `status`: the figures of the review page's Health."""

import time
from typing import Any

from hamwise.cli.output import printable, warn
from hamwise.errors import StoreError
from hamwise.journal import AccountHealth, Figures, Journal

_WEEKS_SHOWN = 4


class Health:
    def __init__(self, journal: Journal) -> None:
        self._weeks: list[Figures] = []
        self._accounts: list[AccountHealth] = []
        try:
            self._weeks, self._accounts = journal.weeks(), journal.accounts()
        except StoreError as error:  # the model can still be described
            warn(str(error))

    def failures(self) -> dict[str, str]:
        """The last error of each account that has not worked since."""
        return {one.name: one.last_error or "" for one in self._accounts if one.failing}

    def as_json(self) -> dict[str, Any]:
        return {"weeks": [one.as_json() for one in self._weeks], "accounts": [one.as_json() for one in self._accounts]}

    def show(self) -> None:
        if weeks := [week for week in self._weeks if week.judged][-_WEEKS_SHOWN:]:
            print(f"\n{'week of':10} {'judged':>7} {'caught':>7} {'missed':>7} {'wrongly junked':>15} {'unsure':>7}")
        for one in weeks:
            print(f"{one.start} {one.judged:7} {one.caught:7} {one.missed:7} {one.wrongly_junked:15} {one.unsure:7}")
        for account in self._accounts:
            late = "; is hamwise running?" if account.is_stopped(time.time()) else ""
            print(f"\n{printable(account.name)}\n  Last pass:  {_local(account.last_pass)}{late}")
            print(f"  Last error: {_local(account.last_error_time)}  {printable(account.last_error or '')}".rstrip())


def _local(moment: float | None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M", time.localtime(moment)) if moment else "none"
