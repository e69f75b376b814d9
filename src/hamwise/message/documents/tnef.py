"""The body and the files inside Outlook's winmail.dat, by Microsoft's specification MS-OXTNEF.

The one library for it is under the LGPL and refuses a file that was cut short, as a large one is here.
"""

import codecs
from collections.abc import Iterator
from io import BytesIO

from hamwise.message.documents import Finding
from hamwise.message.mime.charsets import decode_text

_SIGNATURE = 0x223E9F78
# Attributes
_CODE_PAGE, _BODY, _PROPERTIES = 0x9007, 0x800C, 0x9003
_FILE_NAME, _FILE_DATA, _FILE_PROPERTIES = 0x8010, 0x800F, 0x9005
# Properties, and their types
_PLAIN, _RICH, _HTML, _HTML_CODE_PAGE, _FILE_OBJECT = 0x1000, 0x1009, 0x1013, 0x3FDE, 0x3701
_OBJECT, _STRING, _UNICODE, _BINARY, _SEVERAL = 0x0D, 0x1E, 0x1F, 0x102, 0x1000
_WIDTHS = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}  # the rest take 4 bytes
_FIRST_NAMED = 0x8000
_GUID_BYTES = 16
_LABELS = {65001: "utf-8", 20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp", 54936: "gb18030"}


class _Stream(BytesIO):
    def number(self, size: int = 4) -> int:
        if len(data := self.read(size)) < size:
            raise ValueError("cut short")
        return int.from_bytes(data, "little")

    def counted(self) -> bytes:
        size = self.number()
        return self.read(size + -size % 4)[:size]


def read(data: bytes, charset: str) -> Iterator[Finding]:
    stream, name = _Stream(data), ""
    if stream.number() != _SIGNATURE:
        raise ValueError("not TNEF")
    stream.read(2)
    while data[stream.tell() : stream.tell() + 9].strip(b"\r\n\0"):
        _level, attribute, _type = stream.number(1), stream.number(2), stream.number(2)
        value = stream.read(stream.number())
        if attribute == _CODE_PAGE:
            charset = _label(value)
        elif attribute == _BODY:
            yield Finding("text", decode_text(value, charset))
        elif attribute == _FILE_NAME:
            name = decode_text(value.rstrip(b"\0"), charset)
        elif attribute == _FILE_DATA:
            yield Finding("file", name, value)
        elif attribute in (_PROPERTIES, _FILE_PROPERTIES):
            yield from _in_properties(value, charset)
        stream.number(2)  # a checksum, which clients ignore


def _in_properties(data: bytes, charset: str) -> Iterator[Finding]:
    html, html_charset = b"", charset
    try:
        for tag, kind, value in _properties(_Stream(data)):
            if tag in (_PLAIN, _HTML) and kind == _UNICODE:
                yield Finding("text" if tag == _PLAIN else "html", codecs.decode(value, "utf-16-le", "replace"))
            elif tag == _PLAIN:
                yield Finding("text", decode_text(value, charset))
            elif tag == _HTML:
                html = value
            elif tag == _HTML_CODE_PAGE:
                html_charset = _label(value)
            elif tag in (_RICH, _FILE_OBJECT):
                yield Finding("file", "", value[_GUID_BYTES:] if kind == _OBJECT else value)
    except ValueError:
        yield Finding("fault", "damaged")
    if html:
        yield Finding("html", decode_text(html, html_charset))


def _properties(stream: _Stream) -> Iterator[tuple[int, int, bytes]]:
    for _ in range(stream.number()):
        kind, tag = stream.number(2), stream.number(2)
        if tag >= _FIRST_NAMED:
            stream.read(_GUID_BYTES)
            if stream.number():
                stream.counted()
            else:
                stream.number()
        several, kind = kind & _SEVERAL, kind & ~_SEVERAL
        is_counted = kind in (_OBJECT, _STRING, _UNICODE, _BINARY)
        width = _WIDTHS.get(kind, 4)
        for _ in range(stream.number() if several or is_counted else 1):
            yield tag, kind, stream.counted() if is_counted else stream.number(width).to_bytes(width, "little")


def _label(code_page: bytes) -> str:
    number = int.from_bytes(code_page[:4], "little")
    return _LABELS.get(number) or (f"iso-8859-{number - 28590}" if 28590 < number < 28606 else f"cp{number}")
