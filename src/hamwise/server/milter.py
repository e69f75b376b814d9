"""What the milter does with a message: stamps it, or rejects it if asked to. Any failure lets it through."""

import time

from hamwise.server import verdicts
from hamwise.server.log import cause, log
from hamwise.server.milter_wire import Delivery, MilterSession
from hamwise.server.service import Service

_REJECTION = "550 5.7.1 This message was taken for spam"


class MilterConversation:
    def __init__(self, service: Service, peer: str) -> None:
        self.finished = self._greeted = False
        self._service, self._config, self._peer = service, service.config, peer
        self._session = MilterSession(verdicts.OUR_FIELDS, service.config.max_message_bytes)

    @property
    def in_flight(self) -> bool:
        return self._session.delivery is not None

    def patience(self) -> float:
        return self._config.milter_idle_seconds if self._greeted else self._config.idle_seconds

    def receive(self, data: bytes) -> bytes:
        if not data and self.in_flight:
            return self.give_up("the connection ended within a message")
        try:
            for delivery in self._session.feed(data):
                self._judge(delivery)
        except Exception as error:  # the mail server goes on without us, as its milter_default_action says
            return self._session.bytes_to_send() + self.give_up(f"not the milter protocol ({cause(error)})")
        reply = self._session.bytes_to_send()
        self._greeted = self._greeted or bool(reply)
        self.finished = self._session.closed or not data
        return reply

    def give_up(self, reason: str, *, temporary: bool = True) -> bytes:
        self.finished = True
        log("milter -", peer=self._peer, error=reason)
        return b""

    def _judge(self, delivery: Delivery) -> None:
        began = time.monotonic()
        user = self._config.users.reader_of(delivery.sole_recipient)
        facts: dict[str, object] = {"peer": self._peer, "id": delivery.queue_id, "user": user, "bytes": delivery.size}
        if delivery.size > len(delivery.content):
            facts["read"] = len(delivery.content)
        try:
            spam_filter = self._service.filter_for(user)
            result, cutoff = spam_filter.classify(bytes(delivery.content)), spam_filter.spam_cutoff
            facts.update(verdict=result.verdict, probability=f"{result.probability:.4f}")
        except Exception as error:  # whatever went wrong, the mail goes on
            result, cutoff, facts["error"] = None, 1.0, cause(error)
        limit = self._config.reject_above
        rejected = result is not None and result.verdict == "spam" and limit is not None and result.probability > limit
        if rejected:
            self._session.reject(_REJECTION)
        else:
            self._session.accept(delivery, verdicts.header_fields(result, cutoff))
        log(f"milter {'REJECT' if rejected else 'STAMP'}", **facts, ms=f"{(time.monotonic() - began) * 1000:.1f}")
