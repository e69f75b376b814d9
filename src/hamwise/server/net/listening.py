"""Addresses to listen on, and who may connect. Asking for a verdict needs no authentication."""

import errno
import grp
import os
import socket
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_address
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.util.hosts import bracketed, host_and_port

UNIX_PEER = "unix"
PRIVATE_PEER = "private"  # whoever could open the private socket

_BACKLOG = 1024
_CURES = {
    errno.EADDRINUSE: "stop the server that is using it, or choose another address",
    errno.EACCES: "choose a port from 1024 up, or a folder that this user may write to",
    errno.EADDRNOTAVAIL: "choose an address of this machine",
    errno.ENOENT: "make its folder first",
}


class Listener(NamedTuple):
    protocol: str
    address: str
    socket: socket.socket
    unix_peer: str = UNIX_PEER


def listen(protocol: str, address: str, *, beyond_loopback: bool) -> list[Listener]:
    """Listen on a Unix socket's path, on HOST:PORT, or on a PORT of localhost."""
    with _explaining(address):
        if "/" not in address:
            return _tcp(protocol, address, beyond_loopback)
        # As open as loopback is; the folder's permissions say who may connect.
        return [Listener(protocol, address, _unix(address, 0o666))]


def listen_privately(protocol: str, path: str, group: str | None) -> Listener:
    """On a Unix socket that only this user, root and the members of `group` can open."""
    if group is None:
        with _explaining(path):
            return Listener(protocol, path, _unix(path, 0o600), PRIVATE_PEER)
    try:
        number = grp.getgrnam(group).gr_gid
    except (KeyError, ValueError):
        raise InputError(f"there is no group {group!r}; make it with groupadd, or change private_group") from None
    if os.geteuid() and number not in (os.getegid(), *os.getgroups()):
        raise InputError(f"this user is not in the group {group!r}; add it, or change private_group")
    with _explaining(path):
        return Listener(protocol, path, _unix(path, 0o660, number), PRIVATE_PEER)


@contextmanager
def _explaining(address: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
        cure = _CURES.get(error.errno or 0, "check the address")
        raise InputError(f"cannot listen on {address} ({why}); {cure}") from error


def stop_listening(listeners: Sequence[Listener]) -> None:
    for listener in listeners:
        if listener.socket.family == socket.AF_UNIX:
            with suppress(OSError):
                os.unlink(listener.address)
        listener.socket.close()


@lru_cache(maxsize=1024)
def is_allowed(peer: str, networks: tuple[IPv4Network | IPv6Network, ...]) -> bool:
    if peer in (UNIX_PEER, PRIVATE_PEER):
        return True
    address = ip_address(peer)
    return any(address in network for network in networks) if networks else address.is_loopback


def _tcp(protocol: str, address: str, beyond_loopback: bool) -> list[Listener]:
    try:
        host, port = host_and_port(address)
        found = socket.getaddrinfo(host or "localhost", port, type=socket.SOCK_STREAM)
    except ValueError:
        raise InputError(f"{address!r} is not an address; give HOST:PORT, or a socket's path with a / in it") from None
    places = {place: family for family, _, _, _, place in found}
    if not beyond_loopback and not all(ip_address(place[0]).is_loopback for place in places):
        raise InputError(f"{address} is open to other machines, with no authentication; name them by --allow NETWORK")
    listeners, absent = [], []
    for place, family in places.items():
        try:
            server = socket.create_server(place, family=family, backlog=_BACKLOG)
        except OSError as error:
            # localhost has an IPv6 address even where IPv6 is switched off.
            if error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                raise
            absent.append(error)
            continue
        host, port = server.getsockname()[:2]
        listeners.append(Listener(protocol, f"{bracketed(host)}:{port}", server))
    if not listeners:
        raise absent[0]
    return listeners


def _unix(path: str, mode: int, group: int = -1) -> socket.socket:
    if os.path.lexists(path):
        if not stat.S_ISSOCK(os.lstat(path).st_mode):
            raise InputError(f"{path} exists and is not a socket; choose another path")
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(path) == errno.ECONNREFUSED:  # left behind by a server that was killed
                os.unlink(path)
    server = socket.socket(socket.AF_UNIX)
    server.bind(path)
    os.chown(path, -1, group)
    os.chmod(path, mode)
    server.listen(_BACKLOG)  # until now, nobody could connect
    return server
