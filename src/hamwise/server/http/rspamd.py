"""The routes of rspamd that mail servers use."""

import re
from dataclasses import replace

from hamwise.message.mime.header import header_end
from hamwise.results import Label
from hamwise.server import verdicts
from hamwise.server.envelope import Envelope, bare
from hamwise.server.http.calls import Call, json_response, response
from hamwise.server.http.wire import Response

_OUR_NAME = re.compile(rb"(?im)^((?:%s)[ \t]*+):" % "|".join(verdicts.OUR_FIELDS).encode())
_MOST_SPELLINGS = 1000  # a client may compare each with every line of the header
_UNJUDGED = {
    "is_skipped": True,
    "score": 0.0,
    "required_score": verdicts.THRESHOLD,
    "action": "no action",
    "symbols": {},
    "messages": {},
}


def check(call: Call) -> Response:
    envelope, message = _envelope(call), call.body()
    call.record.facts["id"] = call.headers.get("queue-id")
    if envelope.is_outgoing(call.config):
        call.record.facts.update(outgoing="yes", login=envelope.login or None)
        # Anyone can claim a login here, and a correspondent is trusted: so this is teaching, and takes a token.
        if (token := call.token()) and all(
            call.may_teach(token, author) for author in envelope.authors(call.config.user_map)
        ):
            call.service.note_correspondents(envelope, message)
        return json_response(_UNJUDGED | {"milter": {"remove_headers": _removals(message)}})
    if named := _recipient(call, envelope):
        envelope = replace(envelope, recipients={named})
    judgement = call.service.judge_on_arrival(call.record, envelope, message)
    rejected = judgement.is_above(call.config.reject_above)
    return json_response(
        {
            "is_skipped": False,
            "score": judgement.points,
            "required_score": verdicts.THRESHOLD,
            "action": judgement.action(call.config.reject_above),
            "symbols": {name: {"name": name, "score": score} for name, score in judgement.scores().items()},
            "messages": {"smtp_message": verdicts.REJECTION} if rejected else {},
            # Bare strings: OpenSMTPD's filter takes the form with an order for ARC fields only.
            "milter": {"remove_headers": _removals(message), "add_headers": judgement.stamps()},
        }
    )


def learn_spam(call: Call) -> Response:
    return _learn(call, "spam")


def learn_ham(call: Call) -> Response:
    return _learn(call, "ham")


def ping(_: Call) -> Response:
    return response(b"pong\r\n", "text/plain; charset=utf-8")


def _learn(call: Call, label: Label) -> Response:
    token, envelope = call.require_token(), _envelope(call)
    user = call.authorised_user(token, _recipient(call, envelope) or envelope.login or None)
    outcome = call.service.learn(call.record, user, call.body(), label, f"http/{token.name}")
    return json_response({"success": True, "outcome": outcome})


def _removals(message: bytes) -> dict[str, int]:
    """OpenSMTPD's filter removes a name only as it is spelt. 0 means every field of the name."""
    removals = dict.fromkeys(verdicts.OUR_FIELDS, 0)
    for found in _OUR_NAME.finditer(message, 0, header_end(message)):
        if len(removals) < _MOST_SPELLINGS:
            removals[found[1].decode()] = 0
    return removals


def _envelope(call: Call) -> Envelope:
    envelope = Envelope(call.headers.get("ip", ""), call.headers.get("user", ""), bare(call.headers.get("from", "")))
    for name, value in call.fields:
        for recipient in value.split(",") if name == "rcpt" else ():
            envelope.add_recipient(recipient)
    return envelope


def _recipient(call: Call, envelope: Envelope) -> str | None:
    return dict(call.query).get("user") or bare(call.headers.get("deliver-to", "")) or envelope.sole_recipient
