"""How much of a message is read. Past a limit, its beginning and its end are, so padding hides nothing there."""

from collections.abc import Sequence
from typing import Final, TypeVar

MESSAGE_BYTES: Final = 64 << 20
PART_BYTES: Final = 2 << 20
ALL_PARTS_BYTES: Final = 6 << 20
PARTS: Final = 500
DEPTH: Final = 32
HEADER_FIELDS: Final = 1000
FIELD_BYTES: Final = 8 << 10
HEADER_BYTES: Final = 64 << 10  # of field values, all told
TEXT_BYTES: Final = 128 << 10
HTML_TAGS: Final = 40_000
LINKS: Final = 500

Item = TypeVar("Item")
Cuttable = TypeVar("Cuttable", bound=Sequence[object])


def both_ends(items: Cuttable, most: int) -> tuple[Cuttable, Cuttable]:
    """The beginning and the end of a sequence that is longer than `most`."""
    return items[: most - most // 2], items[len(items) - most // 2 :]  # type: ignore[return-value]


def fair_share(sizes: Sequence[int], total: int) -> int:
    """The largest size to cut long items to, so that all fit in `total` and short ones stay whole."""
    for place, size in enumerate(sorted(sizes)):
        share = total // (len(sizes) - place)
        if size > share:
            return share
        total -= size
    return max(sizes, default=0)


def condense(raw: bytes) -> bytes:
    """Cut the middle out of the long stretches between MIME boundaries, so that all later work is bounded."""
    edges = [0]
    end = min(len(raw), MESSAGE_BYTES)
    while len(edges) < 2 * PARTS and (edge := raw.find(b"\n--", edges[-1] + 1, end)) >= 0:
        edges.append(edge)
    stretches = list(zip(edges, [*edges[1:], end], strict=True))
    half = min(PART_BYTES, fair_share([stop - start for start, stop in stretches], ALL_PARTS_BYTES)) // 2
    kept = []
    for start, stop in stretches:
        if stop - start <= 2 * half + 1:
            kept.append(raw[start:stop])
            continue
        # Base64 stays in step when whole lines go, or else a multiple of four bytes.
        cut, resume = (
            raw.rfind(b"\n", start + half - 1000, start + half),
            raw.find(b"\n", stop - half, stop - half + 1000),
        )
        if min(cut, resume) < 0:
            cut = start + half
            resume = cut + (stop - half - cut) // 4 * 4
        kept += raw[start:cut], raw[resume:stop]
    return b"".join(kept)
