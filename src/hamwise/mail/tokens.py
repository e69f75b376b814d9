"""A message as the fields that the kernel scans. Any change to the tokens is a change of the store's format."""

import re
from functools import lru_cache
from typing import NamedTuple

from hamwise import _kernel, kinds
from hamwise.kinds import GRAMS, MARKS, PAIRS, PIECES, UNDATED, WHOLE, WORDS, Field
from hamwise.mail import header, leaks, letters, limits
from hamwise.mail.content import Content, hosts_in, read_body
from hamwise.mail.identity import message_key, text_key
from hamwise.mail.message import Mail, Opened, as_plain_value, open_message

TOKENISER_VERSION = 1

_GRAM_BYTES = 160
_SENDER_FIELDS = (b"from", b"reply-to", b"sender")
# Only their names count. Dates would tell an old archive from a young Junk folder; the rest is noise.
_UNREAD_FIELDS = (b"date", b"time", b"signature", b"arc-", b"thread-index", b"autocrypt", b"face", b"expires")
# The last server adds these, so a message has them in a mailbox and lacks them in a milter.
_DELIVERY_FIELDS = (b"return-path", b"delivered-to", b"x-original-to", b"envelope-to", b"x-envelope-", b"delivery-date")


class Token(NamedTuple):
    kind: int
    text: str


class Reading:
    """One message, read."""

    def __init__(self, message: Mail, subject_tags: tuple[str, ...] = ()) -> None:
        self.fields: list[Field] = []
        self._subject_tags = subject_tags
        self._source: str | Opened
        message = as_plain_value(message)
        if isinstance(message, str):
            self._source, self.notes, content = message, set[str](), Content()
            content.add_text(limits.both_ends(message, limits.PART_BYTES))
        else:
            self._source = open_message(message)
            self.notes, content = self._source.notes, read_body(self._source)
        self._signs = content.signs
        subject = self._add_header(self._source) if isinstance(self._source, Opened) else b""
        self._add_content(content, subject)
        if self.notes:
            self._signs.add("over a limit")
        self.fields += [(kinds.SIGN, WHOLE, b"sign", sign.encode()) for sign in sorted(self._signs)]
        self.tokens: bytes = _kernel.scan(self.fields)

    @property
    def key(self) -> bytes:
        if isinstance(self._source, str):
            return text_key(self._source)
        return message_key(self._source, self._subject_tags)

    def spelled(self) -> list[Token]:
        """Each of `tokens` as readable text."""
        tokens, spans = _kernel.scan_with_spans(self.fields)
        found = []
        for low_byte, (field, start, end) in zip(tokens[:: kinds.TOKEN_BYTES], spans, strict=True):
            _, cut, name, source = self.fields[field]
            text = source[start:end].lower().decode(errors="ignore")
            text = f"'{text}'" if cut & GRAMS else " ".join(text.split())
            found.append(Token(low_byte % 16, f"{name.decode()}:{text}" if name else text))
        return found

    def _add_header(self, message: Opened) -> bytes:
        """Gives the subject."""
        fields = [(*plan, value) for name, value in message.fields if (plan := _plan(name))]
        if len(fields) > limits.HEADER_FIELDS:
            self.notes.add(f"of more than {limits.HEADER_FIELDS} header fields, the first and last were read")
            fields = limits.both_ends(fields, limits.HEADER_FIELDS)
        kind_of, _, names, values = zip(*fields, strict=True) if fields else ((),) * 4
        everything = b"".join(values)
        if len(everything) > limits.FIELD_BYTES:
            most = min(limits.FIELD_BYTES, limits.fair_share(list(map(len, values)), limits.HEADER_BYTES))
            if any((cut or kind == kinds.SUBJECT) and len(value) > most for kind, cut, _, value in fields):
                self.notes.add("of header fields over the length limit, the beginning was read")
            fields = [(kind, cut, name, value[:most]) for kind, cut, name, value in fields]
        if not everything.isascii() or b"=?" in everything:
            fields = [(kind, cut, name, self._plain_field(name, value)) for kind, cut, name, value in fields]
        subject = b""
        if kinds.SUBJECT in kind_of:
            written = b" ".join([value for kind, _, _, value in fields if kind == kinds.SUBJECT]).decode(
                errors="ignore"
            )
            subject = letters.plain(leaks.untagged(written.strip(), self._subject_tags), self._signs)
        self.fields += [
            (kinds.SUBJECT, WORDS | PAIRS | MARKS, b"subject", subject),
            *fields,
            (kinds.SHAPE, WORDS | PAIRS, b"fields", b" ".join(names)),
        ]
        return subject

    def _plain_field(self, name: bytes, value: bytes) -> bytes:
        if value.isascii() and b"=?" not in value:
            return value
        text = header.decode(value)
        return text.encode() if name == b"subject" else letters.plain(text, self._signs)

    def _add_content(self, content: Content, subject: bytes) -> None:
        texts = self._plain(content.texts)
        self.fields += [(kinds.WORD, WORDS | PAIRS | MARKS, b"", text) for text in (subject, *texts) if text]
        opening = b" ".join(b" ".join([subject, *map(bytes.lstrip, texts)])[: 2 * _GRAM_BYTES].split())[:_GRAM_BYTES]
        self.fields.append((kinds.GRAM, GRAMS, b"letters", opening))
        if content.alternatives:
            self.fields += [
                (kinds.ALTERNATIVE, WORDS, b"alternative", text) for text in self._plain(content.alternatives)
            ]
        if isinstance(self._source, Opened):
            structure = " ".join(content.structure).replace("/", "-").encode("ascii", "ignore")
            self.fields.append((kinds.SHAPE, WORDS | PAIRS, b"mime", structure))
        for name, addresses in ((b"link", content.links), (b"image", content.images)):
            if addresses:
                self._add_addresses(name, addresses)
        for media_type, filename, size in content.attachments[: limits.PARTS]:
            self.fields += [
                (kinds.ATTACHMENT, WHOLE, b"attachment-type", media_type.encode()),
                (kinds.ATTACHMENT, PIECES, b"attachment-name", letters.plain(filename[-200:], self._signs)),
                (kinds.ATTACHMENT, WHOLE, b"attachment-size", _size_class(size)),
            ]

    def _add_addresses(self, name: bytes, addresses: list[str]) -> None:
        distinct = limits.both_ends(list(dict.fromkeys(addresses)), limits.LINKS)
        joined = " ".join([address[:200] for address in distinct if not address.startswith(("data:", "cid:"))])
        self.fields += [
            (kinds.LINK, WORDS, name, letters.plain(" ".join(hosts_in(joined)), self._signs)),
            (kinds.LINK, PIECES, name, letters.plain(joined, self._signs)),
        ]

    def _plain(self, texts: list[str]) -> list[bytes]:
        if sum(map(len, texts)) > limits.TEXT_LENGTH:
            texts = list(map(_without_padding, texts))
            most = limits.fair_share(list(map(len, texts)), limits.TEXT_LENGTH)
            if any(len(text) > most for text in texts):
                self.notes.add(f"of text over {limits.TEXT_LENGTH:,} characters, the beginning and the end were read")
            texts = [limits.both_ends(text, most) for text in texts]
        return [letters.plain(text, self._signs) for text in texts]


def _without_padding(text: str) -> str:
    """A token counts once a message, so repeated lines add nothing; nor do long runs with no letter in them."""
    return re.sub(r"\W{16,}", " ", "\n".join(dict.fromkeys(text.split("\n"))))


@lru_cache(maxsize=4096)
def _plan(name: bytes) -> tuple[int, int, bytes] | None:
    """How to scan a header field: not cut at all where only its name counts here, and None where nothing does."""
    if leaks.is_added(name) or name.startswith(_DELIVERY_FIELDS):
        return None
    if name == b"subject":
        return kinds.SUBJECT, 0, name
    if name in _SENDER_FIELDS:
        return kinds.SENDER, WORDS | PIECES, name
    if name in (b"received", b"x-received"):
        return kinds.ROUTE, WORDS | PIECES | UNDATED, name
    return kinds.HEADER, 0 if any(word in name for word in _UNREAD_FIELDS) else WORDS, name


def _size_class(size: int) -> bytes:
    for kilobytes in (1, 4, 16, 64, 256, 1024):
        if size < kilobytes << 10:
            return b"under %d KB" % kilobytes
    return b"1 MB or more"
