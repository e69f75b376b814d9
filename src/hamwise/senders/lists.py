"""Whom the user trusts, blocks and has written to, and what that means for a message."""

from collections.abc import Iterable, Mapping

from hamwise.message.addresses import Headed, addresses_in, header_of, parse_entry, sender_of
from hamwise.message.mime.entity import Entity
from hamwise.senders.authentication import is_forged
from hamwise.senders.gtube import is_gtube
from hamwise.senders.records import (
    ACCUSED,
    BLOCK,
    ENTRY,
    OWN,
    TRUST,
    WRITTEN_TO,
    MemoryRecords,
    SenderRecords,
    address_hash,
    names_for,
)
from hamwise.senders.rules import RuleMatch
from hamwise.senders.sent import SentMail

_DELIVERY_FIELDS = (b"delivered-to", b"x-original-to", b"envelope-to")
_PRESENT = b"1"

_OWN_ADDRESS = "the address is your own, which spammers like to forge"
_FORGED = "Authentication-Results says that the address was forged"
_TAUGHT_AS_SPAM = "a message from this address was taught as spam"


class Senders:
    """An entry is an address or an @domain. Changes go to `own`, whose records win over those of `shared`."""

    def __init__(self, own: SenderRecords, shared: SenderRecords | None = None) -> None:
        self._own = own
        self._records = [own] if shared is None else [own, shared]

    def trust(self, entries: Iterable[str]) -> list[str]:
        """Make their mail ham. Gives the entries as they are stored; if one is malformed, none is."""
        return self._enter(entries, TRUST)

    def block(self, entries: Iterable[str]) -> list[str]:
        """Make their mail spam. Gives the entries as they are stored; if one is malformed, none is."""
        return self._enter(entries, BLOCK)

    def remove(self, entries: Iterable[str], *, trusted: bool = True, blocked: bool = True) -> list[str]:
        """Take entries off the lists, and give those that were there."""
        kinds = [TRUST] * trusted + [BLOCK] * blocked
        found = self._own.get([ENTRY + entry for entry in _parsed(entries)])
        names = sorted(name for name, kind in found.items() if kind in kinds)
        if names:
            self._own.change({}, names)
        return [name.removeprefix(ENTRY).decode() for name in names]

    def trusted(self) -> list[str]:
        return self._listed(TRUST)

    def blocked(self) -> list[str]:
        return self._listed(BLOCK)

    def wrote(self, messages: Iterable[Headed]) -> int:
        """Record the recipients of mail that the user sent, and its authors as the user. Gives how many are new."""
        sent = SentMail()
        for message in [messages] if isinstance(messages, bytes) else messages:
            sent.add(message)
        return self.record(sent)

    def record(self, sent: SentMail, tag: bytes = _PRESENT) -> int:
        """As `wrote`, for mail that was gathered beforehand. What is new can be withdrawn by its `tag`."""
        return self._record(sent.recipients, sent.own, tag)

    def tags(self) -> set[bytes]:
        """Those that were given to `record`, and still have something to withdraw."""
        return {value for name, value in self._own.all().items() if name.startswith((WRITTEN_TO, OWN))} - {_PRESENT}

    def withdraw(self, tag: bytes) -> int:
        """Undo `record`. Gives how many people it had added."""
        names = [name for name, value in self._own.all().items() if value == tag and not name.startswith(ENTRY)]
        if names:
            self._own.change({}, names)
        return sum(name.startswith(WRITTEN_TO) for name in names)

    def wrote_to(self, addresses: Iterable[str], *, own: Iterable[str] = ()) -> int:
        """As `wrote`, for addresses that are already at hand. They come from mail, so a malformed one is skipped."""
        return self._record(_found_in(addresses), _found_in(own))

    def forget(self, addresses: Iterable[str]) -> list[str]:
        """Drop what sent mail said about these addresses, and give those of which it said anything."""
        names = {kind + address_hash(one): one for one in _parsed(addresses) for kind in (WRITTEN_TO, OWN)}
        found = self._own.get(names)
        if found:
            self._own.change({}, list(found))
        return sorted({names[name].decode() for name in found})

    def correspondents(self) -> int:
        """How many people are trusted because the user has written to them."""
        records = self._own.all()
        hashes = [name.removeprefix(WRITTEN_TO) for name in records if name.startswith(WRITTEN_TO)]
        return sum(OWN + one not in records and ACCUSED + one not in records for one in hashes)

    def is_own(self, address: str) -> bool:
        """Whether the user has sent mail from this address."""
        return any(records.get([OWN + address_hash(parse_entry(address))]) for records in self._records)

    def knows(self, message: Headed) -> bool:
        """Whether the message is from someone whose mail is never spam."""
        match = self.rule_for(message)
        return match is not None and match.verdict == "ham"

    def rule_for(self, message: Headed, tokens: bytes = b"") -> RuleMatch | None:
        """The rule that decides the message, if any does. GTUBE is sought in its `tokens`."""
        return self._consider(message)[0] or (RuleMatch("gtube") if is_gtube(tokens) else None)

    def notes(self, message: Headed) -> list[str]:
        """Why a sender who seems to be known was not trusted."""
        doubt = self._consider(message)[1]
        return [f"the sender is not trusted, because {doubt}"] if doubt else []

    def snapshot(self) -> "Senders":
        """A copy in memory, which judges a batch with no round trips and can be forked."""
        return Senders(*(MemoryRecords(records.all()) for records in self._records))

    def _consider(self, message: Headed) -> tuple[RuleMatch | None, str]:
        """A ruling, or else the doubt that stopped one."""
        if not ((header := header_of(message)) and (address := sender_of(header))):
            return None, ""
        names = names_for(address)
        found_in_each = [found for records in self._records if (found := records.get(names.every))]
        doubt = ""
        for found in found_in_each:
            match = _entry_among(names.exact, found)
            if not match and names.written_to in found:
                if names.accused in found or names.accused in found_in_each[0]:
                    doubt = _TAUGHT_AS_SPAM
                else:
                    match = RuleMatch("correspondent", address.decode())
            if match := match or _entry_among(names.domains, found):
                doubt = _doubt(match, header, address, any(names.own in found for found in found_in_each))
                return (None, doubt if match.verdict == "ham" else "") if doubt else (match, "")
        return None, doubt

    def _enter(self, entries: Iterable[str], kind: bytes) -> list[str]:
        parsed = _parsed(entries)
        self._own.change({ENTRY + entry: kind for entry in parsed}, ())
        return [entry.decode() for entry in parsed]

    def _listed(self, kind: bytes) -> list[str]:
        names = (name for name, value in self._own.all().items() if name.startswith(ENTRY) and value == kind)
        return sorted(name.removeprefix(ENTRY).decode() for name in names)

    def _record(self, others: set[bytes], own: set[bytes], tag: bytes = _PRESENT) -> int:
        own_hashes = set(map(address_hash, own))
        names = {WRITTEN_TO + one for one in set(map(address_hash, others)) - own_hashes}
        names |= {OWN + one for one in own_hashes}
        if new := names - self._own.get(names).keys():
            self._own.change(dict.fromkeys(new, tag), ())
        return sum(name.startswith(WRITTEN_TO) for name in new)


def sender_hash(message: Headed) -> bytes:
    """Whom a spam lesson accuses. Empty if there is no single sender, or if the address was forged."""
    header = header_of(message)
    return (
        address_hash(address) if header and (address := sender_of(header)) and not is_forged(header, address) else b""
    )


def _entry_among(names: Iterable[bytes], found: Mapping[bytes, bytes]) -> RuleMatch | None:
    for name in names:
        if name in found:
            return RuleMatch("trusted" if found[name] == TRUST else "blocked", name.removeprefix(ENTRY).decode())
    return None


def _doubt(match: RuleMatch, header: Entity, address: bytes, is_own: bool) -> str:
    """Why a ruling does not hold for this message."""
    by_domain = match.entry.startswith("@")
    if match.rule == "blocked":
        return _OWN_ADDRESS if is_own and by_domain else ""
    # People also write to themselves with everyone else in Bcc, so To is a last resort, and only for a whole domain.
    for name in [name for name in _DELIVERY_FIELDS if header.has(name)] or [b"to"] * by_domain:
        is_own = is_own or (address in (value := header.field(name)).lower() and addresses_in(value) == [address])
    return _OWN_ADDRESS if is_own else _FORGED if is_forged(header, address) else ""


def _each(texts: Iterable[str]) -> Iterable[str]:
    return [texts] if isinstance(texts, str) else texts


def _parsed(entries: Iterable[str]) -> list[bytes]:
    return list(dict.fromkeys(map(parse_entry, _each(entries))))


def _found_in(texts: Iterable[str]) -> set[bytes]:
    return {address for text in _each(texts) for address in addresses_in(text.encode(errors="replace")) if address}
