"""The routes, and what holds for them all."""

from collections.abc import Callable
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise.errors import StoreError
from hamwise.server.http import api, monitoring, rspamd
from hamwise.server.http.browsers import refuse_other_sites
from hamwise.server.http.calls import Call, error_response


class Endpoint(NamedTuple):
    methods: str
    protocol: str  # in the log and the metrics
    answer: Callable[[Call], Response]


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


def _route(path: str, endpoint: Endpoint) -> Route:
    async def answer(request: Request) -> Response:
        call = Call(request, await request.body())
        refuse_other_sites(call.headers, call.config)
        try:
            return endpoint.answer(call)
        except StoreError as error:  # only the log has paths and causes
            call.record.failed(error)
            raise HTTPException(503, "the model cannot be used; see the server's log") from None

    return Route(path, answer, methods=endpoint.methods.split())


async def _refuse(request: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, HTTPException)
    if refusal.status_code in (404, 405):
        refusal.detail = f"{refusal.detail.lower()}; /openapi.json describes the routes"
    return error_response(request.scope["record"], refusal)


APP = Starlette(routes=[_route(*route) for route in ROUTES.items()], exception_handlers={HTTPException: _refuse})
APP.router.redirect_slashes = False
