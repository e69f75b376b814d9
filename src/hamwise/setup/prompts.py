"""What setting up needs of the person who does it."""

from collections.abc import Sequence
from typing import Protocol

from hamwise.accounts.account import Account


class Prompter(Protocol):
    @property
    def interactive(self) -> bool:
        """Whether choices are offered. If not, each takes its default, and each confirmation is given."""

    @property
    def has_browser(self) -> bool: ...

    def say(self, *lines: str) -> None: ...

    def confirm(self, question: str, *, default: bool) -> bool: ...

    def choose(self, question: str, choices: Sequence[str]) -> int:
        """The first is the default."""

    def ask(self, question: str, *, default: str = "", instead: str = ..., hidden: bool = False) -> str:
        """Where nobody can answer and there is no default, this fails, and says what to give `instead`."""

    def open(self, url: str) -> None:
        """In a browser, if there is one."""


def numbered(steps: Sequence[str]) -> list[str]:
    return [f"  {number}. {step}" for number, step in enumerate(steps, 1)]


def describe(account: Account) -> str:
    security = "unencrypted, on this machine" if account.no_tls else "STARTTLS" if account.starttls else "TLS"
    return f"{account.login} at {account.host} port {account.actual_port} ({security})"
