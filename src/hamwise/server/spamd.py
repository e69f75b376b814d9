"""What each spamd request means."""

import re
import time

from hamwise.errors import InputError
from hamwise.mail import stamp
from hamwise.results import Result
from hamwise.server import verdicts
from hamwise.server.log import cause, log
from hamwise.server.service import Service
from hamwise.server.spamd_wire import PONG, RefusalError, Request, RequestReader, Status, failure, success

_IDLE_TIMES_A_REQUEST = 4  # or a client could keep its connection for ever by sending a byte now and then
_SPAMC_BLANK_LINE = re.compile(rb"\r\n\r\n|\n\n")


class SpamdConversation:
    def __init__(self, service: Service, peer: str) -> None:
        self.finished = self.in_flight = False
        self._service, self._config, self._peer = service, service.config, peer
        self._reader = RequestReader(service.config.max_message_bytes)
        self._began = time.monotonic()
        self._facts: dict[str, object] = {}

    def patience(self) -> float:
        idle = self._config.idle_seconds
        return min(idle, self._began + _IDLE_TIMES_A_REQUEST * idle - time.monotonic())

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
            self._facts["error"] = cause(error)
            return self._refuse(RefusalError(Status.EX_TEMPFAIL, "the model cannot be used; see the server's log"))

    def give_up(self, reason: str, *, temporary: bool = True) -> bytes:
        return self._refuse(RefusalError(Status.EX_TEMPFAIL if temporary else Status.EX_NOPERM, reason))

    def _refuse(self, refusal: RefusalError) -> bytes:
        self._facts.setdefault("error", refusal)
        return self._finish(failure(refusal))

    def _finish(self, reply: bytes) -> bytes:
        self.finished = True
        milliseconds = f"{(time.monotonic() - self._began) * 1000:.1f}"
        log(f"spamd {self._reader.verb or '-'}", peer=self._peer, **self._facts, ms=milliseconds)
        return reply

    def _answer(self, request: Request) -> bytes:
        if request.verb in ("PING", "SKIP"):
            return PONG if request.verb == "PING" else b""
        user = self._config.users.reader_of(request.headers.get("user"))
        self._facts.update(user=user, bytes=len(request.message))
        if request.verb == "TELL":
            return self._tell(request)
        if request.verb in ("PROCESS", "HEADERS"):
            return self._process(request, user)
        spam_filter = self._service.filter_for(user)
        if request.verb == "REPORT":
            explanation = spam_filter.explain(request.message)
            result, body = explanation.result, verdicts.report(explanation).encode()
        else:
            result, body = spam_filter.classify(request.message), b""
        if request.verb == "SYMBOLS":
            body = verdicts.symbol(result).encode()
        elif request.verb == "REPORT_IFSPAM" and result.verdict == "spam":
            body = verdicts.report(spam_filter.explain(request.message)).encode()
        headers = self._verdict(result, spam_filter.spam_cutoff)
        # Exim asks as version 1.2, and cannot read a reply that has a length.
        return success(headers, None if request.verb == "CHECK" else body, with_length=request.version >= (1, 3))

    def _process(self, request: Request, user: str | None) -> bytes:
        try:
            spam_filter = self._service.filter_for(user)
            result, cutoff = spam_filter.classify(request.message), spam_filter.spam_cutoff
        except Exception as error:  # after a refusal, spamc would pass the message on with its forged stamps
            self._facts["error"] = cause(error)
            result, cutoff = None, 1.0
        stamped = stamp(request.message, verdicts.header_fields(result, cutoff), also_drop=verdicts.OUR_FIELDS)
        # spamc appends what follows its own idea of the blank line, so the cut must be there or text is lost.
        if request.verb == "HEADERS" and (blank := _SPAMC_BLANK_LINE.search(request.message)):
            stamped = stamped[: len(stamped) - (len(request.message) - blank.end())]
        return success(self._verdict(result, cutoff), stamped)

    def _verdict(self, result: Result | None, spam_cutoff: float) -> dict[str, str]:
        spam, points = False, 0.0
        if result:
            self._facts.update(verdict=result.verdict, probability=f"{result.probability:.4f}")
            spam, points = result.verdict == "spam", verdicts.points(result, spam_cutoff)
        return {"Spam": f"{spam} ; {points:.1f} / {verdicts.THRESHOLD:.1f}"}

    def _tell(self, request: Request) -> bytes:
        if not self._config.allow_tell:
            raise RefusalError(Status.EX_NOPERM, "TELL is off; start hamwise serve with --allow-tell")
        try:
            user = self._config.users.user_of(request.headers.get("user"))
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
            outcome = self._service.filter_for(user).learn(
                request.message, "spam" if label == "spam" else "ham", origin=f"spamd/{self._peer}"
            )
            self._facts.update(learn=label, outcome=outcome)
            return success({} if outcome == "known" else {"DidSet": "local"})
        forgotten = forget and self._service.filter_for(user).forget(request.message)
        self._facts.update(outcome="forgotten" if forgotten else "unchanged")
        return success({"DidRemove": "local"} if forgotten else {})
