"""What a reader sees of a message's body."""

import re
from binascii import a2b_uu
from contextlib import suppress
from typing import TYPE_CHECKING

from hamwise.kernel.native import count_tags
from hamwise.message import limits
from hamwise.message.mime import sniff
from hamwise.message.mime.charsets import REFUSED, decode_text
from hamwise.message.mime.entity import Entity
from hamwise.message.mime.header import text_of
from hamwise.message.mime.transfer import undo_transfer
from hamwise.message.mime.tree import Part, Tree
from hamwise.message.text.backwards import as_shown
from hamwise.message.text.links import misleading
from hamwise.message.text.subject_tags import untagged
from hamwise.util.sampling import fair_share

if TYPE_CHECKING:
    from hamwise.message.documents.quota import DocumentQuota

_SHORT_HTML = 40_000  # characters: too few to be slow, however they are arranged
_LONGEST_CHARACTER = 4  # bytes
_WESTERN = ("iso-8859-1", "iso-8859-15", "latin1", "windows-1252")
_UUENCODED = r"(?m)^begin [0-7]{3,4} (.{1,200})\n((?:[!-`]{1,90}\n)++)"
_DOCUMENTS = {
    "archive": "archive",
    "calendar": "calendar",
    "office": "Office file",
    "pdf": "PDF",
    "picture": "picture",
    "rtf": "rich text",
    "smime": "S/MIME",
    "svg": "SVG",
    "tnef": "winmail.dat",
}


class Content:
    """Limits that the message passes are added to `notes`."""

    def __init__(self, message: Entity | str, notes: set[str]) -> None:
        self.texts: list[str] = []
        self.alternatives: list[str] = []  # plain text that a client does not show at once
        self.links: list[str] = []
        self.images: list[str] = []
        self.attachments: list[tuple[str, str, int]] = []  # media type, name, bytes
        self.outline = b""  # the types and encodings of the parts
        self.signs: set[str] = set()
        self.faults: set[str] = set()  # of documents that were not read whole, in words for the user
        self._notes = notes
        self._pages: list[str] = []  # HTML, whose limits are shared between its parts
        self._pictures: list[tuple[bytes, str, bool]] = []  # body, transfer encoding, whether it is set aside
        self._opened: set[bytes] = set()
        self._bytes_left = 2 * limits.ALL_PARTS_BYTES  # of files, which may hold further files
        self._quota: DocumentQuota | None = None
        if isinstance(message, str):
            self._add_text(limits.both_ends(message, limits.PART_BYTES))
        else:
            self._add_message(message)
        if self._pages:
            self._add_pages(self._pages)
        if self._pictures:
            self._add_pictures("" if isinstance(message, str) else text_of(message.field(b"subject")))

    def _add_message(self, message: Entity) -> None:
        tree = Tree(message, self._notes)
        if tree.damaged:
            self.signs.add("damaged MIME")
        if message.strays:
            self._add_text(decode_text(message.strays))
        for inner in tree.forwarded[: limits.PARTS]:
            self._add_text(f"{_heading(inner)}\n{decode_text(inner.strays)}")
        for place, part in enumerate(tree.parts):
            part_type = part.type
            self.outline += part_type.outline + b" "
            if part_type.is_attachment:
                size = len(part.body) * 3 // 4 if "base64" in part_type.encoding else len(part.body)
                self.attachments.append((part_type.media_type, text_of(part_type.filename.encode()), size))
            if part_type.is_file and (kind := part.kind()):
                if kind == "picture":
                    self._pictures.append((part.body, part_type.encoding, part_type.is_set_aside))
                else:
                    self._add_file(kind, undo_transfer(part.body, part_type.encoding)[0], part_type.charset)
            elif part_type.is_text:
                has_html = part.within == "multipart/alternative" and _has_html_alternative(tree.parts, place)
                self._add_part(part, shown=not (part_type.is_set_aside or has_html))

    def _add_part(self, part: Part, *, shown: bool) -> None:
        part_type = part.type
        data, footer = undo_transfer(part.body, part_type.encoding)
        if part_type.media_type == "text/html":
            self._pages.append(self._decoded(data, part_type.charset))
        elif shown:
            text = self._decoded(data, part_type.charset)
            self._add_text(_unflowed(text) if part_type.joins_lines else text)
        else:
            self.alternatives.append(self._decoded(data, part_type.charset))
        if footer:
            self._add_text(decode_text(footer, part_type.charset))

    def _decoded(self, data: bytes, charset: str) -> str:
        text = decode_text(data, charset)
        if charset in REFUSED or (text == "\ufffd" and len(data) > _LONGEST_CHARACTER):  # as a <meta> tag leaves it
            self.signs.add("refused charset")
            self.faults.add("a part declares a charset that browsers refuse, so not all of it was read")
        elif charset in _WESTERN and not data.isascii() and "\ufffd" not in data.decode(errors="replace"):
            self.signs.add("wrong charset")  # it is UTF-8, which clients show garbled too
        return text

    def _add_text(self, text: str) -> None:
        if "`" in text and "begin " in text:
            pieces = re.split(_UUENCODED, text, maxsplit=limits.PARTS)
            for name, lines in zip(pieces[1::3], pieces[2::3], strict=True):
                self.attachments.append(("uuencoded", name, len(lines) * 3 // 4))
                with suppress(ValueError):
                    self._add_inner_file(name, b"".join(map(a2b_uu, lines.split())))
            text = "".join(pieces[::3])
        self.texts.append(text)

    def _add_inner_file(self, name: str, data: bytes) -> None:
        if (kind := sniff.kind_of("", name, data)) == "picture":
            self._pictures += [(data, "", False)] if data else []
        elif kind:
            self._add_file(kind, data, "")

    def _add_file(self, kind: sniff.Kind, data: bytes, charset: str) -> None:
        if data in self._opened or not data:  # an invitation usually comes twice
            return
        self._opened.add(data)
        self._bytes_left -= len(data)
        if self._bytes_left < 0 or len(self._opened) > limits.FILES:
            self._notes.add(f"of more than {limits.FILES} attached files, or very large ones, the first were read")
        elif kind == "html":
            self._pages.append(self._decoded(data, charset))
        elif kind == "text":
            self.alternatives.append(self._decoded(data, charset))
        elif kind == "mail":
            inner = Entity(data.replace(b"\r\n", b"\n"))
            self._add_text(_heading(inner))
            self._add_message(inner)
        else:
            self._add_document(kind, data, charset)

    def _add_document(self, kind: str, data: bytes, charset: str) -> None:
        from hamwise.message.documents.quota import DocumentQuota

        self._quota = self._quota or DocumentQuota()
        texts = []
        for found in self._quota.read(kind, data, charset):
            if found.kind == "text":
                texts.append(found.text)
            elif found.kind == "html":
                self._pages.append(found.text)
            elif found.kind == "link":
                self.links.append(found.text)
            elif found.kind == "file":
                if found.text:
                    self.attachments.append((f"inside {kind}", found.text, found.size or len(found.data)))
                self._add_inner_file(found.text, found.data)
            elif found.kind == "mail":
                self._add_file("mail", found.data, "")
            elif found.kind == "sign":
                self.signs.add(found.text)
            else:
                self.signs.add(f"{_DOCUMENTS[kind]} {found.text}")
                self.faults.add(f"an attachment ({_DOCUMENTS[kind]}) is {found.text}, so not all of it was read")
        if texts:
            self.texts.append("\n".join(texts))

    def _add_pictures(self, subject: str) -> None:
        from hamwise.message.pictures import is_ornament, leaves_room_for_a_code

        has_room = leaves_room_for_a_code(" ".join([subject, *self.texts]))
        likely = (undo_transfer(body, encoding)[0] for body, encoding, aside in self._pictures if aside or has_room)
        pictures = [data for data in dict.fromkeys(likely) if data and not is_ornament(data)]
        if len(pictures) > limits.PICTURES:
            self.signs.add("picture past the limit")
        for data in limits.both_ends(pictures, limits.PICTURES):
            self._add_document("picture", data, "")

    def _add_pages(self, sources: list[str]) -> None:
        from hamwise.message.html.page import Page, with_bounded_attributes

        if len(sources) > limits.PARTS:
            sources = [*sources[: limits.PARTS], " ".join(sources[limits.PARTS :])]
        most_tags = limits.HTML_TAGS
        if sum(map(len, sources)) > _SHORT_HTML:
            most_tags = max(fair_share(list(map(count_tags, sources)), most_tags), 1000 // len(sources), 16)
            sources = list(map(with_bounded_attributes, sources))
        named = []
        for source in sources:
            page = Page(source, most_tags)
            self.texts.append(page.text)
            self.images += page.images
            for address in page.images:
                if address.startswith("data:image/") and not address.startswith("data:image/svg"):
                    self._pictures.append((address.partition(",")[2].encode(), "base64", False))
            self.links += [address for address, _ in page.links]
            named += [(text, address) for address, text in page.links if "." in text]
            self.signs |= page.signs
            if page.cut_short:
                self._notes.add(
                    f"the HTML is over the limit of {limits.HTML_TAGS} tags, or far too costly to follow: "
                    "its beginning and end were read"
                )
        for text, address in limits.both_ends(list(dict.fromkeys(named)), limits.LINKS):
            if sign := misleading(as_shown(text, self.signs), address):
                self.signs.add(sign)


def _heading(inner: Entity) -> str:
    """What a client shows of a forwarded message's header."""
    sender, subject = (text_of(inner.field(name)) for name in (b"from", b"subject"))
    return f"{sender}\n{untagged(subject)}"


def _has_html_alternative(parts: list[Part], place: int) -> bool:
    neighbours = parts[max(place - 1, 0) : place + 4]
    return any(part.type.media_type == "text/html" and part.within != "multipart/mixed" for part in neighbours)


def _unflowed(text: str) -> str:
    """RFC 3676: under DelSp=yes, a space before a line break joins the lines, even inside a word."""
    return text.replace("\r\n", "\n").replace(" \n", "")
