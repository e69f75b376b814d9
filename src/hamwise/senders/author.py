"""Who a message says that it is from, and how it came: all that the record of senders needs of a header."""

import re
from functools import cached_property, lru_cache

from hamwise.message import limits
from hamwise.message.addresses import Headed, header_of, mailbox_of, name_in, sender_of
from hamwise.message.mime.entity import Entity
from hamwise.message.text.domains import registered_domain
from hamwise.senders import names
from hamwise.senders.authentication import Authentication, authentication
from hamwise.senders.records import LIST, LIST_NAME, hashed, seal
from hamwise.store.reputation import NO_HASH, Fingerprint

# The stems of the largest domains at which anyone can have an address. Others are told by the names that write there.
_OPEN_TO_ALL = frozenset(
    """126 163 aol att bellsouth bigpond bluewin btinternet charter comcast cox daum duck earthlink email fastmail free
    freenet gmail gmx googlegroups googlemail groups hanmail hey hotmail hushmail icloud inbox interia laposte libero
    live mac mail mailbox me msn naver o2 onet onmicrosoft orange outlook pm posteo proton protonmail qq rambler
    rediffmail rocketmail runbox sbcglobal seznam sfr sina sky t-online tuta tutanota uol verizon virginmedia wanadoo
    web wp ya yahoo yahoogroups yandex ymail zoho zohomail""".split()
)
_BULK_WORDS = frozenset("campaign deals digest marketing news newsletter newsletters offers promo promotions".split())
_FORWARDING_FIELDS = (b"x-forwarded-to", b"x-forwarded-for", b"resent-from")
_LONGEST_NAME = 100
_LETTERS = b" " * ord("a") + bytes(range(ord("a"), ord("z") + 1)).ljust(256 - ord("a"))  # all else becomes a space


class Author:
    """What a From field says. It is worked out once for each spelling of the field."""

    def __init__(self, address: bytes, name: str) -> None:
        self.address, self.mailbox = address, mailbox_of(address)
        local, _, self.host = self.mailbox.decode().partition("@")
        name = name[:_LONGEST_NAME]
        via = ("via " in name or "ehalf " in name) and re.search(r"[ (\[]via | [Oo]n [Bb]ehalf [Oo]f ", name)
        self.name, self.is_via = name[: via.start()] if via else name, bool(via)
        self.site = registered_domain(self.host)
        self.is_open = self.site.partition(".")[0] in _OPEN_TO_ALL
        self.stem = "" if self.is_open else names.stem_of(self.site)
        self.words = [] if "@" in self.name else names.words_of(self.name)
        self.spelling = names.skeleton(*self.words)
        parts = set(self.mailbox[: self.mailbox.index(b"@")].translate(_LETTERS).decode().split())
        self.is_role = not (self.is_open or parts.isdisjoint(names.GENERIC))
        self.is_bulk = not parts.isdisjoint(_BULK_WORDS)
        self.has_own_name = names.is_named_after(self.words, self.stem) if self.words else self.is_role
        # A firm writes from any address at its site, and a person from one.
        # Some bulk mail has a new address each time.
        local = "#" if not local.isalpha() and sum(map(str.isdigit, local)) > 5 else local
        home = self.site if self.has_own_name or self.is_role else f"{local}@{self.site}"
        self.address_hash, self.site_hash = hashed(self.mailbox), hashed(self.site.encode())
        self.home_hash = hashed(f"{self.spelling} {home}".encode()) if self.words else NO_HASH

    def stream_hash(self, bulk: bool) -> bytes:
        return hashed(b"%b %b %d" % (self.mailbox, self.spelling.encode(), bulk))

    @cached_property
    def claims(self) -> tuple[tuple[bytes, bytes], ...]:
        """What becomes this site's if the message is kept. A first name alone is too common to be anybody's."""
        is_full = len(self.words) > 1 or (self.is_role and len(self.spelling) > 3) or self._is_in_ideographs
        spellings = [self.spelling] * is_full + [self.stem, *names.masks(self.stem, len(self.stem))]
        return tuple((hashed(one.encode()), seal(self.site, one)) for one in dict.fromkeys(spellings) if one)

    @property
    def _is_in_ideographs(self) -> bool:
        return len(self.spelling) > 2 and self.spelling[0] >= "\u2e80"


class Origin:
    """One message's author and route. What is costly is worked out only if it is asked for."""

    def __init__(self, header: Entity, author: Author) -> None:
        self.header, self.author = header, author
        self._checks: Authentication | None = None

    @classmethod
    def of(cls, message: Headed) -> "Origin | None":
        """None unless it has exactly one sender."""
        if (header := header_of(message)) and (address := sender_of(header)):
            return cls(header, _author(address, header.field(b"from")))
        return None

    @property
    def checks(self) -> Authentication:
        self._checks = self._checks or authentication(self.header, self.author.address)
        return self._checks

    @property
    def list_address(self) -> bytes:
        """Where to post, if it came through a list that others can post to."""
        field = self.header.field
        value = field(b"list-post") or field(b"x-beenthere") or field(b"mailing-list") or field(b"x-mailing-list")
        return _address_within(value[:400]) if value else b""

    @property
    def list_entry(self) -> bytes:
        """Empty unless several people write there. A newsletter's List-Id may be shared with its sender's receipts."""
        if not ((posting := self.list_address) or (self.header.has(b"list-id") and self.is_relayed)):
            return b""
        name = self.header.field(b"list-id")[:1000].rpartition(b"<")[2].partition(b">")[0].strip().lower()
        return _list_entry(name) or _list_entry(posting)

    @property
    def is_relayed(self) -> bool:
        """Whether a list or a service has put its own address on someone else's message."""
        header, author = self.header, self.author
        return (
            author.is_via
            or header.has(b"x-original-from")
            or self.list_address == author.mailbox
            or (header.has(b"list-id") and author.address in header.field(b"to").lower())
        )

    @property
    def is_bulk(self) -> bool:
        return self.author.is_bulk or self.header.has(b"list-unsubscribe") or self.header.has(b"list-id")

    @property
    def route_hash(self) -> bytes:
        """Of the list or forwarder that it would have come through. A domain that passed its checks cannot be faked."""
        hops = (re.match(rb"\s*from\s+([\w.-]+\.[a-z]+)\s", hop[:300]) for hop in self.header.every(b"received")[:3])
        last_hop, carrier = _site(next((hop[1] for hop in hops if hop), b"")), _site(self.checks.carrier)
        if self.list_address and carrier != _site(self.list_address.partition(b"@")[2]):
            carrier = last_hop or carrier  # the checks were the list's own, of whoever posted
        name = self.list_address or self.header.field(b"list-id").strip()
        return hashed(b"%b %b" % (name, carrier or last_hop)) if name or carrier or last_hop else NO_HASH

    def fingerprint(self) -> Fingerprint:
        author, checks, header, relayed = self.author, self.checks, self.header, self.is_relayed
        is_carried = checks.failed or self.list_address or any(map(header.has, _FORWARDING_FIELDS))
        is_carried = is_carried or b"mailfrom=srs" in header.field(b"authentication-results").lower().replace(b'"', b"")
        # A service's notice bears the name of whoever caused it.
        is_lent = relayed or (author.is_role and not author.has_own_name and header.has(b"list-id"))
        return Fingerprint(
            author.address_hash,
            checks.passed,
            checks.failed,
            author.has_own_name and not relayed,
            author.site_hash,
            author.stream_hash(self.is_bulk),
            author.home_hash,
            self.route_hash if is_carried else NO_HASH,
            hashed(self.list_address) if self.list_address else NO_HASH,
            () if is_lent else author.claims,
        )


def fingerprint(message: Headed) -> bytes:
    """What a lesson keeps of its sender."""
    origin = Origin.of(message)
    return (origin.fingerprint() if origin else Fingerprint()).pack()


@lru_cache(maxsize=256)
def _address_within(value: bytes) -> bytes:
    found = re.search(rb"[\w.+=-]{1,64}@[\w.-]{1,200}", value)
    return mailbox_of(found[0].lower()) if found else b""


@lru_cache(maxsize=256)
def _list_entry(name: bytes) -> bytes:
    return LIST.encode() + name if re.fullmatch(LIST_NAME.encode(), name) else b""


def _site(host: bytes) -> bytes:
    return registered_domain(host.decode(errors="replace").lower()).encode()


@lru_cache(maxsize=2048)  # most mail is from senders who have written before
def _author(address: bytes, field: bytes) -> Author:
    return Author(address, name_in(field[: limits.FIELD_BYTES]))
