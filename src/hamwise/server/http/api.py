"""The routes under /v1. Their answers have the keys of the commands' --json."""

import json
from importlib.resources import files

import webencodings

from hamwise.engine.json import explanation_json, verdict_json
from hamwise.errors import InputError
from hamwise.filter import engine_of
from hamwise.mailboxes import folder_role
from hamwise.message.forms import form_text
from hamwise.results import Label
from hamwise.server.http.calls import Call, json_response, response
from hamwise.server.http.wire import HttpError, Response

_OUTCOMES = ("new", "known", "relabelled", "corrected")
_LABELS: dict[str | None, Label] = {"spam": "spam", "ham": "ham"}
_MOST_VALUES = 1_000_000  # in a form; each takes some 80 bytes once it is parsed


def classify(call: Call) -> Response:
    user, message = call.user(_query(call).get("user")), _message(call)
    judgement = call.service.judge(call.record, user, message)
    assert judgement.result
    return json_response(verdict_json(_source(message), judgement.result, judgement.filing))


def explain(call: Call) -> Response:
    user, message = call.user(_query(call).get("user")), _message(call)
    spam_filter = call.service.filter_for(user)
    sample = engine_of(spam_filter).read(message)
    explanation = spam_filter.explain(sample)
    call.record.judged(explanation.result)
    return json_response(explanation_json(_source(message), explanation, spam_filter.explain_folder(sample)))


def learn(call: Call) -> Response:
    token = call.require_token()
    query = _query(call, "label", "folder")
    user, label = call.authorised_user(token, query.get("user")), _LABELS.get(query.get("label"))
    if label is None:
        raise HttpError(400, "say what it is, by ?label=spam or ?label=ham")
    message, folder = _message(call), query.get("folder")
    if not message.strip():
        raise HttpError(400, "there is no text in it to learn")
    if folder is not None and (not folder.strip() or folder_role(folder) == "junk"):
        raise HttpError(400, "a folder needs a name, and not that of a folder for spam")
    try:
        outcome = call.service.learn(call.record, user, message, label, f"http/{token.name}", folder)
    except InputError:  # which would put the folder's name in the log
        raise HttpError(400, "only ham has a folder, and its name is at most 500 bytes") from None
    return json_response({"outcome": outcome, **{name: int(name == outcome) for name in _OUTCOMES}})


def forget(call: Call) -> Response:
    user = call.authorised_user(call.require_token(), _query(call).get("user"))
    return json_response({"forgotten": int(call.service.forget(call.record, user, _message(call)))})


def description(_: Call) -> Response:
    return response(files(__package__).joinpath("openapi.json").read_bytes(), "application/json")


def _query(call: Call, *more: str) -> dict[str, str]:
    """A misspelt `user` must not teach everybody's model."""
    given, names = call.query, ("user", *more)
    query = dict(given)
    if len(query) < len(given) or not query.keys() <= set(names):
        raise HttpError(400, f"the query can have only these, each once: {', '.join(names)}")
    return query


def _source(message: bytes | str) -> str:
    return "text" if isinstance(message, str) else "-"


def _message(call: Call) -> bytes | str:
    media_type, *parameters = (part.strip() for part in call.headers.get("content-type", "").lower().split(";"))
    if media_type == "message/rfc822":
        return call.body()
    if media_type == "application/json":
        return _form_text(call.body())
    if media_type != "text/plain":
        raise HttpError(415, "set Content-Type to message/rfc822, text/plain or application/json")
    charset = dict(parameter.partition("=")[::2] for parameter in parameters).get("charset", "utf-8").strip('"')
    try:
        return str(webencodings.decode(call.body(), charset)[0])
    except (LookupError, UnicodeError):
        raise HttpError(415, "that charset is not known; send UTF-8") from None


def _form_text(body: bytes) -> str:
    if sum(map(body.count, b",[{")) > _MOST_VALUES:
        raise HttpError(413, f"the form has over {_MOST_VALUES} commas and brackets; send it as text/plain")
    try:
        form = json.loads(body, parse_int=str, parse_float=str)
        if form and isinstance(form, dict):
            return form_text(form)
    except (ValueError, RecursionError):
        pass
    raise HttpError(400, 'the body must be a JSON object of the form\'s fields, such as {"message": "Hello"}')
