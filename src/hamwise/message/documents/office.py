"""The links and first text of Word, Excel and PowerPoint files, and of their OpenDocument kin."""

import re
from collections.abc import Generator, Iterator

from hamwise.message import limits
from hamwise.message.documents import Finding
from hamwise.message.documents.markup import events
from hamwise.message.documents.zipped import Zipped

# In the order of reading. The main part may have any name, so all others that are not known to be unseen come last.
_TEXT_PARTS = (
    r"word/document\d*\.xml|content\.xml|xl/sharedstrings\.xml|ppt/slides/[^/]+\.xml",
    r"word/(?:header|footer|footnotes|endnotes)\d*\.xml|xl/(?:worksheets|drawings)/[^/]+\.xml|visio/pages/.+\.xml",
    r"(?!.*(?:props|theme|style|setting|font|numbering|layout|master|custom|meta|comment|notes|chain|glossary)).+\.xml",
)
_ENDS_A_WORD = frozenset("p h br cr tab s line-break si c tc table-cell Text".split())
_HOLDS_TEXT = frozenset("t p h span a Text".split())
_HOLDS_A_FIELD = ("instrText", "f")
_ADDRESS = r"(?i)https?://[^\s\"<>]{1,2000}"
_SMALLEST_READABLE = 5  # half points


def read(data: bytes, charset: str) -> Iterator[Finding]:
    if not data.startswith(b"PK"):
        from hamwise.message.documents import binary_office

        yield from binary_office.read(data, charset)
        return
    package = Zipped(data)
    if not package.is_office:
        from hamwise.message.documents import archive

        yield from archive.read(data, charset)
        return
    room = limits.DOCUMENT_TEXT_LENGTH
    members = sorted(package.members, key=lambda member: (_rank(member.filename), len(member.filename)))
    for member in members[: limits.PARTS]:
        name = member.filename.lower()
        if name.endswith("vbaproject.bin") or name.startswith("basic/"):
            yield Finding("sign", "Office file with macros")
        elif not name.endswith((".xml", ".rels")):
            if "thumbnail" not in name and (file := package.file(member, "")).data:
                yield file
        elif name.endswith(".rels") or (room > 0 and _rank(name) <= len(_TEXT_PARTS)):
            source = package.unpack(member, limits.UNPACKED_BYTES // 2)
            room = yield from _in_part(source, room, package.faults)
    yield from package.unread()


def _rank(name: str) -> int:
    name = name.lower()
    ranks = (rank for rank, pattern in enumerate(_TEXT_PARTS, 1) if re.fullmatch(pattern, name))
    return 0 if name.endswith(".rels") else next(ranks, len(_TEXT_PARTS) + 1)


def _in_part(source: bytes, room: int, faults: set[str]) -> Generator[Finding, None, int]:
    """Gives what is left of `room`, the characters of text that are still wanted."""
    pieces, fields, open_tags = [" "], [], [""]
    hidden, wants_text = False, room > 0
    try:
        for kind, value, attributes in events(source):
            if kind == "start":
                if value == "r" or (open_tags[-2:] == ["r", "rPr"] and _hides(value, attributes)):
                    hidden = value != "r"
                open_tags.append(value)
                if attributes.get("TargetMode") == "External" or "://" in attributes.get("href", ""):
                    yield Finding("link", attributes.get("Target") or attributes.get("href", ""))
                fields.append(attributes.get("instr") or attributes.get("formula", ""))
            elif kind == "end":
                hidden &= open_tags.pop() != "r"
                if value in _ENDS_A_WORD:
                    fields.append(" ")
                    pieces.append(" ")
            elif open_tags[-1] in _HOLDS_A_FIELD:
                fields.append(value)
            elif open_tags[-1] in _HOLDS_TEXT and hidden:
                yield Finding("sign", "hidden text")
            elif open_tags[-1] in _HOLDS_TEXT:
                pieces.append(re.sub(r"\s+", " ", value)[:room])
                room -= len(pieces[-1].strip())
                if wants_text and room <= 0:
                    break
    except ValueError:
        faults.add("oversized" if "oversized" in faults else "damaged")
    yield from (Finding("link", address) for address in re.findall(_ADDRESS, "".join(fields)))
    yield Finding("text", " ".join("".join(pieces).split()))
    return room


def _hides(tag: str, attributes: dict[str, str]) -> bool:
    """Whether this property of a run of Word's text keeps it from being seen."""
    value = attributes.get("val", "")
    if tag == "sz":
        return value in map(str, range(_SMALLEST_READABLE))
    return tag == "vanish" and value not in ("0", "false", "off")
