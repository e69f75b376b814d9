"""Putting our header fields on a message. Every other byte stays as it is."""

import re
from collections.abc import Iterable, Mapping
from itertools import repeat

from hamwise.message.mime.header import header_end
from hamwise.results import Filing, Result

VERDICT_FIELD = "X-Hamwise"
REASON_FIELD = "X-Hamwise-Reason"
FOLDER_FIELD = "X-Hamwise-Folder"
_OURS = tuple(name.lower() for name in (VERDICT_FIELD, REASON_FIELD, FOLDER_FIELD))


def verdict_value(verdict: str, probability: float) -> str:
    return f"{verdict}; probability={probability:.4f}"


def stamp(raw: bytes, fields: Mapping[str, str], *, also_drop: Iterable[str] = ()) -> bytes:
    """The message with `fields` first in its header, and without incoming fields of those names, or any of ours."""
    start = raw.find(b"\n") + 1 if raw.startswith(b"From ") else 3 if raw.startswith(b"\xef\xbb\xbf") else 0
    end = max(header_end(raw), start)
    # An envelope line may end otherwise than the message does.
    line_end = raw.find(b"\n", start)
    newline = "\r\n" if raw.endswith(b"\r\n", 0, line_end + 1 or start) else "\n"
    # Ours must not adopt a stray folded line at the top, or a sender could write into it.
    if raw.startswith((b" ", b"\t"), start):
        start = re.compile(rb"(?:[ \t][^\n]*+\n)*+").match(raw, start, end).end()  # type: ignore[union-attr]
    kept = raw[start:end]
    lower = kept.lower()
    unwanted = {name.lower().encode() for name in (*fields, *also_drop, *_OURS)}
    if incoming := [re.escape(name) for name in sorted(unwanted) if name in lower]:
        kept = _without(kept, rb"(?im)^(?:(?:%s)[ \t]*+:[^\n]*+(?:\n[ \t][^\n]*+)*+\n?)++" % b"|".join(incoming))
    ours = "".join(f"{name}: {value}{newline}" for name, value in fields.items())
    return b"".join((raw[:start], ours.encode(), kept, memoryview(raw)[end:]))


def _without(header: bytes, unwanted: bytes) -> bytes:
    """As re.sub would, but without holding a list of a million pieces if the header has them."""
    kept, position = bytearray(), 0
    for found in re.finditer(unwanted, header):
        kept += header[position : found.start()]
        position = found.end()
    kept += header[position:]
    return bytes(kept)


def folder_fields(result: Result, filing: Filing | None) -> dict[str, str]:
    """The field that names a message's folder, if it is to be moved to one. Sieve decodes any name to what it was."""
    name = filing.destination if filing and result.verdict != "spam" else None
    if name is None:
        return {}
    if name.isascii() and name.isprintable() and name == " ".join(name.split()) and "=?" not in name:
        return {FOLDER_FIELD: name}
    from email.charset import BASE64, Charset

    charset = Charset("utf-8")
    charset.header_encoding = BASE64
    return {FOLDER_FIELD: " ".join(map(str, charset.header_encode_lines(name, repeat(75))))}  # RFC 2047's longest word
