"""The text of header fields."""

import codecs
import re
from binascii import a2b_qp
from collections.abc import Callable

from hamwise.kernel import native
from hamwise.message import limits
from hamwise.message.mime.charsets import decode_text
from hamwise.message.mime.entity import Entity
from hamwise.message.mime.transfer import decode_base64

_ENCODED_WORD = rb"=\?([\w.:-]{1,40})(?:\*[\w-]{0,20})?\?([bBqQ])\?((?:[^?]|\?(?!=))*+)(?:\?=|\Z)"
# For identity: the labels that mail uses but browsers refuse or do not know, as Python's codecs.
_MAIL_CHARSETS = "iso2022_kr hz iso2022_jp_2 cp932 cp936 cp949 cp950 cp874 cp850 cp852 euc_jp latin_1".split()
_ALIASES = {"iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz", "iso-2022-jp-2": "iso2022_jp_2", "latin-1": "latin_1"}


def top_of(raw: bytes) -> Entity:
    """Enough of a message to show its header fields."""
    return Entity(native.with_line_feeds(raw[: limits.HEADER_BYTES]))


def shown(raw: bytes, name: bytes) -> str:
    """One field of a message, as a mail client shows it."""
    return text_of(top_of(raw).field(name))


def sender_and_subject(raw: bytes) -> tuple[str, str]:
    top = top_of(raw)
    return text_of(top.field(b"from")), text_of(top.field(b"subject"))


def header_end(raw: bytes) -> int:
    """Where the blank line after the header begins, with either line ending; the length if there is none."""
    if raw.startswith((b"\n", b"\r\n")):
        return 0
    blank = re.search(rb"\n\r?\n", raw)
    return blank.start() + 1 if blank else len(raw)


def text_of(value: bytes) -> str:
    """A field's text, as a client shows it."""
    return " ".join((decode_text(value) if value.find(b"=?") < 0 else with_gaps(value)).split())


def with_gaps(value: bytes) -> str:
    """A field's text, with its spaces as they were written."""
    # Each encoded word of ISO-2022-JP shifts back to ASCII, and two shifts in a row would be an error.
    return _decode(value, lambda data, label: decode_text(data.replace(b"\x1b(B\x1b", b"\x1b"), label))


def decode(value: bytes) -> str:
    """A field's text, with every label believed and raw bytes as UTF-8. Identity rests on it: it must never change."""
    if value.find(b"=?") < 0:
        return " ".join(value.decode(errors="replace").split())
    return " ".join(_decode(value, _as_labelled, b"utf-8").split())


def _as_labelled(data: bytes, label: str) -> str:
    import webencodings  # mail with no encoded words is learned sooner without it

    name = _ALIASES.get(label, label)
    known = webencodings.Encoding(name, codecs.lookup(name)) if name in _MAIL_CHARSETS else webencodings.lookup(label)
    text: str = webencodings.decode(data, known if known and known.name != "replacement" else webencodings.UTF8)[0]
    return text


def _decode(value: bytes, to_text: Callable[[bytes, str], str], of_raw: bytes = b"") -> str:
    """Encoded words (RFC 2047) count wherever they stand."""
    pieces = re.split(_ENCODED_WORD, value)
    runs = [(of_raw, [pieces[0]])]
    for charset, scheme, encoded, after in zip(pieces[1::4], pieces[2::4], pieces[3::4], pieces[4::4], strict=True):
        data = decode_base64(b"".join(encoded.split())) if scheme in b"bB" else a2b_qp(encoded, header=True)
        if len(runs) > 1 and not runs[-1][1][0].strip():
            runs.pop()  # space between encoded words is not shown
        if runs[-1][0] == charset.lower():
            runs[-1][1].append(data)  # some senders split a character between two words
        else:
            runs.append((charset.lower(), [data]))
        runs.append((of_raw, [after]))
    return "".join(to_text(b"".join(data), charset.decode()) for charset, data in runs)
