"""Mixing and sharing evenly between groups."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from operator import itemgetter
from typing import TypeVar

Item = TypeVar("Item")


def mix_evenly(items: Sequence[Item], group_of: Callable[[Item], Hashable]) -> list[Item]:
    """Spread each group over the whole length. The items of a group, and those that tie, stay in their order."""
    groups = list(map(group_of, items))
    sizes, ranks = Counter(groups), Counter[Hashable]()
    spread = []
    for group, item in zip(groups, items, strict=True):
        spread.append(((ranks[group] + 0.5) / sizes[group], item))
        ranks[group] += 1
    return [item for _, item in sorted(spread, key=itemgetter(0))]


def interleaved(labels: Sequence[bool]) -> list[int]:
    """Places in an order that spreads both classes evenly: a run of one class teaches nothing of the difference."""
    return mix_evenly(sorted(range(len(labels)), key=labels.__getitem__), labels.__getitem__)


def fair_share(sizes: Sequence[int], total: int) -> int:
    """The largest size to cut long items to, so that all fit in `total` and short ones stay whole."""
    for place, size in enumerate(sorted(sizes)):
        share = total // (len(sizes) - place)
        if size > share:
            return max(share, 1)
        total -= size
    return max(sizes, default=0)
