"""The little of CSS that decides whether text can be seen."""

import re
from functools import lru_cache
from operator import sub
from typing import NamedTuple

Colour = tuple[int, int, int]
UNKNOWN: Colour = (-999, -999, -999)  # an image, or a colour that we cannot read: it matches nothing
TRANSPARENT: Colour = (-1, -1, -1)

_SMALLEST_READABLE = 3.0  # pixels
_LEAST_CONTRAST = 24  # summed over red, green and blue
_PIXELS = {"": 1.0, "px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "cm": 37.8, "mm": 3.78, "rem": 16.0}
_RELATIVE = {"em": 1.0, "ex": 0.5, "%": 0.01}
_NAMED = {"white": "#ffffff", "black": "#000000", "snow": "#fffafa", "ghostwhite": "#f8f8ff", "ivory": "#fffff0"}
_VANISHES_BELOW = {
    "opacity": 0.05,
    **dict.fromkeys(("text-indent", "margin-left", "margin-top", "left", "top"), -500.0),
    **dict.fromkeys(("height", "max-height", "width", "max-width"), 2.0),
}
_KEYWORDS = ("initial", "unset", "currentcolor", "auto")
_LENGTH = re.compile(r"(-?(?:\d{1,9}\.?\d{0,9}|\.\d{1,9}))([a-z%]*)")


class Look(NamedTuple):
    """What an element passes on to those inside it."""

    removed: bool = False  # nothing inside can undo this one
    invisible: bool = False
    font_size: float = 16.0
    colour: Colour = (0, 0, 0)
    background: Colour = (255, 255, 255)

    @property
    def hides_text(self) -> bool:
        contrast = sum(map(abs, map(sub, self.colour, self.background)))
        blends = self.colour == TRANSPARENT or (contrast < _LEAST_CONTRAST and self.colour != UNKNOWN)
        return self.removed or self.invisible or self.font_size < _SMALLEST_READABLE or blends


@lru_cache(maxsize=4096)
def restyle(look: Look, style: str) -> tuple[Look, bool]:
    """The look of an element with these declarations inside one with `look`, and whether it hides its text."""
    rules = _declarations(style)
    removed, invisible, font_size, colour, background = look
    if "visibility" in rules:
        invisible = rules["visibility"] in ("hidden", "collapse")
    if size := rules.get("font-size") or _size_in_shorthand(rules.get("font", "")):
        pixels = _pixels(size, font_size)
        font_size = pixels if pixels is not None else font_size if size in ("inherit", "smaller", "larger") else 16.0
    if rules.get("color", "inherit") != "inherit":
        colour = _colour(rules["color"])
    paper = rules.get("background-color") or rules.get("background", "none")
    if "(" in rules.get("background-image", "") or "url(" in rules.get("background", ""):
        background = UNKNOWN
    elif paper not in ("none", "inherit") and _colour(paper) != TRANSPARENT:
        background = _colour(paper)
    look = Look(removed or _removes(rules), invisible, font_size, colour, background)
    return look, look.hides_text


def sheet_rules(sheet: str) -> list[tuple[str, str]]:
    """The selectors and declarations of a style sheet, but for those that hold only on some screens."""
    rules = []
    depth, selector = 0, ""
    pieces = re.split(r"([{}])", _without_comments(sheet).replace("<!--", "").replace("-->", ""))
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            depth += 1
            if depth == 1:
                selector = text.rpartition(";")[2].strip()
        elif depth:
            depth -= 1
            if not depth and not selector.startswith("@"):
                rules.append((selector, text))
    return rules


def _without_comments(css: str) -> str:
    return re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", css) if "/*" in css else css


def _declarations(style: str) -> dict[str, str]:
    rules: dict[str, str] = {}
    important: dict[str, str] = {}
    for declaration in _without_comments(style).lower().split(";"):
        name, _, value = declaration.partition(":")
        value, bang, _ = value.partition("!")
        if value := value.strip():
            (important if bang else rules)[name.strip()] = value
    return rules | important


def _removes(rules: dict[str, str]) -> bool:
    if rules.get("display") == "none":
        return True
    for name in rules.keys() & _VANISHES_BELOW.keys():
        size = _pixels(rules[name], 1.0 if name == "opacity" else 16.0)
        if size is None or size >= _VANISHES_BELOW[name]:
            continue
        if name in ("left", "top") and rules.get("position", "static") == "static":
            continue
        if not name.endswith(("height", "width")) or rules.get("overflow") == "hidden":
            return True
    return False


def _size_in_shorthand(font: str) -> str:
    sizes = (word.partition("/")[0] for word in font.split())
    return next((size for size in sizes if size == "0" or (_LENGTH.fullmatch(size) and not size.isdigit())), "")


def _pixels(length: str, inherited: float) -> float | None:
    found = _LENGTH.fullmatch(length)
    if not found:
        return None
    if found[2] in _RELATIVE:
        return float(found[1]) * _RELATIVE[found[2]] * inherited
    return float(found[1]) * _PIXELS.get(found[2], 16.0)


@lru_cache(maxsize=512)
def _colour(value: str) -> Colour:
    value = _NAMED.get(value, value)
    if value == "transparent":
        return TRANSPARENT
    if found := re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", value):
        red, green, blue = bytes.fromhex(found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1]))
        return red, green, blue
    if found := re.fullmatch(r"rgba?\( ?(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[, /]+(\d?\.?\d{1,9}))? ?\)", value):
        return TRANSPARENT if float(found[4] or 1) < 0.05 else (int(found[1]), int(found[2]), int(found[3]))
    # Any other name is far from every colour but itself.
    return (
        (-999 * int.from_bytes(value.encode(), "big"), 0, 0) if value.isalpha() and value not in _KEYWORDS else UNKNOWN
    )
