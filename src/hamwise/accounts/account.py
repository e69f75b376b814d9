"""One mailbox and how to treat it, from the settings file and the command line."""

import ipaddress
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta

from hamwise.errors import InputError
from hamwise.util.schema import checked

SecretStoreKind: TypeAlias = Literal["keyring", "file"]
_Days: TypeAlias = Annotated[float, Meta(ge=0, le=1_000_000)]

SECRET_SETTINGS = ("password_command", "token_command", "password_in", "token_in")
_ALTERNATIVES = (SECRET_SETTINGS, ("starttls", "no_tls"))
SERVER_SETTINGS = ("host", "port", "starttls", "no_tls", "ca_file")


@dataclass(frozen=True)
class Account:
    """Its fields are the settings of [imap], and most are flags too. An empty string cancels a common setting."""

    host: str
    login: str
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    password_command: str | None = None
    token_command: str | None = None
    starttls: bool = False
    no_tls: bool = False
    ca_file: str | None = None
    junk_folder: str | None = None
    trash_folder: str | None = None
    unsure_folder: str | None = None
    blocked_folder: str | None = None
    learn_limit: Annotated[int, Meta(ge=0, le=1_000_000)] = 2500  # messages of each class in the first pass
    sort_days: _Days = 14  # providers purge Junk by arrival time, so older mail could go before anyone has looked
    keep_days: _Days = 3  # a guess: a weekend in which to junk spam that was opened
    poll_seconds: Annotated[float, Meta(ge=0.1, le=1500)] = 30  # a server may drop a client idle for 29 minutes
    password_in: Literal[SecretStoreKind, ""] | None = None
    token_in: Literal[SecretStoreKind, ""] | None = None
    learn_folders: Sequence[str] = ()  # these give ham, whatever their names or `skip_folders` say
    skip_folders: Sequence[str] = ()
    sort_folders: Sequence[str] = ()
    rescue: bool = False
    digest: Literal["daily", "weekly", ""] | None = None

    def __post_init__(self) -> None:
        checked(vars(self), Account, "the account")
        for names in _ALTERNATIVES:
            if len(given := [_flag(name) for name in names if getattr(self, name)]) > 1:
                raise InputError(f"{' and '.join(given)} exclude each other; give one")
        if not self.login.isprintable():
            raise InputError("the login holds a control character; check --login")
        if not _is_host(self.host):
            raise InputError(f"{self.host!r} is no host name; give one like imap.example.org, and a port with --port")
        if self.no_tls and not is_loopback(self.host):
            raise InputError(f"--no-tls would send the password to {self.host} in the clear; it is only for localhost")

    @property
    def name(self) -> str:
        return f"{self.login}@{self.host.lower()}"

    @property
    def has_own_secret(self) -> bool:
        return any(getattr(self, name) for name in SECRET_SETTINGS)

    @property
    def actual_port(self) -> int:
        return self.port or (143 if self.starttls or self.no_tls else 993)

    @property
    def uses_token(self) -> bool:
        return bool(self.token_command or self.token_in)

    def origin(self, folder: str) -> str:
        """What lessons from this folder are called, for `hamwise forget --origin`."""
        return f"imap:{self.name}/{folder}"


ACCOUNT_SETTINGS = tuple(field.name for field in fields(Account))


def accounts(table: Mapping[str, Any]) -> dict[str, Account]:
    """Every account of the settings' [imap] table, by its name. One that is the table itself is named ""."""
    common, named = _tables(table)
    if not named and not (common.get("host") and common.get("login")):
        return {}
    return {name: _account(name, stored, {}) for name, stored in (named or {"": common}).items()}


def choose_accounts(
    table: Mapping[str, Any], name: str | None, flags: Mapping[str, Any]
) -> tuple[list[Account], list[str]]:
    """All the accounts, unless the name or the flags point to one; and what is wrong with any that is left out."""
    named = _tables(table)[1]
    if name is not None or len(named) < 2 or flags.keys() & {"login", *SERVER_SETTINGS, *SECRET_SETTINGS}:
        return [choose_account(table, name, flags)], []
    usable, mistakes = [], []
    for key, stored in named.items():
        try:
            usable.append(_account(key, stored, flags))
        except InputError as error:
            mistakes.append(str(error))
    if not usable:
        raise InputError(mistakes[0])
    return usable, mistakes


def choose_account(table: Mapping[str, Any], name: str | None, flags: Mapping[str, Any]) -> Account:
    """The account that the settings' [imap] table and the flags describe. Flags win."""
    common, named = _tables(table)
    if name is None:
        return _account(*_matching(common, named or {"": common}, flags), flags)
    if name not in named:
        raise InputError(f"the settings file has no [imap.{name}]; its accounts are: {', '.join(named) or 'none'}")
    return _account(name, named[name], flags)


def _tables(table: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The settings that are common to all accounts, and each named account's with those beneath them."""
    named = {key: value for key, value in table.items() if isinstance(value, dict)}
    common = {key: value for key, value in table.items() if key not in named}
    checked(common, Account, "[imap] in the settings file")
    return common, {key: _overlaid(common, value) for key, value in named.items()}


def _overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    overruled = {key for names in _ALTERNATIVES if any(map(above.get, names)) for key in names}
    return {key: value for key, value in below.items() if key not in overruled} | dict(above)


def _account(name: str, stored: Mapping[str, Any], flags: Mapping[str, Any]) -> Account:
    """Each is checked apart, so that a mistake in one account does not stop the others."""
    checked(stored, Account, f"[imap{name and '.'}{name}] in the settings file")
    merged = _overlaid(stored, flags)
    if "ca_file" in merged:
        merged["ca_file"] = os.path.expanduser(merged["ca_file"])
    try:
        if missing := [key for key in ("host", "login") if not merged.get(key)]:
            raise InputError(f"no {missing[0]} is set; run 'hamwise setup ADDRESS', or give --host and --login")
        return Account(**merged)
    except InputError as error:
        raise InputError(f"[imap.{name}]: {error}" if name else str(error)) from None


def _matching(
    common: dict[str, Any], named: Mapping[str, dict[str, Any]], flags: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Only an account with the given host and login lends its secret, so that no password goes to another."""

    def fits(stored: Mapping[str, Any], key: str) -> bool:
        return key not in flags or bool(str(stored.get(key, flags[key])).lower() == flags[key].lower())

    on_host = {name: stored for name, stored in named.items() if fits(stored, "host")}
    fitting = [name for name, stored in on_host.items() if fits(stored, "login")]
    if len(fitting) > 1:
        raise InputError(f"the settings file has several accounts; choose one with --account: {', '.join(fitting)}")
    if fitting:
        return fitting[0], named[fitting[0]]
    servers = [{key: stored[key] for key in SERVER_SETTINGS if key in stored} for stored in on_host.values()]
    if servers and all(server == servers[0] for server in servers):
        return "", {key: value for key, value in _overlaid(common, servers[0]).items() if key not in SECRET_SETTINGS}
    if servers and "host" not in flags:
        raise InputError(f"no account in the settings file has the login {flags['login']}; give its --host too")
    return "", {}


def _flag(setting: str) -> str:
    return setting if setting.endswith("_in") else "--" + setting.replace("_", "-")


def _is_host(host: str) -> bool:
    try:
        if ":" in host:
            ipaddress.IPv6Address(host)
        host.encode("idna")
    except ValueError:
        return False
    return host.isprintable() and not set(host) & set("/@ ")


def is_loopback(host: str) -> bool:
    """By spelling alone: what a name resolves to can change between a check and a connection."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
