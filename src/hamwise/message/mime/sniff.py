"""What an attached file is. Clients go by its name or its first bytes as readily as by its declared type."""

from typing import Literal

Kind = Literal["html", "mail", "text", "calendar", "pdf", "rtf", "tnef"]

_SIGNATURES: tuple[tuple[Kind, tuple[bytes, ...]], ...] = (
    ("tnef", (b"x\x9f>\x22",)),
    ("rtf", (b"{\\rtf",)),
    ("pdf", (b"%pdf-",)),
    ("calendar", (b"begin:vcalendar",)),
    ("html", (b"<!doctype html", b"<html")),
)
# Each kind's endings of names, and of media types.
_NAMES: dict[Kind, str] = {
    "html": "htm html shtm shtml xht xhtml hta xhtml+xml",
    "mail": "eml mht mhtml",
    "text": "txt",
    "calendar": "ics ical vcs calendar x-vcalendar",
    "pdf": "pdf x-pdf",
    "rtf": "rtf x-rtf",
    "tnef": "ms-tnef vnd.ms-tnef",
}
_BY_NAME = {name: kind for kind, names in _NAMES.items() for name in names.split()}


def kind_of(media_type: str, filename: str, head: bytes) -> Kind | None:
    """None for a file that is not read, such as a picture or an archive."""
    start = head[:100].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if head[8:12] in (b"LZFu", b"MELA"):  # as Outlook stores rich text
        return "rtf"
    named = named_kind(media_type, filename)
    return next((kind for kind, signatures in _SIGNATURES if start.startswith(signatures)), named)


def named_kind(media_type: str, filename: str) -> Kind | None:
    _, dot, ending = filename.lower().rstrip(" .").rpartition(".")
    return (_BY_NAME.get(ending) if dot else None) or _BY_NAME.get(media_type.partition("/")[2])
