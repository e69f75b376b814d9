"""One form for a message, however it arrived."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from hamwise.kernel import native
from hamwise.message import limits
from hamwise.message.mime import header, tree
from hamwise.message.mime.entity import Entity

if TYPE_CHECKING:
    from email.message import Message

# Mail is bytes or a parsed message. A str is a plain text, such as a comment, and has no header.
# A mapping is the fields of a form, which are read as such a text.
Mail: TypeAlias = "bytes | str | Message | Mapping[str, Any]"

_LONGEST_REPORT = 10_000


def as_plain_value(message: Mail) -> bytes | str:
    if type(message) is bytes:
        return message
    if isinstance(message, str):
        return str.__str__(message)
    if isinstance(message, bytes | bytearray | memoryview):
        return bytes(message)
    if isinstance(message, Mapping):
        from hamwise.message.forms import form_text

        return form_text(message)
    from email.message import Message

    if not isinstance(message, Message):
        raise TypeError(
            f"a message is bytes, a str, a mapping or an email.message.Message, not {type(message).__name__}"
        )
    as_it_came = message.policy.clone(max_line_length=None, linesep="\n")
    try:
        return message.as_bytes(policy=as_it_came)
    except UnicodeError:
        # One that was parsed from a str holds characters, not bytes.
        return message.as_string(policy=as_it_came).encode(errors="surrogateescape")


def open_message(raw: bytes, notes: set[str]) -> Entity:
    """Split a message, out of any other filter's report. A limit that it passes is added to `notes`."""
    if len(raw) > limits.PART_BYTES:
        from hamwise.message.mime.truncate import truncate

        whole, raw = len(raw), truncate(raw)
        if len(raw) < whole:
            notes.add("the message is over the size limit: of each long part, the beginning and the end were read")
    if raw.find(b"\r") >= 0:
        raw = native.with_line_feeds(raw) if b"\n" in raw else raw.replace(b"\r", b"\n")
    message = Entity(raw)
    return _original_of(message) if message.has(b"x-spam-flag") or message.has(b"x-spam-status") else message


def _original_of(message: Entity) -> Entity:
    """SpamAssassin replaces spam with a report, and attaches the message itself."""
    verdicts = (message.field(name).strip().lower() for name in (b"x-spam-flag", b"x-spam-status"))
    if not any(verdict.startswith(b"yes") for verdict in verdicts) or b"x-spam-type=original" not in message.body:
        return message
    # Anyone can send such a report, so one that is not just a short note and its own message is read whole.
    leading = [(part.type, part.body) for part in tree.Tree(message, set()).parts[:3]]
    if [part_type.media_type for part_type, _ in leading] != ["multipart/mixed", "text/plain", "message/rfc822"]:
        return message
    original = Entity(leading[2][1])
    original.outer = message
    outer, inner = (header.decode(entity.field(b"subject")) for entity in (message, original))
    beside = len(message.body) - len(leading[2][1])
    return original if beside < _LONGEST_REPORT and (not outer or outer.endswith(inner)) else message
