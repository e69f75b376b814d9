"""A model described for its owner."""

from hamwise.models import ageing
from hamwise.models.ledger import Ledger, in_force
from hamwise.results import Source, Status

_FEW = 20  # lessons of a class; with fewer, most verdicts are "unsure"
_LOPSIDED = 10


def describe(ledger: Ledger, cap: int, *, has_backing: bool) -> Status:
    """`has_backing` says that a shared model makes up for what this one lacks."""
    head, lessons = ledger.transact(lambda session: (session.head, session.lessons(tokens=False)))
    current = in_force(lessons)
    sources: dict[str, Source] = {}
    for lesson in current:
        _, spam, ham, _ = sources.pop(lesson.origin, Source("", 0, 0, 0))
        sources[lesson.origin] = Source(lesson.origin, spam + lesson.spam, ham + (not lesson.spam), lesson.time)
    spam = sum(lesson.spam for lesson in current)
    ham = len(current) - spam
    store = ledger.store
    return Status(
        location=store.location,
        spam=spam,
        ham=ham,
        aged_out=sum(lesson.tokens is None for lesson in lessons),
        size=ageing.model_size(head.lesson_bytes, head.snapshot_bytes),
        cap=cap,
        file_size=store.size(),
        sources=list(reversed(sources.values())),
        users=list(filter(None, store.users())),
        advice=([] if has_backing else _advice({"spam": spam, "ham": ham})) + store.warnings(),
    )


def _advice(counts: dict[str, int]) -> list[str]:
    advice = []
    for label, count in counts.items():
        cure = f"run 'hamwise train --{label} PATH'"
        if not count:
            advice.append(f"No {label} has been learned yet, so every verdict is unsure: {cure}.")
        elif count * _LOPSIDED < max(counts.values()):
            advice.append(f"The classes are lopsided, with little {label}: {cure} with more of it.")
        elif count < _FEW:
            advice.append(f"With so little {label}, many verdicts will be unsure: {cure} with more of it.")
    return advice
