"""Turning bytes into text."""

import codecs
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from webencodings import Encoding

# Labels that mail uses but browsers refuse or do not know, as Python's codecs.
_MAIL_CHARSETS = "iso2022_kr hz iso2022_jp_2 cp932 cp936 cp949 cp950 cp874 cp850 cp852 euc_jp latin_1".split()
_ALIASES = {"iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz", "iso-2022-jp-2": "iso2022_jp_2", "latin-1": "latin_1"}
_NO_LABEL = ("us-ascii", "ascii", "ansi_x3.4-1968", "x-user-defined")
# Mailers give these labels by default, whatever the text is in.
_DEFAULTS = ("windows-1252", "iso-8859-15", "iso-8859-2", "latin_1")
_USUAL = frozenset(("", "us-ascii", "utf-8", "iso-8859-1", "windows-1252"))


def as_labelled(data: bytes, label: str) -> str:
    """The label is believed, and none means UTF-8. Identity rests on this, so it must never change."""
    import webencodings  # mail in plain ASCII starts sooner without it

    text: str = webencodings.decode(data, _encoding(label) or webencodings.UTF8)[0]
    return text


def decode_text(data: bytes, label: str, *, borrowed: bool = False) -> str:
    """A `borrowed` label is that of other text in the same message."""
    if label in _USUAL and data.isascii():
        return data.decode()
    encoding = None if label in _NO_LABEL else _encoding(label)
    is_labelled = encoding and not borrowed and encoding.name not in _DEFAULTS
    if is_labelled or data.isascii() or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return as_labelled(data, label)
    from resiliparse.parse.encoding import bytes_to_str, detect_encoding

    codec = encoding.codec_info.name if encoding else detect_encoding(data, html5_compatible=False) or "cp1252"
    return bytes_to_str(data, "utf-8", fallback_encodings=[codec, "latin-1"])


@lru_cache(maxsize=64)
def _encoding(label: str) -> "Encoding | None":
    import webencodings

    if (name := _ALIASES.get(label, label)) in _MAIL_CHARSETS:
        return webencodings.Encoding(name, codecs.lookup(name))
    known = webencodings.lookup(label)
    return known if known and known.name != "replacement" else None
