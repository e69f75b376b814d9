"""One form for a message, however it arrived."""

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from hamwise.mail import header, limits, mime
from hamwise.mail.condense import condense

if TYPE_CHECKING:
    from email.message import Message

# Mail is bytes or a parsed message. A str is a plain text, such as a comment, and has no header.
Mail: TypeAlias = "bytes | str | Message"


class Opened(NamedTuple):
    fields: header.Fields
    strays: bytes
    body: bytes
    notes: set[str]  # the limits that were passed, in words for the user


def as_plain_value(message: Mail) -> bytes | str:
    if isinstance(message, str):
        return str.__str__(message)
    if isinstance(message, bytes | bytearray | memoryview):
        return bytes(message)
    from email.message import Message

    if not isinstance(message, Message):
        raise TypeError(f"a message is bytes, a str or an email.message.Message, not {type(message).__name__}")
    as_it_came = message.policy.clone(max_line_length=None, linesep="\n")
    try:
        return message.as_bytes(policy=as_it_came)
    except UnicodeError:
        # One that was parsed from a str holds characters, not bytes.
        return message.as_string(policy=as_it_came).encode(errors="surrogateescape")


def open_message(raw: bytes) -> Opened:
    """Split a message, within the size limits and out of any other filter's wrapping."""
    notes = set()
    if len(raw) > limits.PART_BYTES:
        whole, raw = len(raw), condense(raw)
        if len(raw) < whole:
            notes.add("the message is over the size limit: of each long part, the beginning and the end were read")
    if b"\r" in raw:
        raw = raw.replace(b"\r\n", b"\n") if b"\n" in raw else raw.replace(b"\r", b"\n")
    fields, strays, body = header.split(raw)
    if original := _wrapped_original(fields, body):
        fields, strays, body = header.split(original)
    return Opened(fields, strays, body, notes)


def _wrapped_original(fields: header.Fields, body: bytes) -> bytes:
    """SpamAssassin replaces spam with a report, and attaches the message itself."""
    if b"x-spam-type=original" not in body:
        return b""
    verdicts = (header.first(fields, name).strip().lower() for name in (b"x-spam-flag", b"x-spam-status"))
    if not any(verdict.startswith(b"yes") for verdict in verdicts):
        return b""
    tree = mime.Tree(set())
    tree.add_message(fields, body)
    return next((part.body for part in tree.parts if "x-spam-type=original" in part.parameters), b"")
