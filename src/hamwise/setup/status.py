"""Whether each account in the settings is being watched, and if not, what to do."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hamwise.accounts.account import accounts
from hamwise.errors import InputError
from hamwise.imap.locks import is_watched
from hamwise.imap.sync.state import state_path
from hamwise.setup.services import Condition, find_service, is_usual
from hamwise.util.settings import read_settings, settings_path

_PROBLEMS: dict[Condition, str] = {
    "not installed": "it has no service",
    "running": "its service is running, but has given it up or has yet to sign in",
    "stopped": "its service has stopped",
    "not enabled": "its service will not start after a reboot",
    "command missing": "its service points at a command that is gone",
    "unknown": "the service manager does not answer",
}


class AccountStatus(NamedTuple):
    account: str
    watched: bool  # by the service or by anything else
    service: Condition
    advice: str  # empty if all is well

    def __str__(self) -> str:
        state = f"{self.account} is {'watched' if self.watched else 'NOT watched'}"
        return f"{state}: {self.advice}" if self.advice else state


def check_accounts(
    config: str | None, model: str, user: str | None, failures: Mapping[str, str]
) -> list[AccountStatus]:
    """`model` is the location of the store. `failures` has the error of each account whose latest try failed."""
    if not (table := read_settings(config).get("imap")):
        return []
    path = Path(settings_path(config)).absolute()
    service = find_service(path)
    condition: Condition = service.condition() if service else "not installed"
    try:
        named = accounts(table)
    except InputError as error:  # the rest of a status is no less wanted
        return [AccountStatus("[imap]", False, condition, str(error))]
    statuses = []
    for name, account in named.items():
        watched, advice = is_watched(state_path(model, account, user)), ""
        if watched and account.name in failures:
            watched, advice = False, f"it is being tried again, since {failures[account.name]}"
        elif not watched or condition in ("not enabled", "command missing"):
            command = ["hamwise", "setup", name if "@" in name else account.login]
            command += [] if is_usual(path) else ["--config", str(path)]
            log = f"see {service.log_command}, then " if service and condition in ("running", "stopped") else ""
            advice = f"{_PROBLEMS[condition]}; {log}run {shlex.join(command)}"
        statuses.append(AccountStatus(account.name, watched, condition, advice))
    return statuses
