"""Mixing two classes evenly."""

from collections.abc import Sequence


def interleaved(labels: Sequence[bool]) -> list[int]:
    """Places in an order that spreads both classes evenly: a run of one class teaches nothing of the difference."""
    classes = [[place for place, label in enumerate(labels) if label == spam] for spam in (False, True)]
    spread = [((rank + 0.5) / len(places), place) for places in classes for rank, place in enumerate(places)]
    return [place for _, place in sorted(spread, key=lambda pair: pair[0])]
