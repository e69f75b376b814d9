"""The routes. A GET shows a page; a POST makes a change, and leads back to a page with a notice of it.

All are under a path that the guard chooses. It is each page's <base>, so a template writes "./teach" for "/teach".
"""

from collections.abc import Callable
from importlib.resources import files
from urllib.parse import parse_qsl, quote, urlencode

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from hamwise.errors import HamwiseError
from hamwise.reports.rendering import environment, sentence, style_hash, style_sheet
from hamwise.reports.summary import TITLES
from hamwise.review import actions, subscriptions, views
from hamwise.review.session import Notice, ReviewSession
from hamwise.review.views import Params, View

_FORM_BYTES = 256 << 10
_PAGES: dict[str, Callable[[ReviewSession, Params], View]] = {
    "/": views.listing,
    "/messages/{number}": views.message,
    "/teach": views.teach,
    "/senders": views.senders,
    "/subscriptions": subscriptions.page,
    "/lessons": views.lessons,
    "/health": views.health,
}
_FORMS: dict[str, Callable[[ReviewSession, Params], Notice]] = {
    "/messages/{number}/{choice}": actions.choose,
    "/chosen/{choice}": actions.choose,
    "/teach/{number}/{choice}": actions.answer,
    "/teach/clear": actions.learn_clear_cases,
    "/undo/{number}": actions.undo,
    "/senders/{change}": actions.change_senders,
    "/subscriptions/block": subscriptions.block,
    "/subscriptions/unblock": subscriptions.unblock,
    "/lessons/{batch}/undo": actions.undo_batch,
}
_UNMOVED = {"junked": "Spam", "kept": "Good"}  # a mailbox's mail is only judged
_PROBLEMS = {
    404: ("There is no such page", "If it was a message, it is older than the journal keeps."),
    405: ("That cannot be done this way", "Nothing was changed."),
    413: ("That is too much at once", "Nothing was changed."),
    500: ("Something went wrong", "The terminal in which 'hamwise review' runs says what."),
}


def make_app(session: ReviewSession) -> Starlette:
    def page(view: Callable[[ReviewSession, Params], View]) -> Callable[[Request], Response]:
        def respond(request: Request) -> Response:
            params = Params(QueryParams([*request.query_params.multi_items(), *request.path_params.items()]))
            try:
                template, values = view(session, params)
            except HamwiseError as error:
                title, cure = "This cannot be shown just now", f"{sentence(str(error))}."
                return _html("problem.html", request, session, 503, title=title, cure=cure, again=True)
            return _html(template, request, session, **values)

        return respond

    def form(action: Callable[[ReviewSession, Params], Notice]) -> Callable[[Request], object]:
        def act(params: Params) -> int:
            with session.lock:
                try:
                    notice = action(session, params)
                except HamwiseError as error:
                    notice = Notice(f"Nothing was changed: {error}.", failed=True, form=params.values)
                return session.post(notice)

        async def respond(request: Request) -> Response:
            params = Params(QueryParams([*await _fields(request), *request.path_params.items()]))
            number = await run_in_threadpool(act, params)
            back = params.page("back")
            onward = f"{request.scope['root_path']}/{back.removeprefix('./')}"
            return RedirectResponse(f"{onward}{'&' if '?' in back else '?'}notice={number}", 303)

        return respond

    def problem(request: Request, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 500
        title, cure = _PROBLEMS.get(status, _PROBLEMS[500])
        return _html("problem.html", request, session, status, title=title, cure=cure)

    static = files("hamwise.review") / "static"
    routes = [
        *(Route(path, page(view)) for path, view in _PAGES.items()),
        *(Route(path, form(action), methods=["POST"]) for path, action in _FORMS.items()),
        _file("/style.css", style_sheet() + (static / "review.css").read_text(encoding="utf-8"), "text/css"),
        _file("/review.js", (static / "review.js").read_text(encoding="utf-8"), "text/javascript"),
        _file("/icon.svg", (static / "icon.svg").read_text(encoding="utf-8"), "image/svg+xml"),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: problem, 500: problem})


def refusal(status: int, title: str, cure: str) -> Response:
    """For a stranger, who may not load even the style sheet."""
    page = environment("hamwise.review").get_template("refusal.html").render(title=title, cure=cure)
    policy = f"default-src 'none'; style-src 'sha256-{style_hash()}'; frame-ancestors 'none'"
    return HTMLResponse(page, status, {"Content-Security-Policy": policy})


def _html(template: str, request: Request, session: ReviewSession, status: int = 200, /, **values: object) -> Response:
    root, query = request.scope["root_path"], request.query_params
    path = f".{quote(request.scope['path'].removeprefix(root))}"
    kept = urlencode([(name, value) for name, value in query.items() if name != "notice"])
    values |= {
        "root": root,
        "path": path,
        "here": f"{path}?{kept}" if kept else path,
        "unsorted": session.unsorted,
        "titles": TITLES | _UNMOVED if session.unsorted else TITLES,
        "notice": session.notices.get(Params(query).number("notice")),
        "last_change": session.last_change(),
    }
    return HTMLResponse(environment("hamwise.review").get_template(template).render(values), status)


def _file(path: str, text: str, media_type: str) -> Route:
    return Route(path, lambda _: Response(text, media_type=media_type))


async def _fields(request: Request) -> list[tuple[str, str]]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _FORM_BYTES:
            raise HTTPException(413)
    return parse_qsl(body.decode(errors="replace"))
