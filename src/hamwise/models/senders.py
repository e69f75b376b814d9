"""A user's records of senders, as `hamwise.senders` reads and writes them."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from hamwise.errors import StoreError
from hamwise.models.held_senders import all_records
from hamwise.models.user_model import UserModel
from hamwise.store.backend import REPUTATION, SENDERS, StaleError
from hamwise.store.reader import Reader
from hamwise.store.records import standing
from hamwise.store.reputation import ROW, accused_by


class StoredRecords:
    """With `current`, the user's model has just caught up, and what it has in memory is used."""

    def __init__(self, user_model: UserModel, *, current: bool = False) -> None:
        self._user_model = user_model
        held = user_model.senders if current else None
        self._held = held.records if held and held.is_current(user_model.manifest) else None

    def get(self, names: Collection[bytes]) -> Mapping[bytes, bytes]:
        if (held := self._held) is not None:
            return {name: held[name] for name in names if name in held}
        rows = {name.removeprefix(ROW) for name in names if name.startswith(ROW)}
        rest = [name for name in names if not name.startswith(ROW)]

        def from_index(reader: Reader) -> dict[bytes, bytes]:
            found = reader.look_up(REPUTATION, rows) if rows else {}
            return {ROW + name: row for name, row in found.items()} | (reader.look_up(SENDERS, rest) if rest else {})

        try:
            return self._user_model.transact(from_index) if names else {}
        except StaleError:
            found = self._user_model.transact(_from_lessons)
            return {name: found[name] for name in names if name in found}

    def all(self, *, rows: bool = True) -> Mapping[bytes, bytes]:
        if self._held is not None:
            return self._held.copy()
        try:
            return self._user_model.transact(all_records if rows else Reader.senders)
        except StaleError:
            return self._user_model.transact(_from_lessons)

    def last_spam(self, addresses: Collection[bytes]) -> Mapping[bytes, float]:
        spam = (lesson for lesson in standing(self._user_model.transact(Reader.lessons)) if lesson.spam)
        by_age = sorted((lesson.arrived, accused_by(lesson.sender)) for lesson in spam)
        return {address: arrived for arrived, address in by_age if address in addresses}

    def change(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        from hamwise.store.writer import Writer

        def work(reader: Reader) -> None:
            writer = Writer(reader)
            writer.change_senders(puts, deletes)
            writer.commit()

        self._user_model.transact(work, write=True)
        if self._user_model.spam.whole:  # it would not look again at once, or in memory ever
            with suppress(StoreError):  # the change is made, so it must not be reported as failed
                self._user_model.transact(self._user_model.follow)


def _from_lessons(reader: Reader) -> dict[bytes, bytes]:
    """An index that cannot be rebuilt must not hold up a verdict."""
    return reader.senders() | {
        ROW + name: b"%d" % row for name, row in reader.reputation_from(reader.lessons()).items()
    }
