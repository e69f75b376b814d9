"""Who may use the page: only a browser that was given the link, and no other site by way of that browser.

A browser sends a cookie to every port of its host, but only with requests under the cookie's path. So the pages are
under a random path, which another local site cannot ask for. That path alone, which the address bar shows, admits
nobody.
"""

from collections.abc import Callable
from secrets import compare_digest, token_urlsafe

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hamwise.util.hosts import is_cross_site, is_own_host

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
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
        names: tuple[str, ...],
        *,
        any_address: bool,
        refuse: Callable[[int, str, str], Response],
    ) -> None:
        self._app, self._secret, self._refuse = app, secret, refuse
        self._names, self._any_address = names, any_address
        self._root = f"/{token_urlsafe(16)}"
        self._cookie = f"hamwise-{self._root[1:]}"  # which another site cannot name, and so cannot shadow

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        scope = {**scope, "root_path": self._root}
        await (self._intercept(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        host, reads = request.headers.get("host", ""), request.method in ("GET", "HEAD")
        home = f"{self._root}/"
        if not is_own_host(host, self._names, any_address=self._any_address):
            return self._refuse(403, "That is not this page's address", "Open the link that 'hamwise review' printed.")
        if is_cross_site(request.headers, ("http",), allow_link=reads):
            return self._refuse(403, "That came from another site", "Nothing was changed.")
        if reads and _same(request.query_params.get("token", ""), self._secret):
            onward = RedirectResponse(home, 303)
            # Lax, because the link may be followed from a file or another site. Reading changes nothing.
            onward.set_cookie(self._cookie, self._secret, path=home, httponly=True, samesite="lax")
            return onward
        is_within = _same(request.scope["path"][: len(home)], home)
        if not (is_within and _same(request.cookies.get(self._cookie, ""), self._secret)):
            cure = "Open the link that 'hamwise review' printed in your terminal. It changes each time that starts."
            return self._refuse(401, "This page is private", cure)
        return None


def _same(text: str, secret: str) -> bool:
    return compare_digest(text.encode(errors="replace"), secret.encode())
