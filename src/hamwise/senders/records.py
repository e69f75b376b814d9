"""What is stored about senders. The names, the values and the hash are part of the store's format."""

# The same function as hashlib's, without loading OpenSSL for every message that is filtered.
from _blake2 import blake2b
from collections.abc import Collection, Mapping
from typing import Final, Protocol

from hamwise.message.addresses import is_alias, mailbox_of, untagged
from hamwise.store.reputation import HASH_BYTES, ROW

ENTRY: Final = b"entry:"  # then an address, an @domain or a narrow block; the value is TRUST or BLOCK
TRUST: Final = b"trust"
BLOCK: Final = b"block"
BULK: Final = "bulk:"  # in a narrow block; then an address
LIST: Final = "list:"  # then a list's List-Id or, if it has none, the address for posting
LIST_NAME: Final = r"[a-z0-9][a-z0-9!#$%&'*+/=?^_{|}~.@-]{2,254}"
DISPLACED: Final = b"displaced:"  # then a trusted address that `block_sender` has blocked, and `unblock` trusts again

# Each is followed by a hash. The value is a tag, by which the record can be withdrawn.
WRITTEN_TO: Final = b"wrote:"
OWN: Final = b"own:"
# After a tag of TAG_BYTES, these hold more.
LETTER: Final = b"letter:"  # by a sent message's Message-ID: its recipients' hashes, unless an answer proves nothing
PARDON: Final = b"pardon:"  # by an address that was written to again: the row of its accusations at that time
TAG_BYTES: Final = 16

SURVEYED: Final = b"surveyed:"  # then an origin whose older mail has been looked through

_LONGEST_SITE = 60


class SenderRecords(Protocol):
    """One user's records, or the shared ones."""

    def get(self, names: Collection[bytes]) -> Mapping[bytes, bytes]:
        """Those that exist, in one round trip."""

    def all(self, *, rows: bool = True) -> Mapping[bytes, bytes]:
        """Without `rows`, the record of senders may be left out."""

    def change(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        """All or none."""

    def last_spam(self, addresses: Collection[bytes]) -> Mapping[bytes, float]:
        """When the latest spam that counts against each of these hashes arrived. This reads every lesson."""


class MemoryRecords:
    def __init__(self, records: Mapping[bytes, bytes]) -> None:
        self._records, self.changes = dict(records), 0

    def get(self, names: Collection[bytes]) -> Mapping[bytes, bytes]:
        return {name: self._records[name] for name in self._records.keys() & names}

    def all(self, *, rows: bool = True) -> Mapping[bytes, bytes]:
        return dict(self._records)

    def change(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        self._records = {name: value for name, value in self._records.items() if name not in deletes} | dict(puts)
        self.changes += 1

    def last_spam(self, addresses: Collection[bytes]) -> Mapping[bytes, float]:
        return {}


def hashed(text: bytes) -> bytes:
    return blake2b(text, digest_size=HASH_BYTES).digest()


def address_hash(address: bytes) -> bytes:
    return hashed(mailbox_of(address))


def address_hashes(address: bytes) -> tuple[bytes, ...]:
    """Its hash, and then any other that it was stored under before Gmail's spellings were taken for one."""
    mailbox, as_written = mailbox_of(address), untagged(address)
    return (hashed(mailbox),) if mailbox == as_written or is_alias(address) else (hashed(mailbox), hashed(as_written))


def is_pardoned(records: Mapping[bytes, bytes], address: bytes) -> bool:
    """Whether the user has written to this hash's address since its latest accusation."""
    pardon = records.get(PARDON + address)
    return pardon is not None and int(records[ROW + address]) <= int(pardon[TAG_BYTES:])


def seal(site: str, claim: str) -> bytes:
    """The site, encrypted so that it can be read only by someone who has the name or the stem that it claims."""
    plain = site.encode()[:_LONGEST_SITE]
    return b"\1" + _masked(plain + hashed(plain)[:3], claim)


def unseal(total: int, count: int, claim: str) -> str:
    """The site of `count` seals that add up to `total`. Empty unless all are of one site."""
    mean = total // count
    sealed = mean.to_bytes((mean.bit_length() + 7) // 8)
    site = _masked(sealed[1 : _LONGEST_SITE + 4], claim)[:-3].decode(errors="replace")
    return site if int.from_bytes(seal(site, claim)) * count == total else ""


def _masked(text: bytes, claim: str) -> bytes:
    pad = blake2b(claim.encode(), person=b"seal").digest()[: len(text)]
    return (int.from_bytes(text) ^ int.from_bytes(pad)).to_bytes(len(text))
