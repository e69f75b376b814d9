"""The `[serve]` table of the settings file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any

from hamwise.errors import InputError
from hamwise.message import limits
from hamwise.server.http.auth import Token, read_tokens
from hamwise.server.users import USER_SETTINGS, UserMap, read_users
from hamwise.util.parallel import usable_cores
from hamwise.util.settings import check

DEFAULT_SPAMD = "localhost:783"  # where spamc and Exim look
SERVE_SETTINGS: dict[str, type] = {
    "spamd": str,
    "milter": str,
    "http": str,
    "allow": list,
    "own_networks": list,
    "allow_tell": bool,
    "reject_above": float,
    "journal": bool,
    **USER_SETTINGS,
    "tokens": dict,
    "http_hosts": list,
    "workers": int,
    "max_connections": int,
    "max_message_megabytes": float,
    "idle_seconds": float,
    "milter_idle_seconds": float,
}
_RANGES = {
    "reject_above": (0, 1),
    "workers": (1, 256),
    "max_connections": (1, 10_000),
    "max_message_megabytes": (0.001, limits.MESSAGE_BYTES // 10**6),
    "idle_seconds": (0.1, 86_400),
    "milter_idle_seconds": (0.1, 86_400),
}


@dataclass(frozen=True)
class Config:
    spamd: str | None = None
    milter: str | None = None
    http: str | None = None
    allow: tuple[IPv4Network | IPv6Network, ...] = ()
    own_networks: tuple[IPv4Network | IPv6Network, ...] = ()
    allow_tell: bool = False
    reject_above: float | None = None
    journal: bool = False
    users: UserMap = field(default_factory=UserMap)
    tokens: tuple[Token, ...] = ()
    http_hosts: tuple[str, ...] = ()
    workers: int = min(usable_cores(), 2)  # each holds its own copy of the model
    max_connections: int = 256  # Postfix keeps one open for each of its 100 smtpd processes
    max_message_megabytes: float = 32
    idle_seconds: float = 30
    milter_idle_seconds: float = 3600  # Postfix says nothing for as long as a slow sender's DATA lasts

    @property
    def addresses(self) -> dict[str, str]:
        """Where to listen, by protocol."""
        named = {"spamd": self.spamd, "milter": self.milter, "http": self.http}
        return {protocol: address for protocol, address in named.items() if address is not None}

    @property
    def max_message_bytes(self) -> int:
        return round(self.max_message_megabytes * 1e6)


def read_config(table: Mapping[str, Any]) -> Config:
    check(table, SERVE_SETTINGS, "[serve]")
    for name, (least, most) in _RANGES.items():
        if not least <= table.get(name, least) <= most:
            raise InputError(f"{name} is {table[name]}; set it between {least} and {most}")
    values = dict(table)
    for name in ("allow", "own_networks"):
        values[name] = tuple(map(_network, table.get(name, ())))
    values["tokens"] = read_tokens(table.get("tokens", {}))
    values["http_hosts"] = tuple(table.get("http_hosts", ()))
    values["users"] = read_users(table)
    values.pop("shared_user", None)
    if "milter" not in table and "http" not in table:
        if "reject_above" in table:
            raise InputError("spamd cannot reject mail; add --milter HOST:PORT or --http, or leave out reject_above")
        values.setdefault("spamd", DEFAULT_SPAMD)
    if table.get("allow_tell") and "spamd" not in values:
        raise InputError("allow_tell is for spamd; add --spamd HOST:PORT, or for HTTP set [serve.tokens] instead")
    return Config(**values)


def _network(text: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text, strict=False)
    except ValueError:
        raise InputError(f"{text!r} is not a network; write it like 192.0.2.0/24 or 192.0.2.7") from None
