"""Who may use the page: only a browser that was given the link, and no other site by way of that browser."""

from collections.abc import Callable
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hamwise.util.hosts import is_cross_site, is_own_host

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # under no-referrer, a form's Origin is "null"
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """`names` are the hosts that the page answers to. With `any_address`, it also answers to every IP address."""

    def __init__(
        self,
        app: ASGIApp,
        secret: str,
        port: int,
        names: tuple[str, ...],
        *,
        any_address: bool,
        refuse: Callable[[int, str, str], Response],
    ) -> None:
        self._app, self._secret, self._refuse = app, secret, refuse
        self._names, self._any_address = names, any_address
        self._cookie = f"hamwise-{port}"  # a browser shares cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await (self._intercept(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        host, reads = request.headers.get("host", ""), request.method in ("GET", "HEAD")
        if not is_own_host(host, self._names, any_address=self._any_address):
            return self._refuse(403, "That is not this page's address", "Open the link that 'hamwise review' printed.")
        if is_cross_site(request.headers, ("http",), allow_link=reads):
            return self._refuse(403, "That came from another site", "Nothing was changed.")
        if reads and self._is_secret(request.query_params.get("token", "")):
            onward = RedirectResponse("/", 303)
            # Lax, because the link may be followed from a file or another site. Reading changes nothing.
            onward.set_cookie(self._cookie, self._secret, httponly=True, samesite="lax")
            return onward
        if not self._is_secret(request.cookies.get(self._cookie, "")):
            cure = "Open the link that 'hamwise review' printed in your terminal. It changes each time that starts."
            return self._refuse(401, "This page is private", cure)
        return None

    def _is_secret(self, text: str) -> bool:
        return compare_digest(text.encode(errors="replace"), self._secret.encode())
