"""A message as the fields that the kernel scans. Any change to the tokens is a change of the store's format."""

from functools import lru_cache
from typing import NamedTuple

from hamwise import _kernel, kinds
from hamwise.kinds import GRAMS, MARKS, PAIRS, PIECES, WHOLE, WORDS, Field
from hamwise.mail import header, leaks, letters, limits
from hamwise.mail.content import Content, host_of, read_body
from hamwise.mail.identity import message_key, text_key
from hamwise.mail.message import Mail, Opened, as_plain_value, open_message

TOKENISER_VERSION = 1

_GRAM_BYTES = 400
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
            too_long = len(message) > limits.PART_BYTES
            content.add_text(" ".join(limits.both_ends(message, limits.PART_BYTES)) if too_long else message)
        else:
            self._source = open_message(message)
            self.notes, content = self._source.notes, read_body(self._source)
        self._signs = content.signs
        subject = self._add_header(self._source.fields) if isinstance(self._source, Opened) else b""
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

    def _add_header(self, fields: header.Fields) -> bytes:
        if len(fields) > limits.HEADER_FIELDS:
            self.notes.add(f"of more than {limits.HEADER_FIELDS} header fields, the first and last were read")
            beginning, end = limits.both_ends(fields, limits.HEADER_FIELDS)
            fields = beginning + end
        evidence = [(name, value, kind) for name, value in fields if (kind := _field_kind(name)) is not None]
        sizes = [len(value) for _, value, kind in evidence if kind != kinds.SHAPE]
        most = limits.FIELD_BYTES
        if sum(sizes) > most:
            most = min(most, limits.fair_share(sizes, limits.HEADER_BYTES))
            if max(sizes) > most:
                self.notes.add("of header fields over the length limit, the beginning was read")
        subjects = []
        for name, value, kind in evidence:
            if kind == kinds.SHAPE:
                continue
            value = value[:most]
            if kind == kinds.SUBJECT:
                subjects.append(letters.plain(leaks.untagged(header.decode(value), self._subject_tags), self._signs))
                continue
            if kind == kinds.ROUTE:
                value = value.rpartition(b";")[0] or value  # the date follows the semicolon
            if not value.isascii() or b"=?" in value:
                value = letters.plain(header.decode(value), self._signs)
            self.fields.append((kind, WORDS, name, value))
            if kind != kinds.HEADER:
                self.fields.append((kind, PIECES, name, value))
        subject = b" ".join(subjects)
        if subject:
            self.fields.append((kinds.SUBJECT, WORDS | PAIRS | MARKS, b"subject", subject))
        if evidence:
            self.fields.append((kinds.SHAPE, WORDS | PAIRS, b"fields", b" ".join([field[0] for field in evidence])))
        return subject

    def _add_content(self, content: Content, subject: bytes) -> None:
        texts = self._plain(content.texts)
        self.fields += [(kinds.WORD, WORDS | PAIRS | MARKS, b"", text) for text in (subject, *texts) if text]
        opening = b" ".join(b" ".join([subject, *texts])[: 8 * _GRAM_BYTES].split())[:_GRAM_BYTES]
        self.fields.append((kinds.GRAM, GRAMS, b"letters", opening))
        self.fields += [(kinds.ALTERNATIVE, WORDS, b"alternative", text) for text in self._plain(content.alternatives)]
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
        distinct = list(dict.fromkeys(addresses))
        if len(distinct) > limits.LINKS:
            beginning, end = limits.both_ends(distinct, limits.LINKS)
            distinct = beginning + end
        distinct = [address[:200] for address in distinct if not address.startswith(("data:", "cid:"))]
        self.fields += [
            (kinds.LINK, WORDS, name, letters.plain(" ".join(map(host_of, distinct)), self._signs)),
            (kinds.LINK, PIECES, name, letters.plain(" ".join(distinct), self._signs)),
        ]

    def _plain(self, texts: list[str]) -> list[bytes]:
        plain = [letters.plain(text, self._signs) for text in texts]
        if sum(map(len, plain)) <= limits.TEXT_BYTES:
            return plain
        plain = [_without_padding(text) for text in plain]
        most = limits.fair_share([len(text) for text in plain], limits.TEXT_BYTES)
        if any(len(text) > most for text in plain):
            self.notes.add(
                f"the text is over the limit of {limits.TEXT_BYTES >> 10} KB: its beginning and end were read"
            )
        return [b" ".join(limits.both_ends(text, most)) if len(text) > most else text for text in plain]


def _without_padding(text: bytes) -> bytes:
    """A token counts once a message, so blank space and repeated lines add nothing."""
    return b" ".join(b" ".join(dict.fromkeys(text.split(b"\n"))).split())


@lru_cache(maxsize=4096)
def _field_kind(name: bytes) -> int | None:
    """The kind of a header field's words: SHAPE where only its name counts, and None where nothing does."""
    if leaks.is_added(name) or name.startswith(_DELIVERY_FIELDS):
        return None
    if name == b"subject":
        return kinds.SUBJECT
    if name in _SENDER_FIELDS:
        return kinds.SENDER
    if name in (b"received", b"x-received"):
        return kinds.ROUTE
    return kinds.SHAPE if any(word in name for word in _UNREAD_FIELDS) else kinds.HEADER


def _size_class(size: int) -> bytes:
    for kilobytes in (1, 4, 16, 64, 256, 1024):
        if size < kilobytes << 10:
            return b"under %d KB" % kilobytes
    return b"1 MB or more"
