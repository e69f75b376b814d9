"""What each spamd request means."""

import re
import time

from hamwise.errors import InputError
from hamwise.filter import engine_of
from hamwise.message.stamp import stamp
from hamwise.results import Label
from hamwise.server import verdicts
from hamwise.server.metrics import Record
from hamwise.server.service import CloseReason, Service
from hamwise.server.spamd.wire import PONG, RefusalError, Request, RequestReader, Status, failure, success
from hamwise.server.verdicts import Judgement

_IDLE_TIMES_A_REQUEST = 4  # or a client could keep its connection for ever by sending a byte now and then
_SPAMC_BLANK_LINE = re.compile(rb"\r\n\r\n|\n\n")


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
        user = self._config.user_map.reader_of(request.headers.get("user"))
        self._record.facts.update(user=user, bytes=len(request.message))
        if request.verb == "TELL":
            return self._tell(request)
        if request.verb in ("PROCESS", "HEADERS"):
            return self._process(request, user)
        engine = engine_of(self._service.filter_for(user))
        sample = engine.read(request.message)
        judgement, body = self._service.judge(self._record, user, sample), ""
        if request.verb == "SYMBOLS":
            body = ",".join(judgement.symbols())
        elif request.verb == "REPORT" or (request.verb == "REPORT_IFSPAM" and judgement.is_spam):
            body = verdicts.report(engine.explain(sample))
        # Exim asks as version 1.2, and cannot read a reply that has a length.
        with_length = request.version >= (1, 3)
        return success(_score(judgement), None if request.verb == "CHECK" else body.encode(), with_length=with_length)

    def _process(self, request: Request, user: str | None) -> bytes:
        # After a refusal, spamc would pass the message on with its forged stamps.
        judgement = self._service.judge_for_delivery(self._record, user, request.message)
        stamped = stamp(request.message, judgement.stamps(), also_drop=verdicts.OUR_FIELDS)
        # spamc appends what follows its own idea of the blank line, so the cut must be there or text is lost.
        if request.verb == "HEADERS" and (blank := _SPAMC_BLANK_LINE.search(request.message)):
            stamped = stamped[: len(stamped) - (len(request.message) - blank.end())]
        return success(_score(judgement), stamped)

    def _tell(self, request: Request) -> bytes:
        if not self._config.allow_tell:
            raise RefusalError(Status.EX_NOPERM, "TELL is off; start hamwise serve with --allow-tell")
        try:
            user = self._config.user_map.user_of(request.headers.get("user"))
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
            lesson: Label = "spam" if label == "spam" else "ham"
            outcome = self._service.learn(self._record, user, request.message, lesson, f"spamd/{self._record.peer}")
            return success({} if outcome == "known" else {"DidSet": "local"})
        forgotten = forget and self._service.forget(self._record, user, request.message)
        return success({"DidRemove": "local"} if forgotten else {})


def _score(judgement: Judgement) -> dict[str, str]:
    return {"Spam": f"{judgement.is_spam} ; {judgement.points:.1f} / {verdicts.THRESHOLD:.1f}"}
