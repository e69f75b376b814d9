"""What makes two messages the same lesson."""

import re

from hamwise.reading import header, leaks

# Only what the author wrote: servers, stores and filters add other fields on the way.
_AUTHORS_FIELDS = (b"message-id", b"date", b"from", b"to", b"cc")


def message_key(message: header.Entity, subject_tags: tuple[str, ...]) -> bytes:
    subject = leaks.untagged(header.decode(message.field(b"subject")), subject_tags)
    written = [*map(message.field, _AUTHORS_FIELDS), subject.encode()]
    # Mailboxes change line endings and quote "From " lines; the email package trims blanks and closes boundaries.
    body = re.sub(rb"\n--\S{1,200}--(?!\S)", b"", message.strays + message.body).translate(None, b"\r\n\t >")
    return _digest(b"mail", b"\0".join(written).translate(None, b" \t\n"), body)


def text_key(text: str) -> bytes:
    return _digest(b"text", " ".join(text.split()).encode(errors="replace"))


def _digest(*parts: bytes) -> bytes:
    from hashlib import sha256  # slow to import, and not needed for a verdict

    return sha256(b"\n".join(parts)).digest()[:16]
