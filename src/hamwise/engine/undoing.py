"""Taking lessons back, with the trust that came with them."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from hamwise.engine.engine import Engine
from hamwise.engine.sent_mail import recorded_steps
from hamwise.errors import InputError
from hamwise.models import teaching
from hamwise.senders.records import address_hash
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson
from hamwise.store.reputation import HASH_BYTES
from hamwise.util.text import storable

TRUSTING = "review/trust"  # the origin of a lesson whose sender was put on the trusted list with it


class Undone(NamedTuple):
    lessons: int
    people: int  # who are no longer trusted for having been written to
    entries: Sequence[str] = ()  # that were taken off the trusted list


def forget_keys(engine: Engine, keys: Collection[bytes]) -> int:
    known = {lesson.key for lesson in engine.find(keys).values()}
    return _remove(engine, lambda lesson: lesson.key in known) if known else 0


def undo(engine: Engine, since: datetime | None, before: datetime | None, origin: str | None) -> int:
    if since is None and before is None and origin is None:
        raise InputError("name the lessons to undo by since, before or origin")
    start, end = since.timestamp() if since else 0, before.timestamp() if before else float("inf")
    folder = "" if origin is None else f"{storable(origin).rstrip('/')}/"

    def is_chosen(time: float, origin: str) -> bool:
        return start <= time < end and f"{origin}/".startswith(folder)

    engine.senders().unkeep_where(is_chosen)
    return _remove(engine, lambda lesson: is_chosen(lesson.time, lesson.origin))


def undo_batches(engine: Engine, batches: Collection[int]) -> Undone:
    # The trust goes first, so that a killed command can be run again.
    tags = [step.tag for step in recorded_steps(engine) if step.batch and step.batch in batches]
    people = sum(map(engine.senders().withdraw, tags))
    entries = _distrust(engine, batches)
    return Undone(_remove(engine, lambda lesson: lesson.batch in batches), people, entries)


def undo_last(engine: Engine) -> Undone:
    lessons, step = engine.model.transact(Reader.lessons), max(recorded_steps(engine), default=None)
    if step and (not lessons or (lessons[-1].batch != step.batch and lessons[-1].time <= step.time)):
        return Undone(0, engine.senders().withdraw(step.tag))
    return undo_batches(engine, [lesson.batch for lesson in lessons[-1:]])


def _distrust(engine: Engine, batches: Collection[int]) -> list[str]:
    """A lesson begins its record of the sender with the address's hash, so this needs no journal."""
    if not (trusted := engine.senders().trusted()):
        return []
    lessons = engine.model.transact(Reader.lessons)
    hashes = {one.sender[:HASH_BYTES] for one in lessons if one.batch in batches and one.origin == TRUSTING}
    return engine.senders().remove(entry for entry in trusted if address_hash(entry.encode()) in hashes)


def _remove(engine: Engine, is_chosen: Callable[[Lesson], bool]) -> int:
    if (
        count := teaching.remove(engine.model, lambda lessons: list(filter(is_chosen, lessons)))
    ) and engine.has_journal:
        engine.journal.forgotten()
    return count
