"""Keeping a model within its size cap.

Whole lessons age out, so the counts stay exactly those of the remaining lessons. An aged lesson leaves its identity
behind, so that training on the same folder again does not bring it back in place of newer ones. Its tokens are kept
aside until the next ageing, so that undoing the batch that pushed it out brings it back.
"""

from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence

from hamwise.store.records import Lesson, Manifest, in_force, not_aged
from hamwise.store.reputation import Fingerprint, accused_by, is_fingerprint
from hamwise.store.writer import row_bytes

DEFAULT_CAP = 256_000_000

_SLACK = 1.05  # SQLite's partly filled pages
_AFTER_AGEING = 0.75  # of the cap, so that ageing is rare
_ASIDE_SHARE = 0.2  # what is kept aside counts up to this; all of it, and a large batch could not be undone
_IDENTITIES_SHARE = 0.1
_QUIET_SHARE = 0.2  # of the lessons that remain, for folders and senders that would otherwise be left with too few
_FOR_A_FOLDER = 50  # lessons; a guess
_FOR_A_SENDER = 3  # lessons: two guard its name, and three outweigh a scam that came through it
_MOST_GROWTH = 2.5  # of a lesson's own size, when none of its tokens has been seen before


def size_of(manifest: Manifest) -> int:
    """In bytes, less what is kept aside."""
    lessons = manifest.row_bytes + manifest.token_bytes - manifest.aside_bytes
    return int((lessons + manifest.cache_bytes + manifest.folder_cache_bytes) * _SLACK)


def is_over(manifest: Manifest, cap: int, coming: Sequence[Lesson] = ()) -> bool:
    """Whether the model is over the cap, or could be with the lessons that are coming."""
    aside = min(manifest.aside_bytes * _SLACK, _ASIDE_SHARE * cap)
    return size_of(manifest) + aside + _MOST_GROWTH * sum(map(_bytes_of, coming)) > cap


def age_out(lessons: Sequence[Lesson], size: int, cap: int, batch: int) -> list[Lesson]:
    """The lessons as they remain once `batch` has taken them to `size`, which is too much.

    The larger class gives way first, so that neither crowds the other out. Within a class, the mail that arrived
    first goes first, and lessons taught alone go last. The last lessons of a folder or a sender are spared.
    """
    held = sorted(not_aged(lessons), key=lambda lesson: (lesson.is_correction, lesson.arrived))
    budget, aged = sum(map(_bytes_of, held)) * _AFTER_AGEING * cap / size, dict[bytes, int]()
    for lesson in _going(held, budget):
        aged[lesson.key] = max(lesson.number, aged.get(lesson.key, 0))

    def fate(lesson: Lesson) -> Lesson:
        if lesson.aged_by:
            return lesson._replace(kept=lesson.kept and lesson.aged_by == batch)
        # What an aged lesson replaced goes with it, or it would come back into force.
        if lesson.number <= aged.get(lesson.key, 0):
            return lesson._replace(aged_by=batch, kept=lesson.batch != batch)
        return lesson

    return _with_few_identities([_shortened(fate(lesson)) for lesson in lessons], cap * _IDENTITIES_SHARE)


def restored(lessons: Sequence[Lesson], undone: Collection[int]) -> list[Lesson]:
    """Bring back what these batches pushed out. If its tokens have gone too, it can at least be taught again."""
    lost = {lesson.key: lesson.number for lesson in lessons if lesson.aged_by in undone and not lesson.kept}
    remaining = (lesson for lesson in lessons if lesson.number > lost.get(lesson.key, 0))
    return [lesson._replace(aged_by=0) if lesson.aged_by in undone else lesson for lesson in remaining]


def _going(held: Sequence[Lesson], budget: float) -> list[Lesson]:
    """Those that do not fit. `held` is in the order of going, within each class."""
    queues = [deque(lesson for lesson in held if lesson.spam == spam) for spam in (False, True)]
    sizes, going = [sum(map(_bytes_of, queue)) for queue in queues], list[Lesson]()
    while sum(sizes) > budget * (1 - _QUIET_SHARE):
        spam = sizes[True] > sizes[False]
        going.append(queues[spam].popleft())
        sizes[spam] -= _bytes_of(going[-1])
    current = in_force(sorted(held))
    junked = {_stream_of(lesson) for lesson in current if lesson.spam}
    ham = sorted((lesson for lesson in current if not lesson.spam), key=lambda lesson: lesson.arrived)
    filed = _latest(ham, lambda lesson: lesson.folder, _FOR_A_FOLDER)
    known = _latest(ham, lambda lesson: b"" if (stream := _stream_of(lesson)) in junked else stream, _FOR_A_SENDER)
    going.sort(key=lambda lesson: (lesson.number in filed, lesson.number in known))
    room = budget - sum(sizes)
    while going and (room := room - _bytes_of(going[-1])) >= 0:
        going.pop()
    return going


def _latest(lessons: Sequence[Lesson], group_of: Callable[[Lesson], str | bytes], most: int) -> set[int]:
    """The numbers of the last few in each group."""
    counts, numbers = Counter[str | bytes](), set()
    for lesson in reversed(lessons):
        if (group := group_of(lesson)) and counts[group] < most:
            counts[group] += 1
            numbers.add(lesson.number)
    return numbers


def _stream_of(lesson: Lesson) -> bytes:
    """Empty unless it was authenticated, since only such mail makes a sender known."""
    sender = Fingerprint.unpack(lesson.sender) if is_fingerprint(lesson.sender) else Fingerprint()
    return sender.stream if sender.authenticated else b""


def _shortened(lesson: Lesson) -> Lesson:
    """One that can never come back leaves the record of senders, but for its accusation."""
    return lesson if lesson.kept else lesson._replace(sender=accused_by(lesson.sender) if lesson.spam else b"")


def _with_few_identities(lessons: list[Lesson], budget: float) -> list[Lesson]:
    """The last lesson always stays: without one of its own, the batch could not be undone."""
    dropped = set()
    for lesson in sorted(
        (lesson for lesson in lessons[:-1] if not lesson.kept), key=lambda lesson: (-lesson.arrived, -lesson.number)
    ):
        budget -= row_bytes(lesson)
        if budget < 0:
            dropped.add(lesson.number)
    return [lesson for lesson in lessons if lesson.number not in dropped]


def _bytes_of(lesson: Lesson) -> int:
    return row_bytes(lesson) + lesson.length
