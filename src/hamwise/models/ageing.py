"""Keeping a model within its size cap.

Whole lessons age out, oldest first, and a token goes with the last lesson that has it. The counts therefore stay
exactly those of the remaining lessons. An aged lesson leaves its identity behind, so that training on the same
folder again does not bring it back in place of newer ones.
"""

from collections import deque
from collections.abc import Sequence

from hamwise.lessons.base import Lesson

_ROW_BYTES = 120  # a lesson's fields and its index entry
_SLACK = 1.15  # SQLite's partly filled pages
_IDENTITIES_SHARE = 0.1


def size_of(lesson: Lesson) -> int:
    return _ROW_BYTES + len(lesson.origin) + len(lesson.tokens or b"")


def model_size(lesson_bytes: int, snapshot_bytes: int) -> int:
    return int((lesson_bytes + snapshot_bytes) * _SLACK)


def age_out(lessons: Sequence[Lesson], most_bytes: float) -> list[Lesson]:
    """The lessons as they remain in `most_bytes`.

    The larger class gives way first, so that neither crowds the other out; within a class, lessons taught alone
    go last.
    """
    queues = [
        deque(sorted((one for one in lessons if one.tokens and one.spam == spam), key=lambda one: one.alone))
        for spam in (False, True)
    ]
    held = [sum(map(size_of, queue)) for queue in queues]
    aged = set()
    while sum(held) > most_bytes * (1 - _IDENTITIES_SHARE) and any(queues):
        spam = held[True] > held[False]
        oldest = queues[spam].popleft()
        held[spam] -= size_of(oldest)
        aged.add(oldest.number)
    # What an aged lesson replaced must not outlive it and come back into force.
    aged_keys = {lesson.key: lesson.number for lesson in lessons if lesson.number in aged}
    room = most_bytes - sum(held)
    remaining = []
    for lesson in reversed(lessons):
        if lesson.number < aged_keys.get(lesson.key, 0):
            continue
        if lesson.number in aged or lesson.tokens is None:
            lesson = lesson._replace(tokens=None)
            room -= size_of(lesson)
            if room < 0:
                continue
        remaining.append(lesson)
    return remaining[::-1]
