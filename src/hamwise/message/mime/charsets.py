"""Turning bytes into text."""

from w3lib.encoding import html_to_unicode


def decode_text(data: bytes, label: str = "") -> str:
    """As a browser would: by a byte-order mark, or else the label, a <meta> tag, or a guess from the bytes."""
    return html_to_unicode(f"text/plain; charset={label}", data)[1]
