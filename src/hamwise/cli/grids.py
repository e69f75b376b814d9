"""Tables of figures on a terminal."""

from rich.cells import cell_len

from hamwise.cli.output import printable
from hamwise.evaluation.grids import Grid


def print_grids(*grids: Grid) -> None:
    """Each after an empty line."""
    for grid in grids:
        print(f"\n{printable(grid.title)}" if grid.title else "")
        lines = [[printable(cell) for cell in line] for line in (grid.heading, *grid.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
            cells = (cell + gaps[at] if at < grid.labels else gaps[at] + cell for at, cell in enumerate(line))
            print("  ".join(cells).rstrip())
