"""Rich text, plain or as Outlook compresses it."""

import re
from collections.abc import Iterator

from compressed_rtf import decompress
from striprtf.striprtf import rtf_to_text

from hamwise.message.documents import Finding

# In a field, or in the HTML that Outlook keeps inside rich text.
_ADDRESS = r"""(?i)(?:HYPERLINK\s{1,9}(?:\}\{[^"{}]{0,200})?|\bhref=)["']?([^\s"'<>{}\\]{4,2000})"""
_PICTURE_DATA = r"[0-9a-fA-F\r\n]{256,}+"


def read(data: bytes, charset: str) -> Iterator[Finding]:
    source = (decompress(data) if data[8:12] in (b"LZFu", b"MELA") else data).decode("cp1252", "replace")
    if "{\\rt" not in source[:100]:
        raise ValueError("not rich text")
    source = re.sub(_PICTURE_DATA, " ", source)
    for address in re.findall(_ADDRESS, source):
        yield Finding("link", address.replace("&amp;", "&"))
    # The library's own search for links takes cubic time, and joins those on one line.
    text = rtf_to_text(source.replace("\\fldinst{", "\\fldinst {"), errors="replace")  # type: ignore[no-untyped-call]
    yield Finding("text", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))  # \u gives UTF-16 units
