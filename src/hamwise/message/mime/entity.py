"""Splitting a message, or a part of one, into header fields and body."""

import re

from hamwise.kernel import native
from hamwise.message import limits

# A byte-order mark, blank lines before an evident header, and mbox envelopes.
_PRELUDE = (
    rb"(?:\xef\xbb\xbf)?(?:\n*+(?=From |[A-Z][\w-]{1,40}: ))?(?:>?From [^\n:][^\n]*+\n(?=[!-9;-~]++:|>?From |\n))*+"
)
_MAIL_FIELDS = frozenset(
    b"from to cc subject date received return-path message-id mime-version content-type "
    b"content-transfer-encoding content-disposition delivered-to reply-to sender".split()
)


class Entity(native.Header):
    """A message or a MIME part with LF line endings, split into its header's fields and its body."""

    __slots__ = ("body", "header_bytes", "outer", "raw", "strays")

    def __init__(self, raw: bytes) -> None:
        has_prelude = raw.startswith((b"From ", b">From ", b"\n", b"\xef"))
        start = re.match(_PRELUDE, raw).end() if has_prelude else 0  # type: ignore[union-attr]
        strays, end = self.split(raw, start, len(raw), limits.FIELD_BYTES)
        # A note with no header may still have a colon in its first lines.
        if (strays or end >= len(raw)) and self.is_bare_text:
            strays, end = self.split(raw, start, start, limits.FIELD_BYTES)
        elif strays and (glued := raw.find(b"\n--", start, end)) >= 0 and self.has(b"content-type"):
            # The blank line before the first boundary is missing.
            strays, end = self.split(raw, start, glued, limits.FIELD_BYTES)[0], glued + 1
        self.strays = b"\n".join(strays)  # lines of the header that are no field
        self.raw, self.body, self.header_bytes = raw, raw[end:], end
        self.outer: Entity | None = None  # the report that it came in, whose header is the one that servers checked

    @property
    def is_bare_text(self) -> bool:
        """Whether whatever looked like a header is only the start of a note, such as "URGENT: call me"."""
        return not (self.has(b"from") or any(name in _MAIL_FIELDS or name[:2] == b"x-" for name in self.names))
