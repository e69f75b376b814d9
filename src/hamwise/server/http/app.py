"""The routes, and what holds for them all."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from starlette.exceptions import HTTPException
from starlette.requests import empty_receive, empty_send
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from hamwise.errors import StoreError
from hamwise.server.http import api, monitoring, rspamd
from hamwise.server.http.browsers import refuse_other_sites
from hamwise.server.http.calls import Call, error_response


@dataclass(frozen=True)
class Endpoint:
    methods: str
    protocol: str  # in the log and the metrics
    answer: Callable[[Call], Response]

    async def __call__(self, scope: Scope, _receive: Receive, _send: Send) -> None:
        call = scope["call"]
        refuse_other_sites(call.headers, call.config)
        scope["response"] = self.answer(call)


ROUTES = {
    "/v1/classify": Endpoint("POST", "http", api.classify),
    "/checkv2": Endpoint("POST", "rspamd", rspamd.check),
    "/v1/explain": Endpoint("POST", "http", api.explain),
    "/v1/learn": Endpoint("POST", "http", api.learn),
    "/v1/forget": Endpoint("POST", "http", api.forget),
    "/learnspam": Endpoint("POST", "rspamd", rspamd.learn_spam),
    "/learnham": Endpoint("POST", "rspamd", rspamd.learn_ham),
    "/ping": Endpoint("GET POST", "rspamd", rspamd.ping),
    "/health": Endpoint("GET", "http", monitoring.health),
    "/metrics": Endpoint("GET", "http", monitoring.metrics),
    "/openapi.json": Endpoint("GET", "http", api.description),
}
_ROUTER = Router(
    [Route(path, endpoint, methods=endpoint.methods.split()) for path, endpoint in ROUTES.items()],
    redirect_slashes=False,
)


def respond(call: Call) -> Response:
    """With the body at hand and no endpoint that awaits anything, the router runs to its end in one step.

    It is used bare, since the middleware of a whole application would add a tenth to the cost of a verdict.
    """
    # With an "app", the router raises its refusals and does not send them as plain text.
    scope = {"type": "http", "app": _ROUTER, "method": call.method, "path": call.path, "call": call}
    try:
        with suppress(StopIteration):
            _ROUTER(scope, empty_receive, empty_send).send(None)
    except HTTPException as refusal:
        if refusal.status_code in (404, 405):
            refusal.detail = f"{refusal.detail.lower()}; /openapi.json describes the routes"
        return error_response(call.record, refusal)
    except StoreError as error:  # only the log has paths and causes
        call.record.failed(error)
        return error_response(call.record, HTTPException(503, "the model cannot be used; see the server's log"))
    return cast(Response, scope["response"])
