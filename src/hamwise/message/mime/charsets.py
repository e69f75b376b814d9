"""Turning bytes into text."""

from w3lib.encoding import html_to_unicode

# A browser shows nothing of these, but some mail clients do. Taken as UTF-8, they give at least what is ASCII in them.
REFUSED = ("iso-2022-kr", "csiso2022kr", "iso-2022-cn", "iso-2022-cn-ext", "hz-gb-2312", "hz")
# This label says nothing of bytes beyond ASCII, so it is passed on only as a hint that the text is Western.
_ASCII = ("us-ascii", "ascii")
_WESTERN = "http://example.fr/"  # the library takes its hint from a country's domain, and fetches nothing

_ARGUMENTS = dict.fromkeys(REFUSED, ("utf-8", None)) | dict.fromkeys(_ASCII, ("", _WESTERN))


def decode_text(data: bytes, label: str = "") -> str:
    """As a browser would: by a byte-order mark, or else the label, a <meta> tag, or a guess from the bytes."""
    label, hint = _ARGUMENTS.get(label, (label, None))
    return html_to_unicode(f"text/plain; charset={label}", data, url=hint)[1]
