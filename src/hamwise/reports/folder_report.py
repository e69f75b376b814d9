"""The page that `evaluate --folders --report` writes."""

from collections.abc import Sequence

from hamwise.evaluation import folders
from hamwise.evaluation.folders import Filed
from hamwise.evaluation.grids import Grid
from hamwise.reports import charts
from hamwise.reports.rendering import render

_MISTAKES = 20


def folder_report_page(title: str, rows: Sequence[Filed]) -> str:
    measures = folders.readable(rows)
    wrong = sorted((row for row in rows if not row.is_right), key=lambda row: -row.filing.probability)
    return render(
        "folder_report.html",
        title=title,
        measures=Grid("", list(measures), [list(measures.values())]),
        chart=charts.filed_against_right(folders.filed_against_right(rows), *folders.sure_shares(rows)),
        calibration=folders.calibration_grid(rows),
        confusion=folders.confusion_grids(rows),
        mistakes=wrong[:_MISTAKES],
    )
