"""What a calendar shows of an invitation (RFC 5545). It is read line by line, since clients also show invalid ones.

Importing `icalendar` to split the lines took as long as reading fifty messages. The tests compare with it.
"""

import re
from collections.abc import Iterator

from hamwise.message.documents import Finding
from hamwise.message.mime.charsets import decode_text
from hamwise.message.mime.transfer import decode_base64

_TEXTS = ("SUMMARY", "DESCRIPTION", "X-ALT-DESC", "LOCATION", "COMMENT", "CONTACT", "NAME", "X-WR-CALNAME")
_LINKS = ("URL", "ATTACH", "CONFERENCE", "ORGANIZER")
_MARKUP = r"(?i)<(?:a\s|br\b|p[\s>]|html|div|b>|span)"  # Google shows a description as HTML
_PARAMETER = r';\s*+([\w.-]++)\s*+=\s*+((?:"[^"]*+"|\\.|[^";:\\])*+)'
_LINE = rf"(?s)\s*+([\w.-]++)\s*+((?:{_PARAMETER})*+):(?P<value>.*)"


def read(data: bytes, charset: str) -> Iterator[Finding]:
    unfolded = re.sub(rb"\r?\n[ \t]", b"", data)  # as bytes, since a fold may fall inside a character
    for line in filter(None, re.split(r"[\r\n]+", decode_text(unfolded, charset))):
        if not (parts := parts_of(line)):
            yield Finding("text", line)
            continue
        name, parameters, value = parts
        if name in _TEXTS:
            yield Finding("html" if re.search(_MARKUP, value) else "text", value)
        elif name == "ATTACH" and "ENCODING" in parameters:
            filename = parameters.get("FILENAME") or parameters.get("X-FILENAME") or ""
            yield Finding("file", filename, decode_base64(value.encode()))
        elif name in _LINKS:
            yield Finding("link", value)
            yield Finding("text", parameters.get("CN", ""))


def parts_of(line: str) -> tuple[str, dict[str, str], str] | None:
    """Its name, parameters and value, unless it is not a content line."""
    if not (found := re.match(_LINE, line)):
        return None
    parameters = {name.upper(): _unescaped(text.strip('"')) for name, text in re.findall(_PARAMETER, found[2])}
    return found[1].upper(), parameters, _unescaped(found["value"])


def _unescaped(text: str) -> str:
    return re.sub(r"\\([\\,;:nN])", lambda escape: "\n" if escape[1] in "nN" else escape[1], text)
