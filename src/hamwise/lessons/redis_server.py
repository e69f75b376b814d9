"""Reaching a Redis or Valkey server or cluster, without ever showing its credentials."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

from hamwise.errors import InputError, StoreError

try:
    import redis
    from redis.backoff import ConstantBackoff
    from redis.retry import Retry
except ImportError:
    raise StoreError("a Redis store needs the redis extra: run pip install '.[redis]' in hamwise's folder") from None

_SCHEMES = {
    "redis": "redis",
    "rediss": "rediss",
    "valkey": "redis",
    "valkeys": "rediss",
    "unix": "unix",
    "redis+unix": "unix",
}
_CONNECT_SECONDS = 2
_REPLY_SECONDS = 30  # the largest change is a whole model
_FAILURES = (redis.RedisError, redis.exceptions.RedisClusterException, OSError)


class Server:
    """Connects on first use, and again after any failure, so that nothing needs a restart when Redis comes back."""

    def __init__(self, url: str, timeout: float) -> None:
        self._urls, self.location = _parse(url)
        self._timeout = min(timeout / 2, _REPLY_SECONDS)  # a call is tried twice
        self._client: Any = None
        self._connecting = Lock()

    @contextmanager
    def client(self) -> Iterator[Any]:
        try:
            with self._connecting:
                if self._client is None:
                    self._client = self._connect()
            yield self._client
        except (redis.AuthenticationError, redis.exceptions.NoPermissionError):
            raise StoreError(
                f"{self.location} refused the credentials; check the user name, password and ACL"
            ) from None
        except _FAILURES as error:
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

    def _connect(self) -> Any:
        """Any one address that answers will do: a cluster's node names the others."""
        for url in self._urls[:-1]:
            with suppress(redis.ConnectionError, redis.TimeoutError):
                return self._connect_to(url)
        return self._connect_to(self._urls[-1])

    def _connect_to(self, url: str) -> Any:
        options: dict[str, Any] = {
            "socket_connect_timeout": _CONNECT_SECONDS,
            "socket_timeout": self._timeout,
            # Enough for a connection that a restart has left stale. Sending a change twice does no harm.
            "retry": Retry(ConstantBackoff(0.05), 1),
        }
        try:
            client: Any = redis.Redis.from_url(url, **options)
            clustered = client.info("cluster").get("cluster_enabled")
        except redis.exceptions.NoPermissionError:
            return client
        except (ValueError, TypeError):
            raise InputError(
                f"{self.location} has an option that the redis client does not take; check the URL"
            ) from None
        if not clustered:
            return client
        client.close()
        return redis.RedisCluster.from_url(url, require_full_coverage=False, **options)


def _parse(url: str) -> tuple[list[str], str]:
    """One URL for each of the comma-separated hosts, and the form that is safe to show."""
    scheme, _, rest = url.partition("://")
    if scheme not in _SCHEMES:
        raise InputError("that kind of store is not known; give a file's path, or a redis://, rediss:// or unix:// URL")
    try:
        parts = urlsplit(f"{_SCHEMES[scheme]}://{rest}")
        login, at, hosts = parts.netloc.rpartition("@")
        urls = [f"{parts.scheme}://{login}{at}{host}{parts.path}?{parts.query}" for host in hosts.split(",")]
        ports_are_numbers = all(urlsplit(one).port != 0 for one in urls)
    except ValueError:
        ports_are_numbers = False
    # With a bare / ? or # in a password, part of it would pass for the host, and be shown.
    if (
        not ports_are_numbers
        or parts.fragment
        or not (parts.scheme == "unix" or re.fullmatch(r"/?\d*", parts.path))
        or ("@" in parts.query and "password=" not in parts.query)
    ):
        raise InputError(
            "the Redis URL is malformed; write redis://USER:PASSWORD@HOST:PORT/N, with %-escapes in the password"
        )
    return urls, f"{scheme}://{hosts}{parts.path}"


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
