"""The routes, and what holds for them all."""

from collections.abc import Callable
from typing import NamedTuple

from hamwise.errors import StoreError
from hamwise.server.http import api, monitoring, rspamd
from hamwise.server.http.calls import Call, error_response
from hamwise.server.http.wire import HttpError, Response
from hamwise.util.hosts import is_cross_site, is_own_host


class Route(NamedTuple):
    methods: str
    protocol: str  # in the log and the metrics
    answer: Callable[[Call], Response]


ROUTES = {
    "/v1/classify": Route("POST", "http", api.classify),
    "/checkv2": Route("POST", "rspamd", rspamd.check),
    "/v1/explain": Route("POST", "http", api.explain),
    "/v1/learn": Route("POST", "http", api.learn),
    "/v1/forget": Route("POST", "http", api.forget),
    "/learnspam": Route("POST", "rspamd", rspamd.learn_spam),
    "/learnham": Route("POST", "rspamd", rspamd.learn_ham),
    "/ping": Route("GET POST", "rspamd", rspamd.ping),
    "/health": Route("GET", "http", monitoring.health),
    "/metrics": Route("GET", "http", monitoring.metrics),
    "/openapi.json": Route("GET", "http", api.description),
}


def respond(call: Call) -> Response:
    try:
        route = _route(call)
        _refuse_other_sites(call)
        return route.answer(call)
    except HttpError as refusal:
        return error_response(call.record, refusal)
    except StoreError as error:  # only the log has paths and causes
        call.record.failed(error)
        return error_response(call.record, HttpError(503, "the model cannot be used; see the server's log"))


def _route(call: Call) -> Route:
    if (route := ROUTES.get(call.path)) is None:
        raise HttpError(404, "not found; /openapi.json describes the routes")
    if call.method not in (methods := route.methods.replace("GET", "GET HEAD").split()):
        raise HttpError(405, "method not allowed; /openapi.json describes the routes", {"allow": ", ".join(methods)})
    return route


def _refuse_other_sites(call: Call) -> None:
    """A browser on an allowed network would otherwise be their way in."""
    host, names = call.headers.get("host"), (call.config.http or "", *call.config.http_hosts)
    if host and not is_own_host(host, names, any_address=True, any_undotted=True):
        raise HttpError(403, "this server is not known by that host name; add it to http_hosts in [serve]")
    if is_cross_site(call.headers, ("http", "https")):
        raise HttpError(403, "a page on another site may not use this server; call it from your site's own server")
