"""The page that `evaluate --report` writes."""

from collections.abc import Sequence

from hamwise.evaluation.curves import suggest_cutoff, worst_mistakes
from hamwise.evaluation.measures import measure, readable
from hamwise.evaluation.replay import Scored
from hamwise.pages import charts
from hamwise.pages.charts import Runs
from hamwise.pages.document import Markup, document, element, picture, section, table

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


def report_page(title: str, runs: Runs, captions: Sequence[str], ham_loss: float | None = None) -> str:
    """`runs` has each method's rows, and `captions` a line for each message, all in the order of the replay."""
    measures = {name: measure(rows) for name, rows in runs.items()}
    first = next(iter(measures.values()))
    summary = [[name, *readable(one).values()] for name, one in measures.items()]
    pictures = (section(name, lead, picture(draw(runs), f"{name}. {lead}")) for name, lead, draw in _CHARTS)
    return document(
        "hamwise evaluation",
        element("h1", "hamwise evaluation"),
        element("p", f"{title}: {first.spam:,} spam and {first.ham:,} ham, each scored before it was learned."),
        section(
            "Measures",
            "(1-ROCA)% is the chance, in percent, that a ham outscores a spam. Unsure spam counts as missed.",
            table(["Method", *readable(first)], summary, range(1, len(summary[0]))),
        ),
        element("div", *pictures, class_="pair"),
        _cutoffs(runs, first.ham, _HAM_LOSSES if ham_loss is None else (ham_loss,)),
        section(
            "Worst mistakes",
            "Read these first: a confident mistake is often a wrong label. 'hamwise explain' takes a source as shown.",
            *(_mistakes(name, rows, captions, is_open=not place) for place, (name, rows) in enumerate(runs.items())),
        ),
    )


def _cutoffs(runs: Runs, ham: int, losses: Sequence[float]) -> Markup:
    lead = "The lowest --spam-cutoff that kept within each loss on this mail. New mail may lose more."
    if ham * min(losses) < 300:
        lead += f" With {ham:,} ham, the cut-off for {min(losses):g}% rests on very few messages."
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
    heading = ["Ham loss allowed", "Method", "Spam cut-off", "Ham lost", "Spam missed"]
    return section("Suggested cut-offs", lead, table(heading, lines, (3, 4)))


def _mistakes(method: str, rows: Sequence[Scored], captions: Sequence[str], *, is_open: bool) -> Markup:
    halves = []
    for label, other in (("ham", "spam"), ("spam", "ham")):
        lines = [
            [
                element("div", element("bdi", captions[place]), element("span", rows[place].source, class_="source")),
                rows[place].result.verdict,
                f"{rows[place].result.score:+.1f}",
            ]
            for place in worst_mistakes(rows, label, _MISTAKES)
        ]
        listing = table(["Message", "Verdict", "Score"], lines, (1, 2)) if lines else element("p", "None.")
        halves.append(element("div", element("h3", f"Labelled {label}, leaning to {other}", class_=label), listing))
    return element("details", element("summary", method), element("div", *halves, class_="pair"), open="open" * is_open)
