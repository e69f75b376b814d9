"""What a calendar shows of an invitation. It is read line by line, since clients also show invalid ones."""

import re
from collections.abc import Iterator

from icalendar.parser import Contentline

from hamwise.message.documents import Finding
from hamwise.message.mime.charsets import decode_text
from hamwise.message.mime.transfer import decode_base64

_TEXTS = ("SUMMARY", "DESCRIPTION", "X-ALT-DESC", "LOCATION", "COMMENT", "CONTACT", "NAME", "X-WR-CALNAME")
_LINKS = ("URL", "ATTACH", "CONFERENCE", "ORGANIZER")
_MARKUP = r"(?i)<(?:a\s|br\b|p[\s>]|html|div|b>|span)"  # Google shows a description as HTML


def read(data: bytes, charset: str) -> Iterator[Finding]:
    unfolded = re.sub(rb"\r?\n[ \t]", b"", data)  # as bytes, since a fold may fall inside a character
    for line in filter(None, re.split(r"[\r\n]+", decode_text(unfolded, charset))):
        try:
            name, parameters, value = Contentline(line).parts()  # type: ignore[no-untyped-call]
        except ValueError:
            yield Finding("text", line)
            continue
        name = name.upper()
        if name in _TEXTS:
            yield Finding("html" if re.search(_MARKUP, value) else "text", value)
        elif name == "ATTACH" and "ENCODING" in parameters:
            filename = parameters.get("FILENAME") or parameters.get("X-FILENAME") or ""
            yield Finding("file", str(filename), decode_base64(value.encode()))
        elif name in _LINKS:
            yield Finding("link", value)
            yield Finding("text", str(parameters.get("CN", "")))
