"""What a reader sees of a message's body."""

import re

from hamwise.mail import header, limits, mime
from hamwise.mail.encodings import decode_text
from hamwise.mail.message import Opened

_URL = re.compile(r"://[^\s<>\"']{1,500}")
_HOST = re.compile(r"://(?:[^\s/?#\\@]*+@)*+([^\s/?#\\:]*+)")
_SHORT_HTML = 40_000  # characters: too few to be slow, however they are arranged
_UUENCODED = r"(?m)^begin [0-7]{3,4} (.{1,200})\n((?:[!-`]{1,90}\n)++)"


class Content:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self.alternatives: list[str] = []  # plain text that a client passes over in favour of the HTML
        self.links: list[str] = []
        self.images: list[str] = []
        self.attachments: list[tuple[str, str, int]] = []  # media type, name, bytes
        self.structure: list[str] = []
        self.signs: set[str] = set()

    def add_text(self, text: str) -> None:
        if "\nbegin " in text or text.startswith("begin "):
            pieces = re.split(_UUENCODED, text, maxsplit=limits.PARTS)
            for name, data in zip(pieces[1::3], pieces[2::3], strict=True):
                self.attachments.append(("uuencoded", name, len(data) * 3 // 4))
            text = "".join(pieces[::3])
        self.texts.append(text)
        self.links += _URL.findall(text)

    def add_page(self, source: str, most_tags: int, notes: set[str], *, long: bool) -> None:
        from hamwise.mail.html import Page, with_bounded_attributes

        page = Page(with_bounded_attributes(source) if long else source, most_tags)
        self.add_text(page.text)
        self.images += page.images
        for address, text in page.links:
            self.links.append(address)
            if "." in text and _names_another_host(text, address):
                self.signs.add("link text names another host")
        if page.hides_text:
            self.signs.add("hidden text")
        if page.cut_short:
            notes.add(f"the HTML is over the limit of {limits.HTML_TAGS} tags: its beginning and end were read")


def read_body(message: Opened) -> Content:
    tree = mime.Tree(message.notes)
    tree.add_message(message.fields, message.body)
    content = Content()
    if tree.damaged:
        content.signs.add("damaged MIME")
    if message.strays:
        content.add_text(decode_text(message.strays, "utf-8"))
    for fields in tree.forwarded[: limits.PARTS]:
        shown = (header.first(fields, name)[: limits.FIELD_BYTES] for name in (b"from", b"subject"))
        content.add_text(" ".join(map(header.decode, shown)))
    pages: list[str] = []
    for place, part in enumerate(tree.parts):
        content.structure += part.media_type, part.charset[:40], part.encoding.strip()[:40]
        is_text = part.media_type.startswith("text/") or part.media_type == "message/delivery-status"
        if part.filename or not (is_text or part.media_type.startswith(("multipart/", "message/"))):
            size = len(part.body) * 3 // 4 if "base64" in part.encoding else len(part.body)
            content.attachments.append((part.media_type, header.decode(part.filename.encode()), size))
        if not is_text:
            continue
        data, footer = part.decoded()
        text = decode_text(data, part.charset)
        if part.media_type == "text/html":
            pages.append(text)
        elif part.within == "multipart/alternative" and _has_html_twin(tree.parts, place):
            content.alternatives.append(text)
        else:
            content.add_text(_unflowed(text) if mime.parameter(part.parameters, "delsp").lower() == "yes" else text)
        if footer:
            content.add_text(decode_text(footer, part.charset))
    if pages:
        tags = [page.count("<") for page in pages]
        most_tags = max(limits.fair_share(tags, limits.HTML_TAGS), 16)
        long = sum(map(len, pages)) > _SHORT_HTML
        for page in pages:
            content.add_page(page, most_tags, message.notes, long=long)
    return content


def _has_html_twin(parts: list[mime.Part], place: int) -> bool:
    neighbours = parts[max(place - 1, 0) : place + 4]
    return any(part.media_type == "text/html" and part.within != "multipart/mixed" for part in neighbours)


def _unflowed(text: str) -> str:
    """RFC 3676: under DelSp=yes, a space before a line break joins the lines, even inside a word."""
    return text.replace("\r\n", "\n").replace(" \n", "")


def hosts_in(addresses: str) -> list[str]:
    return _HOST.findall(addresses)


def _names_another_host(text: str, address: str) -> bool:
    named = re.search(r"(?i)(?:://|\bwww\.|^\s*(?=\S+\s*$))((?:[\w-]{1,63}\.){1,6}[a-z]{2,20})(?![\w@-])", text)
    host = "".join(hosts_in(address[:500])[:1]).lower().rstrip(".")
    if not named or not host:
        return False
    shown = named[1].lower().removeprefix("www.")
    return not (f".{host}".endswith(f".{shown}") or shown.endswith(f".{host.removeprefix('www.')}"))
