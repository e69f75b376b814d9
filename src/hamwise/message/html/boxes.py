"""Whether an element's box is out of sight: moved off the page, of no size, clipped away or masked."""

import math
import re

from hamwise.message.html.css_values import PAGE_WIDTH, TRANSPARENT, colour_of, functions, pixels, split

Declarations = dict[str, str]

_BEFORE, _BEYOND, _BELOW = -500, 2000, 5000  # pixels from its place, at which a box is off the page
_LINE_HEIGHT = 100  # what a percentage of a box's height is taken from
_SPECK = 2  # pixels
SIDES = ("top", "right", "bottom", "left")
_WHOLE_SCREEN = ("100%", "100vh", "100vw")
_WIDTHS = ("width", "max-width", "inline-size", "max-inline-size")
SIZES = (*_WIDTHS, "height", "max-height", "block-size", "max-block-size")
TRANSFORMS = ("transform", "translate", "scale", "rotate", "zoom")
OFFSETS = ("text-indent", "margin", "margin-left", "margin-top", "margin-inline-start", "margin-block-start")
# A box that is displayed is in sight unless it has one of these.
MAY_REMOVE = frozenset(
    ("content-visibility", "position", "overflow", "contain", "clip", "clip-path", "mask", *OFFSETS)
).union(TRANSFORMS)
PROPERTIES = MAY_REMOVE.union(
    SIDES, SIZES, ("min-width", "min-height", "inset", "padding-bottom", "backface-visibility", "white-space")
)


def is_removed(rules: Declarations) -> bool:
    if rules.get("display") == "none" or rules.get("content-visibility") == "hidden":
        return True
    return not MAY_REMOVE.isdisjoint(rules) and (
        any(_is_pushed_off(name, rules[name]) for name in OFFSETS if name in rules)
        or (rules.get("position", "static") != "static" and _is_placed_off(rules))
        or any(
            _leaves_nothing(*shape)
            for name in ("clip", "clip-path")
            if name in rules
            for shape in functions(rules[name])
        )
        or ("mask" in rules and _is_clear(rules["mask"]))
        or (("overflow" in rules or "contain" in rules) and _is_shut(rules))
    )


def has_no_size(rules: Declarations) -> bool:
    return any(
        _length(rules[name], PAGE_WIDTH, _SPECK) < _SPECK
        and _length(rules.get("min-width" if name in _WIDTHS else "min-height", ""), PAGE_WIDTH) < _SPECK
        for name in SIZES
        if name in rules
    )


def scale_of(rules: Declarations) -> float:
    """What its transforms make of a length, where they shrink it most: 0 if they take it out of sight."""
    steps = [(name, rules[name]) for name in ("translate", "rotate", "scale") if name in rules]
    across, down, facing = 1.0, 1.0, 1.0
    x = y = 0.0
    for name, arguments in steps + functions(rules.get("transform", "")):
        values = split(arguments) or [""]
        if name.startswith("translate") and name != "translatez":
            right, lower = ("", values[0]) if name == "translatey" else (*values, "")[:2]
            x += across * _distance(right, PAGE_WIDTH)
            y += down * _distance(lower, _LINE_HEIGHT)
        elif name.startswith("scale") and name != "scalez":
            factors = [_length(value, 1, 1) for value in values[:2]]
            across *= 1 if name == "scaley" else factors[0]
            down *= 1 if name == "scalex" else factors[-1]
        elif name.startswith("matrix") and len(values) in (6, 16):
            places = range(6) if len(values) == 6 else (0, 1, 4, 5, 12, 13)
            a, b, c, d, e, f = (_length(values[place], 1, 1) for place in places)
            x, y, stretch = x + across * e, y + down * f, max(math.hypot(a, b), math.hypot(c, d))
            across, down = across * stretch, down * (a * d - b * c) / (stretch or 1)
        elif name.startswith("skew") or (name.startswith("rotate") and _turns_edgewise(name, values)):
            turned = math.cos(math.radians(_length(values[-1], 0) % 360))
            down, facing = down * turned, facing * turned
    if _is_off(x, y) or (facing < 0 and rules.get("backface-visibility") == "hidden"):
        return 0
    return min(abs(across), abs(down)) * (_length(rules.get("zoom", ""), 1, 1) or 1)


def _turns_edgewise(name: str, values: list[str]) -> bool:
    """Whether the axis lies in the page."""
    return name in ("rotatex", "rotatey") or values[0] in ("x", "y") or (len(values) == 4 and values[2] == "0")


def _length(value: str, whole: float, otherwise: float = 0) -> float:
    found = pixels(value, whole)
    return otherwise if found is None else found


def _distance(value: str, whole: float) -> float:
    """A whole screen away is off any screen, however wide."""
    distance = _length(value, whole)
    return distance * 100 if value.endswith(("vw", "vmax")) and abs(distance) >= PAGE_WIDTH else distance


def _is_off(x: float, y: float) -> bool:
    return x < _BEFORE or y < _BEFORE or x > _BEYOND or y > _BELOW


def _four_sides(values: list[str]) -> list[str]:
    top, right = (values * 2 or ["", ""])[:2]
    return [top, right, (*values[2:], top)[0], (*values[3:], right)[0]]


def _is_pushed_off(name: str, value: str) -> bool:
    if not re.search(r"[-(e]|\d\d\d", value):  # as nearly all are
        return False
    if name == "margin":
        top, _, _, left = _four_sides(split(value))
        return _is_off(_length(left, PAGE_WIDTH), _length(top, PAGE_WIDTH))
    distance = _length(value, PAGE_WIDTH)
    return _is_off(0, distance) if name in ("margin-top", "margin-block-start") else _is_off(distance, 0)


def _is_placed_off(rules: Declarations) -> bool:
    if rules["position"] == "fixed" and any(rules.get(side) in _WHOLE_SCREEN for side in SIDES):
        return True  # no scrolling reaches it
    given = zip(SIDES, _four_sides(split(rules.get("inset", ""))), strict=True)
    top, right, bottom, left = (_distance(rules.get(side, inset), PAGE_WIDTH) for side, inset in given)
    return _is_off(left, top) or abs(right) > _BEYOND or not -_BELOW <= bottom <= _BEYOND


def _is_shut(rules: Declarations) -> bool:
    contain = rules.get("contain", "")
    if not re.search("hidden|clip|auto|scroll|paint|strict|content", rules.get("overflow", "") + contain):
        return False
    if rules.get("white-space") == "nowrap" and _length(rules.get("text-indent", ""), 100) >= 100:
        return "%" in rules["text-indent"]
    # A box of no height that is held open by padding is how responsive pages keep a picture's shape.
    return "%" not in rules.get("padding-bottom", "") and (
        has_no_size(rules) or ("strict" in contain and "height" not in rules)
    )


def _leaves_nothing(shape: str, arguments: str) -> bool:
    values = split(re.split(r"\b(?:at|round)\b", arguments)[0])
    if shape in ("circle", "ellipse", "xywh"):
        return any(_length(size, PAGE_WIDTH, _SPECK) < _SPECK for size in values[2 * (shape == "xywh") :])
    if shape == "inset":
        top, right, bottom, left = (_length(side, PAGE_WIDTH) for side in _four_sides(values))
        return max(top + bottom, left + right) > PAGE_WIDTH - _SPECK
    if shape == "rect" and len(values) == 4:
        edges = zip(values, (0, PAGE_WIDTH, PAGE_WIDTH, 0), strict=True)
        top, right, bottom, left = (_length(edge, PAGE_WIDTH, automatic) for edge, automatic in edges)
        return min(bottom - top, right - left) < _SPECK
    if shape == "polygon":
        numbers = [_length(value, PAGE_WIDTH) for value in values if value not in ("nonzero", "evenodd")]
        points = list(zip(numbers[::2], numbers[1::2], strict=False))
        fan = [(x - points[0][0], y - points[0][1]) for x, y in points]
        return sum(abs(a * d - b * c) for (a, b), (c, d) in zip(fan, fan[1:] + fan[:1], strict=True)) < 2 * _SPECK**2
    return shape == "path" and not re.search("[2-9]|1[0-9]", arguments)


def _is_clear(mask: str) -> bool:
    """Whether it is a gradient from nothing to nothing."""
    layers = functions(mask)
    stops = [split(stop)[0] for _, arguments in layers for stop in split(arguments, ",")[:8]]
    colours = [colour_of(stop, 0.05) for stop in stops if not re.match(r"to$|circle|ellipse|[-\d.]", stop)]
    return all(name.endswith("gradient") for name, _ in layers) and set(colours) == {TRANSPARENT}
