"""A user's records of senders in memory, so that a verdict need not wait for the store."""

from typing import NamedTuple

from hamwise.store.backend import REPUTATION
from hamwise.store.reader import Reader
from hamwise.store.records import Manifest, sender_rows
from hamwise.store.reputation import ROW


class HeldSenders(NamedTuple):
    manifest: Manifest  # as of which they are held
    records: dict[bytes, bytes]

    def is_current(self, manifest: Manifest) -> bool:
        held = self.manifest
        return held.senders_generation == manifest.senders_generation and held.position == manifest.position


def follow_senders(held: HeldSenders | None, reader: Reader) -> HeldSenders:
    """After new lessons, only the rows that they name are read."""
    now = reader.manifest
    if held and held.is_current(now):
        return held
    if held and (added := _added_since(held.manifest, reader)) is not None:
        held.records.update((ROW + name, row) for name, row in reader.look_up(REPUTATION, added).items())
        return HeldSenders(now, held.records)
    return HeldSenders(now, all_records(reader))


def all_records(reader: Reader) -> dict[bytes, bytes]:
    return reader.senders() | {ROW + name: row for name, row in reader.everything(REPUTATION).items()}


def _added_since(then: Manifest, reader: Reader) -> list[bytes] | None:
    """The names of the rows that have changed, if nothing but adding lessons has happened."""
    now = reader.manifest
    if (then.senders_generation, then.generation) != (now.senders_generation, now.generation):
        return None
    if not 0 < now.last - then.last == now.lessons - then.lessons:
        return None
    return list(sender_rows(reader.numbered(range(then.last + 1, now.last + 1)).values()))
