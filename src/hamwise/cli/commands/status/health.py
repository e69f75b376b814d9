"""The journal's part of `status`: the figures of the review page's Health."""

import time
from typing import Any

from hamwise.cli.output import local_time, print_table, warn
from hamwise.errors import StoreError
from hamwise.filter import Filter
from hamwise.journal import AccountHealth, Figures
from hamwise.reports.alerts import Alert, alerts
from hamwise.util.text import printable

_WEEKS_SHOWN = 4


class Health:
    def __init__(self, spam_filter: Filter) -> None:
        journal = spam_filter.journal
        self.alerts: list[Alert] = []
        self._weeks: list[Figures] = []
        self._accounts: list[AccountHealth] = []
        try:
            self._weeks, self._accounts = journal.weeks(), journal.accounts()
            self.alerts = alerts(spam_filter, time.time())
        except StoreError as error:  # the model can still be described
            warn(str(error))

    def failures(self) -> dict[str, str]:
        """The last error of each account that has not worked since."""
        return {account.name: account.last_error or "" for account in self._accounts if account.failing}

    def as_json(self) -> dict[str, Any]:
        return {
            "weeks": [week.as_json() for week in self._weeks],
            "accounts": [account.as_json() for account in self._accounts],
            "alerts": [{"text": alert.text, "at_fault": list(alert.at_fault)} for alert in self.alerts],
        }

    def show(self) -> None:
        if weeks := [week for week in self._weeks if week.judged][-_WEEKS_SHOWN:]:
            rows = [
                (week.start, week.judged, week.caught, week.missed, week.wrongly_junked, week.unsure) for week in weeks
            ]
            print()
            print_table([("week of", "judged", "caught", "missed", "wrongly junked", "unsure"), *rows], "<>>>>>")
        for account in self._accounts:
            late = "; is hamwise running?" if account.is_stopped(time.time()) else ""
            print(f"\n{printable(account.name)}\n  Last pass:  {_local(account.last_pass)}{late}")
            print(f"  Last error: {_local(account.last_error_time)}  {printable(account.last_error or '')}".rstrip())
        for alert in self.alerts:
            print(f"\nWarning: {printable(alert.text)}")
            if alert.at_fault:
                print("The lessons most likely at fault:", *map(printable, alert.at_fault), sep="\n  ")


def _local(seconds: float | None) -> str:
    return local_time(seconds) if seconds else "none"
