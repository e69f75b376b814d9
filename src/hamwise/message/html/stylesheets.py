"""Which rules of a page's style sheets apply to an element.

Only tags, classes and ids count, alone or as descendants of each other. The HTML library's own matcher backtracks, so
a short selector could keep it busy for ever.
"""

import re
from collections.abc import Iterator

from hamwise.kernel.native import Element
from hamwise.message import limits
from hamwise.message.html.inline_css import without_comments

_AFFECTS_VISIBILITY = r"(?i)display|visibility|opacity|font|color|background|overflow|indent|position|transform|clip"
_EVERY_SCREEN = r"(?i)(?:@media)?\s*(?:only\s+)?(?:screen|all)?\s*"

_Compound = frozenset[str]  # such as {"td", ".wide"}


class Stylesheets:
    def __init__(self, most_steps: int) -> None:
        self._steps, self._most_steps = 0, most_steps  # of matching
        self._room = limits.TEXT_LENGTH
        # By one name in the selector's last compound: specificity and place, the compounds from the last, declarations.
        self._rules: dict[str, list[tuple[tuple[int, ...], list[_Compound], str]]] = {}
        self._count = 0
        self._known: dict[tuple[str, ...], str] = {}  # for the elements whose ancestors do not matter

    def __bool__(self) -> bool:
        return bool(self._rules)

    def add(self, stylesheet: str, media: str) -> None:
        if not re.fullmatch(_EVERY_SCREEN, media[:40]):
            return
        self._known.clear()
        stylesheet, self._room = stylesheet[: self._room], max(self._room - len(stylesheet), 0)
        for selectors, declarations in _rules_of(stylesheet):
            for selector in selectors.lower().split(",") if re.search(_AFFECTS_VISIBILITY, declarations) else ():
                selector = selector.replace(":root", "html").replace(">", " ")
                if re.fullmatch(r"[\w\s.#*-]{1,200}", selector) and selector.strip():
                    compounds = [
                        frozenset(re.findall(r"[.#]?[\w-]+", compound)) for compound in reversed(selector.split())
                    ]
                    self._count += 1
                    rank = selector.count("#"), selector.count("."), sum(map(len, compounds)), self._count
                    self._rules.setdefault(min(compounds[0], default="*"), []).append((rank, compounds, declarations))

    def declarations(self, element: Element) -> str:
        """Weakest first."""
        if self._steps >= self._most_steps:
            return ""
        labels = element.labels
        if (known := self._known.get(labels)) is not None:
            return known
        names = _names(*labels)
        rules = sorted(rule for name in names & self._rules.keys() for rule in self._rules[name])
        self._steps += len(rules)
        found = ";".join(rule[2] for rule in rules if rule[1][0] <= names and self._within(element, rule[1][1:]))
        if all(len(compounds) == 1 for _, compounds, _ in rules):
            self._known[labels] = found[-limits.STYLE_LENGTH :]
        return found

    def _within(self, element: Element, ancestors: list[_Compound]) -> bool:
        parent = element.parent
        while ancestors and parent and self._steps < limits.STYLE_STEPS:
            self._steps += 1
            if ancestors[0] <= _names(*parent.labels):
                ancestors = ancestors[1:]
            parent = parent.parent
        return not ancestors


def _names(tag: str, classes: str, identity: str) -> set[str]:
    names = {tag, "*"}
    if classes:
        names.update(f".{name}" for name in classes[:500].lower().split())
    if identity:
        names.add(f"#{identity[:500].lower()}")
    return names


def _rules_of(stylesheet: str) -> Iterator[tuple[str, str]]:
    """Selectors and declarations, but for those that hold only on paper or on some screens."""
    pieces = re.split(r"([{}])", without_comments(stylesheet).replace("<!--", "").replace("-->", ""))
    preludes: list[str] = []
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            preludes.append(text.rpartition(";")[2].strip())
        elif preludes:
            selectors = preludes.pop()
            if not preludes or (len(preludes) == 1 and re.fullmatch(_EVERY_SCREEN, preludes[0][:40])):
                yield selectors, text[: limits.STYLE_LENGTH]
