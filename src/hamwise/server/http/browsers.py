"""Keeping other sites' pages out. A browser on an allowed network would otherwise be their way in."""

from collections.abc import Mapping
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

from hamwise.server.config import Config


def refuse_other_sites(headers: Mapping[str, str], config: Config) -> None:
    host, origin = headers.get("host"), headers.get("origin")
    if host and not _is_ours(host, config.http or "", config.http_hosts):
        raise HTTPException(403, "this server is not known by that host name; add it to http_hosts in [serve]")
    elsewhere = origin is not None and origin not in (f"http://{host}", f"https://{host}")
    if elsewhere or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise HTTPException(403, "a page on another site may not use this server; call it from your site's own server")


@lru_cache(maxsize=64)
def _is_ours(host: str, address: str, names: tuple[str, ...]) -> bool:
    """A site can point its own name at our address. It cannot be served from an IP address or a name with no dot."""
    try:
        name = _name_in(host)
        return "." not in name or name in map(_name_in, (address, *names)) or bool(ip_address(name))
    except ValueError:
        return False


def _name_in(address: str) -> str:
    return urlsplit(f"//{address}").hostname or ""
