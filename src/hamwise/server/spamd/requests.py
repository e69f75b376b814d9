"""What each spamd request means."""

import re
import time

from hamwise.errors import InputError
from hamwise.filter import engine_of
from hamwise.message.stamp import stamp
from hamwise.results import Label
from hamwise.server import verdicts
from hamwise.server.envelope import Envelope
from hamwise.server.metrics import Record
from hamwise.server.net.listening import PRIVATE_PEER
from hamwise.server.service import CloseReason, Service
from hamwise.server.spamd import rspamc
from hamwise.server.spamd.wire import PONG, RefusalError, Request, RequestReader, Status, failure, success
from hamwise.server.verdicts import Judgement

_IDLE_TIMES_A_REQUEST = 4  # or a client could keep its connection for ever by sending a byte now and then
_SPAMC_BLANK_LINE = re.compile(rb"\r\n\r\n|\n\n")
_WITH_ADDRESS = re.compile(r"([^<]+) <(.*)>")
_EXIM_RECIPIENTS = re.compile(rb"From .*+\nX-Envelope-From: .*+\nX-Envelope-To: (.*+(?:\n[ \t].*+)*+)")


class SpamdConversation:
    def __init__(self, service: Service, peer: str) -> None:
        self.finished = self.in_flight = self.in_session = False
        self._service, self._config = service, service.config
        self._reader = RequestReader(service.config.max_message_bytes)
        self._record = Record("spamd", peer)

    def timeout(self) -> float:
        idle = self._config.idle_seconds
        return min(idle, self._record.began + _IDLE_TIMES_A_REQUEST * idle - time.monotonic())

    def receive(self, data: bytes) -> bytes:
        if not (data or self.in_flight):  # a check that the port is open is no request
            self.finished = True
            return b""
        self.in_flight = True
        try:
            request = self._reader.feed(data)
            return b"" if request is None else self._finish(self._answer(request))
        except RefusalError as refusal:
            return self._refuse(refusal)
        except Exception as error:  # the client passes the mail on or tries again; only the log has paths and causes
            self._record.failed(error)
            return self._refuse(RefusalError(Status.EX_TEMPFAIL, "the model cannot be used; see the server's log"))

    def give_up(self, why: CloseReason) -> bytes:
        self._record.refused(why, our_fault=why.is_our_fault)
        return self._refuse(RefusalError(Status.EX_NOPERM if why is CloseReason.FORBIDDEN else Status.EX_TEMPFAIL, why))

    def _refuse(self, refusal: RefusalError) -> bytes:
        self._record.refused(str(refusal))
        return self._finish(failure(refusal))

    def _finish(self, reply: bytes) -> bytes:
        self.finished, self.in_flight = True, False
        self._record.action = self._reader.verb or "-"
        self._service.metrics.close(self._record)
        return reply

    def _answer(self, request: Request) -> bytes:
        if request.verb in ("PING", "SKIP"):
            return PONG if request.verb == "PING" else b""
        self._record.facts["bytes"] = len(request.message)
        if request.is_rspamc:
            return self._rspamc(request)
        name, address = _name_and_address(request)
        user = self._config.user_map.reader_of(name)
        self._record.facts = {"user": user, **self._record.facts}
        if request.verb == "TELL":
            return self._tell(request, name)
        if request.verb in ("PROCESS", "HEADERS"):
            return self._process(request, user, address)
        engine = engine_of(self._service.filter_for(user))
        sample, body = engine.read(request.message), ""
        if user is None and request.version < (1, 3) and (envelope := _exim_envelope(request.message)):
            judgement = self._service.judge_on_arrival(self._record, envelope, sample)
        else:
            judgement = self._service.judge(self._record, user, sample, address=address)
        if request.verb == "SYMBOLS":
            body = ",".join(judgement.symbols())
        elif request.verb == "REPORT" or (request.verb == "REPORT_IFSPAM" and judgement.is_spam):
            explanation = engine.explain(sample)
            body = verdicts.report(explanation._replace(result=judgement.result or explanation.result))
        # Exim asks as version 1.2, and cannot read a reply that has a length.
        with_length = request.version >= (1, 3)
        return success(_score(judgement), None if request.verb == "CHECK" else body.encode(), with_length=with_length)

    def _rspamc(self, request: Request) -> bytes:
        envelope = rspamc.envelope_of(request)
        self._record.facts["id"] = request.headers.get("queue-id")
        if envelope.is_outgoing(self._config):
            self._record.facts.update(outgoing="yes", login=envelope.login or None)
            if self._record.peer == PRIVATE_PEER:  # anyone can claim a login, and a correspondent is trusted
                self._service.note_correspondents(envelope, request.message)
            return rspamc.reply(None, self._config)
        return rspamc.reply(self._service.judge_on_arrival(self._record, envelope, request.message), self._config)

    def _process(self, request: Request, user: str | None, address: str) -> bytes:
        # After a refusal, spamc would pass the message on with its forged stamps.
        judgement = self._service.judge_for_delivery(self._record, user, request.message, address=address)
        stamped = stamp(request.message, judgement.stamps(), also_drop=verdicts.OUR_FIELDS)
        # spamc appends what follows its own idea of the blank line, so the cut must be there or text is lost.
        if request.verb == "HEADERS" and (blank := _SPAMC_BLANK_LINE.search(request.message)):
            stamped = stamped[: len(stamped) - (len(request.message) - blank.end())]
        return success(_score(judgement), stamped)

    def _tell(self, request: Request, name: str | None) -> bytes:
        if not (self._config.allow_tell or self._record.peer == PRIVATE_PEER):
            raise RefusalError(Status.EX_NOPERM, "TELL is off here; use private_spamd, or start with --allow-tell")
        try:
            user = self._config.user_map.user_of(name)
        except InputError:
            raise RefusalError(Status.EX_NOUSER, "User must be 1 to 320 printable characters") from None
        # "remote" asks for a report to outside services, of which there are none.
        learn, forget = ("local" in request.headers.get(name, "").lower() for name in ("set", "remove"))
        if (learn and forget) or not ("set" in request.headers or "remove" in request.headers):
            raise RefusalError(Status.EX_PROTOCOL, "TELL needs either Set: local or Remove: local")
        if learn:
            label = request.headers.get("message-class", "").lower()
            if label not in ("spam", "ham"):
                raise RefusalError(Status.EX_PROTOCOL, "Message-class must be spam or ham")
            if not request.message.strip():
                raise RefusalError(Status.EX_DATAERR, "the message is empty, so there is nothing to learn")
            lesson: Label = "spam" if label == "spam" else "ham"
            outcome = self._service.learn(self._record, user, request.message, lesson, f"spamd/{self._record.peer}")
            return success({} if outcome == "known" else {"DidSet": "local"})
        forgotten = forget and self._service.forget(self._record, user, request.message)
        return success({"DidRemove": "local"} if forgotten else {})


def _name_and_address(request: Request) -> tuple[str | None, str]:
    """At delivery, the user is given as in `sam <sam@example.org>`, since spamc can send nothing else."""
    name = request.headers.get("user")
    both = _WITH_ADDRESS.fullmatch(name or "")
    return (both[1], both[2]) if both else (name, "")


def _exim_envelope(message: bytes) -> Envelope | None:
    """Exim writes the recipients above the message's own header."""
    if not (found := _EXIM_RECIPIENTS.match(message)):
        return None
    envelope = Envelope()
    for recipient in found[1].decode(errors="surrogateescape").split(","):
        envelope.add_recipient(recipient)
    return envelope


def _score(judgement: Judgement) -> dict[str, str]:
    return {"Spam": f"{judgement.is_spam} ; {judgement.points:.1f} / {verdicts.THRESHOLD:.1f}"}
