"""A request as the routes see it: who may make it, for which user, and about what message."""

import json
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from hamwise.errors import InputError
from hamwise.server.http.auth import Token, find_token
from hamwise.server.http.wire import HttpError, Response, WireRequest, check_size
from hamwise.server.metrics import Record
from hamwise.server.service import Service

try:
    from compression import zstd  # type: ignore[import-not-found, unused-ignore]
except ImportError:  # before Python 3.14
    from backports import zstd  # type: ignore[import-not-found, no-redef, unused-ignore]

_INFLATERS: dict[str, Callable[[], Any]] = {"zstd": zstd.ZstdDecompressor, "gzip": partial(zlib.decompressobj, 31)}
_DAMAGED = "the compressed body is damaged"
_ALWAYS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


class Call:
    def __init__(self, request: WireRequest, service: Service, record: Record) -> None:
        # Mail servers send UTF-8, not HTTP's Latin-1.
        self.fields = [(name.decode(), value.decode(errors="surrogateescape")) for name, value in request.fields]
        self.headers, self._body = dict(self.fields), request.body
        self.method, self.path, self.query = (
            request.method,
            request.path,
            _query(request.query) if request.query else [],
        )
        self.service, self.config, self.record = service, service.config, record

    def body(self) -> bytes:
        # rspamc names the coding in a field of its own.
        coding = (self.headers.get("content-encoding") or self.headers.get("compression") or "identity").lower()
        body = self._body if coding == "identity" else self._inflated(coding)
        self.record.facts["bytes"] = len(body)
        if not body:
            raise HttpError(400, "the body is empty; send the message in it")
        return body

    def token(self) -> Token | None:
        scheme, _, secret = self.headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else self.headers.get("password", "")
        return find_token(self.config.bearer_tokens, secret) if secret else None

    def user(self, name: str | None) -> str | None:
        """The user who is named, or else the one that the request's token is tied to."""
        if name is None and (token := self.token()):
            name = token.user
        try:
            user = self.config.user_map.user_of(name)
        except InputError:
            raise HttpError(400, "a user is 1 to 320 printable characters") from None
        self.record.facts["user"] = user
        return user

    def require_token(self) -> Token:
        if not self.config.bearer_tokens:
            raise HttpError(403, "teaching over HTTP is off; add a token to [serve.tokens] in the settings")
        if (token := self.token()) is None:
            cure = "teaching needs a token from [serve.tokens], as 'Authorization: Bearer TOKEN' or 'Password: TOKEN'"
            raise HttpError(401, cure, {"www-authenticate": "Bearer"})
        self.record.facts["token"] = token.name
        return token

    def may_teach(self, token: Token, user: str | None) -> bool:
        return token.user is None or self.config.user_map.user_of(token.user) == user

    def authorised_user(self, token: Token, name: str | None) -> str | None:
        """The user to teach, if the token allows it."""
        user = self.user(name)
        if not self.may_teach(token, user):
            raise HttpError(403, "this token is tied to another user")
        return user

    def _inflated(self, coding: str) -> bytes:
        if coding not in _INFLATERS:
            raise HttpError(415, "a body can be compressed by gzip or zstd only")
        inflater, most = _INFLATERS[coding](), self.config.max_message_bytes
        try:
            body: bytes = inflater.decompress(self._body, most + 1)
        except (zlib.error, zstd.ZstdError):
            raise HttpError(400, _DAMAGED) from None
        check_size(len(body), most)
        if not inflater.eof or inflater.unused_data:
            raise HttpError(400, _DAMAGED)
        return body


def _query(raw: bytes) -> list[tuple[str, str]]:
    """A query spells a space as +. No address has a space, so in ann+shop@example.org it is what it seems."""
    pairs = parse_qsl(raw.decode(errors="surrogateescape"), keep_blank_values=True, errors="surrogateescape")
    return [(name, value.replace(" ", "+") if name == "user" and "@" in value else value) for name, value in pairs]


def response(body: bytes, media_type: str, status: int = 200, more: Mapping[str, str] | None = None) -> Response:
    headers = {**_ALWAYS, **(more or {}), "content-length": str(len(body)), "content-type": media_type}
    return Response(status, headers, body)


def json_response(answer: Mapping[str, object], status: int = 200, more: Mapping[str, str] | None = None) -> Response:
    return response(f"{json.dumps(answer)}\n".encode(), "application/json", status, more)


def error_response(record: Record, refusal: HttpError) -> Response:
    record.facts["status"] = refusal.status
    record.refused(str(refusal), our_fault=refusal.status >= 500)
    return json_response({"error": str(refusal)}, refusal.status, refusal.headers)
