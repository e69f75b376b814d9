"""Copying users' models from one store to another."""

from collections.abc import Sequence
from contextlib import suppress

from hamwise.errors import StoreError
from hamwise.models.status import verify_users
from hamwise.models.user_model import UserModel
from hamwise.store import backend
from hamwise.store.backend import Edits, StaleError, Store
from hamwise.store.reader import Reader
from hamwise.store.records import Manifest, random_id
from hamwise.store.writer import Writer


def copy_models(source: Store, target: Store, *, overwrite: bool) -> tuple[int, int]:
    """Gives the number of models and of lessons. Each model is copied as it was at one moment, and arrives whole."""
    if source.location == target.location:
        raise StoreError(f"{target.location} cannot be copied onto itself; name another store")
    users, replaced = source.users(), target.users()
    unfinished = set(replaced) < set(users) and all(_is_part_of_a_copy(target, user) for user in replaced)
    if replaced and not (overwrite or unfinished):
        raise StoreError(f"{target.location} already holds lessons; add --force to replace them")
    if replaced and not users:
        raise StoreError(f"{source.location} holds no lessons, so {target.location} was left as it is; check the order")
    if len(users) > 1:  # damage anywhere must leave all of a backup as it was
        verify_users(source, users)
    lessons = copy_users(source, target, users)
    for user in set(replaced) - set(users):
        backend.overwrite(target, user, b"", Edits())
    return len(users), lessons


def copy_users(source: Store, target: Store, users: Sequence[str]) -> int:
    """Gives the number of lessons."""
    lessons = 0
    for remaining, user in reversed(list(enumerate(users))):
        manifest, edits = UserModel(source, user).transact(_everything)
        if manifest.revision:
            head = manifest._replace(revision=random_id(), copying=remaining > 0).pack(user)
            backend.overwrite(target, user, head, edits)
            lessons += manifest.lessons
    return lessons


def _everything(reader: Reader) -> tuple[Manifest, Edits]:
    writer, lessons = Writer(reader), reader.lessons()
    for table in backend.NUMBERED + backend.NAMED:
        writer.clear(table)
    for lesson in lessons:
        writer.put(backend.LESSONS, lesson.number, lesson.pack())
    for number, bundle in reader.bundles(lessons):
        writer.put(backend.BUNDLES, number, bundle)
    for name, value in reader.senders().items():
        writer.put(backend.SENDERS, name, value)
    writer.reindex(lessons)
    for table in (
        backend.SPAM_CACHE,
        backend.FOLDER_CACHE,
    ):  # these are checked whenever they are used, and made again if need be
        with suppress(StaleError):
            writer.edits.put[table].update(reader.session.all(table))
    return writer.manifest, writer.edits


def _is_part_of_a_copy(store: Store, user: str) -> bool:
    """Any lesson since clears the flag, so only what a killed copy wrote is replaced without asking."""
    with suppress(StoreError):
        return UserModel(store, user).transact(lambda reader: reader.manifest.copying)
    return False
