"""Whom the user trusts, blocks, has written to and keeps mail from."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from hamwise.errors import InputError
from hamwise.message.addresses import Headed, header_of, parse_entry
from hamwise.message.mime.entity import Entity
from hamwise.results import FAKE
from hamwise.senders.author import Origin
from hamwise.senders.gtube import is_gtube
from hamwise.senders.records import (
    BLOCK,
    DISPLACED,
    ENTRY,
    LETTER,
    LIST,
    OWN,
    PARDON,
    SURVEYED,
    TAG_BYTES,
    TRUST,
    WRITTEN_TO,
    MemoryRecords,
    SenderRecords,
    address_hash,
    address_hashes,
    hashed,
    is_pardoned,
)
from hamwise.senders.rules import RuleMatch
from hamwise.senders.standing import Ruling, Standing, cited_by
from hamwise.store.reputation import LESSONS, ROW, SIGHTING, Counts, Sighting
from hamwise.util.text import storable

if TYPE_CHECKING:
    from hamwise.senders.sent import SentMail

# All that the record reads of a header, for those who fetch it over IMAP.
SENDER_FIELDS = """FROM TO DATE MESSAGE-ID AUTHENTICATION-RESULTS RECEIVED LIST-ID LIST-POST LIST-UNSUBSCRIBE
    MAILING-LIST X-MAILING-LIST X-BEENTHERE X-ORIGINAL-FROM X-FORWARDED-TO X-FORWARDED-FOR RESENT-FROM IN-REPLY-TO
    REFERENCES DELIVERED-TO X-ORIGINAL-TO ENVELOPE-TO SUBJECT""".split()

_PRESENT = b"1"
_NO_RULING = Ruling()
_BLOCKED_LIST = ENTRY + LIST.encode()
_MOST_REMEMBERED = 10_000
_MOST_RECIPIENTS = 30  # with more, a letter is as good as public


class History(NamedTuple):
    """What the record holds of one message's sender."""

    site: str  # its registered domain
    of_address: Counts
    of_site: Counts
    is_open: bool  # anyone can have an address at the site
    is_complete: bool  # it is not if an older release taught some of the lessons


class Senders:
    """An entry is an address, an @domain or a narrow block. Changes go to `own`, whose records win over `shared`."""

    def __init__(self, own: SenderRecords, shared: SenderRecords | None = None) -> None:
        self._own = own
        self._records = [own] if shared is None else [own, shared]

    def trust(self, entries: Iterable[str]) -> list[str]:
        """Make their mail ham. Gives the entries as they are stored; if one is malformed, none is."""
        return self._enter(_parsed(entries), TRUST)

    def block(self, entries: Iterable[str]) -> list[str]:
        """Make their mail spam. Gives the entries as they are stored; if one is malformed, none is."""
        return self._enter(_blocks(entries), BLOCK)

    def entry_to_block(self, message: Headed) -> str:
        """For mail like this: its list, else its sender's bulk mail, else its address. A header needs `SENDER_FIELDS`.

        InputError says why there is none, as for a forged address or the user's own.
        """
        if not (origin := Origin.of(message)):
            raise InputError("the message has no single sender")
        return _blocks(Standing(origin, self._records).entry_to_block().decode(errors="replace"))[0].decode()

    def block_sender(self, message: Headed) -> str:
        """Block its `entry_to_block`, and give that."""
        entry = self.entry_to_block(message).encode()
        if (before := self._own.get([ENTRY + entry]).get(ENTRY + entry)) != BLOCK:
            self._own.change({ENTRY + entry: BLOCK} | ({DISPLACED + entry: _PRESENT} if before else {}), ())
        return entry.decode()

    def unblock(self, message: Headed) -> list[str]:
        """Lift every block of mail like this, and give those entries."""
        names = Standing(origin, self._records).blocks() if (origin := Origin.of(message)) else []
        if entries := [name.removeprefix(ENTRY) for name in names]:
            displaced = self._own.get([DISPLACED + entry for entry in entries])
            trusted = {ENTRY + name.removeprefix(DISPLACED): TRUST for name in displaced}
            self._own.change(trusted, [*set(names) - trusted.keys(), *displaced])
        return [entry.decode() for entry in entries]

    def remove(self, entries: Iterable[str], *, trusted: bool = True, blocked: bool = True) -> list[str]:
        """Take entries off the lists, and give those that were there."""
        kinds = [TRUST] * trusted + [BLOCK] * blocked
        found = self._own.get([ENTRY + entry for entry in _blocks(entries)])
        names = sorted(name for name, kind in found.items() if kind in kinds)
        if names:
            self._own.change({}, [*names, *(DISPLACED + name.removeprefix(ENTRY) for name in names)])
        return [name.removeprefix(ENTRY).decode() for name in names]

    def trusted(self) -> list[str]:
        return self._listed(TRUST)

    def blocked(self) -> list[str]:
        return self._listed(BLOCK)

    def wrote(self, messages: Iterable[Headed]) -> int:
        """Record the recipients of mail that the user sent, and its authors as the user. Gives how many are new."""
        from hamwise.senders.sent import SentMail

        sent = SentMail()
        for message in [messages] if isinstance(messages, bytes) else messages:
            sent.add(message)
        return self.record(sent)

    def record(self, sent: "SentMail", tag: bytes = _PRESENT) -> int:
        """As `wrote`, for mail that was gathered beforehand. What is new can be withdrawn by its `tag`."""
        letters = {LETTER + hashed(name): letter for name, letter in sent.letters.items()}
        more: dict[bytes, bytes] = {}
        written: dict[bytes, float] = {}
        for name in letters.keys() - self._own.get(letters).keys():  # reading Sent again pardons nobody
            recipients, when, answerable = letters[name]
            listed = recipients if answerable and len(recipients) <= _MOST_RECIPIENTS else ()
            more[name] = b"".join(sorted(map(address_hash, listed)))
            written |= {one: max(when, written.get(one, 0)) for one in recipients}
        # Without a date, only a letter to someone who was a correspondent already is known to be a later one.
        undated = {WRITTEN_TO + address_hash(one): one for one, when in written.items() if not when}
        written |= {undated[name]: time.time() for name in self._own.get(undated)}
        return self._record(sent.recipients, sent.own, tag, more | self._pardons(written))

    def tags(self) -> set[bytes]:
        """Those that were given to `record`, and still have something to withdraw."""
        return set(self._tagged().values()) - {_PRESENT, _padded(_PRESENT)}

    def withdraw(self, tag: bytes) -> int:
        """Undo `record`. Gives how many people it had added."""
        names = [name for name, value in self._tagged().items() if value in (tag, _padded(tag))]
        if names:
            self._own.change({}, names)
        return sum(name.startswith(WRITTEN_TO) for name in names)

    def wrote_to(self, addresses: Iterable[str], *, own: Iterable[str] = ()) -> int:
        """As `wrote`, for addresses that are already at hand. They come from mail, so a malformed one is skipped."""
        from hamwise.senders.sent import found_in

        others = found_in(addresses)
        return self._record(others, found_in(own), _PRESENT, self._pardons(dict.fromkeys(others, time.time())))

    def kept(self, messages: Iterable[Headed], *, origin: str) -> int:
        """Put good mail in the record of senders by its header alone, with no lesson. Gives how many are new.

        A header needs only `SENDER_FIELDS`. A message counts once, and not at all if it is forged or borrows a name.
        `unkeep` takes it out again, as does `Filter.undo` by this `origin` or by time.
        """
        found, now = {}, time.time()
        for message in [messages] if isinstance(messages, bytes) else messages:
            if (one := Origin.of(message)) and not self.is_fake(one.header):
                found[_sighting_name(one.header)] = Sighting(one.fingerprint().pack(), now, storable(origin)).pack()
        if new := found.keys() - self._own.get(found).keys():
            self._own.change({name: found[name] for name in new}, ())
        return len(new)

    def unkeep(self, messages: Iterable[Headed]) -> int:
        """Undo `kept` for these messages. Gives how many it had recorded."""
        each = [messages] if isinstance(messages, bytes) else messages
        return self._delete(self._own.get({_sighting_name(message) for message in each}))

    def unkeep_where(self, is_chosen: Callable[[float, str], bool]) -> int:
        """Undo `kept` by when it was called, and with which origin."""
        seen = {name: value for name, value in self._own.all(rows=False).items() if name.startswith(SIGHTING)}
        return self._delete([name for name, value in seen.items() if is_chosen(*Sighting.unpack(value)[1:])])

    def is_surveyed(self, origin: str) -> bool:
        """Whether `surveyed` has been told that this origin's older mail is in the record."""
        return bool(self._own.get([SURVEYED + hashed(storable(origin).encode())]))

    def surveyed(self, origin: str) -> None:
        self._own.change({SURVEYED + hashed(storable(origin).encode()): _PRESENT}, ())

    def forget(self, addresses: Iterable[str]) -> list[str]:
        """Drop what sent mail said about these addresses, and give those of which it said anything."""
        hashes = {each: one for one in _parsed(addresses) for each in address_hashes(one)}
        names = {kind + each: one for each, one in hashes.items() for kind in (WRITTEN_TO, OWN, PARDON)}
        found = self._own.get(names)
        if found:
            self._own.change({}, list(found))
        return sorted({names[name].decode() for name in found})

    def correspondents(self) -> int:
        """How many people are trusted because the user has written to them."""
        records = self._own.all(rows=False)
        hashes = [name.removeprefix(WRITTEN_TO) for name in records if name.startswith(WRITTEN_TO)]
        records = {**records, **self._own.get([ROW + one for one in hashes])}
        return sum(
            OWN + one not in records and (ROW + one not in records or is_pardoned(records, one)) for one in hashes
        )

    def is_own(self, address: str) -> bool:
        """Whether the user has sent mail from this address."""
        names = [OWN + one for one in address_hashes(parse_entry(address))]
        return any(records.get(names) for records in self._records)

    def knows(self, message: Headed) -> bool:
        """Whether the message is from someone whose mail is never spam."""
        match = self.rule_for(message)
        return match is not None and match.verdict == "ham"

    def is_fake(self, message: Headed) -> bool:
        """Whether it forges a known address, or borrows a known name or domain. A header needs `SENDER_FIELDS`.

        Of a verdict, ask `result.rule in hamwise.results.FAKE`.
        """
        match = self.rule_for(message)
        return match is not None and match.rule in FAKE

    def is_carried(self, message: Headed) -> bool:
        """Whether it came through a list or a forwarder that brings good mail, which excuses a failed check."""
        origin = Origin.of(message)
        return origin is not None and Standing(origin, self._records).is_carried()

    def rule_for(self, message: Headed, tokens: bytes = b"") -> RuleMatch | None:
        """The rule that bears on the message, if any does. GTUBE is sought in its `tokens`."""
        return self.ruling(message, tokens).match

    def ruling(self, message: Headed, tokens: bytes = b"") -> Ruling:
        ruling = self._ruling(header) if (header := header_of(message)) else _NO_RULING
        if not is_gtube(tokens) or (ruling.match and ruling.match.rule in ("trusted", "correspondent", "blocked")):
            return ruling
        return Ruling(RuleMatch("gtube"), ruling.doubt)

    def _ruling(self, header: Entity) -> Ruling:
        return Standing(origin, self._records).ruling() if (origin := Origin.of(header)) else _NO_RULING

    def notes(self, message: Headed) -> list[str]:
        """Why a sender who seems to be known was not trusted."""
        doubt = self.ruling(message).doubt
        return [f"the sender is not trusted, because {doubt}"] if doubt else []

    def history(self, message: Headed, lessons: int) -> History | None:
        """None unless the message has exactly one sender. `lessons` is how many are in force."""
        if not (origin := Origin.of(message)):
            return None
        standing, author = Standing(origin, self._records), origin.author
        recorded = sum(int(count) for records in self._records for count in records.get([ROW + LESSONS]).values())
        return History(author.site, standing.address, standing.site, author.is_open, recorded >= lessons)

    def snapshot(self) -> "Senders":
        """A copy in memory, which judges a batch with no round trips and can be forked."""
        return _Snapshot(*(MemoryRecords(records.all()) for records in self._records))

    def _enter(self, entries: list[bytes], kind: bytes) -> list[str]:
        self._own.change({ENTRY + entry: kind for entry in entries}, [DISPLACED + entry for entry in entries])
        return [entry.decode() for entry in entries]

    def _listed(self, kind: bytes) -> list[str]:
        names = (name for name, value in self._own.all(rows=False).items() if name.startswith(ENTRY) and value == kind)
        return sorted(name.removeprefix(ENTRY).decode() for name in names)

    def _record(self, others: set[bytes], own: set[bytes], tag: bytes, more: Mapping[bytes, bytes]) -> int:
        own_hashes = set(map(address_hash, own))
        wanted = [(OWN, address_hashes(one)) for one in own]
        wanted += [(WRITTEN_TO, hashes) for hashes in map(address_hashes, others) if hashes[0] not in own_hashes]
        found = self._own.get({kind + one for kind, hashes in wanted for one in hashes})
        new = {kind + hashes[0]: tag for kind, hashes in wanted if kind + hashes[0] not in found}
        # One that was stored under another spelling moves to the common one.
        moved = {kind + old: kind + first for kind, (first, *rest) in wanted for old in rest if kind + old in found}
        puts = new | {name: found[old] for old, name in moved.items() if name in new}
        if puts or more or moved:
            self._own.change(puts | {name: _padded(tag) + value for name, value in more.items()}, list(moved))
        return sum(name.startswith(WRITTEN_TO) for name in new.keys() - moved.values())

    def _pardons(self, written: Mapping[bytes, float]) -> dict[bytes, bytes]:
        """For those who were written to after the last of their spam had arrived."""
        times = {one: when for address, when in written.items() for one in address_hashes(address)}
        found = self._own.get([kind + one for one in times for kind in (ROW, PARDON)])
        accused = {one for one in times if ROW + one in found and not is_pardoned(found, one)}
        last = self._own.last_spam(accused) if accused else {}
        return {PARDON + one: found[ROW + one] for one, arrived in last.items() if times[one] >= int(arrived)}

    def _tagged(self) -> dict[bytes, bytes]:
        """The records that sent mail made, each with its tag."""
        records = self._own.all(rows=False).items()
        tags = {name: value for name, value in records if name.startswith((WRITTEN_TO, OWN))}
        return tags | {name: value[:TAG_BYTES] for name, value in records if name.startswith((LETTER, PARDON))}

    def _delete(self, names: Collection[bytes]) -> int:
        if names:
            self._own.change({}, list(names))
        return len(names)


class _Snapshot(Senders):
    """It remembers the From fields of which it has nothing to say, as a batch has most of them many times."""

    def __init__(self, own: MemoryRecords, shared: MemoryRecords | None = None) -> None:
        super().__init__(own, shared)
        self._memory, self._changes, self._unremarkable = own, own.changes, set[bytes]()
        names = [name for records in self._records for name in records.all()]
        self._has_letters = any(name.startswith(LETTER) for name in names)
        self._has_lists = any(name.startswith(_BLOCKED_LIST) for name in names)

    def _ruling(self, header: Entity) -> Ruling:
        if header.has(b"authentication-results") or self._has_lists or self._memory.changes != self._changes:
            return super()._ruling(header)
        cited = cited_by(header) if self._has_letters else ()
        if cited and any(records.get(cited) for records in self._records):
            return super()._ruling(header)
        if (field := header.field(b"from")) in self._unremarkable or not (origin := Origin.of(header)):
            return _NO_RULING
        ruling = (standing := Standing(origin, self._records)).ruling()
        if len(self._unremarkable) < _MOST_REMEMBERED and standing.is_unremarkable:
            self._unremarkable.add(field)
        return ruling


def _padded(tag: bytes) -> bytes:
    return tag[:TAG_BYTES].ljust(TAG_BYTES)


def _sighting_name(message: Headed) -> bytes:
    header = header_of(message)
    fields = map(header.field, (b"message-id", b"date", b"from")) if header else ()
    return SIGHTING + hashed(b"\0".join(fields).translate(None, b" \t\n"))


def _each(texts: Iterable[str]) -> Iterable[str]:
    return [texts] if isinstance(texts, str) else texts


def _parsed(entries: Iterable[str]) -> list[bytes]:
    return list(dict.fromkeys(map(parse_entry, _each(entries))))


def _blocks(entries: Iterable[str]) -> list[bytes]:
    from hamwise.senders.narrow import parse_block

    return list(dict.fromkeys(map(parse_block, _each(entries))))
