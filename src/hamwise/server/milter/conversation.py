"""What the milter does with a message: stamps it, or rejects it if asked to. Any failure lets it through."""

from hamwise.server import verdicts
from hamwise.server.log import cause
from hamwise.server.metrics import Record
from hamwise.server.milter.wire import Delivery, MilterSession
from hamwise.server.service import CloseReason, Service


class MilterConversation:
    def __init__(self, service: Service, peer: str) -> None:
        self.finished = self.in_session = False
        self._service, self._config, self._peer = service, service.config, peer
        self._session = MilterSession(verdicts.OUR_FIELDS, service.config.max_message_bytes)

    @property
    def in_flight(self) -> bool:
        return self._session.delivery is not None

    def timeout(self) -> float:
        return self._config.milter_idle_seconds if self.in_session else self._config.idle_seconds

    def receive(self, data: bytes) -> bytes:
        if not data and self.in_flight:
            return self._hang_up("the connection ended within a message")
        try:
            for delivery in self._session.feed(data):
                self._judge(delivery)
        except Exception as error:  # the mail server goes on without us, as its milter_default_action says
            return self._session.bytes_to_send() + self._hang_up(f"not the milter protocol ({cause(error)})")
        reply = self._session.bytes_to_send()
        self.in_session = self.in_session or bool(reply)
        self.finished = self._session.closed or not data
        return reply

    def give_up(self, why: CloseReason) -> bytes:
        return self._hang_up(why, our_fault=why.is_our_fault)

    def _hang_up(self, reason: str, *, our_fault: bool = False) -> bytes:
        self.finished = True
        record = Record("milter", self._peer)
        record.refused(reason, our_fault=our_fault)
        self._service.metrics.close(record)
        return b""

    def _judge(self, delivery: Delivery) -> None:
        record, envelope, message = Record("milter", self._peer), delivery.envelope, bytes(delivery.content)
        if envelope.is_outgoing(self._config):
            record.action = "OUTGOING"
            record.facts.update(id=delivery.queue_id, login=envelope.login or None, bytes=delivery.size)
            self._service.note_correspondents(envelope, message)
            self._session.accept(delivery, {})
        else:
            record.facts.update(id=delivery.queue_id, bytes=delivery.size)
            if delivery.size > len(message):
                record.facts["read"] = len(message)
            judgement = self._service.judge_on_arrival(record, envelope, message)
            if judgement.is_above(self._config.reject_above):
                record.action = "REJECT"
                self._session.reject(f"550 5.7.1 {verdicts.REJECTION}")
            else:
                record.action = "STAMP"
                self._session.accept(delivery, judgement.stamps())
        self._service.metrics.close(record)
