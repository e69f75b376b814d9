"""Showing text and progress on a terminal."""

import io
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from hamwise.util.text import printable as printable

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
    console, due = Console(stderr=True), 0.0
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, auto_refresh=False) as bar:
        task = bar.add_task(description, total=total)
        for item in items:
            yield item
            bar.advance(task)
            if time.monotonic() >= due:
                bar.refresh()
                due = time.monotonic() + 0.1
