"""What an attached file is. Clients go by its name or its first bytes as readily as by its declared type."""

from typing import Literal

Kind = Literal["html", "mail", "text", "calendar", "pdf", "rtf", "tnef", "archive", "office", "svg", "smime", "picture"]

HEAD_BYTES = 100
_APPLE_DOUBLE = b"\0\5\x16\7"  # what macOS notes about a file, and sends beside it under the same name

_SIGNATURES: tuple[tuple[Kind, tuple[bytes, ...]], ...] = (
    ("tnef", (b"x\x9f>\x22",)),
    ("rtf", (b"{\\rtf",)),
    ("pdf", (b"%pdf-",)),
    ("calendar", (b"begin:vcalendar",)),
    ("html", (b"<!doctype html", b"<html")),
    ("svg", (b"<svg", b"<!doctype svg")),
    ("archive", (b"pk\3\4",)),
    ("office", (b"\xd0\xcf\x11\xe0",)),
    ("picture", (b"\x89png", b"\xff\xd8\xff", b"gif87a", b"gif89a")),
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
    "archive": "zip x-zip x-zip-compressed",
    "office": "docx docm dotx dotm xlsx xlsm xltx xlsb pptx pptm ppsx ppsm potx vsdx odt ods odp odg",
    "svg": "svg svgz svg+xml",
    "smime": "p7m pkcs7-mime x-pkcs7-mime",
    "picture": "png jpg jpeg gif bmp webp x-ms-bmp",
}
_BY_NAME = {name: kind for kind, names in _NAMES.items() for name in names.split()}


def kind_of(media_type: str, filename: str, head: bytes) -> Kind | None:
    """None for a file that is not read, such as a program or a film."""
    start = head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if head[8:12] in (b"LZFu", b"MELA"):  # as Outlook stores rich text
        return "rtf"
    named = named_kind(media_type, filename)
    if named != "html" and head.startswith(_APPLE_DOUBLE):
        return None
    found = next((kind for kind, signatures in _SIGNATURES if start.startswith(signatures)), named)
    if named != "html" and start.startswith(b"<?xml") and b"svg" in start:
        return "svg"
    # An Office file is a zip archive too, and a page may begin with a drawing.
    return named if (named, found) in (("office", "archive"), ("html", "svg")) else found


def named_kind(media_type: str, filename: str) -> Kind | None:
    _, dot, ending = filename.lower().rstrip(" .").rpartition(".")
    return (_BY_NAME.get(ending) if dot else None) or _BY_NAME.get(media_type.partition("/")[2])
