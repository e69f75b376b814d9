"""Learning messages, one at a time or in a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

from hamwise.engine.engine import Engine
from hamwise.engine.filing import folder_name, likelier_folder
from hamwise.engine.sample import Digest, MessageLike, Sample
from hamwise.errors import InputError
from hamwise.message.source import as_plain_value
from hamwise.models.pending import PendingLesson
from hamwise.models.teaching import Taught, teach
from hamwise.results import Label, Outcome
from hamwise.store.backend import SHARED
from hamwise.store.reader import Reader
from hamwise.store.spool import SpillBuffer
from hamwise.tallies import Tally
from hamwise.util.text import storable

Tag = TypeVar("Tag")

# A message and its label, then perhaps its origin, then perhaps its folder.
Labelled: TypeAlias = (
    tuple[MessageLike, Label] | tuple[MessageLike, Label, str] | tuple[MessageLike, Label, str, str | None]
)


class _Target(NamedTuple):
    spam: bool
    origin: str
    folder: str | None


def learn(engine: Engine, message: MessageLike, label: Label, origin: str, folder: str | None) -> Outcome:
    return _correct(engine, engine.digest(message), _target(label, origin, folder)).outcomes[0]


def learn_many(engine: Engine, lessons: Iterable[Labelled], origin: str, cores: int, *, correct: bool) -> Tally:
    rest = ((lesson[0], _target(*lesson[1:], *(origin, None)[len(lesson) - 2 :])) for lesson in lessons)
    first = list(islice(rest, 2))
    if correct and len(first) == 1:
        return _tally(_correct(engine, engine.digest(first[0][0]), first[0][1]))
    pending: dict[bytes, PendingLesson] = {}
    barest: dict[bytes, bytes] = {}  # by identity, the key that it shares with the message's other forms
    tokens, conflicting = SpillBuffer(), set[bytes]()
    unreadable = repeated = 0
    for target, digest in digests(engine, chain(first, rest), cores):
        if digest is None:
            unreadable += 1
        elif (earlier := pending.get(key := barest.setdefault(digest.key, digest.keys[-1]))) is None:
            pending[key] = _pending(digest, tokens.keep(digest.tokens), target)
        elif earlier.spam != target.spam:
            conflicting.add(key)
        else:
            pending[key] = earlier._replace(folder=likelier_folder(earlier.folder, target.folder))
            repeated += 1
    tally = _tally(_teach(engine, [pending[key] for key in pending if key not in conflicting], is_correction=False))
    return tally._replace(known=tally.known + repeated, conflicting=len(conflicting), unreadable=unreadable)


def stored_digest(engine: Engine, key: bytes) -> Digest | None:
    """None if the message is not known, or its tokens have aged out."""

    def find(reader: Reader) -> Digest | None:
        old = reader.find([key]).get(key)
        return Digest((old.key, *old.aliases), old.tokens, old.arrived, old.sender) if old and old.kept else None

    return engine.model.transact(find)


def digests(
    engine: Engine, lessons: Iterable[tuple[MessageLike, Tag]], cores: int
) -> Iterator[tuple[Tag, Digest | None]]:
    from hamwise.util.parallel import parallel_map

    def read(chunk: list[bytes | str]) -> list[tuple[Any, ...] | None]:
        return [sample.digest[:] if sample else None for sample in engine.read_chunk(chunk)]

    tagged = (
        ((target, engine.digest(message)), "")
        if isinstance(message, Digest | Sample)
        else ((target, None), as_plain_value(message))
        for message, target in lessons
    )
    for (target, given), fields in parallel_map(read, tagged, cores):
        yield target, given or (Digest(*fields) if fields else None)


def _correct(engine: Engine, digest: Digest, target: _Target) -> Taught:
    return _teach(engine, [_pending(digest, lambda: digest.tokens, target)], is_correction=True)


def _teach(engine: Engine, lessons: Sequence[PendingLesson], *, is_correction: bool) -> Taught:
    shared = engine.pool.shared.current(lessons[0].source()) if is_correction and engine.user != SHARED else None
    taught = teach(engine.model, lessons, engine.cap, is_correction=is_correction, shared=shared)
    if engine.has_journal:
        engine.journal.taught((key, "spam" if lesson.spam else "ham") for lesson in lessons for key in lesson.keys)
    return taught


def _tally(taught: Taught) -> Tally:
    counts = {outcome: taught.outcomes.count(outcome) for outcome in set(taught.outcomes)}
    return Tally(**counts, batch=taught.batch, left_out=taught.left_out, aged_out=taught.aged_out)


def _pending(digest: Digest, source: Callable[[], bytes], target: _Target) -> PendingLesson:
    return PendingLesson(digest.keys, source, len(digest.tokens), digest.arrived, digest.sender, *target)


def _target(label: str, origin: str, folder: str | None) -> _Target:
    if label not in ("spam", "ham"):
        raise InputError(f"{label!r} is no label; use 'spam' or 'ham'")
    if folder and label == "spam":
        raise InputError("only ham is sorted into folders; teach spam without one")
    return _Target(label == "spam", storable(origin), folder and folder_name(folder))
