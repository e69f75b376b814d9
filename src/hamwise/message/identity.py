"""What makes two messages the same lesson."""

from itertools import chain, combinations

from hamwise.kernel.native import bare_body
from hamwise.message.mime import header
from hamwise.message.mime.charsets import decode_text
from hamwise.message.mime.entity import Entity
from hamwise.message.text.subject_tags import untagged

KEY_BYTES = 16

_MOST_TAGS = 4  # in one subject, for every choice of them to be tried
# Only what the author wrote: servers, stores and filters add other fields on the way.
_AUTHORS_FIELDS = (b"message-id", b"date", b"from", b"to", b"cc")


def keys_of(source: Entity | str, subject_tags: tuple[str, ...]) -> tuple[bytes, ...]:
    """The identity, which no setting changes. Then those with some of the tags left out, and last with all of them.

    The others find a copy of the message that lacks a tag, and a lesson of format 1, whose key left out the tags that
    were set on the day. A text that came as bytes also has the identity that it would have as a string.
    """
    if isinstance(source, str):
        return (text_key(source),)
    if source.is_bare_text:
        return _message_key(source, ""), text_key(decode_text(source.raw))
    subject = header.decode(source.field(b"subject"))
    present = [tag for tag in subject_tags if tag and tag.casefold() in subject.casefold()]
    if not present:
        return (_message_key(source, untagged(subject)),)
    choices = chain.from_iterable(combinations(present[:_MOST_TAGS], count) for count in range(_MOST_TAGS + 1))
    subjects = dict.fromkeys(untagged(subject, tags) for tags in (*choices, tuple(present)))
    return tuple(dict.fromkeys(_message_key(source, variant) for variant in subjects))


def _message_key(message: Entity, subject: str) -> bytes:
    written = [*map(message.field, _AUTHORS_FIELDS), subject.encode()]
    # Mailboxes change line endings and quote "From " lines; the email package trims blanks and closes boundaries.
    body = bare_body(message.strays + message.body)
    return _hash(b"mail", b"\0".join(written).translate(None, b" \t\n"), body)


def text_key(text: str) -> bytes:
    return _hash(b"text", " ".join(text.split()).encode(errors="replace"))


def _hash(*parts: bytes) -> bytes:
    from hashlib import sha256  # slow to import, and not needed for a verdict

    return sha256(b"\n".join(parts)).digest()[:KEY_BYTES]
