"""The rules for changing a model: what a lesson adds, what it replaces, and what forgetting takes away."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from hamwise.errors import StoreError
from hamwise.learner import corrections, training
from hamwise.learner.model import Model
from hamwise.lessons.base import Change, Head, Lesson, Session, random_id
from hamwise.models import ageing
from hamwise.models.replay import is_due, replay
from hamwise.models.replica import TAIL_LESSONS, Replica

Outcome: TypeAlias = Literal["new", "known", "relabelled", "corrected"]

_TOKENS_A_PAGE = 64  # small enough that one message reads a twentieth of a million-token model
_AFTER_AGEING = 0.85  # of the cap, so that ageing is rare
_SNAPSHOT_SHARE = 0.3  # of the lessons' bytes, as a first guess


class Offer(NamedTuple):
    key: bytes
    spam: bool
    origin: str
    tokens: bytes


class Ledger(Replica):
    def teach(self, offers: Sequence[Offer], cap: int, *, alone: bool, shared: Model | None) -> list[Outcome]:
        """Learn messages with distinct keys, all or none. A user's correction must also outweigh `shared`."""

        def work(session: Session) -> list[Outcome]:
            known = session.find([offer.key for offer in offers])
            outcomes = [_outcome(offer, known.get(offer.key)) for offer in offers]
            if set(outcomes) <= {"known"} and not alone:
                return outcomes
            model = self.follow(session, offers[0].tokens if len(offers) == 1 else None)
            least_weight = 0
            if alone:
                key, spam, _, tokens = offers[0]
                if outcomes == ["known"]:
                    just_said = known[key].alone and known[key].number == session.head.last and not shared
                    if just_said or not corrections.overrules(model, shared, tokens, spam, trusted=known[key].alone):
                        return outcomes
                    outcomes = ["corrected"]
                if shared:
                    least_weight = corrections.weight_against(model, shared, tokens, spam)
            taken = [offer for offer, outcome in zip(offers, outcomes, strict=True) if outcome != "known"]
            batch, now = random_id(), time.time()
            lessons = [
                Lesson(number, key, spam, alone, batch, now, origin, least_weight, 0, tokens)
                for number, (key, spam, origin, tokens) in enumerate(taken, session.head.last + 1)
            ]
            lesson_bytes = session.head.lesson_bytes + sum(map(ageing.size_of, lessons))
            if (
                any(lesson.key in known for lesson in lessons)
                or ageing.model_size(lesson_bytes, session.head.snapshot_bytes) > cap
                or is_due(model, lessons)
            ):
                stored = session.lessons()
                self._rebuild(session, stored, stored + lessons, cap)
            else:
                self._append(session, lessons, lesson_bytes)
            return outcomes

        outcomes = self.transact(work, write=True)
        if self.head.last - self.head.snapshot > TAIL_LESSONS and not self.store.private:
            with suppress(StoreError):  # the lessons are safe, and the next writer will try again
                self.transact(self._fold_tail, write=True)
        return outcomes

    def remove(self, choose: Callable[[list[Lesson]], list[Lesson]], cap: int) -> int:
        """Take out the chosen lessons as if they had never been taught. Gives the number of messages."""

        # Chosen once: a second attempt at "the last batch" must not take the batch before it.
        chosen = choose(self.transact(lambda session: session.lessons(tokens=False)))
        places = {(lesson.number, lesson.batch) for lesson in chosen}

        def work(session: Session) -> None:
            stored = session.lessons()
            self._rebuild(session, stored, [one for one in stored if (one.number, one.batch) not in places], cap)

        if chosen:
            self.transact(work, write=True)
        return len({lesson.key for lesson in chosen})

    def _append(self, session: Session, lessons: list[Lesson], lesson_bytes: int) -> None:
        weights = training.weigh_batch(self.model, lessons)
        lessons = [lesson._replace(weight=weight) for lesson, weight in zip(lessons, weights, strict=True)]
        head = session.head._replace(batch=lessons[-1].batch, last=lessons[-1].number, lesson_bytes=lesson_bytes)
        session.commit(Change(head, added=lessons))
        self.model.add_all(lessons)
        self.head = head

    def _fold_tail(self, session: Session) -> None:
        if session.head.last - session.head.snapshot > TAIL_LESSONS:
            head, pages = _snapshot(self.follow(session), session.head)
            session.commit(Change(head, pages=pages))
            self.head = head

    def _rebuild(self, session: Session, stored: list[Lesson], wanted: list[Lesson], cap: int) -> None:
        """Make the store hold `wanted` in place of `stored`, with counts worked out afresh."""
        snapshot_share = _SNAPSHOT_SHARE if len(wanted) > 2 * len(stored) else 0.0
        while True:
            lesson_bytes = sum(map(ageing.size_of, wanted))
            size = ageing.model_size(lesson_bytes, int(lesson_bytes * snapshot_share))
            if size <= cap:
                model = replay(in_force(wanted))
                batch, last = (wanted[-1].batch, wanted[-1].number) if wanted else (0, 0)
                head, pages = _snapshot(model, Head(random_id(), batch, last, lesson_bytes))
                size = ageing.model_size(lesson_bytes, head.snapshot_bytes)
                if size <= cap:
                    break
            wanted = ageing.age_out(wanted, lesson_bytes * _AFTER_AGEING * cap / size)
        before, after = {old.number: old for old in stored}, {new.number: new for new in wanted}
        session.commit(
            Change(
                head,
                added=[new for new in wanted if new.number not in before],
                removed=[old for old in stored if old.number not in after],
                aged=[old for old in stored if old.tokens and after.get(old.number, old).tokens is None],
                pages=pages,
            )
        )
        self.adopt(model, head)


def in_force(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Those that no later lesson has replaced, and that have not aged out."""
    latest = {lesson.key: lesson for lesson in lessons}
    return [lesson for lesson in lessons if latest[lesson.key] is lesson and lesson.tokens is not None]


def _outcome(offer: Offer, known: Lesson | None) -> Outcome:
    return "new" if known is None else "known" if known.spam == offer.spam else "relabelled"


def _snapshot(model: Model, head: Head) -> tuple[Head, list[bytes]]:
    page_bits = (len(model.table) // _TOKENS_A_PAGE).bit_length()
    pages = model.table.dump(page_bits)
    head = head._replace(
        snapshot=head.last,
        snapshot_bytes=sum(map(len, pages)),
        snapshot_tokens=len(model.table),
        page_bits=page_bits,
        summary=model.summary(),
    )
    return head, pages
