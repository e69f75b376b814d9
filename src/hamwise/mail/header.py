"""Splitting a message into header fields and body, and decoding the fields."""

import re
from binascii import a2b_qp
from functools import lru_cache
from itertools import repeat

from hamwise.mail.encodings import decode_base64, decode_text

Fields = list[tuple[bytes, bytes]]  # lower-case name, raw value

_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\n*+(?=From |[A-Z][\w-]{1,40}: ))?(?:>?From [^\n:]*+:\d\d[^\n]*+\n)*+")
_FIELD = re.compile(rb"^([!-9;-~]{1,200}+)[ \t]*+:(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_NAME = re.compile(rb"[!-9;-~]{1,200}+[ \t]{0,9}")
_ENCODED_WORD = re.compile(rb"=\?([\w.:-]{1,40})(?:\*[\w-]{0,20})?\?([bBqQ])\?([^?]*+)\?=")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_SHOWN_BYTES = 1 << 16
_MAIL_FIELDS = frozenset(
    b"from to cc subject date received return-path message-id mime-version content-type "
    b"content-transfer-encoding content-disposition delivered-to reply-to sender".split()
)


def split(raw: bytes) -> tuple[Fields, bytes, bytes]:
    """A message with LF line endings as its fields, the header's lines that are no field, and its body."""
    start = _START.match(raw).end()  # type: ignore[union-attr]
    if raw.startswith(b"\n", start):
        return [], b"", raw[start + 1 :]
    end = raw.find(b"\n\n", start)
    if end < 0:
        end = len(raw)
    lines = raw[start:end].replace(b"\n\t", b" ").replace(b"\n ", b" ").split(b"\n")
    parted = map(bytes.partition, lines, repeat(b":"))
    fields = [(name, value) for before, colon, value in parted if colon and (name := _field_name(before[:256]))]
    strays = b""
    if len(fields) < len(lines):
        strays = b"\n".join(
            line for line in lines if b":" not in line or not _field_name(line.partition(b":")[0][:256])
        )
    # A note with no header may still have a colon in its first lines.
    if (strays or end >= len(raw) - 2) and not any(name in _MAIL_FIELDS or name[:2] == b"x-" for name, _ in fields):
        return [], b"", raw[start:]
    return fields, strays, raw[end + 2 :]


@lru_cache(maxsize=1024)
def _field_name(text: bytes) -> bytes:
    return text.rstrip().lower() if _NAME.fullmatch(text) else b""


def first(fields: Fields, name: bytes) -> bytes:
    for field_name, value in fields:
        if field_name == name:
            return value
    return b""


def shown(raw: bytes, name: bytes) -> str:
    """One field of a message as a mail client shows it, without the cost of splitting them all."""
    top = b"\n" + raw[: header_end(raw[:_SHOWN_BYTES])]
    start = top.lower().find(b"\n%s:" % name)
    found = _FIELD.match(top, start + 1) if start >= 0 else None
    return decode(found[2][:1000]) if found else ""


def header_end(raw: bytes) -> int:
    """Where the blank line after the header begins, with either line ending; the length if there is none."""
    if raw.startswith((b"\n", b"\r\n")):
        return 0
    blank = _BLANK_LINE.search(raw)
    return blank.start() + 1 if blank else len(raw)


def decode(value: bytes) -> str:
    """A field's text. Raw bytes are UTF-8 (RFC 6532), and encoded words (RFC 2047) count wherever they stand."""
    if b"=?" not in value:
        return " ".join(value.decode(errors="replace").split())
    pieces = _ENCODED_WORD.split(value)
    runs = [(b"utf-8", [pieces[0]])]
    for charset, scheme, encoded, after in zip(pieces[1::4], pieces[2::4], pieces[3::4], pieces[4::4], strict=True):
        data = decode_base64(b"".join(encoded.split())) if scheme in b"bB" else a2b_qp(encoded, header=True)
        if len(runs) > 1 and not runs[-1][1][0].strip():
            runs.pop()  # space between encoded words is not shown
        if runs[-1][0] == charset.lower():
            runs[-1][1].append(data)  # some senders split a character between two words
        else:
            runs.append((charset.lower(), [data]))
        runs.append((b"utf-8", [after]))
    return " ".join("".join(decode_text(b"".join(data), charset.decode()) for charset, data in runs).split())
