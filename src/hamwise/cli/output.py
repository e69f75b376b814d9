"""What a command shows on the terminal, and the files that it is to write."""

import io
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from hamwise.errors import InputError
from hamwise.util.text import printable

if TYPE_CHECKING:
    from hamwise.evaluation.grids import Grid

Item = TypeVar("Item")


def warn(text: str) -> None:
    if "://" in text:  # a mistyped command line can put a store's URL into any message
        text = re.sub(
            r"(?<=:/)/\S*@|(?<=password=)[^\s&]*", lambda found: "/***@" if found[0][:1] == "/" else "***", text
        )
    remark(f"hamwise: {text}")


def remark(*lines: str) -> None:
    """For the person, beside the output that programs read."""
    # Closed, standard error is None, which print takes for standard output: the mail, under `filter`.
    try:
        sys.stderr.write("".join(f"{printable(line)}\n" for line in lines))
        sys.stderr.flush()
    except (AttributeError, OSError):
        sys.stderr = io.StringIO()


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, with a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    # Its refresher is a thread, beside which no workers could be forked.
    console, due = Console(stderr=True, soft_wrap=True), 0.0
    shared = bool(sys.stdout and sys.stdout.isatty())  # then what is printed meanwhile must go above the bar
    with Progress(*columns, console=console, transient=True, redirect_stdout=shared, auto_refresh=False) as bar:
        task = bar.add_task(description, total=total)
        for item in items:
            yield item
            bar.advance(task)
            if time.monotonic() >= due:
                bar.refresh()
                due = time.monotonic() + 0.1


def print_table(lines: Iterable[Sequence[object]], align: str) -> None:
    """`align` has "<" or ">" for each column."""
    from rich.cells import cell_len

    rows = [[printable(str(cell)) for cell in line] for line in lines]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, align, widths, strict=True)
        print("  ".join(f"{cell:{side}{width + len(cell) - cell_len(cell)}}" for cell, side, width in cells).rstrip())


def print_grids(*grids: "Grid") -> None:
    """Each after an empty line."""
    for title, heading, rows, labels in grids:
        print(f"\n{printable(title)}" if title else "")
        print_table([heading, *rows], ("<" * labels).ljust(len(heading), ">"))


def local_time(seconds: float) -> str:
    """In the form that --since takes."""
    return time.strftime("%Y-%m-%dT%H:%M", time.localtime(seconds))


def refuse_to_overwrite(output: str, inputs: Iterable[str | None]) -> None:
    if os.path.isfile(output) and any(
        path and os.path.isfile(path) and os.path.samefile(path, output) for path in inputs
    ):
        raise InputError(f"{output} is also an input and would be overwritten; name another file to write")


def check_output(output: str, inputs: Iterable[str | None]) -> None:
    """Before the long work, not after it."""
    refuse_to_overwrite(output, inputs)
    place = output if os.path.exists(output) else os.path.dirname(output) or "."
    if os.path.isdir(output) or not os.access(place, os.W_OK):
        raise InputError(f"{output} cannot be written; name a file in a folder that exists and is yours")
