"""The rules for changing a model: what a lesson adds, what it replaces, and what forgetting takes away."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hamwise.classifiers.spam import corrections
from hamwise.classifiers.spam.model import Model
from hamwise.errors import StoreError
from hamwise.models import ageing, snapshot
from hamwise.models.cached import TAIL_LESSONS, CachedModel
from hamwise.models.pending import PendingLesson
from hamwise.models.replay import Replayed, replay, steps_for
from hamwise.results import Outcome
from hamwise.store.backend import Edits
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson, in_force, random_id
from hamwise.store.writer import Writer

_WORTH_A_THREAD = 500  # new lessons, whose tokens are then packed while the model is fitted


class Taught(NamedTuple):
    outcomes: list[Outcome]
    batch: int = 0  # 0 if nothing was learned
    left_out: int = 0  # of this batch, for want of room
    aged_out: int = 0  # of the earlier lessons


class UserModel(CachedModel):
    def teach(
        self, pending_lessons: Sequence[PendingLesson], cap: int | None, *, is_correction: bool, shared: Model | None
    ) -> Taught:
        """Learn messages, all or none. A `cap` is stored. A user's correction must also outweigh `shared`."""

        def work(reader: Reader) -> Taught:
            writer = Writer(reader)
            writer.set(cap=cap or reader.head.cap)
            known = reader.find([key for pending in pending_lessons for key in pending.keys])
            outcomes = _outcomes(pending_lessons, known)
            if is_correction or set(outcomes) - {"known"}:
                self.follow(reader, pending_lessons[0].source() if len(pending_lessons) == 1 else None)
            if is_correction and outcomes == ["known"] and self._overrules(reader, pending_lessons[0], known, shared):
                outcomes = ["corrected"]
            batch, now = random_id(), time.time()
            taken = [pending for pending, outcome in zip(pending_lessons, outcomes, strict=True) if outcome != "known"]
            first = reader.head.last + 1

            def source(number: int) -> bytes:
                return taken[number - first].source()

            lessons = [
                pending.as_lesson(number, source, known, batch=batch, is_correction=is_correction, now=now)
                for number, pending in enumerate(taken, first)
            ]
            if not lessons:
                if writer.head.cap != reader.head.cap and reader.head.lessons:
                    writer.commit()
                return Taught(outcomes)
            if is_correction and shared:
                weight = corrections.weight_against(self.model, shared, lessons[0].tokens, lessons[0].spam)
                lessons = [lessons[0]._replace(least_weight=weight)]
            return Taught(outcomes, batch, *self._add(writer, lessons, {old.key: old for old in known.values()}))

        taught = self.transact(work, write=True)
        if self.head.last - self.head.snapshot > TAIL_LESSONS:
            with suppress(StoreError):  # the lessons are safe, and the next writer will try again
                self.transact(self._fold_tail, write=True)
        return taught

    def remove(self, choose: Callable[[list[Lesson]], list[Lesson]]) -> int:
        """Take out the chosen lessons as if they had never been taught. Gives the number of messages."""
        # Chosen once: a second attempt at "the last batch" must not take the batch before it.
        chosen = choose(self.transact(Reader.lessons))
        places = {(lesson.number, lesson.batch) for lesson in chosen}

        def without(stored: list[Lesson]) -> list[Lesson]:
            remaining = [lesson for lesson in stored if (lesson.number, lesson.batch) not in places]
            return ageing.restored(remaining, {one.batch for one in chosen} - {one.batch for one in remaining})

        if chosen:
            self.revise(without)
        return len({lesson.key for lesson in chosen})

    def revise(self, change: Callable[[list[Lesson]], list[Lesson]]) -> None:
        """Drop or alter stored lessons, and make the model again. Nothing ages out."""

        def work(reader: Reader) -> None:
            stored, writer = reader.lessons(), Writer(reader)
            self._commit(writer, self._rewrite(writer, stored, change(stored)))

        self.transact(work, write=True)

    def erase(self) -> int:
        """This works even on a damaged model. Gives the number of messages."""
        count = 0
        with suppress(StoreError):
            count = len({lesson.key for lesson in self.transact(Reader.lessons)})
        self.overwrite(b"", Edits())
        return count

    def _overrules(
        self, reader: Reader, pending: PendingLesson, known: Mapping[bytes, Lesson], shared: Model | None
    ) -> bool:
        old = pending.known_as(known)
        if old is None or (
            old.is_correction and old.number == self.head.last and not shared
        ):  # it has only just been said
            return False
        if pending.folder and not old.aged_by and self.folder_model.misfiles(reader, pending.source(), pending.folder):
            return True
        return corrections.overrules(self.model, shared, pending.source(), pending.spam, trusted=old.is_correction)

    def _add(self, writer: Writer, lessons: list[Lesson], known: Mapping[bytes, Lesson]) -> tuple[int, int]:
        """Gives how many of these lessons, and of the earlier ones, there was no room for."""
        reader, cap = writer.reader, writer.head.cap or ageing.DEFAULT_CAP
        if (
            self.schedule.after([lesson.spam for lesson in lessons]).is_due
            or ageing.is_over(reader.head, cap, lessons)
            or reader.head.learner != self.learner
        ):
            return self._add_and_replay(writer, lessons, cap)
        replaced = [known[lesson.key] for lesson in lessons if lesson.key in known]
        withdrawn = {old.key: old for old in replaced if not old.aged_by}
        steps = steps_for(self.model, lessons, withdrawn, snapshot.weights_of(reader) if withdrawn else {})
        writer.append(lessons, replaced)
        snapshot.add_steps(writer, steps)
        if any(lesson.folder for lesson in (*lessons, *replaced)):
            self.folder_model.extend(writer, lessons, withdrawn)
        writer.commit()
        self.take(steps, writer.head)
        return 0, 0

    def _add_and_replay(self, first_writer: Writer, lessons: list[Lesson], cap: int) -> tuple[int, int]:
        reader, batch = first_writer.reader, lessons[-1].batch
        stored = reader.lessons()
        wanted = stored + lessons
        while True:
            writer = Writer(reader)
            writer.set(cap=first_writer.head.cap)
            writer.reach(lessons[-1])
            replayed = self._rewrite(writer, stored, wanted)
            if not ageing.is_over(writer.head, cap):
                break
            size = ageing.size_of(writer.head)
            del writer, replayed  # or two models would be in memory at once
            wanted = ageing.age_out(wanted, size, cap, batch)
        self._commit(writer, replayed)
        left_out = sum(lesson.number not in replayed.weights for lesson in lessons)
        aged_out = sum(lesson.number not in replayed.weights for lesson in in_force(stored + lessons)) - left_out
        return left_out, aged_out

    def _rewrite(self, writer: Writer, stored: list[Lesson], wanted: list[Lesson]) -> Replayed:
        if len(wanted) - len(stored) < _WORTH_A_THREAD:
            replayed = replay(wanted)
            writer.rewrite(stored, wanted)
        else:
            from hamwise.util.parallel import alongside

            with alongside(lambda: writer.rewrite(stored, wanted)):
                replayed = replay(wanted)
        snapshot.write_snapshot(writer, replayed, self.learner)
        if any(lesson.folder for lesson in (*stored, *wanted)):
            self.folder_model.rewrite(writer, stored, wanted)
        return replayed

    def _commit(self, writer: Writer, replayed: Replayed) -> None:
        writer.commit()
        self.adopt(replayed, writer.head)

    def _fold_tail(self, reader: Reader) -> None:
        if reader.head.last - reader.head.snapshot > TAIL_LESSONS and reader.head.learner == self.learner:
            writer, model = Writer(reader), self.follow(reader)
            writer.pack()
            folded = Replayed(model, self.schedule, snapshot.weights_of(reader))
            snapshot.write_snapshot(writer, folded, self.learner, keep_steps=True)
            writer.commit()
            self.head = writer.head


def _outcomes(pending_lessons: Sequence[PendingLesson], known: Mapping[bytes, Lesson]) -> list[Outcome]:
    """Two offers may turn out to be one stored message; then the first counts."""
    outcomes: list[Outcome] = []
    met = set()
    for pending in pending_lessons:
        old = pending.known_as(known)
        outcomes.append("known" if old and old.key in met else pending.outcome(old))
        met.add(old and old.key)
    return outcomes
