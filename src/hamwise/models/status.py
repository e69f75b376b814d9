"""A model checked from end to end, and described for its owner."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from hamwise.errors import StoreError
from hamwise.models import ageing
from hamwise.models.user_model import UserModel
from hamwise.store.backend import SHARED, Store
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson, in_force, standing
from hamwise.tallies import Batch, Source, Status, Totals


def describe(user_model: UserModel, cap: int | None, advice: list[str]) -> Status:
    """Damaged lessons are an error. Anything else that is damaged is made again, where the store can be written."""

    def verify_derived(reader: Reader) -> None:
        reader.verify_indexes(reader.lessons())
        user_model.spam.verify(reader)
        if reader.manifest.folder_cache_bytes:
            user_model.folders.verify(reader)

    lessons, users = user_model.transact(Reader.verified), list(filter(None, user_model.store.users()))
    if user_model.user == SHARED:
        verify_users(user_model.store, users)
    with suppress(StoreError):
        user_model.transact(verify_derived)
    manifest, store = user_model.transact(lambda reader: reader.manifest), user_model.store
    return Status(
        location=store.location,
        spam=manifest.spam,
        ham=manifest.ham,
        aged_out=sum(bool(lesson.aged_by) for lesson in standing(lessons)),
        size=ageing.size_of(manifest),
        cap=cap or manifest.cap or ageing.DEFAULT_CAP,
        file_size=store.size(),
        sources=_sources(in_force(lessons)),
        users=users,
        advice=advice + store.warnings(),
    )


def verify_users(store: Store, users: Sequence[str]) -> None:
    """An error names the user, whose model alone may be worth giving up."""
    for user in users:
        try:
            UserModel(store, user).transact(Reader.verified)
        except StoreError as error:
            raise StoreError(f"{error} (while reading the user {user!r})" if user else str(error)) from error


def totals_of(user: UserModel) -> Totals:
    manifest = user.transact(lambda reader: reader.manifest)
    return Totals(manifest.spam, manifest.ham, ageing.size_of(manifest), manifest.latest)


def batches_of(lessons: Sequence[Lesson]) -> list[Batch]:
    """Latest first."""
    batches = []
    for batch, grouped in groupby(reversed(lessons), key=lambda lesson: lesson.batch):
        members = list(grouped)
        spam, origins = (
            sum(lesson.spam for lesson in members),
            dict.fromkeys(lesson.origin for lesson in reversed(members)),
        )
        batches.append(Batch(batch, members[0].time, ", ".join(origins), spam, len(members) - spam))
    return batches


def _sources(lessons: Sequence[Lesson]) -> list[Source]:
    sources: dict[str, Source] = {}
    for lesson in lessons:
        _, spam, ham, _ = sources.pop(lesson.origin, Source("", 0, 0, 0))
        sources[lesson.origin] = Source(lesson.origin, spam + lesson.spam, ham + (not lesson.spam), lesson.time)
    return list(reversed(sources.values()))
