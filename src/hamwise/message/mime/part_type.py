"""What the Content-* fields of a part say about it."""

import re
from functools import lru_cache

from hamwise.message.mime import sniff
from hamwise.message.mime.entity import Entity

_FORWARDED = ("message/rfc822", "message/global", "text/rfc822-headers")
_READABLE = ("text/", "message/delivery-status", "message/partial")
_TEXT_FILES = (".txt", ".htm", ".html", ".shtml", ".ics", ".vcf")
_NEVER_TEXT = ("picture", "archive", "office")  # a client shows a text part with such a name as text
_NOT_ATTACHED = ("text/", "multipart/", "message/")


class PartType:
    def __init__(self, content_type: str, encoding: str = "", filename: str = "", disposition: str = "") -> None:
        self.content_type = content_type  # the whole field
        found = re.match(r"\s*([\w.+-]{1,40}/[\w.+-]{1,80})", content_type)
        self.media_type = found[1].lower() if found else "text/plain"
        self.charset = self._parameter("charset")
        self.encoding = encoding.strip().lower()[:40]
        self.filename = filename
        self.joins_lines = self._parameter("delsp") == "yes"
        self.is_multipart = self.media_type.startswith("multipart/")
        self.is_forwarded = self.media_type in _FORWARDED
        self.is_set_aside = disposition.lstrip().lower().startswith("attachment")
        # Without a type, or with a careless one, the name says what a file is.
        is_binary = self.is_set_aside and "." in filename and not filename.lower().endswith(_TEXT_FILES)
        self.is_text = self.media_type.startswith(_READABLE) and not (is_binary or self.is_forwarded)
        self.is_attachment = bool(filename) or not self.media_type.startswith(_NOT_ATTACHED)
        # Whether it may be a file that needs a reader of its own, as its first bytes will tell.
        if self.is_text:
            named = None if self.media_type == "text/html" else sniff.named_kind(self.media_type, filename)
            self.is_file = named not in (None, "text") and (self.is_set_aside or named not in _NEVER_TEXT)
        else:
            self.is_file = not (self.is_multipart or self.is_forwarded)
        self.outline = f"{self.media_type.replace('/', '-')} {self.charset} {self.encoding}".encode("ascii", "ignore")

    def _parameter(self, name: str) -> str:
        lower = self.content_type.lower()
        found = re.search(rf"""\b{name}\*?\s*+=\s*+["']?([^\s;"']{{0,40}})""", lower) if name in lower else None
        return found[1] if found else ""


def part_type_of(entity: Entity) -> PartType:
    field = entity.field
    return _parsed(field(b"content-type"), field(b"content-transfer-encoding"), field(b"content-disposition"))


@lru_cache(maxsize=256)
def _parsed(content_type: bytes, encoding: bytes, disposition: bytes) -> PartType:
    filename = _filename(content_type, disposition) if b"name" in (content_type + disposition).lower() else ""
    return PartType(
        content_type.decode(errors="replace"), encoding.decode("latin-1"), filename, disposition.decode("latin-1")
    )


def _filename(content_type: bytes, disposition: bytes) -> str:
    import fast_mail_parser

    fields = b"Content-Type:%s\nContent-Disposition:%s\n\n" % (content_type, disposition)
    try:
        return fast_mail_parser.parse_email_tree(fields, mode="metadata").filename
    except fast_mail_parser.ParseError:
        return ""
