"""The little of CSS that decides whether text can be seen."""

import re
from functools import lru_cache
from operator import sub
from typing import NamedTuple

Colour = tuple[int, ...]
UNKNOWN: Colour = (-999, -999, -999)  # an image, or a colour that we cannot read: it matches nothing
TRANSPARENT: Colour = (-1, -1, -1)

_SMALLEST_READABLE = 3.0  # pixels
_LEAST_CONTRAST = 36  # summed over red, green and blue
_PIXELS = {"": 1.0, "px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "cm": 37.8, "mm": 3.78, "rem": 16.0}
_RELATIVE = {"em": 1.0, "ex": 0.5, "%": 0.01}
_FAR = 500  # pixels off the page, which is taken to be 600 wide
_SIDES = ("left", "top", "right", "bottom")
_SIZES = ("height", "max-height", "width", "max-width")
_OFFSETS, _SHAPES = ("text-indent", "margin-left", "margin-top"), ("transform", "clip", "clip-path")
_MAY_REMOVE = frozenset(("display", "opacity", "position", "overflow", *_OFFSETS, *_SHAPES))
_SAME_AS = {"background-color": "background", "overflow-x": "overflow", "overflow-y": "overflow"}
# The usual names spare most messages the import of a CSS library.
_NAMED = {"white": "fff", "black": "000", "blue": "00f", "red": "f00", "navy": "000080", "gray": "808080"}
_LENGTH = r"(-?(?:\d{1,9}\.?\d{0,9}|\.\d{1,9}))([a-z%]*)"


class ComputedStyle(NamedTuple):
    """What an element passes on to those inside it."""

    removed: bool = False  # nothing inside can undo this one
    invisible: bool = False
    font_size: float = 16.0
    colour: Colour = (0, 0, 0)
    background: Colour = (255, 255, 255)

    @property
    def takes_room(self) -> bool:
        return not self.removed and self.font_size >= _SMALLEST_READABLE

    @property
    def hides_text(self) -> bool:
        contrast = sum(map(abs, map(sub, self.colour, self.background)))
        blends = self.colour == TRANSPARENT or (contrast < _LEAST_CONTRAST and self.colour != UNKNOWN)
        return self.invisible or blends or not self.takes_room


@lru_cache(maxsize=4096)
def restyle(parent: ComputedStyle, style: str) -> tuple[ComputedStyle, bool, str]:
    """For an element with these declarations: its computed style, whether that hides text, and its display."""
    rules, removes = _read(style)
    removed, invisible, font_size, colour, background = parent
    if "visibility" in rules:
        invisible = rules["visibility"] in ("hidden", "collapse")
    if size := rules.get("font-size") or _size_in_shorthand(rules.get("font", "")):
        pixels = _pixels(size, font_size)
        font_size = pixels if pixels is not None else font_size if size in ("inherit", "smaller", "larger") else 16.0
    if rules.get("color", "inherit") != "inherit":
        colour = _colour(rules["color"], 0.1)
    if "text" in (rules.get("background-clip"), rules.get("-webkit-background-clip")):
        colour = UNKNOWN  # the letters show the background
    backdrop = rules.get("background", "none")
    if "(" in rules.get("background-image", "") or "url(" in backdrop:
        background = UNKNOWN
    elif backdrop not in ("none", "inherit"):
        painted = _colour(backdrop if "(" in backdrop else backdrop.split()[0], 0.9)
        background = background if painted == TRANSPARENT else painted
    computed = ComputedStyle(removed or removes, invisible, font_size, colour, background)
    return computed, computed.hides_text, rules.get("display", "")


@lru_cache(maxsize=1024)
def is_speck(style: str) -> bool:
    """Whether these declarations leave a box no room for text."""
    return _has_no_size(_declarations(style))


def without_comments(css: str) -> str:
    return re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", css) if "/*" in css else css


@lru_cache(maxsize=1024)
def _read(style: str) -> tuple[dict[str, str], bool]:
    rules = _declarations(style)
    return rules, not _MAY_REMOVE.isdisjoint(rules) and _removes(rules)


def _declarations(style: str) -> dict[str, str]:
    rules: dict[str, str] = {}
    important: dict[str, str] = {}
    for declaration in without_comments(style).lower().split(";"):
        name, _, value = declaration.partition(":")
        value, bang, _ = value.partition("!")
        if value := value.strip():
            name = name.strip()
            (important if bang else rules)[_SAME_AS.get(name, name)] = value
    return rules | important


def _removes(rules: dict[str, str]) -> bool:
    if rules.get("display") == "none" or _is_below(rules.get("opacity"), 0.05, 1):
        return True
    if any(_is_below(rules[name], -_FAR, 600) for name in rules.keys() & _OFFSETS):
        return True
    if rules.get("position", "static") != "static":
        offsets = {
            side: _pixels(rules.get(side, ""), 600 if "%" in rules.get(side, "") else 16) or 0 for side in _SIDES
        }
        if min(offsets["left"], offsets["top"]) < -_FAR or max(offsets["right"], offsets["bottom"]) > 4 * _FAR:
            return True
    if rules.keys() & _SHAPES:
        shapes = " ".join(rules.get(name, "") for name in _SHAPES)
        if re.search(r"scale[xy]?\(0[,)]|rect\((?:[01](?:px)?[ ,]*+){4}\)|inset\((?:50|100)%\)", shapes):
            return True
    # A box of no height that is held open by padding is how responsive pages keep a picture's shape.
    return rules.get("overflow") == "hidden" and "%" not in rules.get("padding-bottom", "") and _has_no_size(rules)


def _has_no_size(rules: dict[str, str]) -> bool:
    return any(_is_below(rules.get(name), 2, 600) for name in _SIZES)


def _is_below(length: str | None, limit: float, whole: float) -> bool:
    pixels = _pixels(length, whole if "%" in length else 16) if length else None
    return pixels is not None and pixels < limit


def _size_in_shorthand(font: str) -> str:
    sizes = (word.partition("/")[0] for word in font.split())
    return next((size for size in sizes if size == "0" or (re.fullmatch(_LENGTH, size) and not size.isdigit())), "")


@lru_cache(maxsize=512)
def _pixels(length: str, inherited: float) -> float | None:
    found = re.fullmatch(_LENGTH, length)
    if not found:
        return None
    if found[2] in _RELATIVE:
        return float(found[1]) * _RELATIVE[found[2]] * inherited
    return float(found[1]) * _PIXELS.get(found[2], 16.0)


@lru_cache(maxsize=512)
def _colour(value: str, least_opacity: float) -> Colour:
    # Old-style attributes may leave out the #.
    if found := re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", _NAMED.get(value, value)):
        return tuple(bytes.fromhex(found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1])))
    if value == "transparent":
        return TRANSPARENT
    from tinycss2.color4 import parse_color

    try:
        parsed = parse_color(value[:60])
        if parsed.alpha < least_opacity:
            return TRANSPARENT
        return tuple(round(255 * min(max(part or 0, 0), 1)) for part in parsed.to("srgb").coordinates)
    except (AttributeError, ArithmeticError, NotImplementedError, TypeError, ValueError):  # it is no sRGB colour
        return UNKNOWN
