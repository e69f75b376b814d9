"""Small web requests, over verified TLS or to loopback, at every step of a redirection."""

from ssl import SSLContext
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from hamwise.accounts.account import is_loopback
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.tls import tls_context

_MOST_BYTES = 256 * 1024  # a token or a server's description is a few thousand
_MOST_REDIRECTS = 10
_HEADERS = {"User-Agent": "hamwise"}
_FORM_HEADERS = {"Content-Type": "application/x-www-form-urlencoded"}


class Reply(NamedTuple):
    status: int
    body: bytes


def fetch(url: str, form: str | None = None, *, ca_file: str | None = None, timeout: float = 30) -> Reply:
    """GET, or POST a form. `ca_file` is trusted beside the system's authorities."""
    host, context = "the server", tls_context(ca_file, system_too=True)
    try:
        for _ in range(_MOST_REDIRECTS + 1):
            host = urlsplit(url).hostname or host
            if not is_secure(url):
                raise ValueError("it would be without TLS")
            method, headers = ("GET", _HEADERS) if form is None else ("POST", _HEADERS | _FORM_HEADERS)
            with (
                _pool(url, context) as pool,
                pool.urlopen(
                    method,
                    url,
                    body=form,
                    headers=headers,
                    timeout=timeout,
                    redirect=False,
                    retries=False,
                    preload_content=False,
                ) as response,
            ):
                target = response.get_redirect_location()
                if not target or (form is not None and response.status > 303):  # a form is never sent on
                    body = response.read(_MOST_BYTES + 1, decode_content=False)
                    break
            url, form = urljoin(url, target), None
        else:
            raise ValueError("it redirects without end")
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise TemporaryError(f"{host} cannot be reached ({error.__cause__ or error}); check the network") from error
    if len(body) > _MOST_BYTES:
        raise TemporaryError(f"{host} sent more than {_MOST_BYTES // 1024} KB, which is no answer to this")
    return Reply(response.status, body)


def is_secure(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))


def _pool(url: str, context: SSLContext) -> urllib3.PoolManager:
    """Through the system's proxy, which urllib3 does not look up. What has no TLS never leaves this machine."""
    parts = urlsplit(url)
    if parts.scheme != "https" or not (address := getproxies().get("https")) or proxy_bypass(parts.netloc):
        return urllib3.PoolManager(ssl_context=context)
    scheme, _, rest = address.rpartition("://")
    login, _, place = rest.rpartition("@")  # apart, so that no error quotes the password
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login) or None, proxy_basic_auth_encoding="utf-8")
    return urllib3.ProxyManager(f"{scheme or 'http'}://{place}", proxy_headers=headers, ssl_context=context)
