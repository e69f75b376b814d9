"""The page that `table --report` writes."""

from collections.abc import Sequence

from hamwise.evaluation.confusion import Confusion
from hamwise.evaluation.tables import columns_grid, learned_grids
from hamwise.reports.rendering import render
from hamwise.textbook.description import Description
from hamwise.textbook.tables.dataset import Dataset


def table_page(summary: Sequence[str], data: Dataset, confusion: Confusion, learned: Description) -> str:
    return render(
        "table_report.html",
        label=data.label_name,
        summary=summary,
        confusion=confusion.grids(),
        learned=learned_grids(learned),
        columns=columns_grid(data),
        notes=data.table.notes,
    )
