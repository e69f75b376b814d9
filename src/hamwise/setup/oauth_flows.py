"""Signing in by OAuth 2: the device-code flow (RFC 8628) and the browser flow with PKCE (RFC 8252)."""

import json
import secrets
import selectors
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlencode

from oauthlib.oauth2 import DeviceClient, WebApplicationClient

from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.https import fetch, is_secure
from hamwise.accounts.oauth import Authority, DeniedError, Grant, OwnClient, request_tokens
from hamwise.errors import InputError

_SIGN_IN_TIMEOUT = 900  # seconds, as long as Microsoft's codes last


def authority_at(issuer: str, scope: str, ca_file: str | None) -> Authority:
    """Any other authorisation server, as it describes itself."""
    url = issuer.rstrip("/") + "/.well-known/openid-configuration"
    if not url.startswith(("https://", "http://")):
        raise InputError("--oauth takes google, microsoft, or the https address of an OpenID Connect issuer")
    described = _json(fetch(url, ca_file=ca_file).body)
    token, device, authorisation = (
        str(described.get(f"{name}_endpoint") or "") for name in ("token", "device_authorization", "authorization")
    )
    if not (token and (device or authorisation.startswith("https://"))):
        raise InputError(f"{url} does not describe an authorisation server with TLS; check --oauth")
    return Authority(
        issuer, token, scope, device or None, authorisation if authorisation.startswith("https://") else None
    )


def by_device_code(
    authority: Authority, client: OwnClient, ca_file: str | None, show: Callable[[str, str], None]
) -> Grant:
    """`show` is given the page to open, on any device, and the code to type there."""
    identity = {"client_id": client.id} | ({"client_secret": client.secret} if client.secret else {})
    status, body = fetch(str(authority.device_url), urlencode(identity | {"scope": authority.scope}), ca_file=ca_file)
    offer = _json(body)
    if "error" in offer:
        raise DeniedError(str(offer["error"]), str(offer.get("error_description", "")))
    try:
        page, code = str(offer["verification_uri"]), str(offer["user_code"])
        pause, deadline = float(offer.get("interval", 5)), time.monotonic() + float(offer["expires_in"])
        form = DeviceClient(client.id).prepare_request_body(
            offer["device_code"], include_client_id=True, client_secret=client.secret
        )
    except (KeyError, ValueError, TypeError):
        raise TemporaryError(f"{authority.device_url} gives no code just now (status {status}); try later") from None
    if not is_secure(page):
        raise InputError(f"{authority.device_url} would have you sign in without TLS; tell its administrator")
    show(page, code)
    while time.monotonic() < deadline:
        time.sleep(max(pause, 0.1))
        try:
            return _grant(authority, client, form, ca_file)
        except TemporaryError:
            pause += 5
        except DeniedError as denial:
            if denial.code == "slow_down":
                pause += 5
            elif denial.code != "authorization_pending":
                raise
    raise DeniedError("the code was not used in time")


def by_browser(
    authority: Authority, client: OwnClient, login: str, ca_file: str | None, show: Callable[[str], None]
) -> Grant:
    """`show` is given the page to open. Its answer comes to a port of this machine, or is pasted at the terminal."""
    flow = WebApplicationClient(client.id)
    verifier = secrets.token_urlsafe(48)
    # Google gives a refresh token only with these. Microsoft would ask again for what an administrator has granted.
    asked = {"prompt": "select_account"} if authority.is_microsoft else {"access_type": "offline", "prompt": "consent"}
    with _Listener() as listener:
        # Microsoft's registration form takes no numeric address.
        landing = f"http://localhost:{listener.server_port}" if authority.is_microsoft else listener.url
        page = flow.prepare_request_uri(
            authority.authorisation_url,
            redirect_uri=landing,
            scope=authority.scope,
            state=listener.state,
            code_challenge=flow.create_code_challenge(verifier, "S256"),
            code_challenge_method="S256",
            login_hint=login,
            **asked,
        )
        show(page)
        answer = listener.wait()
    if "code" not in answer:
        raise DeniedError(answer.get("error", "no code came back"), answer.get("error_description", ""))
    form = flow.prepare_request_body(answer["code"], landing, code_verifier=verifier, client_secret=client.secret)
    return _grant(authority, client, form, ca_file)


def _grant(authority: Authority, client: OwnClient, form: str, ca_file: str | None) -> Grant:
    if not (refresh_token := request_tokens(authority.token_url, form, ca_file).get("refresh_token")):
        raise DeniedError("no refresh token was given, so the sign-in would not last")
    return Grant(authority, client, refresh_token)


def _json(body: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError):
        return {}


class _Listener(ThreadingHTTPServer):  # a browser opens spare connections and sends nothing on them
    timeout = 0

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Visit)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.state = secrets.token_urlsafe(24)
        self.answer: dict[str, str] = {}
        self.answered = threading.Event()

    def server_bind(self) -> None:
        """Without HTTPServer's look-up of its own name, which can take half a minute on macOS."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def take(self, url: str) -> bool:
        fields = {name: values[0] for name, values in parse_qs(url.partition("?")[2].strip()).items()}
        if ours := secrets.compare_digest(fields.get("state", "").encode(), self.state.encode()):
            self.answer = fields
        return ours

    def wait(self) -> dict[str, str]:
        deadline = time.monotonic() + _SIGN_IN_TIMEOUT
        with selectors.SelectSelector() as selector:  # macOS cannot poll a terminal in any other way
            selector.register(self, selectors.EVENT_READ)
            if sys.stdin and sys.stdin.isatty():
                selector.register(sys.stdin, selectors.EVENT_READ)
            while not self.answered.is_set():
                if time.monotonic() > deadline:
                    raise DeniedError("the sign-in was not finished in time")
                for ready, _ in selector.select(0.1):
                    if ready.fileobj is self:
                        self.handle_request()
                    elif not (line := sys.stdin.readline()):
                        selector.unregister(sys.stdin)
                    elif self.take(line):
                        self.answered.set()
                    elif line.strip():
                        raise DeniedError("what was pasted is not the whole address at which this sign-in ended")
        return self.answer


class _Visit(BaseHTTPRequestHandler):
    server: _Listener

    def do_GET(self) -> None:
        ours = self.server.take(self.path)
        self.send_response(200 if ours else 404)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        if ours:
            self.wfile.write(b"You can close this page and go back to the terminal.\n")
            self.server.answered.set()

    def log_message(self, *_: Any, **__: Any) -> None:
        """The request holds the code."""
