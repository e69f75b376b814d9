"""What makes two messages the same lesson."""

from hamwise.mail import header, leaks, limits
from hamwise.mail.message import Opened

# Only what the author wrote: servers, stores and filters add other fields on the way.
_AUTHORS_FIELDS = (b"message-id", b"date", b"from", b"to", b"cc")


def message_key(message: Opened, subject_tags: tuple[str, ...]) -> bytes:
    values = dict(reversed(message.fields))
    subject = leaks.untagged(header.decode(values.get(b"subject", b"")[: limits.FIELD_BYTES]), subject_tags)
    written = [*(values.get(name, b"") for name in _AUTHORS_FIELDS), subject.encode()]
    # Line breaks and > are left out because mailboxes change line endings and quote "From " lines.
    body = (message.strays + message.body).translate(None, b"\r\n>").strip()
    return _digest(b"mail", b"\n".join(b"".join(value.split()) for value in written), body)


def text_key(text: str) -> bytes:
    return _digest(b"text", " ".join(text.split()).encode(errors="replace"))


def _digest(*parts: bytes) -> bytes:
    from hashlib import sha256

    return sha256(b"\n".join(parts)).digest()[:16]
