"""The record of senders as it is stored: what one message adds to it, and the sums that come of that.

Each row is a sum over messages, so taking a message away leaves exactly what would have been without it.
"""

import struct
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

HASH_BYTES: Final = 8
NO_HASH: Final = bytes(HASH_BYTES)

# A row's name is one of these and a hash. An address's hash alone names the row of its accusations.
ADDRESS: Final = b"a"
SITE: Final = b"d"  # a registered domain
STREAM: Final = b"s"  # an address under one name, with its bulk mail apart from the rest
HOME: Final = b"h"  # a name together with where it came from
ROUTE: Final = b"r"  # a list or a forwarder
LIST: Final = b"l"  # the address for posting to a list
CLAIM: Final = b"c"  # a name, or a domain's stem, that belongs to a site
LESSONS: Final = b"lessons"  # how many have a fingerprint, which those of older releases lack

ROW: Final = b"row:"  # before a row's name, where the rows are shown among the senders' own records
SIGHTING: Final = b"kept:"  # among the senders' own records: a good message that is known by its header alone

_FIXED = struct.Struct("<8s???8s8s8s8s8s")
_SIGHTING = struct.Struct("<dB")
_MOST_BYTES = 255
_HABIT = 2  # kept messages, from which "always" means something
_BITS = 24
_MASK = (1 << _BITS) - 1


class Counts(NamedTuple):
    """Of the messages in one row."""

    junked: int = 0
    junked_authenticated: int = 0
    forged: int = 0  # junked, and not the sender's own
    kept: int = 0
    authenticated: int = 0  # this and the next two are of those kept
    own_name: int = 0
    failed: int = 0  # their checks, with no list to blame
    seals: int = 0  # of a claim: the sum of the kept messages' sealed sites

    @property
    def is_always_authenticated(self) -> bool:
        return self.authenticated == self.kept >= _HABIT

    @property
    def own_spam(self) -> int:
        """Where good mail always comes authenticated, spam that did not is somebody else's."""
        return self.junked_authenticated if self.is_always_authenticated else self.junked

    @property
    def is_kept(self) -> bool:
        return self.kept > self.own_spam

    def pack(self) -> int:
        return sum(count << place * _BITS for place, count in enumerate(self) if count)

    @classmethod
    def unpack(cls, row: int) -> "Counts":
        last = len(cls._fields) - 1
        return cls._make([*(row >> place * _BITS & _MASK for place in range(last)), row >> last * _BITS])


class Fingerprint(NamedTuple):
    """Who sent a message, in hashes."""

    address: bytes = NO_HASH
    authenticated: bool = False
    failed: bool = False
    own_name: bool = False  # it speaks for its site, and not for a person who has an address there
    site: bytes = NO_HASH
    stream: bytes = NO_HASH
    home: bytes = NO_HASH
    route: bytes = NO_HASH
    list_address: bytes = NO_HASH
    claims: tuple[tuple[bytes, bytes], ...] = ()  # each a hash, and the site as sealed with what was hashed

    def pack(self) -> bytes:
        packed = _FIXED.pack(*self[:-1])
        for claim, seal in self.claims:
            if len(longer := b"%b%b%c%b" % (packed, claim, len(seal), seal)) <= _MOST_BYTES:
                packed = longer
        return packed

    @classmethod
    def unpack(cls, packed: bytes) -> "Fingerprint":
        claims, at = [], _FIXED.size
        while at < len(packed):
            start = at + HASH_BYTES + 1
            end = start + packed[start - 1]
            claims.append((packed[at : start - 1], packed[start:end]))
            at = end
        return cls._make((*_FIXED.unpack_from(packed), tuple(claims)))


class Sighting(NamedTuple):
    fingerprint: bytes
    time: float
    origin: str

    def pack(self) -> bytes:
        return _SIGHTING.pack(self.time, len(self.fingerprint)) + self.fingerprint + self.origin.encode()

    @classmethod
    def unpack(cls, packed: bytes) -> "Sighting":
        time, length = _SIGHTING.unpack_from(packed)
        end = _SIGHTING.size + length
        return cls(packed[_SIGHTING.size : end], time, packed[end:].decode())


def is_fingerprint(sender: bytes) -> bool:
    """A lesson of an older release has only an address's hash, or nothing."""
    return len(sender) >= _FIXED.size


def accused_by(sender: bytes) -> bytes:
    """The address that a spam lesson counts against. Empty if it has none, or if that was forged."""
    if not is_fingerprint(sender):
        return sender
    address, _, failed = _FIXED.unpack_from(sender)[:3]
    return b"" if failed or address == NO_HASH else address


def accusations_in(row: int) -> int:
    """The rest of the row is the sum of the lessons' numbers, so a new accusation always makes it greater."""
    return row & _MASK


def rows_of_lessons(lessons: Iterable[tuple[bytes, bool, int]]) -> Counter[bytes]:
    """Each lesson is given by its sender, whether it is spam, and its number."""
    rows, alike = Counter[bytes](), Counter[tuple[bytes, bool]]()
    for sender, spam, number in lessons:
        if is_new := is_fingerprint(sender):
            alike[sender, spam] += 1
        if spam and (accused := accused_by(sender)):
            rows[accused] += 1 + (number << _BITS) * is_new
    for (sender, spam), times in alike.items():
        rows[LESSONS] += times
        _add(rows, Fingerprint.unpack(sender), spam, times)
    return rows


def rows_of_sightings(records: Mapping[bytes, bytes]) -> Counter[bytes]:
    """Of those among the senders' own records."""
    rows = Counter[bytes]()
    seen = Counter(Sighting.unpack(value).fingerprint for name, value in records.items() if name.startswith(SIGHTING))
    for sender, times in seen.items():
        _add(rows, Fingerprint.unpack(sender), False, times)
    return rows


def _add(rows: Counter[bytes], sender: Fingerprint, spam: bool, times: int) -> None:
    named = [(ADDRESS, sender.address), (SITE, sender.site), (STREAM, sender.stream), (HOME, sender.home)]
    if spam:
        counts = Counts(forged=1) if sender.failed else Counts(1, sender.authenticated)
        named += [(CLAIM, claim) for claim, _ in sender.claims[:1]]
    else:
        failed = sender.failed and sender.list_address == NO_HASH
        counts = Counts(0, 0, 0, 1, sender.authenticated, sender.own_name, failed)
        named += (ROUTE, sender.route), (LIST, sender.list_address)
        for claim, seal in sender.claims:
            rows[CLAIM + claim] += times * Counts(kept=1, own_name=sender.own_name, seals=int.from_bytes(seal)).pack()
    value = times * counts.pack()
    for kind, hashed in named:
        if hashed != NO_HASH:
            rows[kind + hashed] += value
