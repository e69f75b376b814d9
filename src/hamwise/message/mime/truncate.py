"""Shortening a huge message before anything parses it, so that all later work is bounded."""

from itertools import pairwise

from hamwise.message import limits
from hamwise.util.sampling import fair_share

_BLOCKS_KEPT = 64
_SHORTEST_BLOCK = 1024


def truncate(raw: bytes) -> bytes:
    """The message with each long stretch between MIME boundaries cut down to its share of the limit."""
    edges = [0]
    end = min(len(raw), limits.MESSAGE_BYTES)
    while len(edges) < 2 * limits.PARTS and (edge := raw.find(b"\n--", edges[-1] + 1, end)) >= 0:
        edges.append(edge)
    stretches = list(pairwise([*edges, end]))
    share = fair_share([stop - start for start, stop in stretches], limits.ALL_PARTS_BYTES)
    share = min(share, limits.PART_BYTES)
    return b"".join(
        raw[start:stop] if stop - start <= share else _shortened(raw, start, stop, share) for start, stop in stretches
    )


def _shortened(raw: bytes, start: int, stop: int, most: int) -> bytes:
    """The blocks nearest to either end, though what looks like padding goes first."""
    size = max(most // _BLOCKS_KEPT, _SHORTEST_BLOCK) // 4 * 4
    # Base64 stays in step when whole lines go, or else a multiple of four bytes.
    cuts = [raw.find(b"\n", at, min(at + size // 2, stop)) + 1 or at for at in range(start + size, stop, size)]
    blocks = list(pairwise([start, *cuts, stop]))

    def cut_order(place: int) -> tuple[int, int]:
        from_an_end, block = min(place, len(blocks) - 1 - place), raw[slice(*blocks[place])]
        # A block with no markup lies within one comment, attribute or text, so HTML keeps its meaning without it.
        featureless = block.find(b"<") < 0 and block.find(b">") < 0
        return (2 if _is_periodic(block) else featureless) * (from_an_end > 1), from_an_end

    kept = sorted(sorted(range(len(blocks)), key=cut_order)[: max(most // size, 2)])
    return b"".join(raw[slice(*blocks[place])] for place in kept)


def _is_periodic(block: bytes) -> bool:
    period = block.find(block[: len(block) // 4], 1)
    return period > 0 and block[period:] == block[:-period]
