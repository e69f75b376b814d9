"""The page that `explain --html` writes."""

import math
from collections.abc import Sequence

from hamwise.pages.document import SHADES, Markup, document, element, section, table
from hamwise.results import Clue, Explanation, Passage

_CLUES = 25


def explanation_page(source: str, found: Sequence[Passage], explanation: Explanation, method: str = "default") -> str:
    result, _, _, notes = explanation
    strongest = max((abs(value) for passage in found for _, value in passage.stretches), default=0.0)
    key = [element("span", "Orange", class_="spam4"), " speaks for spam and ", element("span", "blue", class_="ham4")]
    text = element(
        "section",
        element("h2", "The text as it was read"),
        element("p", *key, " for ham; darker is stronger. A word is shaded each time, but counts once."),
        *(element("h3", _shaded(passage, strongest)) for passage in found if passage.name == "subject"),
        *(_shaded(passage, strongest) for passage in found if not passage.name),
    )
    fields = [
        [element("span", passage.name, class_="field"), _shaded(passage, strongest)]
        for passage in found
        if passage.name not in ("", "subject") and any(value for _, value in passage.stretches)
    ]
    others = section("Other evidence", "Header fields, links and structure.", table(["Field", "Text"], fields))
    return document(
        f"hamwise: {result.verdict}",
        element(
            "h1",
            element("span", result.verdict.capitalize(), class_=result.verdict),
            f": probability {result.probability:.4f}, score {result.score:+.2f}",
        ),
        element("p", f"{source}, by the {method} method"),
        *(element("p", f"Note: {note}.") for note in filter(None, (result.reason, *notes))),
        element("div", text, _clues(explanation), class_="pair"),
        others if fields else "",
    )


def _shade(value: float, strongest: float) -> str:
    """By the square root, so that one strong word does not wash out the rest."""
    shade = round(SHADES * math.sqrt(abs(value) / strongest)) if value else 0
    return f"{'spam' if value > 0 else 'ham'}{shade}" if shade else ""


def _shaded(passage: Passage, strongest: float) -> Markup:
    spans = (
        element("span", text, class_=_shade(value, strongest), title=f"{value:+.4f}") if value else text
        for text, value in passage.stretches
    )
    return element("div", *spans, class_="text", dir="auto")


def _clues(explanation: Explanation) -> Markup:
    result, baseline, clues, _ = explanation
    heading, numbers = ["Clue", "In spam", "In ham", "Adds"], (1, 2, 3)
    strongest = max((abs(clue.contribution) for clue in clues), default=0.0)

    def lines(some: Sequence[Clue]) -> list[list[str]]:
        return [
            [element("bdi", token, class_=_shade(adds, strongest)), f"{spam:,}", f"{ham:,}", f"{adds:+.4f}"]
            for token, spam, ham, adds in some
        ]

    weaker = clues[_CLUES:]
    sums = [(f"({len(weaker):,} weaker clues)", sum(clue.contribution for clue in weaker))] if weaker else []
    sums += [("(baseline)", baseline), ("(score)", result.score)]
    shown = lines(clues[:_CLUES]) + [[name, "", "", f"{value:+.4f}"] for name, value in sums]
    rest = element("details", element("summary", "The weaker clues"), table(heading, lines(weaker), numbers))
    lead = "How many lessons had each clue, and what it adds to the score."
    return section("Clues", lead, table(heading, shown, numbers), rest if weaker else "")
