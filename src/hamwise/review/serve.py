"""Listening, and opening the owner's browser."""

import os
import secrets
import signal
import socket
import sys
import webbrowser
from contextlib import suppress
from html import escape
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import uvicorn

from hamwise.errors import InputError
from hamwise.reports.rendering import save
from hamwise.review.app import make_app, refusal
from hamwise.review.guard import Guard
from hamwise.review.session import ReviewSession
from hamwise.util.hosts import bracketed, host_and_port


class Site:
    """Listens from the moment that it is made, so its link works as soon as it is known."""

    def __init__(self, address: str) -> None:
        try:
            host, port = host_and_port(address)
        except ValueError:
            raise InputError(f"{address!r} is no address to listen on; give one like 127.0.0.1:8025") from None
        self._host = host.lower() or "127.0.0.1"
        try:
            family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
            self._socket = socket.create_server((self._host, port), family=family)
        except (OSError, UnicodeError, TypeError) as error:
            why = os.strerror(code) if (code := getattr(error, "errno", None) or 0) > 0 else "no such host"
            raise InputError(f"cannot listen on {address} ({why}); choose another with --listen") from error
        bound, self._port = self._socket.getsockname()[:2]
        self._address = ip_address(bound)
        self._secret = secrets.token_urlsafe(32)

    @property
    def is_private(self) -> bool:
        return self._address.is_loopback

    @property
    def link(self) -> str:
        host = "localhost" if self._address.is_unspecified else self._host
        return f"http://{bracketed(host)}:{self._port}/?token={self._secret}"

    def serve(self, session: ReviewSession, *, browser: bool) -> None:
        """Until Ctrl-C or SIGTERM. A choice that is under way is finished first."""
        machine = () if self.is_private else (socket.gethostname(), f"{socket.gethostname()}.local")
        names = (bracketed(self._host), "localhost", "127.0.0.1", "[::1]", *machine)
        app = Guard(make_app(session), self._secret, names, any_address=not self.is_private, refuse=refusal)
        # No access log, since the link is in it.
        config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", proxy_headers=False)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with TemporaryDirectory(prefix="hamwise-") as folder, suppress(KeyboardInterrupt):
            if browser:
                # By way of a private file, because other users can read a browser's command line.
                page = Path(folder, "review.html")
                save(f'<!doctype html><meta http-equiv="refresh" content="0; url={escape(self.link)}">', str(page))
                Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
            uvicorn.Server(config).run([self._socket])
