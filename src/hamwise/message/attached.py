"""Messages that were forwarded as attachments, which is how people report spam."""

from hamwise.message.mime import tree
from hamwise.message.mime.entity import Entity
from hamwise.message.mime.header import top_of
from hamwise.message.mime.part_type import PartType, part_type_of
from hamwise.message.mime.transfer import undo_transfer
from hamwise.message.source import open_message

_WHOLE_MESSAGES = ("message/rfc822", "message/global")


def attached_messages(raw: bytes) -> list[bytes]:
    """Each attached message as its sender wrote it, so that it is the same lesson as the original.

    What those hold in turn stays inside them. The message that a bounce returns is not one: it is the user's own.
    """
    outer = part_type_of(top_of(raw))
    is_bounce = outer.media_type == "multipart/report" and "feedback-report" not in outer.content_type.lower()
    if is_bounce or outer.media_type == "multipart/alternative" or not (outer.is_multipart or _holds_mail(outer)):
        return []
    parts = tree.Tree(open_message(raw, set()), set(), opens_forwarded=False).parts
    found = [undo_transfer(part.body, part.type.encoding)[0] for part in parts if _holds_mail(part.type)]
    return [message for message in found if not Entity(message.replace(b"\r\n", b"\n")).is_bare_text]


def _holds_mail(part_type: PartType) -> bool:
    return part_type.media_type in _WHOLE_MESSAGES or part_type.filename.lower().endswith(".eml")
