"""The rules for changing a model: what a lesson adds, what it replaces, and what forgetting takes away."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hamwise.classifiers.spam import corrections
from hamwise.classifiers.spam.model import Model
from hamwise.errors import StoreError
from hamwise.models import ageing, snapshot
from hamwise.models.cached import TAIL_LESSONS, Replica
from hamwise.models.pending import Offer
from hamwise.models.replay import Replayed, replay, steps_for
from hamwise.results import Outcome
from hamwise.store.backend import Edits
from hamwise.store.reader import Archive
from hamwise.store.records import Lesson, in_force, random_id
from hamwise.store.writer import Draft

_WORTH_A_THREAD = 500  # new lessons, whose tokens are then packed while the model is fitted


class Taught(NamedTuple):
    outcomes: list[Outcome]
    batch: int = 0  # 0 if nothing was learned
    left_out: int = 0  # of this batch, for want of room
    aged_out: int = 0  # of the earlier lessons


class Ledger(Replica):
    def teach(self, offers: Sequence[Offer], cap: int | None, *, alone: bool, shared: Model | None) -> Taught:
        """Learn messages, all or none. A `cap` is stored. A user's correction must also outweigh `shared`."""

        def work(archive: Archive) -> Taught:
            draft = Draft(archive)
            draft.set(cap=cap or archive.head.cap)
            known = archive.find([key for offer in offers for key in offer.keys])
            outcomes = _outcomes(offers, known)
            if alone or set(outcomes) - {"known"}:
                self.follow(archive, offers[0].source() if len(offers) == 1 else None)
            if alone and outcomes == ["known"] and self._overrules(archive, offers[0], known, shared):
                outcomes = ["corrected"]
            batch, now = random_id(), time.time()
            taken = [offer for offer, outcome in zip(offers, outcomes, strict=True) if outcome != "known"]
            first = archive.head.last + 1

            def source(number: int) -> bytes:
                return taken[number - first].source()

            lessons = [
                offer.as_lesson(number, source, known, batch=batch, alone=alone, now=now)
                for number, offer in enumerate(taken, first)
            ]
            if not lessons:
                if draft.head.cap != archive.head.cap and archive.head.lessons:
                    draft.commit()
                return Taught(outcomes)
            if alone and shared:
                weight = corrections.weight_against(self.model, shared, lessons[0].tokens, lessons[0].spam)
                lessons = [lessons[0]._replace(least_weight=weight)]
            return Taught(outcomes, batch, *self._add(draft, lessons, {old.key: old for old in known.values()}))

        taught = self.transact(work, write=True)
        if self.head.last - self.head.snapshot > TAIL_LESSONS:
            with suppress(StoreError):  # the lessons are safe, and the next writer will try again
                self.transact(self._fold_tail, write=True)
        return taught

    def remove(self, choose: Callable[[list[Lesson]], list[Lesson]]) -> int:
        """Take out the chosen lessons as if they had never been taught. Gives the number of messages."""
        # Chosen once: a second attempt at "the last batch" must not take the batch before it.
        chosen = choose(self.transact(Archive.lessons))
        places = {(lesson.number, lesson.batch) for lesson in chosen}

        def without(stored: list[Lesson]) -> list[Lesson]:
            remaining = [lesson for lesson in stored if (lesson.number, lesson.batch) not in places]
            return ageing.restored(remaining, {one.batch for one in chosen} - {one.batch for one in remaining})

        if chosen:
            self.revise(without)
        return len({lesson.key for lesson in chosen})

    def revise(self, change: Callable[[list[Lesson]], list[Lesson]]) -> None:
        """Drop or alter stored lessons, and make the model again. Nothing ages out."""

        def work(archive: Archive) -> None:
            stored, draft = archive.lessons(), Draft(archive)
            self._commit(draft, self._rewrite(draft, stored, change(stored)))

        self.transact(work, write=True)

    def erase(self) -> int:
        """This works even on a damaged model. Gives the number of messages."""
        count = 0
        with suppress(StoreError):
            count = len({lesson.key for lesson in self.transact(Archive.lessons)})
        self.overwrite(b"", Edits())
        return count

    def _overrules(self, archive: Archive, offer: Offer, known: Mapping[bytes, Lesson], shared: Model | None) -> bool:
        old = offer.known_as(known)
        if old is None or (old.alone and old.number == self.head.last and not shared):  # it has only just been said
            return False
        if offer.folder and not old.aged_by and self.sorter.misfiles(archive, offer.source(), offer.folder):
            return True
        return corrections.overrules(self.model, shared, offer.source(), offer.spam, trusted=old.alone)

    def _add(self, draft: Draft, lessons: list[Lesson], known: Mapping[bytes, Lesson]) -> tuple[int, int]:
        """Gives how many of these lessons, and of the earlier ones, there was no room for."""
        archive, cap = draft.archive, draft.head.cap or ageing.DEFAULT_CAP
        if (
            self.schedule.after([lesson.spam for lesson in lessons]).is_due
            or ageing.is_over(archive.head, cap, lessons)
            or archive.head.learner != self.learner
        ):
            return self._add_and_replay(draft, lessons, cap)
        replaced = [known[lesson.key] for lesson in lessons if lesson.key in known]
        withdrawn = {old.key: old for old in replaced if not old.aged_by}
        steps = steps_for(self.model, lessons, withdrawn, snapshot.weights_of(archive) if withdrawn else {})
        draft.append(lessons, replaced)
        snapshot.add_steps(draft, steps)
        if any(lesson.folder for lesson in (*lessons, *replaced)):
            self.sorter.extend(draft, lessons, withdrawn)
        draft.commit()
        self.take(steps, draft.head)
        return 0, 0

    def _add_and_replay(self, first_draft: Draft, lessons: list[Lesson], cap: int) -> tuple[int, int]:
        archive, batch = first_draft.archive, lessons[-1].batch
        stored = archive.lessons()
        wanted = stored + lessons
        while True:
            draft = Draft(archive)
            draft.set(cap=first_draft.head.cap)
            draft.reach(lessons[-1])
            replayed = self._rewrite(draft, stored, wanted)
            if not ageing.is_over(draft.head, cap):
                break
            size = ageing.size_of(draft.head)
            del draft, replayed  # or two models would be in memory at once
            wanted = ageing.age_out(wanted, size, cap, batch)
        self._commit(draft, replayed)
        left_out = sum(lesson.number not in replayed.weights for lesson in lessons)
        aged_out = sum(lesson.number not in replayed.weights for lesson in in_force(stored + lessons)) - left_out
        return left_out, aged_out

    def _rewrite(self, draft: Draft, stored: list[Lesson], wanted: list[Lesson]) -> Replayed:
        if len(wanted) - len(stored) < _WORTH_A_THREAD:
            replayed = replay(wanted)
            draft.rewrite(stored, wanted)
        else:
            from hamwise.util.parallel import alongside

            with alongside(lambda: draft.rewrite(stored, wanted)):
                replayed = replay(wanted)
        snapshot.write_snapshot(draft, replayed, self.learner)
        if any(lesson.folder for lesson in (*stored, *wanted)):
            self.sorter.rewrite(draft, stored, wanted)
        return replayed

    def _commit(self, draft: Draft, replayed: Replayed) -> None:
        draft.commit()
        self.adopt(replayed, draft.head)

    def _fold_tail(self, archive: Archive) -> None:
        if archive.head.last - archive.head.snapshot > TAIL_LESSONS and archive.head.learner == self.learner:
            draft, model = Draft(archive), self.follow(archive)
            draft.pack()
            folded = Replayed(model, self.schedule, snapshot.weights_of(archive))
            snapshot.write_snapshot(draft, folded, self.learner, keep_steps=True)
            draft.commit()
            self.head = draft.head


def _outcomes(offers: Sequence[Offer], known: Mapping[bytes, Lesson]) -> list[Outcome]:
    """Two offers may turn out to be one stored message; then the first counts."""
    outcomes: list[Outcome] = []
    met = set()
    for offer in offers:
        old = offer.known_as(known)
        outcomes.append("known" if old and old.key in met else offer.outcome(old))
        met.add(old and old.key)
    return outcomes
