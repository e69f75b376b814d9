"""RSPAMC, the dialect of Exim's `variant=rspamd`. Unlike spamd's own requests, it names the recipients."""

from hamwise.server.config import Config
from hamwise.server.envelope import Envelope, bare
from hamwise.server.spamd.wire import Request
from hamwise.server.verdicts import THRESHOLD, Judgement

GREETING = b"CHECK RSPAMC/"


def envelope_of(request: Request) -> Envelope:
    headers = request.headers
    envelope = Envelope(headers.get("ip", ""), headers.get("user", ""), bare(headers.get("from", "")))
    for recipient in request.recipients:
        envelope.add_recipient(recipient)
    return envelope


def reply(judgement: Judgement | None, config: Config) -> bytes:
    """None is for mail that is not judged. Exim makes `$spam_report` of the action and all that follows it."""
    is_spam, points = (judgement.is_spam, judgement.points) if judgement else (False, 0.0)
    lines = [
        "RSPAMD/1.3 0 EX_OK",
        f"Metric: default; {is_spam}; {points:.2f} / {THRESHOLD:.2f} / 0.0",
        f"Action: {judgement.action(config.reject_above) if judgement else 'no action'}",
    ]
    if judgement:
        lines += (f"Symbol: {name}({score:.2f})" for name, score in judgement.scores().items())
        lines += (f"Message: {name}: {value}" for name, value in judgement.stamps().items())
    return "".join(f"{line}\r\n" for line in lines).encode()
