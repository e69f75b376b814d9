"""A message's MIME tree as a flat list of parts. Where the tree is damaged, the text is salvaged without it."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from hamwise.mail import header, limits
from hamwise.mail.encodings import undo_transfer

if TYPE_CHECKING:
    from fast_mail_parser import PyLazyMimePart

# The library refuses damaged base64 and drops 8-bit text from quoted-printable, both of which clients show.
# With a dot after the field's name, it hands bodies over as they stand.
_TO_MASK = rb"(?i):(?<=\ncontent-transfer-encoding:)"
_TO_UNMASK = rb"(?i)\.:(?<=\ncontent-transfer-encoding\.:)"
_MASKED = "content-transfer-encoding."
_MEDIA_TYPE = re.compile(r"\s*([\w.+-]{1,40}/[\w.+-]{1,80})")
_CONTAINER = rb"(?i)/(?:(?<=multipart/)|(?<=message/))"
_ANY_BOUNDARY = rb"\n--[^\s]{1,200}+[ \t]*+(?=\n)"
_FORWARDED = ("message/rfc822", "message/global")


class Part(NamedTuple):
    media_type: str
    parameters: str  # the whole Content-Type field
    encoding: str
    filename: str
    body: bytes  # still transfer-encoded
    within: str  # the media type of the container

    def decoded(self) -> tuple[bytes, bytes]:
        return undo_transfer(self.body, self.encoding)

    @property
    def charset(self) -> str:
        return parameter(self.parameters, "charset")


@lru_cache(maxsize=256)
def parameter(field: str, name: str) -> str:
    found = re.search(rf"""(?i)\b{name}\*?\s*=\s*(?:"([^"]*)|'?([^\s;']*))""", field) if "=" in field else None
    return (found[1] or found[2] or "") if found else ""


@lru_cache(maxsize=256)
def media_type(field: str) -> str:
    found = _MEDIA_TYPE.match(field)
    return found[1].lower() if found else "text/plain"


class Tree:
    """Collects the parts of one message, containers included, in reading order."""

    def __init__(self, notes: set[str]) -> None:
        self.parts: list[Part] = []
        self.forwarded: list[header.Fields] = []
        self.damaged = False
        self._notes = notes
        self._bytes_left = 4 * limits.ALL_PARTS_BYTES  # each level of forwarding is parsed again

    def add_message(self, fields: header.Fields, body: bytes, depth: int = 0) -> None:
        part = _part(fields, body, "")
        if not part.media_type.startswith("multipart/"):
            self._add(part, depth)
        elif not self._add_multipart(part, depth):
            self._salvage(part)

    def _add_multipart(self, part: Part, depth: int) -> bool:
        import fast_mail_parser

        # The library's time is the depth times the size, and its memory follows the number of parts.
        containers = len(re.findall(_CONTAINER, part.body))
        if containers * len(part.body) > 8 * limits.ALL_PARTS_BYTES or part.body.count(b"\n--") > 20 * limits.PARTS:
            self._notes.add("the MIME structure is too large to follow, so its parts were read one by one")
            return False
        body = re.sub(_TO_MASK, b".:", part.body)
        source = b"Content-Type: %s\n\n%s" % (part.parameters.encode(), body)
        found: list[Part] = []
        try:
            whole = self._flatten(fast_mail_parser.parse_email_tree(source, mode="lazy"), "", depth, found)
        except fast_mail_parser.MimeStructureError:
            whole = self._too_deep()
        except fast_mail_parser.ParseError:
            whole = False
        if whole:
            for leaf in self._bounded(found):
                self._add(leaf, depth)
        return whole

    def _flatten(self, node: "PyLazyMimePart", within: str, depth: int, found: list[Part]) -> bool:
        """False if the library lost some text: a part with no header, or a boundary that never appears."""
        if depth > limits.DEPTH:
            return self._too_deep()
        fields = {name.lower(): values[0][: limits.FIELD_BYTES] for name, values in node.headers.items()}
        if any(" " in name or not (value or "-" in name) for name, value in fields.items()):
            return False
        kind, body = media_type(node.content_type), node.content
        if body and b".:" in body:
            body = re.sub(_TO_UNMASK, b":", body)
        encoding = fields.get(_MASKED, "").lower()
        filename = node.filename[: limits.FIELD_BYTES]
        found.append(Part(kind, fields.get("content-type", ""), encoding, filename, body or b"", within))
        if body is not None:
            return True
        return bool(node.children) and all(self._flatten(child, kind, depth + 1, found) for child in node.children)

    def _salvage(self, container: Part) -> None:
        """Take every line that looks like a boundary for one, whatever was declared."""
        self.damaged = True
        self.parts.append(container._replace(body=b""))
        within = container.media_type
        for piece in self._bounded(list(filter(bytes.strip, re.split(_ANY_BOUNDARY, b"\n%s\n" % container.body)))):
            fields, strays, body = header.split(piece[1:])
            part = _part(fields, body, within)
            if part.media_type in _FORWARDED:
                fields, strays, body = header.split(part.decoded()[0])
                self.forwarded.append(fields)
                part = _part(fields, body, within)
            if part.media_type.startswith("multipart/"):
                within = part.media_type
            if part.media_type.startswith(("multipart/", *_FORWARDED)):
                part = part._replace(media_type="text/plain")
            elif not any(name.startswith(b"content-") for name, _ in fields):
                part = part._replace(body=piece)
            elif strays:
                part = part._replace(body=b"%s\n%s" % (strays, body))
            if part.body.strip():
                self.parts.append(part)

    def _add(self, part: Part, depth: int) -> None:
        self.parts.append(part)
        if part.media_type not in _FORWARDED:
            return
        self._bytes_left -= len(part.body) + limits.ALL_PARTS_BYTES // limits.PARTS
        fields, strays, body = header.split(part.decoded()[0].replace(b"\r\n", b"\n"))
        self.forwarded.append(fields)
        if depth < limits.DEPTH and self._bytes_left > 0:
            self.add_message(fields, body or strays, depth + 1)
        else:
            self._too_deep()
            self.parts.append(part._replace(media_type="text/plain"))

    def _bounded(self, parts: list[limits.Item]) -> list[limits.Item]:
        room = max(limits.PARTS - len(self.parts), 2)
        if len(parts) <= room:
            return parts
        self._notes.add(f"of more than {limits.PARTS} parts, the first and last were read")
        return limits.both_ends(parts, room)

    def _too_deep(self) -> bool:
        self._notes.add(f"nesting deeper than {limits.DEPTH} levels was not followed; its text was still read")
        return False


def _part(fields: header.Fields, body: bytes, within: str) -> Part:
    values = dict(reversed(fields))
    content_type = values.get(b"content-type", b"")[: limits.FIELD_BYTES]
    disposition = values.get(b"content-disposition", b"")[: limits.FIELD_BYTES]
    encoding = values.get(b"content-transfer-encoding", b"")[:40].decode(errors="replace").lower()
    filename = _filename(content_type, disposition) if b"name" in (content_type + disposition).lower() else ""
    parameters = content_type.decode(errors="replace")
    return Part(media_type(parameters), parameters, encoding, filename, body, within)


def _filename(content_type: bytes, disposition: bytes) -> str:
    import fast_mail_parser

    lines = b"Content-Type:%s\nContent-Disposition:%s\n" % (content_type, disposition)
    try:
        return fast_mail_parser.parse_email_tree(lines + b"\n", mode="metadata").filename
    except fast_mail_parser.ParseError:
        return ""
