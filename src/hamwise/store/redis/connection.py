"""Reaching a Redis or Valkey server, alone, in a cluster or behind Sentinel, without ever showing its credentials."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any
from urllib.parse import unquote, urlsplit

from hamwise.errors import InputError, StoreError, lacks_extra

try:
    import redis
    from redis.backoff import ConstantBackoff
    from redis.retry import Retry
    from redis.sentinel import MasterNotFoundError
except ImportError:
    raise StoreError(lacks_extra("a Redis store", "redis")) from None

_SCHEMES = {"redis": "redis", "rediss": "rediss", "unix": "unix"}
_SCHEMES |= {"valkey": "redis", "valkeys": "rediss", "redis+unix": "unix"}  # other names for the same
_SENTINEL = "+sentinel"
_CONNECT_SECONDS = 2
# A deposed primary goes on answering, so the primary is looked up again this often. Sentinel leaves the old one
# writable for ten seconds, and what it takes then is lost, so a writer looks sooner.
_CONNECTION_SECONDS = 10
_WRITERS_SECONDS = 0.25
_REPLY_SECONDS = 30  # the largest change is a whole model
_REFUSED = "refused the credentials; check the user name, password and ACL (docs/reference/redis.md has a working one)"
_REFUSED_IN_SCRIPT = re.compile("executing the script can't|ACL failure|NOPERM")
_FAILURES = (redis.RedisError, redis.exceptions.RedisClusterException, OSError)


class Server:
    """Connects on first use, and again after any failure, so that nothing needs a restart when Redis comes back."""

    def __init__(self, url: str, timeout: float) -> None:
        self._urls, self._service, self.location = _parse(url)
        self._timeout = min(timeout / 2, _REPLY_SECONDS)  # a call is tried twice
        self._client: Any = None
        self._connecting = Lock()
        self._renewed = -math.inf

    @contextmanager
    def client(self, *, write: bool = False) -> Iterator[Any]:
        try:
            with self._connecting:
                if self._client is None:
                    self._client = self._connect()
                elif time.monotonic() - self._renewed > (_WRITERS_SECONDS if write else _CONNECTION_SECONDS):
                    self._renew()
            yield self._client
        except (redis.AuthenticationError, redis.exceptions.NoPermissionError):
            raise StoreError(f"{self.location} {_REFUSED}") from None
        except MasterNotFoundError:  # its own text has each Sentinel's password
            raise StoreError(
                f"{self.location} cannot be used now: no Sentinel names a primary; "
                "check the Sentinels, the service's name and sentinel_password"
            ) from None
        except _FAILURES as error:
            if _REFUSED_IN_SCRIPT.search(str(error)):
                raise StoreError(f"{self.location} {_REFUSED}") from None
            self._renewed = -math.inf
            raise StoreError(
                f"{self.location} cannot be used now: {str(error).rstrip('.')}; check the server"
            ) from None

    def warnings(self) -> list[str]:
        with self.client() as client:
            cluster = isinstance(client, redis.RedisCluster)
            servers = [client.get_redis_connection(node) for node in client.get_primaries()] if cluster else [client]
            return sorted({warning for server in servers for warning in _warnings(server)})

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _renew(self) -> None:
        self._renewed = time.monotonic()
        if not isinstance(self._client, redis.RedisCluster):  # which is told of a new primary by its nodes
            self._client.connection_pool.disconnect(inuse_connections=False)

    def _connect(self) -> Any:
        """Any one address that answers will do: a cluster's node names the others."""
        self._renewed = time.monotonic()
        try:
            if self._service:
                return self._connect_by_sentinels()
            for url in self._urls[:-1]:
                with suppress(redis.ConnectionError, redis.TimeoutError):
                    return self._connect_to(url)
            return self._connect_to(self._urls[-1])
        except (ValueError, TypeError):
            raise InputError(
                f"{self.location} has an option that the redis client does not take; check the URL"
            ) from None

    def _options(self) -> dict[str, Any]:
        return {
            "socket_connect_timeout": _CONNECT_SECONDS,
            "socket_timeout": self._timeout,
            # Enough for a connection that a restart has left stale. Sending a change twice does no harm.
            "retry": Retry(ConstantBackoff(0.05), 1),
        }

    def _connect_to(self, url: str) -> Any:
        # After a failover behind one address, an open connection leads to what is now a replica.
        deposed = [redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError, redis.exceptions.MasterDownError]
        client: Any = redis.Redis.from_url(url, retry_on_error=deposed, **self._options())
        try:
            clustered = client.info("cluster").get("cluster_enabled")
        except redis.exceptions.NoPermissionError:
            return client
        if not clustered:
            return client
        client.close()
        return redis.RedisCluster.from_url(url, require_full_coverage=False, **self._options())

    def _connect_by_sentinels(self) -> Any:
        parsed: list[dict[str, Any]] = list(map(redis.connection.parse_url, self._urls))
        places = [(parts.pop("host", "localhost"), parts.pop("port", 26379)) for parts in parsed]
        options = self._options() | parsed[0]
        if options.pop("connection_class", None):
            options["ssl"] = True
        theirs = {name: value for name, value in options.items() if name.startswith("ssl")}
        theirs |= {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
        theirs |= dict.fromkeys(("socket_connect_timeout", "socket_timeout"), _CONNECT_SECONDS)
        sentinel: Any = redis.Sentinel
        client = sentinel(places, sentinel_kwargs=theirs | {"retry": options["retry"]}, **options).master_for(
            self._service
        )
        client.connection_pool.release(client.connection_pool.get_connection())  # which finds a wrong option now
        return client


def _parse(url: str) -> tuple[list[str], str, str]:
    """One URL for each of the comma-separated hosts, any Sentinel service, and the form that is safe to show."""
    scheme, _, rest = url.partition("://")
    plain = _SCHEMES.get(scheme.removesuffix(_SENTINEL))
    if plain is None:
        raise InputError(
            "that kind of store is not known; give a file's path, or a redis://, rediss://, redis+sentinel:// "
            "or unix:// URL"
        )
    watched, service = scheme.endswith(_SENTINEL), ""
    try:
        parts = urlsplit(f"{plain}://{rest}")
        login, at, hosts = parts.netloc.rpartition("@")
        path = parts.path
        if watched:
            service, slash, number = path[1:].partition("/")
            path = slash + number
        urls = [f"{plain}://{login}{at}{host}{path}?{parts.query}" for host in hosts.split(",")]
        ports_are_numbers = all(urlsplit(url).port != 0 for url in urls)
    except ValueError:
        ports_are_numbers = False
    # With a bare / ? or # in a password, part of it would pass for the host, and be shown.
    if (
        not ports_are_numbers
        or parts.fragment
        or not (plain == "unix" or re.fullmatch(r"/?\d*", path))
        or ("@" in parts.query and "password=" not in parts.query)
        or (watched and not re.fullmatch(r"[^@]+", service))
    ):
        sentinels = "redis+sentinel://USER:PASSWORD@HOST:PORT,HOST:PORT/SERVICE"
        form = sentinels if watched else "redis://USER:PASSWORD@HOST:PORT"
        raise InputError(f"the Redis URL is malformed; write {form}/N, with %-escapes in the password")
    return urls, unquote(service), f"{scheme}://{hosts}{parts.path}"


def _warnings(server: Any) -> Iterator[str]:
    try:
        info = server.info()
    except redis.ResponseError:
        yield "Redis does not answer INFO, so its persistence and eviction policy could not be checked."
        return
    if not info.get("aof_enabled"):
        yield "Redis persistence by append-only file is off, so a restart can lose lessons: set 'appendonly yes'."
    if str(policy := info.get("maxmemory_policy")).startswith("allkeys"):
        yield f"The Redis eviction policy {policy} could drop the model: set 'maxmemory-policy noeviction'."
