"""The part of the library's face that needs no model: what a front may know of a message, and how it stamps one."""

from binascii import b2a_base64

from hamwise.message import limits
from hamwise.message.mime.header import header_end, sender_and_subject, shown
from hamwise.message.stamp import FOLDER_FIELD, VERDICT_FIELD, stamp, verdict_value
from hamwise.results import Filing, Result

__all__ = [
    "FOLDER_FIELD",
    "VERDICT_FIELD",
    "attached_messages",
    "folder_fields",
    "header_end",
    "limits",
    "sender_and_subject",
    "shown",
    "stamp",
    "tokens_of",
    "verdict_value",
]


def folder_fields(result: Result, filing: Filing | None) -> dict[str, str]:
    """The field that names a message's folder, if it is to be moved to one. Sieve decodes any name to what it was."""
    name = filing.destination if filing and result.verdict != "spam" else None
    if name is None:
        return {}
    if name.isascii() and name.isprintable() and name == " ".join(name.split()) and "=?" not in name:
        return {FOLDER_FIELD: name}
    words = [b""]
    for letter in map(str.encode, name):  # RFC 2047: an encoded word has whole letters, and at most 45 bytes of them
        words[-1:] = [words[-1] + letter] if len(words[-1] + letter) <= 45 else [words[-1], letter]
    return {FOLDER_FIELD: " ".join(f"=?utf-8?b?{b2a_base64(word, newline=False).decode()}?=" for word in words)}


def attached_messages(message: bytes) -> list[bytes]:
    """The messages that this one forwards as attachments, each the same lesson as its original."""
    from hamwise.message import attached

    return attached.attached_messages(message)


def tokens_of(message: bytes | str, subject_tags: tuple[str, ...] = ()) -> list[str]:
    """Every token of a message, as readable text."""
    from hamwise.message.tokens import Reading  # stamping must work even if a parser is broken

    return Reading(message, subject_tags).spelled()
