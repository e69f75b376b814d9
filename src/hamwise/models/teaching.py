"""The rules for changing a model: what a lesson adds, what it replaces, and what forgetting takes away."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hamwise.classifiers.spam import corrections
from hamwise.classifiers.spam.model import Model
from hamwise.classifiers.spam.replay import Replayed, replay, steps_for
from hamwise.errors import StoreError
from hamwise.models import ageing
from hamwise.models.pending import PendingLesson
from hamwise.models.snapshot import CacheState
from hamwise.models.user_model import UserModel
from hamwise.results import Outcome
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson, in_force, not_aged, random_id
from hamwise.store.reputation import is_fingerprint
from hamwise.store.writer import Writer

_WORTH_A_THREAD = 500  # new lessons, whose tokens are then packed while the model is fitted


class Taught(NamedTuple):
    outcomes: list[Outcome]
    batch: int = 0  # 0 if nothing was learned
    left_out: int = 0  # of this batch, for want of room
    aged_out: int = 0  # of the earlier lessons


def teach(
    user: UserModel, pending: Sequence[PendingLesson], cap: int | None, *, is_correction: bool, shared: Model | None
) -> Taught:
    """Learn messages, all or none. A `cap` is stored. A user's correction must also outweigh `shared`."""
    lacking: dict[bytes, bytes] = {}

    def work(reader: Reader) -> Taught:
        writer = Writer(reader)
        writer.set(cap=cap or reader.manifest.cap)
        known = reader.find([key for lesson in pending for key in lesson.keys])
        outcomes = _outcomes(pending, known)
        lacking.clear()
        lacking.update(_lacking_fingerprints(pending, known))
        if is_correction or set(outcomes) - {"known"}:
            user.follow(reader, pending[0].source() if len(pending) == 1 else None)
        if is_correction and outcomes == ["known"] and _overrules(user, reader, pending[0], known, shared):
            outcomes = ["corrected"]
        batch, now = random_id(), time.time()
        taken = [lesson for lesson, outcome in zip(pending, outcomes, strict=True) if outcome != "known"]
        first = reader.manifest.last + 1

        def source(number: int) -> bytes:
            return taken[number - first].source()

        lessons = [
            lesson.as_lesson(number, source, known, batch=batch, is_correction=is_correction, now=now)
            for number, lesson in enumerate(taken, first)
        ]
        if not lessons:
            if writer.manifest.cap != reader.manifest.cap and reader.manifest.lessons:
                writer.commit()
            return Taught(outcomes)
        if is_correction and shared:
            weight = corrections.weight_against(user.spam.model, shared, lessons[0].tokens, lessons[0].spam)
            lessons = [lessons[0]._replace(least_weight=weight)]
        return Taught(outcomes, batch, *_add(user, writer, lessons, {old.key: old for old in known.values()}))

    def amend(reader: Reader) -> None:
        if old := [lesson for lesson in reader.find(lacking).values() if not is_fingerprint(lesson.sender)]:
            writer = Writer(reader)
            writer.amend(old, [lacking[lesson.key] for lesson in old])
            writer.commit()

    taught = user.transact(work, write=True)
    with suppress(StoreError):  # the lessons are safe
        if lacking:
            user.transact(amend, write=True)
        if user.senders:  # so that the next verdict need not ask the store
            user.transact(user.follow)
    for cached in user.cached:
        if cached.has_long_tail:
            with suppress(StoreError):  # the lessons are safe, and the next writer will try again
                user.transact(cached.fold, write=True)
    return taught


def remove(user: UserModel, choose: Callable[[list[Lesson]], list[Lesson]]) -> int:
    """Take out the chosen lessons as if they had never been taught. Gives the number of messages."""
    # Chosen once: a second attempt at "the last batch" must not take the batch before it.
    chosen = choose(user.transact(Reader.lessons))
    places = {(lesson.number, lesson.batch) for lesson in chosen}

    def without(stored: list[Lesson]) -> list[Lesson]:
        remaining = [lesson for lesson in stored if (lesson.number, lesson.batch) not in places]
        return ageing.restored(remaining, {lesson.batch for lesson in chosen} - {lesson.batch for lesson in remaining})

    if chosen:
        revise(user, without)
    return len({lesson.key for lesson in chosen})


def revise(user: UserModel, change: Callable[[list[Lesson]], list[Lesson]]) -> None:
    """Drop or alter stored lessons, and make the model again. Nothing ages out."""

    def work(reader: Reader) -> None:
        stored, writer = reader.lessons(), Writer(reader)
        _commit(user, writer, *_rewrite(user, writer, stored, change(stored)))

    user.transact(work, write=True)


def _lacking_fingerprints(pending: Sequence[PendingLesson], known: Mapping[bytes, Lesson]) -> dict[bytes, bytes]:
    """By key, those that an older release's lessons can gain now that their messages are at hand again."""
    pairs = ((lesson.known_as(known), lesson.sender) for lesson in pending if is_fingerprint(lesson.sender))
    return {old.key: sender for old, sender in pairs if old and old.kept and not is_fingerprint(old.sender)}


def _overrules(
    user: UserModel, reader: Reader, pending: PendingLesson, known: Mapping[bytes, Lesson], shared: Model | None
) -> bool:
    old = pending.known_as(known)
    if old is None or (old.is_correction and old.number == reader.manifest.last and not shared):
        return False  # it has only just been said
    if pending.folder and not old.aged_by and user.folders.misfiles(reader, pending.source(), pending.folder):
        return True
    return corrections.overrules(user.spam.model, shared, pending.source(), pending.spam, trusted=old.is_correction)


def _add(user: UserModel, writer: Writer, lessons: list[Lesson], known: Mapping[bytes, Lesson]) -> tuple[int, int]:
    """Gives how many of these lessons, and of the earlier ones, there was no room for."""
    reader, cap = writer.reader, writer.manifest.cap or ageing.DEFAULT_CAP
    spam, labels = user.spam, [lesson.spam for lesson in lessons]
    state = spam.extensible_state(reader)
    if not state or spam.model.schedule.after(labels).is_due or ageing.is_over(reader.manifest, cap, lessons):
        return _add_and_replay(user, writer, lessons, cap)
    replaced = [known[lesson.key] for lesson in lessons if lesson.key in known]
    withdrawn = {old.key: old for old in replaced if not old.aged_by}
    steps = steps_for(spam.model, lessons, withdrawn, spam.weights(reader, state) if withdrawn else {})
    writer.append(lessons, replaced)
    state = spam.write_steps(writer, state, steps)
    if any(lesson.folder for lesson in (*lessons, *replaced)):
        user.folders.extend(writer, lessons, withdrawn)
    writer.commit()
    spam.take(steps, state, writer.manifest)
    user.manifest = writer.manifest
    return 0, 0


def _add_and_replay(user: UserModel, first_writer: Writer, lessons: list[Lesson], cap: int) -> tuple[int, int]:
    reader, batch = first_writer.reader, lessons[-1].batch
    stored = reader.lessons()
    wanted = stored + lessons
    while True:
        writer = Writer(reader)
        writer.set(cap=first_writer.manifest.cap)
        writer.reach(lessons[-1])
        replayed, state = _rewrite(user, writer, stored, wanted)
        if not ageing.is_over(writer.manifest, cap):
            break
        size = ageing.size_of(writer.manifest)
        del writer, replayed  # or two models would be in memory at once
        wanted = ageing.age_out(wanted, size, cap, batch)
    _commit(user, writer, replayed, state)
    left_out = sum(lesson.number not in replayed.weights for lesson in lessons)
    aged_out = sum(lesson.number not in replayed.weights for lesson in in_force(stored + lessons)) - left_out
    return left_out, aged_out


def _rewrite(
    user: UserModel, writer: Writer, stored: list[Lesson], wanted: list[Lesson]
) -> tuple[Replayed, CacheState]:
    if len(wanted) - len(stored) < _WORTH_A_THREAD:
        replayed = replay(not_aged(wanted))
        writer.rewrite(stored, wanted)
    else:
        from hamwise.util.parallel import in_background

        with in_background(lambda: writer.rewrite(stored, wanted)):
            replayed = replay(not_aged(wanted))
    if any(lesson.folder for lesson in (*stored, *wanted)):
        user.folders.rewrite(writer, stored, wanted)
    return replayed, user.spam.write_snapshot(writer, replayed)


def _commit(user: UserModel, writer: Writer, replayed: Replayed, state: CacheState) -> None:
    writer.commit()
    user.spam.adopt(replayed.model, state, writer.manifest)
    user.manifest = writer.manifest


def _outcomes(pending: Sequence[PendingLesson], known: Mapping[bytes, Lesson]) -> list[Outcome]:
    """Two pending lessons may turn out to be one stored message; then the first counts."""
    outcomes: list[Outcome] = []
    met = set()
    for lesson in pending:
        old = lesson.known_as(known)
        outcomes.append("known" if old and old.key in met else lesson.outcome(old))
        met.add(old and old.key)
    return outcomes
