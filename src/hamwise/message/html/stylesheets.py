"""Which rules of a page's style sheets apply to an element.

Only tags, classes and ids count, alone or as descendants of each other. The HTML library's own matcher backtracks, so
a short selector could keep it busy for ever.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from hamwise.kernel.native import Element
from hamwise.message import limits
from hamwise.message.html.inline_css import without_comments

# A rule with none of these cannot hide text, or show it again. Most set only spacing, borders and typefaces.
_AFFECTS_VISIBILITY = (
    r"(?:display|visibility|opacity|font(?:-size(?:-adjust)?)?|(?<!border-)color|background[a-z-]*+|overflow[-xy]*+"
    r"|indent|position|(?<!text-)transform|translate|scale|rotate|zoom|clip(?:-path)?|filter|mask(?:-image)?|contain"
    r"|blend-mode|direction|bidi)\s*+:|--|\\|margin[a-z-]{0,20}+\s*+:[^;]{0,40}?\d\d\d"
)
_EVERY_SCREEN = (
    r"(?i)@layer\b.*|(?:@media)?\s*(?:only\s+)?(?:screen|all)?\s*(?:(?:and\s*)?\(\s*min-width\s*:\s*\d(?:px)?\s*\)\s*)?"
)
_SIMPLE = r"[\w\s.#*-]{1,200}"

_Compound = frozenset[str]  # such as {"td", ".wide"}
_Rule = tuple[
    tuple[int, ...], _Compound, list[_Compound], str
]  # specificity and place, subject, ancestors, declarations


class Stylesheets:
    def __init__(self, most_steps: int) -> None:
        self._steps, self._most_steps = 0, most_steps  # of matching
        self._room = limits.TEXT_LENGTH
        # By one name in the selector's last compound. Most match nothing, so each is parsed only when that is met.
        self._rules: dict[str, list[tuple[str, int, str]]] = {}
        self._count = 0
        self._above: dict[tuple[str, ...], _Compound] = {}  # the names of ancestors, by their labels
        self._known: dict[tuple[str, ...], str | list[_Rule]] = {}  # declarations, unless ancestors matter

    def __bool__(self) -> bool:
        return bool(self._rules)

    def add(self, stylesheet: str, media: str) -> None:
        if not re.fullmatch(_EVERY_SCREEN, media[:60]):
            return
        self._known.clear()
        stylesheet, self._room = stylesheet[: self._room], max(self._room - len(stylesheet), 0)
        affects_visibility, is_simple = re.compile(_AFFECTS_VISIBILITY).search, re.compile(_SIMPLE).fullmatch
        for selectors, declarations in _rules_of(stylesheet):
            if affects_visibility(declarations.lower()):
                for selector in selectors.lower().replace(":root", "html").replace(">", " ").split(","):
                    if is_simple(selector) and (compounds := selector.split()):
                        self._count += 1
                        name = min(_compound(compounds[-1]), default="*")
                        self._rules.setdefault(name, []).append((selector, self._count, declarations))

    def declarations(self, element: Element) -> str:
        """Weakest first."""
        if self._steps >= self._most_steps:
            return ""
        labels = element.labels
        if (rules := self._known.get(labels)) is None:
            rules = self._known[labels] = self._candidates(_names(labels))
        if isinstance(rules, str):
            return rules
        lineage, parent = [], element.parent
        while parent:
            labels = parent.labels
            lineage.append(self._above.get(labels) or self._above.setdefault(labels, _names(labels)))
            parent = parent.parent
        above = frozenset().union(*lineage)
        self._steps += len(rules) + len(lineage)
        return ";".join(
            declarations
            for _, _, ancestors, declarations in rules
            if not ancestors or (ancestors[0] <= above and self._within(lineage, ancestors))
        )

    def _candidates(self, names: _Compound) -> str | list[_Rule]:
        parsed = [_parsed(*rule) for name in names if name in self._rules for rule in self._rules[name]]
        self._steps += len(parsed)
        rules = sorted(rule for rule in parsed if rule[1] <= names)
        if any(rule[2] for rule in rules):
            return rules
        return ";".join(rule[3] for rule in rules)[-limits.STYLE_LENGTH :]

    def _within(self, lineage: list[_Compound], ancestors: list[_Compound]) -> bool:
        self._steps += len(lineage) // 4
        outwards = iter(lineage)
        return self._steps < limits.STYLE_STEPS and all(any(map(wanted.issubset, outwards)) for wanted in ancestors)


def _parsed(selector: str, place: int, declarations: str) -> _Rule:
    compounds = list(map(_compound, reversed(selector.split())))
    rank = selector.count("#"), selector.count("."), sum(map(len, compounds)), place
    return rank, compounds[0], compounds[1:], declarations


@lru_cache(maxsize=2048)
def _compound(text: str) -> _Compound:
    return frozenset(re.findall(r"[.#]?[\w-]+", text))


def _names(labels: tuple[str, ...]) -> _Compound:
    tag, classes, identity = labels
    names = {tag, "*"}
    if classes:
        names.update(f".{name}" for name in classes[:500].lower().split())
    if identity:
        names.add(f"#{identity[:500].lower()}")
    return frozenset(names)


def _rules_of(stylesheet: str) -> Iterator[tuple[str, str]]:
    """Selectors and declarations, but for those that hold only on paper or on some screens."""
    pieces = re.split(r"([{}])", without_comments(stylesheet).replace("<!--", "").replace("-->", ""))
    preludes: list[str] = []
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            preludes.append(text.rpartition(";")[2].strip())
        elif preludes:
            selectors = preludes.pop()
            if not preludes or (len(preludes) == 1 and re.fullmatch(_EVERY_SCREEN, preludes[0][:60])):
                yield selectors, text[: limits.STYLE_LENGTH]
