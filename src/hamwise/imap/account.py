"""One mailbox and how to treat it, from the settings file and the command line."""

import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hamwise.errors import InputError
from hamwise.settings import check

# These are also Account's fields and, with hyphens, the command's flags.
ACCOUNT_SETTINGS: dict[str, type] = {
    "host": str,
    "port": int,
    "login": str,
    "password_command": str,
    "token_command": str,
    "starttls": bool,
    "no_tls": bool,
    "ca_file": str,
    "junk_folder": str,
    "trash_folder": str,
    "unsure_folder": str,
    "learn_limit": int,
    "sort_days": float,
    "keep_days": float,
    "poll_seconds": float,
}
_RANGES = {
    "port": (1, 65535),
    "learn_limit": (0, 1_000_000),
    "sort_days": (0, 1_000_000),
    "keep_days": (0, 1_000_000),
    "poll_seconds": (0.1, 1500),  # a server may drop a client that idles for 29 minutes (RFC 2177)
}
_ALTERNATIVES = (("password_command", "token_command"), ("starttls", "no_tls"))


@dataclass(frozen=True)
class Account:
    host: str
    login: str
    port: int | None = None
    password_command: str | None = None
    token_command: str | None = None
    starttls: bool = False
    no_tls: bool = False
    ca_file: str | None = None
    junk_folder: str | None = None
    trash_folder: str | None = None
    unsure_folder: str | None = None
    learn_limit: int = 2500  # messages of each class in the first pass
    sort_days: float = 14  # providers purge Junk by arrival time, so older mail could go before anyone has looked
    keep_days: float = 3  # a guess: a weekend in which to junk spam that was opened
    poll_seconds: float = 30

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise InputError(f"{_flag(name)} is {value}; set it between {least} and {most}")
        for one, other in _ALTERNATIVES:
            if getattr(self, one) and getattr(self, other):
                raise InputError(f"{_flag(one)} and {_flag(other)} exclude each other; give one")
        if not self.login.isprintable():
            raise InputError("the login holds a control character; check --login")
        if not _is_host(self.host):
            raise InputError(f"{self.host!r} is no host name; give one like imap.example.org, and a port with --port")
        if self.no_tls and not _is_loopback(self.host):
            raise InputError(f"--no-tls would send the password to {self.host} in the clear; it is only for localhost")

    @property
    def name(self) -> str:
        return f"{self.login}@{self.host.lower()}"

    def origin(self, folder: str) -> str:
        """What lessons from this folder are called, for `hamwise forget --origin`."""
        return f"imap:{self.name}/{folder}"


def choose_account(table: Mapping[str, Any], name: str | None, flags: Mapping[str, Any]) -> Account:
    """The account that the settings' [imap] table and the flags describe. Flags win."""
    named = {key: value for key, value in table.items() if isinstance(value, dict)}
    common = {key: value for key, value in table.items() if key not in named}
    check(common, ACCOUNT_SETTINGS, "[imap] in the settings file")
    for key, value in named.items():
        check(value, ACCOUNT_SETTINGS, f"[imap.{key}] in the settings file")
    if name is None:
        stored = _matching({key: common | value for key, value in named.items()} or {"": common}, flags)
    elif name in named:
        stored = common | named[name]
    else:
        raise InputError(f"the settings file has no [imap.{name}]; its accounts are: {', '.join(named) or 'none'}")
    overruled = {key for pair in _ALTERNATIVES if flags.keys() & pair for key in pair}
    merged = {key: value for key, value in stored.items() if key not in overruled} | dict(flags)
    for required in ("host", "login"):
        if not merged.get(required):
            raise InputError(f"no {required} is set; give --host and --login, or an [imap] table in the settings file")
    if "ca_file" in merged:
        merged["ca_file"] = os.path.expanduser(merged["ca_file"])
    return Account(**merged)


def _matching(accounts: Mapping[str, dict[str, Any]], flags: Mapping[str, Any]) -> dict[str, Any]:
    """Only an account with the given host and login lends its settings, so that no password goes to another."""
    given = {key: flags[key].lower() for key in ("host", "login") if key in flags}
    fitting = [
        name
        for name, stored in accounts.items()
        if all(stored.get(key, value).lower() == value for key, value in given.items())
    ]
    if len(fitting) > 1:
        raise InputError(f"the settings file has several accounts; choose one with --account: {', '.join(fitting)}")
    return accounts[fitting[0]] if fitting else {}


def _flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _is_host(host: str) -> bool:
    try:
        if ":" in host:
            ipaddress.IPv6Address(host)
        host.encode("idna")
    except ValueError:
        return False
    return host.isprintable() and not set(host) & set("/@ ")


def _is_loopback(host: str) -> bool:
    """By spelling alone: what a name resolves to can change between a check and a connection."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
