"""What is stored about senders. The names, the values and the hash are part of the store's format."""

# The same function as hashlib's, without loading OpenSSL for every message that is filtered.
from _blake2 import blake2b
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Final, NamedTuple, Protocol

from hamwise.message.addresses import domains_of, untagged

ENTRY: Final = b"entry:"  # then an address or @domain; the value is TRUST or BLOCK
TRUST: Final = b"trust"
BLOCK: Final = b"block"

# Each is followed by an address's hash. Only whether the name exists counts.
WRITTEN_TO: Final = b"wrote:"
OWN: Final = b"own:"
ACCUSED: Final = b"accused:"  # kept by the store, for as long as a spam lesson from that address is in force


class SenderRecords(Protocol):
    """One user's records, or the shared ones."""

    def get(self, names: Collection[bytes]) -> Mapping[bytes, bytes]:
        """Those that exist, in one round trip."""

    def all(self) -> Mapping[bytes, bytes]: ...

    def change(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        """All or none."""


class MemoryRecords:
    def __init__(self, records: Mapping[bytes, bytes]) -> None:
        self._records = dict(records)

    def get(self, names: Collection[bytes]) -> Mapping[bytes, bytes]:
        return {name: self._records[name] for name in self._records.keys() & names}

    def all(self) -> Mapping[bytes, bytes]:
        return dict(self._records)

    def change(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        self._records = {name: value for name, value in self._records.items() if name not in deletes} | dict(puts)


def address_hash(address: bytes) -> bytes:
    return blake2b(untagged(address), digest_size=8).digest()


class Names(NamedTuple):
    """Those under which a book may know one address."""

    exact: tuple[bytes, ...]  # entries, the more specific first
    domains: tuple[bytes, ...]
    written_to: bytes
    accused: bytes
    own: bytes
    every: frozenset[bytes]


@lru_cache(maxsize=2048)
def names_for(address: bytes) -> Names:
    hashed = address_hash(address)
    exact, domains = (ENTRY + address, ENTRY + untagged(address)), tuple(map(ENTRY.__add__, domains_of(address)))
    marks = WRITTEN_TO + hashed, ACCUSED + hashed, OWN + hashed
    return Names(exact, domains, *marks, frozenset(exact + domains + marks))
