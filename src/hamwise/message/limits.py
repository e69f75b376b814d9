"""How much of a message is read. Past a limit, its beginning and its end are, so padding hides nothing there."""

from collections.abc import Sequence
from typing import Final, TypeVar

# Above what the large providers accept (about 50 MB encoded). Readers keep a longer message to this length plus one
# byte, so that whoever reads it next can tell that it was cut.
MESSAGE_BYTES: Final = 64 << 20
PART_BYTES: Final = 2 << 20
ALL_PARTS_BYTES: Final = 6 << 20
PARTS: Final = 500
DEPTH: Final = 32
HEADER_FIELDS: Final = 2000
FIELD_BYTES: Final = 8 << 10
HEADER_BYTES: Final = 64 << 10  # of field values, all told
TEXT_LENGTH: Final = 100_000  # characters
HTML_TAGS: Final = 40_000
HTML_ATTRIBUTES: Final = 64  # in one tag
TAG_MEMORY: Final = 32 << 10  # bytes that parsing may take for each tag; a usual one takes 500
STYLE_LENGTH: Final = 4000  # characters, for one element
STYLE_STEPS: Final = 100_000  # of matching selectors
STYLE_WORK: Final = 2_000_000  # characters of distinct styles, where a function counts as many
LINKS: Final = 500
FILES: Final = 64  # attached files that are opened, those inside others included
DOCUMENTS: Final = 16  # files that need a reader of their own, in one message
DOCUMENT_BYTES: Final = 1 << 20  # below what is left of a part that was shortened to PART_BYTES
DOCUMENT_SECONDS: Final = 2.0  # of processor time, for all of them
DOCUMENT_MEMORY: Final = 256 << 20
PDF_PAGES: Final = 10
DOCUMENT_TEXT_LENGTH: Final = 4000  # characters: about a page, so that a long report does not drown its covering note
ARCHIVE_MEMBERS: Final = 50
UNPACKED_BYTES: Final = 4 << 20  # from one archive, Office file or compressed SVG
PICTURES: Final = 8  # that are searched for QR codes, in one message
PICTURE_PIXELS: Final = 16_000_000
PDF_PAGES_DRAWN: Final = 3  # to be searched for QR codes
TEXT_BESIDE_A_PICTURE: Final = 1500  # characters. With more, the text is taken to be the message.

Item = TypeVar("Item")
Cuttable = TypeVar("Cuttable", bound=Sequence[object])


def both_ends(items: Cuttable, most: int) -> Cuttable:
    """At most `most` items: the first and the last."""
    if len(items) <= most:
        return items
    return items[: most - most // 2] + items[len(items) - most // 2 :]  # type: ignore[operator, no-any-return]
