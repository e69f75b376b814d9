"""What a reader sees of a message's body."""

import re

from hamwise.reading import header, limits, mime
from hamwise.reading.encodings import decode_text, undo_transfer
from hamwise.reading.leaks import untagged
from hamwise.reading.links import names_another_host

_SHORT_HTML = 40_000  # characters: too few to be slow, however they are arranged
_UUENCODED = r"(?m)^begin [0-7]{3,4} (.{1,200})\n((?:[!-`]{1,90}\n)++)"


class Content:
    """Limits that the message passes are added to `notes`."""

    def __init__(self, message: header.Entity | str, notes: set[str]) -> None:
        self.texts: list[str] = []
        self.alternatives: list[str] = []  # plain text that a client does not show at once
        self.links: list[str] = []
        self.images: list[str] = []
        self.attachments: list[tuple[str, str, int]] = []  # media type, name, bytes
        self.outline = b""  # the types and encodings of the parts
        self.signs: set[str] = set()
        if isinstance(message, str):
            self._add_text(limits.both_ends(message, limits.PART_BYTES))
            return
        tree = mime.Tree(message, notes)
        if tree.damaged:
            self.signs.add("damaged MIME")
        if message.strays:
            self._add_text(decode_text(message.strays, "utf-8"))
        for inner in tree.forwarded[: limits.PARTS]:
            sender, subject = header.decode(inner.field(b"from")), untagged(header.decode(inner.field(b"subject")))
            self._add_text(f"{sender}\n{subject}\n{decode_text(inner.strays, 'utf-8')}")
        if pages := self._add_parts(tree.parts):
            self._add_pages(pages, notes)

    def _add_parts(self, parts: list[mime.Part]) -> list[str]:
        """Gives the HTML, whose limits are shared between its parts."""
        pages = []
        for place, part in enumerate(parts):
            form = part.form
            self.outline += form.outline + b" "
            if form.is_attachment:
                size = len(part.body) * 3 // 4 if "base64" in form.encoding else len(part.body)
                self.attachments.append((form.media_type, header.decode(form.filename.encode()), size))
            if not form.is_text:
                continue
            data, footer = undo_transfer(part.body, form.encoding)
            is_html = form.media_type == "text/html"
            text = decode_text(data, form.charset or (_charset_in_meta(data) if is_html else ""))
            if is_html:
                pages.append(text)
            elif form.is_set_aside or (part.within == "multipart/alternative" and _has_html_twin(parts, place)):
                self.alternatives.append(text)
            else:
                self._add_text(_unflowed(text) if form.joins_lines else text)
            if footer:
                self._add_text(decode_text(footer, form.charset))
        return pages

    def _add_text(self, text: str) -> None:
        if "`" in text and "begin " in text:
            pieces = re.split(_UUENCODED, text, maxsplit=limits.PARTS)
            for name, data in zip(pieces[1::3], pieces[2::3], strict=True):
                self.attachments.append(("uuencoded", name, len(data) * 3 // 4))
            text = "".join(pieces[::3])
        self.texts.append(text)

    def _add_pages(self, sources: list[str], notes: set[str]) -> None:
        from hamwise.reading.html import Page, with_bounded_attributes

        most_tags = limits.HTML_TAGS
        if sum(map(len, sources)) > _SHORT_HTML:
            most_tags = max(
                limits.fair_share([source.count("<") for source in sources], most_tags), 1000 // len(sources), 16
            )
            sources = list(map(with_bounded_attributes, sources))
        for source in sources:
            page = Page(source, most_tags)
            self.texts.append(page.text)
            self.images += page.images
            self.links += [address for address, _ in page.links]
            if any("." in text and names_another_host(text, address) for address, text in page.links):
                self.signs.add("link text names another host")
            if page.hides_text:
                self.signs.add("hidden text")
            if page.cut_short:
                notes.add(f"the HTML is over the limit of {limits.HTML_TAGS} tags: its beginning and end were read")


def _has_html_twin(parts: list[mime.Part], place: int) -> bool:
    neighbours = parts[max(place - 1, 0) : place + 4]
    return any(part.form.media_type == "text/html" and part.within != "multipart/mixed" for part in neighbours)


def _charset_in_meta(page: bytes) -> str:
    found = re.search(rb"""(?i)<meta[^<>]{0,200}?charset=["']?([\w-]{1,40})""", page[:2000])
    return found[1].decode() if found and not found[1].lower().startswith(b"utf-16") else ""


def _unflowed(text: str) -> str:
    """RFC 3676: under DelSp=yes, a space before a line break joins the lines, even inside a word."""
    return text.replace("\r\n", "\n").replace(" \n", "")
