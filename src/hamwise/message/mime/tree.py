"""A message's MIME tree as a flat list of parts. Where the tree is damaged, the text is salvaged without it."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from hamwise.kernel.native import places
from hamwise.message import limits
from hamwise.message.mime import sniff
from hamwise.message.mime.entity import Entity
from hamwise.message.mime.part_type import PartType, part_type_of
from hamwise.message.mime.transfer import undo_transfer

if TYPE_CHECKING:
    from fast_mail_parser import PyLazyMimePart

# The library refuses damaged base64 and drops 8-bit text from quoted-printable, both of which clients show.
# With a dot after the field's name, it hands bodies over as they stand.
_TO_MASK, _TO_UNMASK = b"\ncontent-transfer-encoding:", b"\ncontent-transfer-encoding.:"
_MASKED = "content-transfer-encoding."
_ANY_BOUNDARY = rb"\n--[^\s]{1,200}+[ \t]*+(?=\n)"
_HEAD_BYTES = 76  # a line of base64
_part_type = lru_cache(maxsize=256)(PartType)  # the leaves of most mail are alike
_SMALL_BODY = 20_000  # bytes: too few to be slow, however they are nested


class Part:
    __slots__ = ("body", "type", "within")

    def __init__(self, part_type: PartType, body: bytes, within: str) -> None:
        self.type = part_type
        self.body = body  # still transfer-encoded
        self.within = within  # the media type of the container

    def kind(self) -> sniff.Kind | None:
        head = undo_transfer(self.body[:_HEAD_BYTES], self.type.encoding)[0]
        return sniff.kind_of(self.type.media_type, self.type.filename, head)


class Tree:
    """The parts of one message, containers included, in reading order. A limit that it passes is added to `notes`."""

    def __init__(self, message: Entity, notes: set[str], *, opens_forwarded: bool = True) -> None:
        self.parts: list[Part] = []
        self.forwarded: list[Entity] = []
        self.damaged = False
        self._notes, self._opens_forwarded = notes, opens_forwarded
        self._bytes_left = 4 * limits.ALL_PARTS_BYTES  # each level of forwarding is parsed again
        self._add_message(message, 0)

    def _add_message(self, message: Entity, depth: int) -> None:
        part = Part(part_type_of(message), message.body, "")
        if not part.type.is_multipart:
            self._add(part, depth)
        elif not self._add_multipart(part, depth):
            self._salvage(part)

    def _add_multipart(self, part: Part, depth: int) -> bool:
        import fast_mail_parser

        if len(part.body) > _SMALL_BODY and _is_too_intricate(part.body):
            self._notes.add("the MIME structure is too large to follow, so its parts were read one by one")
            return False
        source = b"Content-Type: %s\n\n%s" % (part.type.content_type.encode(), _ended(part.body, _TO_MASK, b".:"))
        found: list[Part] = []
        try:
            whole = self._flatten(fast_mail_parser.parse_email_tree(source, mode="lazy"), "", depth, found)
        except fast_mail_parser.MimeStructureError:
            whole = self._too_deep()
        except fast_mail_parser.ParseError:
            whole = False
        # With no opening boundary, the library takes all of the text for a preamble.
        whole = whole and (any(leaf.body for leaf in found) or part.body.lstrip().startswith(b"--"))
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
        content_type, filename = fields.get("content-type", node.content_type), node.filename[: limits.FIELD_BYTES]
        part_type = _part_type(content_type, fields.get(_MASKED, ""), filename, fields.get("content-disposition", ""))
        if (body := node.content) is not None:
            may_be_mail = part_type.is_forwarded or (part_type.is_file and "base64" not in part_type.encoding)
            found.append(Part(part_type, _ended(body, _TO_UNMASK, b":") if may_be_mail else body, within))
            return True
        found.append(Part(part_type, b"", within))
        children, within = node.children, part_type.media_type
        return bool(children) and all(self._flatten(child, within, depth + 1, found) for child in children)

    def _salvage(self, container: Part) -> None:
        """Take every line that looks like a boundary for one, whatever was declared."""
        self.damaged = True
        self.parts.append(Part(container.type, b"", container.within))
        within = container.type.media_type
        for piece in self._bounded(list(filter(bytes.strip, re.split(_ANY_BOUNDARY, b"\n%s\n" % container.body)))):
            entity = Entity(piece[1:])
            if (part_type := part_type_of(entity)).is_forwarded and not self._opens_forwarded:
                self.parts.append(Part(part_type, entity.body, within))
                continue
            if part_type.is_forwarded:
                entity = self._open_forwarded(part_type, entity.body)
                part_type = part_type_of(entity)
            elif not any(name.startswith(b"content-") for name in entity.names):
                entity.strays, entity.body = b"", piece
            if part_type.is_multipart:
                within = part_type.media_type
            body = b"%s\n%s" % (entity.strays, entity.body) if entity.strays else entity.body
            if body.strip():
                is_container = part_type.is_multipart or part_type.is_forwarded
                self.parts.append(Part(PartType("text/plain") if is_container else part_type, body, within))

    def _add(self, part: Part, depth: int) -> None:
        self.parts.append(part)
        if not (part.type.is_forwarded and self._opens_forwarded):
            return
        self._bytes_left -= len(part.body) + limits.ALL_PARTS_BYTES // limits.PARTS
        if depth < limits.DEPTH and self._bytes_left > 0:
            self._add_message(self._open_forwarded(part.type, part.body), depth + 1)
        else:
            self._too_deep()
            self.parts.append(Part(PartType("text/plain", part.type.encoding), part.body, part.within))

    def _open_forwarded(self, part_type: PartType, body: bytes) -> Entity:
        self.forwarded.append(Entity(undo_transfer(body, part_type.encoding)[0].replace(b"\r\n", b"\n")))
        return self.forwarded[-1]

    def _bounded(self, parts: list[limits.Item]) -> list[limits.Item]:
        room = max(limits.PARTS - len(self.parts), 2)
        if len(parts) > room:
            self._notes.add(f"of more than {limits.PARTS} parts, the first and last were read")
        return limits.both_ends(parts, room)

    def _too_deep(self) -> bool:
        self._notes.add(f"nesting deeper than {limits.DEPTH} levels was not followed; its text was still read")
        return False


def _is_too_intricate(body: bytes) -> bool:
    """The library's time is the depth times the size, and its memory follows the number of parts."""
    most_containers, most_parts = 8 * limits.ALL_PARTS_BYTES // len(body), 20 * limits.PARTS
    containers = sum(len(places(body, name, most_containers + 1)) for name in (b"multipart/", b"message/"))
    return containers > most_containers or len(places(body, b"\n--", most_parts + 1)) > most_parts


def _ended(body: bytes, name: bytes, ending: bytes) -> bytes:
    """With `ending` in place of the marks after each field of this name."""
    starts = places(body, name)
    ends = [start + len(name.rstrip(b".:")) for start in starts]
    bounds = zip([0, *(start + len(name) for start in starts)], [*ends, len(body)], strict=True)
    return ending.join([body[start:end] for start, end in bounds])
