"""Small web requests, over verified TLS or to loopback, at every step of a redirection."""

from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import BaseHandler, HTTPSHandler, Request, build_opener

from hamwise.accounts.account import is_loopback
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.tls import tls_context

_MOST_BYTES = 256 * 1024  # a token or a server's description is a few thousand


class Reply(NamedTuple):
    status: int
    body: bytes


def fetch(url: str, form: str | None = None, *, ca_file: str | None = None, timeout: float = 30) -> Reply:
    """GET, or POST a form. `ca_file` is trusted beside the system's authorities."""
    host, context = "the server", tls_context(ca_file, system_too=True)
    try:
        host = urlsplit(url).hostname or host
        request = Request(url, None if form is None else form.encode(), {"User-Agent": "hamwise"})
        try:
            response = build_opener(_OnlySecure, HTTPSHandler(context=context)).open(request, timeout=timeout)
        except HTTPError as refusal:
            response = refusal
        with response:
            body = response.read(_MOST_BYTES + 1)
    except (OSError, HTTPException, ValueError) as error:
        why = error.reason if isinstance(error, URLError) else error
        raise TemporaryError(f"{host} cannot be reached ({why}); check the network") from error
    if len(body) > _MOST_BYTES:
        raise TemporaryError(f"{host} sent more than {_MOST_BYTES // 1024} KB, which is no answer to this")
    return Reply(response.status, body)


def is_secure(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))


class _OnlySecure(BaseHandler):
    handler_order = 0  # before a proxy's handler

    def default_open(self, request: Request) -> None:
        if not is_secure(request.full_url):
            raise URLError("it would be without TLS")
