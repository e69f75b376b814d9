"""The `[serve]` table of the settings file."""

from collections.abc import Mapping
from functools import cached_property
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from hamwise.errors import InputError
from hamwise.message import limits
from hamwise.server.http.auth import Token, read_tokens
from hamwise.server.users import UserMap
from hamwise.util.parallel import usable_cores
from hamwise.util.schema import convert

DEFAULT_SPAMD = "localhost:783"  # where spamc and Exim look

_Seconds = Annotated[float, Meta(ge=0.1, le=86_400)]


class Config(Struct, frozen=True, dict=True):
    spamd: str | None = None
    milter: str | None = None
    http: str | None = None
    private_spamd: str | None = None
    private_group: str | None = None
    allow: tuple[str, ...] = ()
    own_networks: tuple[str, ...] = ()
    allow_tell: bool = False
    reject_above: Annotated[float, Meta(ge=0, le=1)] | None = None
    journal: bool = False
    shared_user: str | None = None
    users: dict[str, Any] = field(default_factory=dict)
    tokens: dict[str, Any] = field(default_factory=dict)
    http_hosts: tuple[str, ...] = ()
    workers: Annotated[int, Meta(ge=1, le=256)] = min(usable_cores(), 2)  # each holds its own copy of the model
    max_connections: Annotated[int, Meta(ge=1, le=10_000)] = 256  # Postfix keeps one for each of its 100 processes
    max_message_megabytes: Annotated[float, Meta(ge=0.001, le=limits.MESSAGE_BYTES // 10**6)] = 32
    idle_seconds: _Seconds = 30
    milter_idle_seconds: _Seconds = 3600  # Postfix says nothing for as long as a slow sender's DATA lasts

    def __post_init__(self) -> None:
        _ = self.allowed_peers, self.own_peers, self.bearer_tokens, self.user_map  # a mistake must show at the start
        if self.private_spamd is not None and "/" not in self.private_spamd:
            raise InputError("private_spamd is the path of a Unix socket, such as /run/hamwise/private")
        if self.private_group is not None and self.private_spamd is None:
            raise InputError("private_group says who may use private_spamd; set that too")
        if self.reject_above is not None and self.milter is None and self.http is None:
            raise InputError("spamd cannot reject mail; add --milter HOST:PORT or --http, or leave out reject_above")
        if self.allow_tell and "spamd" not in self.addresses:
            raise InputError("allow_tell is for spamd; add --spamd HOST:PORT, or for HTTP set [serve.tokens] instead")

    def __repr__(self) -> str:
        return f"<Config for {self.addresses}>"  # the tokens are secret

    @cached_property
    def allowed_peers(self) -> tuple[IPv4Network | IPv6Network, ...]:
        return tuple(map(_network, self.allow))

    @cached_property
    def own_peers(self) -> tuple[IPv4Network | IPv6Network, ...]:
        return tuple(map(_network, self.own_networks))

    @cached_property
    def bearer_tokens(self) -> tuple[Token, ...]:
        return read_tokens(self.tokens)

    @cached_property
    def user_map(self) -> UserMap:
        return UserMap(self.users, self.shared_user)

    @property
    def addresses(self) -> dict[str, str]:
        """Where to listen, by protocol."""
        named = {"spamd": self.spamd, "milter": self.milter, "http": self.http}
        given = {protocol: address for protocol, address in named.items() if address is not None}
        return given or ({} if self.private_spamd else {"spamd": DEFAULT_SPAMD})

    @property
    def max_message_bytes(self) -> int:
        return round(self.max_message_megabytes * 1e6)


def read_config(table: Mapping[str, Any]) -> Config:
    return convert(table, Config, "[serve]")


def _network(text: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text, strict=False)
    except ValueError:
        raise InputError(f"{text!r} is not a network; write it like 192.0.2.0/24 or 192.0.2.7") from None
