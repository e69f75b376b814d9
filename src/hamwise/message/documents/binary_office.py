"""Office's formats of before 2007, by Microsoft's specifications MS-DOC, MS-XLS and MS-PPT.

A newer file that has a password is kept in the same container.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from struct import unpack_from

from olefile import OleFileIO

from hamwise.message import limits
from hamwise.message.documents import Finding

_WIDE_ADDRESS = rb"h\0t\0t\0p\0(?:s\0)?:\0/\0/\0(?:[!#-~]\0){1,2000}"
_FIELD = r"\x13([^\x13-\x15]*+)[\x14\x15]"  # its instruction, which is not shown
_WORD_ENCRYPTED, _WORD_SECOND_TABLE, _WORD_NARROW = 0x100, 0x200, 1 << 30
_EXCEL_PASSWORD, _EXCEL_STRINGS = 0x2F, 0xFC
_SLIDE_MASTER, _SLIDE_WIDE_TEXT, _SLIDE_NARROW_TEXT = 0x3F8, 0xFA0, 0xFA8


def read(data: bytes, charset: str) -> Iterator[Finding]:
    container = OleFileIO(BytesIO(data))
    if any(map(container.exists, ("Macros", "_VBA_PROJECT_CUR"))):
        yield Finding("sign", "Office file with macros")
    if any(map(container.exists, ("EncryptedPackage", "EncryptedSummary"))):
        yield Finding("fault", "encrypted")
        return
    for address in re.findall(_WIDE_ADDRESS, data)[: limits.LINKS]:
        if not address.startswith("http://schemas.".encode("utf-16-le")):
            yield Finding("link", address.decode("utf-16-le"))
    if container.exists("WordDocument"):
        yield from _word(container)
    elif container.exists("Workbook"):
        yield from excel(container.openstream("Workbook").read())
    elif container.exists("PowerPoint Document"):
        yield from powerpoint(container.openstream("PowerPoint Document").read())


def _word(container: OleFileIO) -> Iterator[Finding]:
    stream = container.openstream("WordDocument").read()
    (flags,) = unpack_from("<H", stream, 0xA)
    if flags & _WORD_ENCRYPTED:
        yield Finding("fault", "encrypted")
    else:
        yield from word(stream, container.openstream("1Table" if flags & _WORD_SECOND_TABLE else "0Table").read())


def word(stream: bytes, table: bytes) -> Iterator[Finding]:
    """The text is in pieces, which the table lists."""
    (at,) = unpack_from("<I", stream, 0x1A2)
    while table[at] == 1:  # formatting
        at += 3 + unpack_from("<H", table, at + 1)[0]
    count = (unpack_from("<I", table, at + 1)[0] - 4) // 12
    text = ""
    for number in range(count):
        first, last = unpack_from("<II", table, at + 5 + 4 * number)
        (place,) = unpack_from("<I", table, at + 11 + 4 * count + 8 * number)
        is_wide = not place & _WORD_NARROW
        length = min(last - first, limits.TEXT_LENGTH - len(text))
        text += _characters(stream, place if is_wide else (place - _WORD_NARROW) // 2, length, is_wide)
    for address in re.findall(r"https?://[^\s\"]+", " ".join(re.findall(_FIELD, text))):
        yield Finding("link", address)
    yield _first_text([re.sub(_FIELD, " ", text)])


def excel(stream: bytes) -> Iterator[Finding]:
    """The first record of the strings that cells share, which holds up to 8 KiB."""
    at = kind = size = 0
    while kind not in (_EXCEL_PASSWORD, _EXCEL_STRINGS) and at + size + 4 <= len(stream):
        at += size + 4
        kind, size = unpack_from("<HH", stream, at - 4)
    if kind == _EXCEL_PASSWORD:
        yield Finding("fault", "encrypted")
    elif kind == _EXCEL_STRINGS:
        record, at, texts = stream[at : at + size], 8, []
        while at + 3 <= len(record):
            length, flags = unpack_from("<HB", record, at)
            is_wide, runs_end = flags & 1, at + 3 + (2 if flags & 8 else 0)
            start = runs_end + (4 if flags & 4 else 0)
            runs, phonetic = (
                int.from_bytes(part, "little") for part in (record[at + 3 : runs_end], record[runs_end:start])
            )
            texts.append(_characters(record, start, length, is_wide))
            at = start + (length << is_wide) + 4 * runs + phonetic
        yield _first_text(texts)


def powerpoint(stream: bytes) -> Iterator[Finding]:
    at, texts = 0, []
    while at + 8 <= len(stream):
        version, kind, size = unpack_from("<HHI", stream, at)
        at += 8
        if kind in (_SLIDE_WIDE_TEXT, _SLIDE_NARROW_TEXT):
            is_wide = kind == _SLIDE_WIDE_TEXT
            texts.append(_characters(stream, at, size >> is_wide, is_wide))
        if version & 15 != 15 or kind == _SLIDE_MASTER:  # any other holds further records
            at += size
    yield _first_text(texts)


def _characters(data: bytes, start: int, length: int, is_wide: bool) -> str:
    return data[start : start + (max(length, 0) << is_wide)].decode("utf-16-le" if is_wide else "cp1252", "replace")


def _first_text(texts: list[str]) -> Finding:
    return Finding("text", re.sub(r"[\0- ]+", " ", " ".join(texts))[: limits.DOCUMENT_TEXT_LENGTH])
