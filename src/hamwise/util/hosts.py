"""The addresses that we listen on, and telling our own site from others in a browser's request."""

from collections.abc import Mapping
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit


def host_and_port(address: str) -> tuple[str, int]:
    """Of HOST:PORT or [IPV6]:PORT. The host of a bare PORT is "". Raises ValueError."""
    host, _, port = address.rpartition(":")
    if not (port.isascii() and port.isdecimal() and int(port) < 65536):
        raise ValueError(address)
    return host.strip("[]"), int(port)


def bracketed(host: str) -> str:
    """As it is written before a port."""
    return f"[{host}]" if ":" in host else host


@lru_cache(maxsize=64)
def is_own_host(host: str, names: tuple[str, ...], *, any_address: bool, any_undotted: bool = False) -> bool:
    """Whether a Host field is one of `names`, whatever the ports.

    Another site can point its own name at our address. It cannot be served from an IP address or a name with no dot.
    """
    try:
        name = _name_in(host)
        is_named = (any_undotted and "." not in name) or name in map(_name_in, names)
        return "@" not in host and (is_named or (any_address and bool(ip_address(name))))
    except ValueError:
        return False


def is_cross_site(headers: Mapping[str, str], schemes: tuple[str, ...], *, allow_link: bool = False) -> bool:
    """A browser names the origin of every form and script's request, but not that of a link which is followed."""
    origin = headers.get("origin")
    if origin is not None and origin not in (f"{scheme}://{headers.get('host')}" for scheme in schemes):
        return True
    return not allow_link and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


def _name_in(address: str) -> str:
    return urlsplit(f"//{address}").hostname or ""
