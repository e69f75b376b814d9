"""Tables of figures, made once for both the terminal and the pages."""

from collections.abc import Sequence
from typing import NamedTuple


class Grid(NamedTuple):
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # how many columns at the left hold names; the rest hold figures
