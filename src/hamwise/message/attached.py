"""Messages that were forwarded as attachments, which is how people report spam."""

from hamwise.message.mime import tree
from hamwise.message.mime.header import Entity, top_of
from hamwise.message.mime.part_type import Form, form_of
from hamwise.message.mime.transfer import undo_transfer
from hamwise.message.source import open_message

_WHOLE_MESSAGES = ("message/rfc822", "message/global")


def attached_messages(raw: bytes) -> list[bytes]:
    """Each attached message as its sender wrote it, so that it is the same lesson as the original.

    What those hold in turn stays inside them. The message that a bounce returns is not one: it is the user's own.
    """
    form = form_of(top_of(raw))
    is_bounce = form.media_type == "multipart/report" and "feedback-report" not in form.content_type.lower()
    if is_bounce or form.media_type == "multipart/alternative" or not (form.is_multipart or _holds_mail(form)):
        return []
    parts = tree.Tree(open_message(raw, set()), set(), opens_forwarded=False).parts
    found = [undo_transfer(part.body, part.form.encoding)[0] for part in parts if _holds_mail(part.form)]
    return [message for message in found if not Entity(message.replace(b"\r\n", b"\n")).is_bare_text]


def _holds_mail(form: Form) -> bool:
    return form.media_type in _WHOLE_MESSAGES or form.filename.lower().endswith(".eml")
