"""What the lists and the record of senders, taken together, make of one message."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.message.addresses import addresses_in, domains_of, is_alias, message_ids, untagged
from hamwise.message.mime.entity import Entity
from hamwise.message.text.domains import same_domain
from hamwise.senders.author import Author, Origin
from hamwise.senders.impostors import borrowed, shown_name
from hamwise.senders.records import (
    BLOCK,
    BULK,
    ENTRY,
    LETTER,
    OWN,
    PARDON,
    TAG_BYTES,
    TRUST,
    WRITTEN_TO,
    SenderRecords,
    address_hashes,
    hashed,
    is_pardoned,
)
from hamwise.senders.rules import RuleMatch
from hamwise.store import reputation
from hamwise.store.reputation import HASH_BYTES, ROW, Counts, accusations_in

_DELIVERY_FIELDS = (b"delivered-to", b"x-original-to", b"envelope-to")
_MOST_REFERENCES = 10
_LEAST_OWN = 2  # messages that a site has sent under its own name
_MOST_SCAMS = 3  # after more spam lessons than this, the user is tired of the sender itself
_KEPT_FOR_A_SCAM = 3
_NOTHING = Counts()

_OWN_ADDRESS = "the address is your own, which spammers like to forge"
_FORGED = "Authentication-Results says that the address was forged"
_TAUGHT_AS_SPAM = "a message from this address was taught as spam"
_RELAYED = "a list or a service puts this address on other people's mail"
_UNSUBSCRIBING = "this is the address for unsubscribing, so writing to it proves nothing"


class Ruling(NamedTuple):
    match: RuleMatch | None = None
    doubt: str = ""  # why a sender who seems to be known is not trusted
    is_imitated: bool = False  # its mail is kept, but some spam was taught under its address or name


class _Names(NamedTuple):
    """Those under which the records may know one author."""

    exact: tuple[bytes, ...]  # entries, the more specific first
    domains: tuple[bytes, ...]
    bulk: tuple[bytes, ...]
    hashes: tuple[bytes, ...]  # of the address
    said: frozenset[bytes]  # those of all that the user may have said of it
    rows: tuple[bytes, ...]  # of its address, site, home and name, and of its two streams
    every: frozenset[bytes]


@lru_cache(maxsize=2048)
def _names_for(author: Author) -> _Names:
    address, hashes = author.address, address_hashes(author.address)
    exact = ENTRY + address, ENTRY + untagged(address), ENTRY + author.mailbox
    domains = tuple(map(ENTRY.__add__, domains_of(address)))
    bulk = tuple(ENTRY + BULK.encode() + name.removeprefix(ENTRY) for name in dict.fromkeys(exact))
    rows = (
        ROW + reputation.ADDRESS + author.address_hash,
        ROW + reputation.SITE + author.site_hash,
        ROW + reputation.HOME + author.home_hash,
        ROW + reputation.CLAIM + hashed(author.spelling.encode()),
        ROW + reputation.STREAM + author.stream_hash(False),
        ROW + reputation.STREAM + author.stream_hash(True),
    )
    written = [kind + one for one in hashes for kind in (WRITTEN_TO, OWN, PARDON)]
    said = frozenset([*exact, *domains, *bulk, *written])
    return _Names(exact, domains, bulk, hashes, said, rows, said.union(rows, [ROW + one for one in hashes]))


@lru_cache(maxsize=1024)
def _counts(row: int | bytes) -> Counts:
    return Counts.unpack(int(row))


def cited_by(header: Entity) -> list[bytes]:
    """The names of the user's letters, if it answers any."""
    cited = message_ids(header.field(b"references"))[-_MOST_REFERENCES:] + message_ids(header.field(b"in-reply-to"))
    return [LETTER + hashed(one) for one in cited[: 2 * _MOST_REFERENCES]]


class Standing:
    """`books` has the user's own records first, and then any shared ones."""

    def __init__(self, origin: Origin, books: Sequence[SenderRecords]) -> None:
        self._origin, self._author, self._books = origin, origin.author, books
        self._is_suspect = False  # of borrowing
        self._names = names = _names_for(origin.author)
        cited = cited_by(origin.header)
        self._lists = [ENTRY + entry] if (entry := origin.list_entry) else []
        wanted = [*names.every, *cited, *self._lists] if cited or self._lists else names.every
        self._found = [book.get(wanted) for book in books]
        self._is_said = not all(map(names.said.isdisjoint, self._found))
        self._letters = [found[name][TAG_BYTES:] for found in self._found for name in cited if name in found]
        rows = self._found[0] if len(books) == 1 else _sums(self._found, names.rows)
        counts = [_counts(rows[name]) if name in rows else _NOTHING for name in names.rows]
        self.address, self.site, self._home, self._name = counts[:4]
        self._stream = counts[4 + origin.is_bulk]

    def ruling(self) -> Ruling:
        if not any(self._found):
            return Ruling(self._borrowed())
        if (self._is_said or self._lists) and (narrow := self._narrow_block()):
            return Ruling(narrow)
        listed, doubt = self._listed() if self._is_said else (None, "")
        if listed and listed.rule == "blocked":
            return Ruling(None if listed.entry.startswith("@") and self._has(OWN) else listed)
        is_known = listed or doubt or self.address.is_kept or self._site_is_kept
        is_own = self._is_own(listed) if is_known else self._has(OWN)
        if not (is_known or is_own or self.address.kept or self._letters):  # so its checks need not be read
            return Ruling(self._borrowed())
        origin, checks = self._origin, self._origin.checks
        if listed and not (is_own or checks.failed or self._is_unverified):
            return Ruling(listed)
        if not is_own and self._is_answer():
            return Ruling(RuleMatch("answer"))
        if checks.failed and (is_known or is_own):
            return Ruling(self._forged(), _FORGED if listed else "")
        if is_own:
            return Ruling(None, _OWN_ADDRESS if listed else "")
        if self._is_unverified:
            return Ruling(RuleMatch("unverified", self._author.address.decode()))
        if checks.passed and self._is_vouched_for(by_stream=True):
            return Ruling(self._known())
        if match := self._borrowed():
            # A courier or a payment service rightly writes under a shop's name.
            is_kept = checks.passed and self.address.authenticated > 0 and not self._accusations(self._found)
            return Ruling(match._replace(is_kept=is_kept), doubt)
        if checks.passed and not origin.is_relayed and self._is_vouched_for(by_stream=False):
            return Ruling(self._known())
        return Ruling(None, doubt, self._is_imitated)

    @property
    def is_unremarkable(self) -> bool:
        """After a ruling: whether no message with this From field could have a rule, but by checks or as an answer."""
        is_mixed = self.address.kept and any((*self.address[:3], *self._name[:3]))
        return not (self._is_suspect or self.address.authenticated or is_mixed or self._is_said)

    def entry_to_block(self) -> bytes:
        """The narrowest that covers mail like this. InputError says why there is none."""
        origin, address = self._origin, self._author.address
        shown, match = address.decode(), self.ruling().match
        is_usually_proven = self.address.authenticated or (self.site.authenticated and not self._author.is_open)
        # A sender whose kept mail fails its checks too, and never passes, has only set them up badly.
        is_doubted = not origin.checks.passed if is_usually_proven else origin.checks.failed and not self.address.failed
        if (match and match.rule == "forged") or (is_doubted and not self._lists):
            raise InputError(f"the message may only pretend to be from {shown}, whose real mail would be lost")
        if self._lists:
            return self._lists[0].removeprefix(ENTRY)
        if self._is_own(None):
            raise InputError(f"{shown} is your own address")
        if origin.is_bulk:
            return BULK.encode() + address
        if origin.is_relayed and not is_alias(address):
            raise InputError(f"{shown} sends the mail of many people")
        return address

    def blocks(self) -> list[bytes]:
        """The names of the user's own blocks that cover this message, or that it could have led to."""
        names = [*self._lists, *self._names.bulk * self._origin.is_bulk, *self._names.exact, *self._names.domains]
        return [name for name in dict.fromkeys(names) if self._found[0].get(name) == BLOCK]

    def _narrow_block(self) -> RuleMatch | None:
        """It holds for a trusted sender too, whose other mail stays trusted."""
        for found in self._found:
            if match := _entry_among(self._lists, found):
                return match._replace(sentence="the list is blocked")
            if (match := _entry_among(self._names.bulk, found)) and self._is_offer():
                return match._replace(sentence="the sender's bulk mail is blocked")
            if any(name in found for name in self._names.exact):  # the user's own entry wins over a shared block
                break
        return None

    def _is_offer(self) -> bool:
        from hamwise.senders.narrow import is_offer

        return is_offer(self._origin) and not self._is_answer()

    def _listed(self) -> tuple[RuleMatch | None, str]:
        """What the user has said of the sender, by an entry or by writing; or else the doubt that stops that."""
        names, doubt = self._names, ""
        for found in self._found:
            match = _entry_among(names.exact, found)
            is_written_to = not match and any(WRITTEN_TO + one in found for one in names.hashes)
            if is_written_to and not (doubt := self._doubt_of_correspondent(found)):
                match = RuleMatch("correspondent", self._author.address.decode())
            if match := match or _entry_among(names.domains, found):
                return match, ""
        return None, doubt

    def _doubt_of_correspondent(self, found: Mapping[bytes, bytes]) -> str:
        if self._accusations([self._found[0]] if found is self._found[0] else self._found):
            return _TAUGHT_AS_SPAM
        if self._origin.is_relayed:
            return _RELAYED
        leaving = self._origin.header.field(b"list-unsubscribe").lower()
        return _UNSUBSCRIBING if b"mailto:" + self._author.address in leaving else ""

    def _accusations(self, books: Iterable[Mapping[bytes, bytes]]) -> int:
        """The spam lessons that count against the address. One that it evidently did not send does not."""
        count = sum(
            accusations_in(int(found[ROW + one]))
            for found in books
            for one in self._names.hashes
            if ROW + one in found and not is_pardoned(found, one)
        )
        return max(count - (self.address.junked - self.address.own_spam), 0)

    @property
    def _is_unverified(self) -> bool:
        return self.address.is_always_authenticated and not self._origin.checks.passed and not self.is_carried()

    @property
    def _site_is_kept(self) -> bool:
        """As a whole: most of its mail must be its own, and not that of people who have addresses there."""
        site = self.site
        return site.own_name >= _LEAST_OWN and 2 * site.own_name > site.kept and site.is_kept

    def _is_vouched_for(self, *, by_stream: bool) -> bool:
        """By mail just like it, which is surest; or else by its address, or by its site."""
        author, address, accusations = self._author, self.address, self._accusations(self._found)
        if by_stream:  # an older release's lesson does not say which stream it was of
            junked = self._stream.junked_authenticated if self.address.is_always_authenticated else self._stream.junked
            return bool(self._stream.authenticated and not junked and accusations <= address.junked)
        if accusations or (author.is_role and not author.has_own_name):  # a service, under any user's name
            return False
        site = self.site
        return bool(address.authenticated) or (
            author.has_own_name and self._site_is_kept and site.authenticated > 0 and not site.junked_authenticated
        )

    @property
    def _is_imitated(self) -> bool:
        """Junking bulk mail means that no more is wanted. Junking a notice more often means that it was a scam."""
        stream = self._stream
        if stream.junked > _MOST_SCAMS or (stream.junked and self._origin.is_bulk):
            return False
        own = int(self._found[0].get(self._names.rows[4 + self._origin.is_bulk], 0))  # not what others keep
        is_kept = _counts(own).kept >= _KEPT_FOR_A_SCAM * max(stream.junked, 1)
        return is_kept and any((self.address.junked, self.address.forged, self._name.junked, self._name.forged))

    def _known(self) -> RuleMatch:
        site = self._author.site
        who = self._author.address.decode() if self.address.kept else site
        return RuleMatch("known", who, f"it really is from {who}, whose mail you keep")

    def _forged(self) -> RuleMatch | None:
        """None if the failure may be honest: it came by a known route, or the sender's mail fails as a rule."""
        address, author = self.address, self._author
        is_shown = self._origin.checks.by_dmarc or self.address.is_always_authenticated
        if not is_shown or (address.failed and 4 * address.failed >= address.kept) or self.is_carried():
            return None
        sentence = (
            f"this says it is from {shown_name(author)}, but your mail server found that {author.site} did not send it"
        )
        return RuleMatch("forged", author.address.decode(), sentence)

    def is_carried(self) -> bool:
        """Whether it came through a list or a forwarder that brings the user good mail, or a list that they post to."""
        origin = self._origin
        names = [ROW + reputation.ROUTE + origin.route_hash]
        if (posting := origin.list_address) and posting != self._author.mailbox:
            names += [WRITTEN_TO + hashed(posting)] * (not self.address.is_always_authenticated or self._is_from_list)
            names += [ROW + reputation.LIST + hashed(posting)] * (not self.address.authenticated)
        return any(book.get(names) for book in self._books)

    @property
    def _is_from_list(self) -> bool:
        """Anyone can copy a list's fields, but not pass the checks of its domain."""
        domains = self._origin.checks.carrier, self._origin.list_address.partition(b"@")[2]
        return same_domain(*(domain.decode(errors="replace") for domain in domains))

    def _borrowed(self) -> RuleMatch | None:
        origin, author = self._origin, self._author
        name, site = not self._home.is_kept, not (author.is_open or self.site.is_kept)
        if not ((name and author.name) or site):
            return None
        firms = self.address.is_kept  # a known list or service rightly shows people's names on its own address
        match = borrowed(author, self._rows, name=name, site=site, firms=firms)
        self._is_suspect = bool(match)
        return None if match and origin.list_address and self.is_carried() else match

    def _is_answer(self) -> bool:
        """What went to a list is public, and so is its Message-ID."""
        if not any(self._letters) or self._origin.list_address or self._accusations(self._found[:1]):
            return False
        for recipients in filter(None, self._letters):
            each = (recipients[at : at + HASH_BYTES] for at in range(0, len(recipients), HASH_BYTES))
            if not self._rows([ROW + reputation.LIST + one for one in each]):
                return True
        return False

    def _is_own(self, listed: RuleMatch | None) -> bool:
        header, address = self._origin.header, self._author.address
        # People also write to themselves with the rest in Bcc, so To is a last resort, and only for a whole domain.
        by_domain = not listed or listed.entry.startswith("@")
        fields = [name for name in _DELIVERY_FIELDS if header.has(name)] or [b"to"] * by_domain
        values = (value for value in map(header.field, fields) if address in value.lower())
        return self._has(OWN) or any(addresses_in(value) == [address] for value in values)

    def _has(self, kind: bytes) -> bool:
        return self._is_said and any(kind + one in found for found in self._found for one in self._names.hashes)

    def _rows(self, names: Collection[bytes]) -> dict[bytes, int]:
        return _sums([book.get(names) for book in self._books], names)


def _sums(books: Iterable[Mapping[bytes, bytes]], names: Collection[bytes]) -> dict[bytes, int]:
    rows: dict[bytes, int] = {}
    for found in books:
        for name in found.keys() & names:
            rows[name] = rows.get(name, 0) + int(found[name])
    return rows


def _entry_among(names: Iterable[bytes], found: Mapping[bytes, bytes]) -> RuleMatch | None:
    for name in names:
        if name in found:
            return RuleMatch("trusted" if found[name] == TRUST else "blocked", name.removeprefix(ENTRY).decode())
    return None
