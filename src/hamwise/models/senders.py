"""A user's records of senders, as `hamwise.senders` reads and writes them."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from hamwise.errors import StoreError
from hamwise.models.user_model import UserModel
from hamwise.store.backend import SENDERS, TAUGHT_AS_SPAM, StaleError
from hamwise.store.reader import Reader
from hamwise.store.records import spam_senders
from hamwise.store.writer import Writer


class StoredRecords:
    """A sender who was taught as spam shows as a name: `spam_prefix` and then their hash.

    With `current`, the user's model has just caught up, and what it has in memory is used.
    """

    def __init__(self, user_model: UserModel, spam_prefix: bytes, *, current: bool = False) -> None:
        self._user_model, self._prefix = user_model, spam_prefix
        held = user_model.senders if current else None
        self._held = held if held and held[0] == user_model.manifest.senders_generation else None

    def get(self, names: Collection[bytes]) -> Mapping[bytes, bytes]:
        if self._held:
            (_, held, spammers), prefix = self._held, self._prefix
            return {
                name: held.get(name, b"") for name in names if name in held or name.removeprefix(prefix) in spammers
            }
        hashes = [name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)]

        def from_index(reader: Reader) -> dict[bytes, bytes]:
            return self._joined(reader.look_up(SENDERS, names), reader.look_up(TAUGHT_AS_SPAM, hashes))

        def from_lessons(reader: Reader) -> dict[bytes, bytes]:
            return self._joined(reader.look_up(SENDERS, names), spam_senders(reader.lessons()).keys() & hashes)

        try:
            return self._user_model.transact(from_index)
        except StaleError:  # an index that cannot be rebuilt must not hold up a verdict
            return self._user_model.transact(from_lessons)

    def all(self) -> Mapping[bytes, bytes]:
        if self._held:
            return self._joined(*self._held[1:])
        return self._user_model.transact(
            lambda reader: self._joined(reader.senders(), reader.everything(TAUGHT_AS_SPAM))
        )

    def change(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        def work(reader: Reader) -> None:
            writer = Writer(reader)
            writer.change_senders(puts, deletes)
            writer.commit()

        self._user_model.transact(work, write=True)
        if self._user_model.spam.whole:  # it would not look again at once, or in memory ever
            with suppress(StoreError):  # the change is made, so it must not be reported as failed
                self._user_model.transact(self._user_model.follow)

    def _joined(self, records: Mapping[bytes, bytes], spammers: Collection[bytes]) -> dict[bytes, bytes]:
        return {**records, **{self._prefix + sender: b"" for sender in spammers}}
