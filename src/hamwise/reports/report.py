"""The page that `evaluate --report` writes."""

from collections.abc import Sequence

from hamwise.evaluation.curves import suggest_cutoff, worst_mistakes
from hamwise.evaluation.grids import Grid
from hamwise.evaluation.measures import confusion_grids, measure, readable
from hamwise.reports import charts
from hamwise.reports.charts import Runs
from hamwise.reports.rendering import render

_HAM_LOSSES = (0.1, 0.5, 1.0)
_MISTAKES = 10
_CHARTS = (
    (
        "Error trade-off",
        "Every possible cut-off, on logit axes. Lower left is better. The edges stand for no errors.",
        charts.trade_off,
    ),
    (
        "Learning curve",
        "Each point measures the messages since the point before it. Lower is better.",
        charts.learning,
    ),
    (
        "Scores",
        "The less the two colours overlap, the better. The end bars include the 1% beyond them.",
        charts.histograms,
    ),
    (
        "Calibration",
        "On the dashed line, a probability means what it says. Larger dots hold more messages.",
        charts.calibration,
    ),
)


def report_page(
    title: str, runs: Runs, captions: Sequence[str], ham_loss: float | None = None, folds: int | None = None
) -> str:
    """`runs` has each method's rows, and `captions` a line for each message, all in one order."""
    measures = {name: measure(rows) for name, rows in runs.items()}
    first = next(iter(measures.values()))
    losses = _HAM_LOSSES if ham_loss is None else (ham_loss,)
    mistakes = {
        name: {
            label: [(captions[place], rows[place]) for place in worst_mistakes(rows, label, _MISTAKES)]
            for label in ("ham", "spam")
        }
        for name, rows in runs.items()
    }
    return render(
        "report.html",
        title=title,
        spam=first.spam,
        ham=first.ham,
        folds=folds,
        measures=Grid("", ["Method", *readable(first)], [[name, *readable(measures[name]).values()] for name in runs]),
        # Every fold has as many lessons, so there is no learning to draw.
        charts=[(name, lead, draw(runs)) for name, lead, draw in _CHARTS if not (folds and draw is charts.learning)],
        confusions=confusion_grids(runs),
        least_loss=min(losses),
        cutoffs=_cutoffs(runs, losses),
        mistakes=mistakes,
    )


def _cutoffs(runs: Runs, losses: Sequence[float]) -> Grid:
    lines = []
    for loss in losses:
        for name, rows in runs.items():
            _, cutoff, lost, missed = suggest_cutoff(rows, loss)
            if name == "keywords":
                lines.append([f"{loss:g}%", name, "none: change --min-keywords", "", ""])
            elif cutoff == 1:
                lines.append([f"{loss:g}%", name, "none: more ham than that is given probability 1", "", ""])
            else:
                lines.append([f"{loss:g}%", name, repr(cutoff), f"{lost:.2f}%", f"{missed:.2f}%"])
    return Grid("", ["Ham loss allowed", "Method", "Spam cut-off", "Ham lost", "Spam missed"], lines, labels=3)
