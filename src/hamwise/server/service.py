"""What the protocols share: the Filter, which may be slow or fail to open, and the shape of a conversation."""

import time
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from threading import Event, Thread
from typing import Protocol

from hamwise.engine.journals import Owner, expire_all, has_own_data
from hamwise.engine.sample import Readable, Sample
from hamwise.errors import StoreError
from hamwise.filter import Filter, engine_of
from hamwise.journal import OUR_SUMMARY, Judged
from hamwise.results import Label, Result
from hamwise.senders import SentMail
from hamwise.server import recipients
from hamwise.server.background import BackgroundQueue
from hamwise.server.config import Config
from hamwise.server.envelope import Envelope, is_personal
from hamwise.server.health import HealthCheck
from hamwise.server.log import cause, log
from hamwise.server.memory import TrainingLock
from hamwise.server.metrics import Metrics, Record
from hamwise.server.net.listening import PRIVATE_PEER
from hamwise.server.verdicts import FAILED, Judgement

STORE_TIMEOUT = 20  # seconds to wait for a locked store; long enough for another process to learn a large batch
_RETRY_SECONDS = 0.5
_TOO_MANY = Result("unsure", 0.5, 0.0, "there are too many recipients to judge it for")
_EXPIRY_SECONDS = 86400  # between two looks at the journals of users who get no mail


class Service:
    def __init__(
        self,
        config: Config,
        open_filter: Callable[[], Filter],
        metrics: Metrics | None = None,
        training_lock: TrainingLock | None = None,
    ) -> None:
        self.config, self.metrics, self._training_lock = config, metrics or Metrics(1), training_lock or TrainingLock()
        self._correspondents, self._journal = BackgroundQueue("correspondents"), BackgroundQueue("journal")
        self._open_filter = open_filter
        self._filter: Filter | None = None
        self._failure = "the model is still being loaded"
        self._tried = Event()
        self.health = HealthCheck(partial(self.filter_for, None)).health
        Thread(target=self._load, daemon=True).start()

    def filter_for(self, user: str | None) -> Filter:
        """Raises StoreError for as long as the model cannot be loaded."""
        if self._filter is None:
            self._tried.wait(STORE_TIMEOUT)
        if self._filter is None:
            raise StoreError(self._failure)
        return self._filter.for_user(user)

    def judge(self, record: Record, user: str | None, message: Readable, *, address: str = "") -> Judgement:
        """For one user. `address` is the one that Dovecot is delivering to them by."""
        spam_filter = self.filter_for(user)
        sample = engine_of(spam_filter).read(message)
        if self.config.journal and spam_filter.journal.is_summary(sample):
            judgement = Judgement(OUR_SUMMARY, spam_filter.spam_cutoff)
        else:
            other = self.config.user_map.reader_of(address) if address else None
            if other in (None, user):
                judgement = recipients.judgement_of(spam_filter, sample)
            else:
                judgement = recipients.for_one_person(spam_filter, spam_filter.for_user(other), sample)
            self._note(record, user, address, sample, judgement)
        assert judgement.result
        record.judged(judgement.result)
        return judgement

    def judge_for_delivery(self, record: Record, user: str | None, message: bytes, *, address: str = "") -> Judgement:
        """Never raises: whatever went wrong, the mail goes on, and without its forged stamps."""
        try:
            return self.judge(record, user, message, address=address)
        except Exception as error:
            record.failed(error)
            return FAILED

    def judge_on_arrival(self, record: Record, envelope: Envelope, message: Readable) -> Judgement:
        """For all the recipients at once, while the sender is still connected. Never raises."""
        users = envelope.readers(self.config.user_map)
        record.facts.update({"user": next(iter(users))} if len(users) == 1 else {"users": len(users)})
        try:
            shared = self.filter_for(None)
            sample = engine_of(shared).read(message)
            judgement = recipients.for_everybody(map(shared.for_user, users), sample)
            if envelope.is_partial and judgement.is_spam:
                judgement = Judgement(_TOO_MANY)
            if judgement.is_above(limit := self.config.reject_above):
                # A rejection is final, and only Dovecot knows whether sam@example.org is the login sam.
                logins = map(shared.for_user, envelope.possible_logins(self.config.user_map))
                doubts = (recipients.judgement_of(login, sample) for login in logins if has_own_data(engine_of(login)))
                judgement = judgement._replace(may_reject=all(doubt.is_above(limit) for doubt in doubts))
            # With a private socket, the verdict that counts is the one at delivery.
            if self.config.journal and self.config.private_spamd is None:
                for owner in {user if self._has_journal(user) else None for user in users}:
                    self._note(record, owner, "", sample, judgement)
            assert judgement.result
            record.judged(judgement.result)
        except Exception as error:
            record.failed(error)
            return FAILED
        return judgement

    def learn(
        self,
        record: Record,
        user: str | None,
        message: bytes | str,
        label: Label,
        origin: str,
        folder: str | None = None,
    ) -> str:
        record.facts["learn"] = label
        spam_filter = self.filter_for(user)
        if isinstance(message, bytes) and spam_filter.journal.is_summary(message):  # it quotes spam
            outcome = "known"
        else:
            digest = spam_filter.digest(message)
            with self._training_lock.held():
                outcome = spam_filter.learn(digest, label, origin=origin, folder=folder)
        record.taught(label, outcome)
        return outcome

    def forget(self, record: Record, user: str | None, message: bytes | str) -> bool:
        spam_filter = self.filter_for(user)
        digest = spam_filter.digest(message)
        with self._training_lock.held():
            forgotten = spam_filter.forget(digest)
        record.taught("forgotten", "forgotten" if forgotten else "unchanged")
        return forgotten

    def note_correspondents(self, envelope: Envelope, message: bytes) -> None:
        for user in envelope.authors(self.config.user_map) if is_personal(message) else ():
            sent = SentMail()
            sent.add(message, sender=envelope.sender, recipients=envelope.recipients)
            self._correspondents.add(partial(self._wrote_to, user, sent), sum(map(len, envelope.recipients)))

    def finish(self) -> None:
        for queue in (self._correspondents, self._journal):
            queue.finish(STORE_TIMEOUT)

    def _has_journal(self, user: str | None) -> bool:
        """Any name at all can be asked about, so only those get a journal who are known to be somebody's."""
        engine = engine_of(self.filter_for(user))
        return user is None or self.config.user_map.lists(user) or has_own_data(engine) or engine.has_journal

    def _note(self, record: Record, user: str | None, address: str, sample: Sample, judgement: Judgement) -> None:
        if self.config.journal and judgement.result:
            is_vouched_for = record.peer == PRIVATE_PEER
            spam_filter = self.filter_for(user if is_vouched_for or self._has_journal(user) else None)
            judged = Judged(sample, judgement.result, Owner(user or "", address if is_vouched_for else "").place)
            self._journal.add(lambda: spam_filter.journal.record([judged]), sample.size)

    def _wrote_to(self, user: str | None, sent: SentMail) -> None:
        self.filter_for(user).senders.record(sent)

    def _load(self) -> None:
        while self._filter is None:
            try:
                self._filter = self._loaded()
                if self._tried.is_set():
                    log("model recovered")
            except Exception as error:  # whatever it is, requests are answered with it until it passes
                if cause(error) != self._failure:
                    log("model unavailable", error=cause(error))
                self._failure = cause(error)
            self._tried.set()
            time.sleep(_RETRY_SECONDS)
        while True:
            time.sleep(_EXPIRY_SECONDS)
            self._expire_journals(self._filter)

    def _expire_journals(self, spam_filter: Filter) -> None:
        """Also when none is kept any longer. One worker does it for all."""
        if self.metrics.worker == 0:
            self._journal.add(partial(expire_all, engine_of(spam_filter)), 0)

    def _loaded(self) -> Filter:
        spam_filter = self._open_filter()
        try:
            spam_filter.load()
        except Exception:
            spam_filter.close()
            raise
        self._expire_journals(spam_filter)
        return spam_filter


class CloseReason(StrEnum):
    """Why the daemon ends a conversation."""

    FORBIDDEN = "this address may not connect; see --allow"
    FULL = "too many connections; see max_connections"
    DISPLACED = "idle while others needed room; see max_connections"
    SILENT = "timed out waiting for the client"
    STOPPING = "the server is stopping"
    BROKEN = "the connection broke"

    @property
    def is_our_fault(self) -> bool:
        return self in (CloseReason.FULL, CloseReason.STOPPING)


class Conversation(Protocol):
    """One connection's protocol, as bytes in and bytes out."""

    finished: bool
    in_session: bool  # whether the client rightly stays silent for long, and cannot just connect again

    @property
    def in_flight(self) -> bool:
        """Whether a request has begun, which a stopping server must then finish."""

    def timeout(self) -> float:
        """How many seconds from now the client's next bytes are waited for."""

    def receive(self, data: bytes) -> bytes:
        """Take the client's bytes, which are empty once it has no more, and give those to send."""

    def give_up(self, why: CloseReason) -> bytes:
        """End the conversation from our side, and give the last bytes to send."""
