"""CSS's lengths and colours as numbers."""

import re
from functools import lru_cache

Colour = tuple[int, ...]
UNKNOWN: Colour = (-999, -999, -999)  # an image, or a colour that we cannot read: it matches nothing
TRANSPARENT: Colour = (-1, -1, -1)
WHITE: Colour = (255, 255, 255)

PAGE_WIDTH = 600  # pixels
_LENGTH = r"([-+]?(?:\d{1,20}\.?\d{0,20}|\.\d{1,20})(?:e[-+]?\d\d?)?)([a-z%]*)"

_UNITS = {"": 1.0, "px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "cm": 37.8, "mm": 3.78, "q": 0.945, "rem": 16.0}
_UNITS |= dict.fromkeys(("vw", "svw", "lvw", "dvw", "vmin", "vh", "svh", "lvh", "dvh", "vmax"), PAGE_WIDTH / 100)
_UNITS |= {"deg": 1.0, "grad": 0.9, "rad": 57.296, "turn": 360.0}
_RELATIVE = {"em": 1.0, "ex": 0.5, "ch": 0.5}
_LONGEST_SUM = 300  # characters
# The usual names spare most messages the import of a CSS library.
_NAMED = {"white": "fff", "black": "000", "blue": "00f", "red": "f00", "navy": "000080", "gray": "808080"}
_LIGHTEST = {"oklab": 0.98, "oklch": 0.98, "lab": 98, "lch": 98}


@lru_cache(maxsize=512)
def pixels(length: str, whole: float = PAGE_WIDTH, font_size: float = 16.0) -> float | None:
    """A length, a number or an angle in degrees, however it is calculated. `whole` is what 100% comes to."""
    if found := re.fullmatch(_LENGTH, length):
        unit = found[2]
        size = (
            whole / 100 if unit == "%" else _RELATIVE[unit] * font_size if unit in _RELATIVE else _UNITS.get(unit, 16)
        )
        return float(found[1]) * size
    if "(" not in length or len(length) > _LONGEST_SUM:
        return None
    terms = re.findall(r"[a-z-]*\(|[-+]?[\d.]+(?:e[-+]?\d+)?[a-z%]*|\S", length)[::-1]
    try:
        return _Calculation(terms, whole, font_size).value()
    except (ArithmeticError, IndexError, ValueError):
        return None


class _Calculation:
    """calc(), min(), max() and clamp(), from terms that are taken off the end of a list."""

    def __init__(self, terms: list[str], whole: float, font_size: float) -> None:
        self._terms, self._basis = terms, (whole, font_size)

    def value(self) -> float:
        term = self._terms.pop()
        if not term.endswith("("):
            if (number := pixels(term, *self._basis)) is None:
                raise ValueError(term)
            return number
        values = [self._sum()]
        while self._terms.pop() == ",":
            values.append(self._sum())
        if term == "clamp(":
            return max(values[0], min(values[1:]))
        if term not in ("(", "calc(", "-webkit-calc(", "min(", "max("):
            raise ValueError(term)
        return min(values) if term == "min(" else max(values)

    def _sum(self) -> float:
        total = self._product()
        while self._terms[-1] in ("+", "-"):
            total += self._product() if self._terms.pop() == "+" else -self._product()
        return total

    def _product(self) -> float:
        total = self.value()
        while self._terms[-1] in ("*", "/"):
            total *= self.value() if self._terms.pop() == "*" else 1 / self.value()
        return total


def split(value: str, separators: str = " ,\t\r\n") -> list[str]:
    """The pieces of a value, with what is in brackets kept together."""
    pieces, depth = [""], 0
    for char in value:
        depth += (char == "(") - (char == ")")
        if depth <= 0 and char in separators:
            pieces.append("")
        else:
            pieces[-1] += char
    return [piece for piece in map(str.strip, pieces) if piece]


def functions(value: str) -> list[tuple[str, str]]:
    """The name and the arguments of each function in a value."""
    calls = (piece.partition("(") for piece in split(re.sub(r"\)(?=[a-z])", ") ", value)))
    return [(name, arguments.removesuffix(")")) for name, bracket, arguments in calls if bracket]


@lru_cache(maxsize=512)
def colour_of(value: str, least_opacity: float, behind: Colour = UNKNOWN) -> Colour:
    """A translucent colour is mixed with what is behind it, if that is known."""
    # Old-style attributes may leave out the #.
    digits = _NAMED.get(value, value).removeprefix("#")
    if len(digits) in (3, 6) and not digits.strip("0123456789abcdef"):
        return tuple(bytes.fromhex(digits if len(digits) == 6 else "".join(digit * 2 for digit in digits)))
    if value == "transparent":
        return TRANSPARENT
    from tinycss2.color4 import parse_color

    try:
        parsed = parse_color(value[:60])
        if parsed.alpha < least_opacity:
            return TRANSPARENT
        if parsed.space in _LIGHTEST:  # the library cannot convert these
            is_white = parsed.coordinates[0] >= _LIGHTEST[parsed.space] and not parsed.coordinates[1]
            return WHITE if is_white else UNKNOWN
        own = (255 * min(max(part or 0, 0), 1) for part in parsed.to("srgb").coordinates)
        alpha = 1 if behind == UNKNOWN else parsed.alpha
        return tuple(round(alpha * part + (1 - alpha) * under) for part, under in zip(own, behind, strict=True))
    except (AttributeError, ArithmeticError, NotImplementedError, TypeError, ValueError):  # it is no sRGB colour
        return UNKNOWN
