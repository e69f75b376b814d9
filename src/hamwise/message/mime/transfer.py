"""Undoing transfer encodings as leniently as mail clients do."""

import re
from binascii import a2b_base64, a2b_qp

from hamwise.kernel.native import has_any

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_MOST_LINES = 50_000  # a part at the size limit has 28,000 of the usual length
_NOT_BASE64 = bytes(set(range(256)) - {*_ALPHABET, *b"="})


def decode_base64(data: bytes) -> bytes:
    """Decode whatever is there: stray characters are skipped, and padding may be missing or come midway."""
    runs = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs if run)


def undo_transfer(body: bytes, encoding: str) -> tuple[bytes, bytes]:
    """The decoded body, and any plain text that stands in it undecoded, such as a mailing list's footer."""
    if "quoted-printable" in encoding:
        is_padded = has_any(body, (b" \n", b"\t\n"))
        return a2b_qp(re.sub(rb"=[ \t]++\n", b"=\n", body) if is_padded else body), b""
    if "base64" not in encoding:
        return body, b""
    if not body.translate(None, _ALPHABET + b"=\n") and b"\n\n" not in body.strip():
        return decode_base64(body), b""
    encoded: list[bytes] = []
    plain: list[bytes] = []
    in_footer = False
    for line in filter(None, map(bytes.strip, body.split(b"\n", _MOST_LINES))):
        in_footer = not _looks_encoded(line) or (in_footer and len(line) < 40)
        (plain if in_footer else encoded).append(line)
    # If no line looks encoded, it is either mislabelled text or base64 broken up by spaces: both readings count.
    return decode_base64(b"".join(encoded or plain)), b"\n".join(plain)


def _looks_encoded(line: bytes) -> bool:
    """Damaged base64 has a few stray characters; a line of words has spaces, and a rule or link many marks."""
    strays = len(line.translate(None, _ALPHABET + b"="))
    is_word = line.isalpha() and len(line) > 4 and line[1:].islower()
    return not is_word and strays * 6 <= len(line) and line.count(b" ") * 20 <= len(line) and b"://" not in line
