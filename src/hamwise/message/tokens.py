"""A message as the fields that the kernel scans.

Reading mail better is no change of the store's format. The hash of a token is part of it, so a token whose meaning
changes gets a new name.
"""

import re

from hamwise.kernel import kinds, native
from hamwise.kernel.kinds import GRAMS, LINKS, MARKS, PAIRS, PIECES, UNDATED, UNNUMBERED, WHOLE, WORDS, Field
from hamwise.message import limits, traits
from hamwise.message.conduct import conduct_of
from hamwise.message.content import Content
from hamwise.message.mime.charsets import decode_text
from hamwise.message.mime.entity import Entity
from hamwise.message.mime.header import text_of, with_gaps
from hamwise.message.source import Mail, as_plain_value, open_message
from hamwise.message.text import unicode
from hamwise.message.text.backwards import LINE_ENDS
from hamwise.message.text.evidence_fields import is_evidence
from hamwise.message.text.links import as_urls, with_link_targets
from hamwise.message.text.spacing import closed_up
from hamwise.message.text.subject_tags import untagged
from hamwise.util.sampling import fair_share

TOKENISER_VERSION = 1

_GRAM_BYTES = 160  # the subject and opening words, or all of a text message; more did no better
_GRAM_WORDS = 50
_MOST_PLANS = 4096
_PLANS: dict[bytes, tuple[int, int, bytes]] = {}  # by the names of fields
_NAME_ENDS = '"<,'  # so that a name written backwards does not turn the address after it
_SENDER_FIELDS = (b"from", b"reply-to", b"sender")
# Only their names count. Dates would tell an old archive from a young Junk folder; the rest is noise.
_UNREAD_FIELDS = (b"date", b"time", b"signature", b"arc-", b"thread-index", b"autocrypt", b"face", b"expires")
# The last server adds these, so a message has them in a mailbox and lacks them in a milter.
_DELIVERY_FIELDS = (b"return-path", b"delivered-to", b"x-original-to", b"envelope-to", b"x-envelope-", b"delivery-date")


_PROSE = WORDS | PAIRS | MARKS


class TokenisedMessage:
    """A message's tokens, and the fields that they were scanned from."""

    def __init__(self, message: Mail, subject_tags: tuple[str, ...] = ()) -> None:
        self.fields: list[Field] = []
        self.notes: set[str] = set()  # the limits that were passed, in words for the user
        self._subject_tags = subject_tags
        message = as_plain_value(message)
        self.source = message if isinstance(message, str) else open_message(message, self.notes)
        seen = self.source
        if not isinstance(seen, str) and seen.is_bare_text:  # so that a text scores the same by pipe as by string
            seen = decode_text(seen.raw)
        content = Content(seen, self.notes)
        self._signs = content.signs
        texts = self._plain(content.texts)
        self._add_content(content, texts, b"" if isinstance(seen, str) else self._add_header(seen))
        for trait in () if isinstance(seen, str) else conduct_of(seen, content, texts):
            self.fields.append((kinds.TRAIT, WHOLE, traits.FIELD, trait.encode()))
        if self.notes:
            self._signs.add("over a limit")
        self.notes |= content.faults
        for sign in sorted(self._signs):
            self.fields.append((kinds.SIGN, WHOLE, b"sign", sign.encode()))
        self.tokens: bytes = native.scan(self.fields)

    def spelled(self) -> list[str]:
        """Each of `tokens` as readable text."""
        return native.spelled(self.fields)

    def _add_header(self, message: Entity) -> bytes:
        """Gives the subject."""
        is_short = message.header_bytes <= limits.HEADER_BYTES and message.longest <= limits.FIELD_BYTES
        header = message if is_short and message.size <= limits.HEADER_FIELDS else self._bounded(message)
        signs = self._signs
        subject = unicode.plain(untagged(text_of(header.field(b"subject")), self._subject_tags), signs, LINE_ENDS)
        if native.find_spaced(subject):  # only the width of a gap tells where such a word ends
            spaced = untagged(with_gaps(header.field(b"subject")), self._subject_tags)
            subject = closed_up(unicode.plain(spaced, signs, LINE_ENDS), signs)
        fields, shape = header.planned(
            _PLANS, _remembered_plan, lambda value: unicode.plain(text_of(value), signs, _NAME_ENDS)
        )
        self.fields += (kinds.SUBJECT, _PROSE, b"subject", subject), *fields
        self.fields.append((kinds.SHAPE, WORDS | PAIRS, b"fields", shape))
        return subject

    def _bounded(self, message: Entity) -> native.Header:
        if message.size > limits.HEADER_FIELDS:
            self.notes.add(f"of more than {limits.HEADER_FIELDS} header fields, the first and last were read")
        plans, values = list(map(_remembered_plan, message.names)), message.values
        places = limits.both_ends([place for place, (_, _, name) in enumerate(plans) if name], limits.HEADER_FIELDS)
        sizes = [len(values[place]) for place in places if plans[place][1] or plans[place][0] == kinds.SUBJECT]
        most = min(limits.FIELD_BYTES, fair_share(sizes, limits.HEADER_BYTES))
        if any(size > most for size in sizes):
            self.notes.add("of header fields over the length limit, the beginning was read")
        return message.narrowed(places, most)

    def _add_content(self, content: Content, texts: list[bytes], subject: bytes) -> None:
        fields, opening = self.fields, subject
        fields.append((kinds.WORD, _PROSE, b"", subject))
        for text in texts:
            fields += (kinds.WORD, _PROSE, b"", text), (kinds.LINK, LINKS, b"link", text)
            if len(opening) < _GRAM_BYTES:
                opening += native.first_words(text, _GRAM_WORDS, _GRAM_BYTES + 1)
        fields.append((kinds.GRAM, GRAMS, b"letters", opening.lstrip()[:_GRAM_BYTES]))
        fields.append((kinds.SHAPE, WORDS | PAIRS, b"mime", content.outline))
        if content.alternatives:
            fields += [(kinds.ALTERNATIVE, WORDS, b"alternative", text) for text in self._plain(content.alternatives)]
        if content.links:
            self._add_addresses(b"link", content.links)
        if content.images:
            self._add_addresses(b"image", content.images)
        for media_type, filename, size in content.attachments[: limits.PARTS]:
            fields += (
                (kinds.ATTACHMENT, WHOLE, b"attachment-type", media_type.encode()),
                (kinds.ATTACHMENT, PIECES, b"attachment-name", unicode.plain(filename[-200:], self._signs)),
                (kinds.ATTACHMENT, WHOLE, b"attachment-size", _size_class(size)),
            )

    def _add_addresses(self, name: bytes, addresses: list[str]) -> None:
        distinct = limits.both_ends(list(dict.fromkeys(addresses)), limits.LINKS)
        self.fields.append((kinds.LINK, LINKS, name, unicode.plain(as_urls(distinct), self._signs)))

    def _plain(self, texts: list[str]) -> list[bytes]:
        if sum(map(len, texts)) > limits.TEXT_LENGTH:
            texts = list(map(_without_padding, texts))
            most = fair_share(list(map(len, texts)), limits.TEXT_LENGTH)
            if any(len(text) > most for text in texts):
                self.notes.add(f"of text over {limits.TEXT_LENGTH:,} characters, the beginning and the end were read")
            texts = [limits.both_ends(text, most) for text in texts]
        return [
            with_link_targets(closed_up(unicode.plain(text, self._signs, LINE_ENDS), self._signs)) for text in texts
        ]


def _without_padding(text: str) -> str:
    """A token counts once a message, so repeated lines add nothing; nor do long runs with no letter in them."""
    return re.sub(r"\W{16,}", " ", "\n".join(dict.fromkeys(text.split("\n"))))


def _remembered_plan(name: bytes) -> tuple[int, int, bytes]:
    if len(_PLANS) > _MOST_PLANS:
        _PLANS.clear()
    return _PLANS.get(name) or _PLANS.setdefault(name, _plan(name))


def _plan(name: bytes) -> tuple[int, int, bytes]:
    """How to scan a header field: with no cut where only its name counts here, and with no name where nothing does."""
    if not is_evidence(name) or name.startswith(_DELIVERY_FIELDS):
        return kinds.HEADER, 0, b""
    if name == b"subject":
        return kinds.SUBJECT, 0, name
    # A bare number here is a scrap of an address, a version or an id. It stood high in explanations, and without
    # it the ranking of three corpora was 5% better. In links, numbers pay a little, and stay.
    if name in _SENDER_FIELDS:
        return kinds.SENDER, WORDS | PIECES | UNNUMBERED, name
    if name in (b"received", b"x-received"):
        return kinds.ROUTE, WORDS | PIECES | UNDATED | UNNUMBERED, name
    if any(word in name for word in _UNREAD_FIELDS):
        return kinds.HEADER, 0, name
    return kinds.HEADER, WORDS if name == b"x-priority" else WORDS | UNNUMBERED, name


def _size_class(size: int) -> bytes:
    for kilobytes in (1, 4, 16, 64, 256, 1024):
        if size < kilobytes << 10:
            return b"under %d KB" % kilobytes
    return b"1 MB or more"
