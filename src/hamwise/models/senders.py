"""A user's records of senders, as `hamwise.senders` reads and writes them."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from hamwise.errors import StoreError
from hamwise.models.cached import CachedModel
from hamwise.store.backend import ACCUSED, SENDERS
from hamwise.store.reader import Reader
from hamwise.store.writer import Writer


class StoredRecords:
    """Each accused sender shows as a name, `accused` and then their hash.

    With `current`, the replica has just caught up, and what it has in memory is used.
    """

    def __init__(self, replica: CachedModel, accused: bytes, *, current: bool = False) -> None:
        self._replica, self._accused = replica, accused
        held = replica.senders if current else None
        self._held = held if held and held[0] == replica.head.senders_edition else None

    def get(self, names: Collection[bytes]) -> Mapping[bytes, bytes]:
        if self._held:
            (_, held, accused), prefix = self._held, self._accused
            return {one: held.get(one, b"") for one in names if one in held or one.removeprefix(prefix) in accused}
        hashes = [name.removeprefix(self._accused) for name in names if name.startswith(self._accused)]
        return self._replica.transact(lambda it: self._joined(it.look_up(SENDERS, names), it.look_up(ACCUSED, hashes)))

    def all(self) -> Mapping[bytes, bytes]:
        if self._held:
            return self._joined(*self._held[1:])
        return self._replica.transact(lambda reader: self._joined(reader.senders(), reader.everything(ACCUSED)))

    def change(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        def work(reader: Reader) -> None:
            writer = Writer(reader)
            writer.change_senders(puts, deletes)
            writer.commit()

        self._replica.transact(work, write=True)
        if self._replica.whole:  # it would not look again at once, or in memory ever
            with suppress(StoreError):  # the change is made, so it must not be reported as failed
                self._replica.transact(self._replica.follow)

    def _joined(self, records: Mapping[bytes, bytes], accused: Collection[bytes]) -> dict[bytes, bytes]:
        return {**records, **{self._accused + sender: b"" for sender in accused}}
