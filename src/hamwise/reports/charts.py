"""The report's charts, as SVG. No text from mail goes into them."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from hamwise.evaluation import curves
from hamwise.evaluation.measures import calibration_bands
from hamwise.evaluation.replay import Scored
from hamwise.reports.rendering import HAM_COLOUR, SPAM_COLOUR

Runs: TypeAlias = Mapping[str, Sequence[Scored]]

_COLOURS = {
    "default": "#1d2733",
    "bernoulli": "#e69f00",
    "multinomial": "#8c564b",
    "graham": "#009e73",
    "fisher": "#56b4e9",
}
_OTHER_COLOUR = "#cc79a7"
_PERCENTS = (0.001, 0.01, 0.1, 1, 10, 50, 90, 99)
_SIZE = (5.6, 3.9)


def trade_off(runs: Runs) -> bytes:
    figure, axes = _chart("Ham lost", "Spam missed")
    first = next(iter(runs.values()))
    # A logit axis has no 0, so no errors at all is drawn as half of one.
    least_ham, least_spam = (min(0.5 / len(curves.scores_of(first, label)), 0.05) for label in ("ham", "spam"))
    for name, rows in runs.items():
        points = curves.trade_off(rows)
        lost = [min(max(share, least_ham), 1 - least_ham) for share, _ in points]
        missed = [min(max(share, least_spam), 1 - least_spam) for _, share in points]
        axes.plot(lost, missed, label=name, color=_colour(name), linewidth=1.8)
    axes.set_xscale("logit")
    axes.set_yscale("logit")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks([percent / 100 for percent in _PERCENTS], [f"{percent:g}%" for percent in _PERCENTS])
        axis.set_minor_locator(NullLocator())
    axes.set_xlim(least_ham * 0.85, 0.7)
    axes.set_ylim(least_spam * 0.85, 0.95)
    _legend(figure)
    return _svg(figure)


def learning(runs: Runs) -> bytes:
    figure, axes = _chart("Messages seen", "(1-ROCA)% in the latest half")
    for name, rows in runs.items():
        points = curves.learning_curve(rows)
        seen, errors = [end for end, _ in points], [error for _, error in points]
        axes.plot(seen, errors, "o-", label=name, color=_colour(name), linewidth=1.8, markersize=4, clip_on=False)
    total = len(next(iter(runs.values())))
    axes.set_xlim(min(total / 2, 16), total * 1.2)
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.5)
    axes.set_ylim(0, 100)
    ticks = [tick for power in range(9) for tick in (10**power, 3 * 10**power) if min(total / 2, 16) <= tick <= total]
    axes.set_xticks(ticks or [total], [f"{tick:,}" for tick in ticks or [total]])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter("{x:g}")
    _legend(figure)
    return _svg(figure)


def calibration(runs: Runs) -> bytes:
    figure, axes = _chart("Probability given", "Share that was spam")
    axes.plot([0, 1], [0, 1], "--", color="#9aa4af", linewidth=1)
    for name, rows in runs.items():
        sizes, said, seen = zip(*calibration_bands(rows), strict=True)
        axes.plot(said, seen, label=name, color=_colour(name), linewidth=1.2)
        axes.scatter(said, seen, s=[6 + 4 * math.log2(size) ** 1.5 for size in sizes], color=_colour(name), alpha=0.7)
    _legend(figure)
    return _svg(figure)


def histograms(runs: Runs) -> bytes:
    columns = 2 if len(runs) > 2 else 1
    lines = math.ceil(len(runs) / columns)
    figure = Figure((_SIZE[0], max(_SIZE[1], 1.3 * lines)), layout="constrained")
    for place, (name, rows) in enumerate(runs.items(), 1):
        axes = figure.add_subplot(lines, columns, place)
        _plain(axes)
        scores = sorted(row.result.score for row in rows)
        # A few very long messages would squeeze the rest into one bar.
        low, high = min(scores[len(scores) // 100], -1), max(scores[-1 - len(scores) // 100], 1)
        for label, colour in (("ham", HAM_COLOUR), ("spam", SPAM_COLOUR)):
            held = [min(max(score, low), high) for score in curves.scores_of(rows, label)]
            axes.hist(held, bins=60 // columns, range=(low, high), log=True, color=colour, alpha=0.6, label=label)
        axes.set_title(name, loc="left", fontsize=10)
        axes.set_ylim(bottom=0.7)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_locator(NullLocator())
    _legend(figure)
    figure.supxlabel("Score (log-odds of spam)", fontsize=10)
    figure.supylabel("Messages", fontsize=10)
    return _svg(figure)


def filed_against_right(points: Sequence[tuple[float, float]], filed: float, right: float | None) -> bytes:
    figure, axes = _chart("Share filed", "Share right")
    axes.plot(*zip(*points, strict=True), color=HAM_COLOUR, linewidth=1.8)
    if right is not None:
        axes.plot(filed, right, "o", color=SPAM_COLOUR, clip_on=False)
    axes.set_xlim(0, 1)
    # One early mistake would otherwise take the whole axis.
    lowest = min(share for so_far, share in points if so_far >= 0.1)
    axes.set_ylim(max(min(lowest - 0.02, 0.95), 0), 1.002)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    return _svg(figure)


def _colour(method: str) -> str:
    return _COLOURS.get(method, _OTHER_COLOUR)


def _chart(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(_SIZE, layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    _plain(axes)
    return figure, axes


def _legend(figure: Figure) -> None:
    """Above the chart, where it hides no curve."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    columns = len(labels) if len(labels) <= 5 else 3
    spacing = {"handlelength": 1.2, "handletextpad": 0.5, "columnspacing": 1.2}
    figure.legend(handles, labels, frameon=False, loc="outside upper right", ncols=columns, fontsize=9, **spacing)


def _plain(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#9aa4af")
    axes.tick_params(color="#9aa4af", labelsize=9)
    axes.grid(color="#e8ebee")
    axes.set_axisbelow(True)


def _svg(figure: Figure) -> bytes:
    """The same replay gives the same bytes."""
    file = io.BytesIO()
    with rc_context({"svg.hashsalt": "hamwise"}):
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
