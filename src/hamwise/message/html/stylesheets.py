"""Which rules of a page's style sheets apply to an element.

Only tags, classes and ids count, alone or as descendants of each other. The HTML library's own matcher backtracks, so
a short selector could keep it busy for ever. Here each element passes on the beginnings of selectors that it and its
ancestors have matched, so nothing looks back.
"""

import re
from functools import lru_cache

from hamwise.kernel.native import css_rules, without_comments
from hamwise.message import limits
from hamwise.message.html.boxes import SIDES

# A rule with no property that ends so cannot hide text, or show it again. Most set only spacing, borders and typefaces.
_ENDINGS = tuple(
    """display visibility opacity font font-size font-size-adjust color indent position transform translate scale rotate
    zoom clip clip-path filter mask mask-image contain blend-mode direction bidi""".split()
)
_EVERY_SCREEN = (
    r"(?i)@layer\b.*|(?:@media)?\s*(?:only\s+)?(?:screen|all)?\s*(?:(?:and\s*)?\(\s*min-width\s*:\s*\d(?:px)?\s*\)\s*)?"
)
_LONGEST_SELECTOR = 200
_MARKS_AS_LETTERS = str.maketrans(".#*-_", "aaaaa")

_Compound = frozenset[str]  # such as {"td", ".wide"}


class _Prefix:
    """The first compounds of one or more selectors. `rules` are those whose selector ends there."""

    __slots__ = ("before", "compound", "goes_on", "rules")

    def __init__(self, before: "_Prefix | None", compound: _Compound) -> None:
        self.before, self.compound, self.goes_on = before, compound, False
        self.rules: list[tuple[tuple[int, int, int], int, str]] = []  # specificity, place and declarations


Matched = frozenset[_Prefix]


class Stylesheets:
    def __init__(self, most_steps: int) -> None:
        self.names: set[str] = set()  # the tags, classes and ids that any selector has
        self._steps_left = most_steps  # of matching
        self._room = limits.TEXT_LENGTH
        self._count = 0
        self._prefixes: dict[tuple[_Prefix | None, _Compound], _Prefix] = {}
        self._by_name: dict[str, list[_Prefix]] = {}  # by one name in the last compound

    def add(self, stylesheet: str, media: str) -> None:
        if not _is_for_every_screen(media[:60]):
            return
        stylesheet, self._room = stylesheet[: self._room], max(self._room - len(stylesheet), 0)
        stylesheet = without_comments(stylesheet).replace("<!--", "").replace("-->", "")
        for selectors, rule in css_rules(stylesheet, limits.STYLE_LENGTH, _is_for_every_screen, _affects_visibility):
            for selector in selectors.lower().replace(":root", "html").replace(">", " ").split(","):
                if len(selector) <= _LONGEST_SELECTOR and (parsed := _parsed(selector)):
                    self._add_rule(*parsed, rule)

    def match(self, outside: Matched, *names: str) -> tuple[Matched, bytes]:
        """For an element with these names: what it passes on, and its declarations, weakest first."""
        if self._steps_left <= 0:
            return outside, b""
        has = set(names)
        candidates = [prefix for name in has if name in self._by_name for prefix in self._by_name[name]]
        met = [one for one in candidates if one.compound <= has and (one.before is None or one.before in outside)]
        rules = sorted([rule for prefix in met for rule in prefix.rules])
        begun = [prefix for prefix in met if prefix.goes_on and prefix not in outside]
        self._steps_left -= len(candidates) + len(rules) + (len(outside) // 4 if begun else 0)
        declarations = ";".join([rule[2] for rule in rules[-limits.STYLE_LENGTH // 4 :]])
        return outside.union(begun) if begun else outside, declarations[-limits.STYLE_LENGTH :].encode(errors="ignore")

    def _add_rule(self, specificity: tuple[int, int, int], compounds: list[_Compound], declarations: str) -> None:
        last = None
        for compound in compounds:
            if last:
                last.goes_on = True
            if not (prefix := self._prefixes.get((last, compound))):
                prefix = self._prefixes[last, compound] = _Prefix(last, compound)
                names = compound or ("*",)
                self._by_name.setdefault(min(names), []).append(prefix)
                self.names.update(names)
            last = prefix
        self._count += 1
        prefix.rules.append((specificity, self._count, declarations))  # type: ignore[union-attr]


@lru_cache(maxsize=2048)
def _parsed(selector: str) -> tuple[tuple[int, int, int], list[_Compound]] | None:
    """Its specificity and its compounds, if it is a simple one."""
    written = selector.split()
    if not written or not "".join(written).translate(_MARKS_AS_LETTERS).isalnum():
        return None
    spaced = (one.replace("*", " ").replace(".", " .").replace("#", " #").split() for one in written)
    compounds = [frozenset(names) - {".", "#"} for names in spaced]
    return (selector.count("#"), selector.count("."), sum(map(len, compounds))), compounds


@lru_cache(maxsize=1024)
def _affects_visibility(name: str, has_large_number: bool) -> bool:
    return (
        (name.endswith(_ENDINGS) and not name.endswith(("border-color", "text-transform")))
        or "background" in name
        or name.rstrip("-xy").endswith("overflow")
        or (has_large_number and (name in SIDES or "margin" in name[-26:] or name.startswith("inset")))
    )


@lru_cache(maxsize=256)
def _is_for_every_screen(media: str) -> bool:
    media = media[:60]
    # Most queries are for narrow screens, and compiling the pattern would slow the start of `filter`.
    if "max-" in media and "@layer" not in media.lower():
        return False
    return media in ("", "all", "screen") or re.fullmatch(_EVERY_SCREEN, media) is not None
