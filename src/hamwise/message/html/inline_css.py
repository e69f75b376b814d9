"""The little of CSS that decides whether text can be seen, and in which order."""

import re
from functools import lru_cache
from typing import NamedTuple

from hamwise.kernel.native import StyleSieve, css_declarations, without_comments
from hamwise.message.html import boxes
from hamwise.message.html.boxes import Declarations
from hamwise.message.html.css_values import TRANSPARENT, UNKNOWN, WHITE, Colour, colour_of, functions, pixels, split
from hamwise.message.text.backwards import BACKWARDS, FORWARDS

_SMALLEST_READABLE = 3.0  # pixels
_LEAST_CONTRAST = 36  # summed over red, green and blue
_LEAST_OPACITY = 0.05
_MOST_BLUR = 0.4  # of the font's size
_MOST_VARIABLES, _DEEPEST_VARIABLE, _LONGEST_VALUE = 200, 8, 500
_LIGHTENING = ("screen", "lighten", "color-dodge", "plus-lighter", "overlay", "soft-light")  # all leave white as it is
_RARE = frozenset(("opacity", "filter", "mix-blend-mode", "font-size-adjust", *boxes.TRANSFORMS))
_USUAL = """display visibility font-size color text-fill-color background background-image background-clip
    text-shadow direction unicode-bidi""".split()
# Each property that is read, under each of its names.
PROPERTIES = {prefix + name: name for name in (*boxes.PROPERTIES, *_RARE, *_USUAL) for prefix in ("", "-webkit-")} | {
    **dict.fromkeys(("overflow-x", "overflow-y"), "overflow"),
    **dict.fromkeys(("mask-image", "-webkit-mask-image"), "mask"),
    "inset-inline-start": "left",
    "inset-inline-end": "right",
    "inset-block-start": "top",
    "inset-block-end": "bottom",
    "background-color": "background",
    "font": "font-size",  # so that the later of the two holds
}
# The rest, such as a box's size, count only beside an unusual one.
_UNUSUAL = (boxes.MAY_REMOVE | _RARE).difference(boxes.OFFSETS)
SIEVE = StyleSieve(
    usual=[written for written, name in PROPERTIES.items() if name in _USUAL],
    unusual=[written for written, name in PROPERTIES.items() if name in _UNUSUAL],
    offsets=[written for written, name in PROPERTIES.items() if name in boxes.OFFSETS],
)


class ComputedStyle(NamedTuple):
    """What an element passes on to those inside it."""

    removed: bool = False  # nothing inside can undo this one
    invisible: bool = False
    font_size: float = 16.0
    colour: Colour = (0, 0, 0)
    background: Colour = WHITE
    opacity: float = 1.0
    scale: float = 1.0
    right_to_left: bool = False
    variables: frozenset[tuple[str, str]] = frozenset()

    @property
    def takes_room(self) -> bool:
        return not self.removed and self.font_size * self.scale >= _SMALLEST_READABLE

    @property
    def hides_text(self) -> bool:
        ink, paper = self.colour, self.background
        contrast = abs(ink[0] - paper[0]) + abs(ink[1] - paper[1]) + abs(ink[2] - paper[2])
        blends = ink == TRANSPARENT or (contrast < _LEAST_CONTRAST and ink != UNKNOWN)
        return self.invisible or blends or not self.takes_room


@lru_cache(maxsize=4096)
def restyle(parent: ComputedStyle, style: str) -> tuple[ComputedStyle, bool, str, bytes]:
    """For an element with these declarations: its computed style, whether that hides text, its display, and the
    character that begins its override of the text's direction, if it has one."""
    removed, invisible, font_size, colour, background, opacity, scale, right_to_left, variables = parent
    rules, removes = _read(style)
    if "--" in style:
        rules, variables = _with_variables(rules, variables)
        removes = boxes.is_removed(rules)
    if "visibility" in rules:
        invisible = rules["visibility"] in ("hidden", "collapse")
    if size := rules.get("font-size"):
        given = pixels(size, font_size, font_size)
        if given is None:
            given = pixels(_size_in_shorthand(size), font_size, font_size)
        font_size = given if given is not None else font_size if size in ("inherit", "smaller", "larger") else 16.0
    if (ink := rules.get("text-fill-color") or rules.get("color", "inherit")) not in ("inherit", "currentcolor"):
        colour = colour_of(ink, 0.1)
    if colour == TRANSPARENT and "text-shadow" in rules:  # newsletters draw letters so, to keep them from dark mode
        shades = (piece for piece in split(rules["text-shadow"]) if piece != "none" and pixels(piece) is None)
        colour = colour_of(next(shades, "transparent"), 0.1)
    if rules.get("background-clip") == "text":
        colour = UNKNOWN  # the letters show the background
    backdrop = rules.get("background", "none")
    if "(" in rules.get("background-image", "") or "url(" in backdrop:
        background = UNKNOWN
    elif backdrop == "currentcolor":
        background = background if colour == TRANSPARENT else colour
    elif backdrop not in ("none", "inherit"):
        least_opacity = 0.9 if background == UNKNOWN else _LEAST_OPACITY
        painted = colour_of(backdrop if "(" in backdrop else backdrop.split()[0], least_opacity, background)
        background = background if painted == TRANSPARENT else painted
    if "direction" in rules:
        right_to_left = rules["direction"] == "rtl" or (right_to_left and rules["direction"] != "ltr")
    computed = ComputedStyle(
        removed or removes, invisible, font_size, colour, background, opacity, scale, right_to_left, variables
    )
    if not _RARE.isdisjoint(rules):
        computed = _with_effects(computed, rules, parent.background)
    override = (BACKWARDS if right_to_left else FORWARDS) if "override" in rules.get("unicode-bidi", "") else ""
    return computed, computed.hides_text, rules.get("display", ""), override.encode()


class StyleQuota:
    """`restyle` for one page. A sheet's rule is worked out again with each element's own style, so the work is counted.

    Past the limit, only an element's last plain declarations are followed.
    """

    def __init__(self, most_work: int) -> None:
        self.work_left = most_work

    def restyle(self, parent: ComputedStyle, style: str) -> tuple[ComputedStyle, bool, str, bytes]:
        self.work_left -= len(style)
        if "(" in style or "--" in style:
            self.work_left -= 20 * (style.count("--") + style.count(",")) + 100 * style.count("(")
        if self.work_left < 0:
            style = ";".join(
                one for one in style[-_LONGEST_VALUE:].split(";")[-4:] if "(" not in one and "--" not in one
            )
        return restyle(parent, style)


def _with_effects(style: ComputedStyle, rules: Declarations, behind: Colour) -> ComputedStyle:
    """What is done to an element after it is drawn, with all that is inside it."""
    opacity, colour = style.opacity, style.colour
    scale = style.scale * boxes.scale_of(rules) if rules.keys() & boxes.TRANSFORMS else style.scale
    for name, argument in [("opacity", rules.get("opacity", "1")), *functions(rules.get("filter", ""))]:
        if (amount := pixels(argument.strip() or "1", 1)) is None:
            continue
        if name == "opacity":
            opacity *= min(max(amount, 0), 1)
        elif name == "blur" and amount >= _MOST_BLUR * max(style.font_size, 12):
            opacity = 0
        elif name in ("invert", "brightness") and min(colour) >= 0 and "background" not in rules:
            parts = (
                part * amount if name == "brightness" else part + (255 - 2 * part) * min(amount, 1) for part in colour
            )
            colour = tuple(round(part) if 0 <= part < 255 else 255 for part in parts)
    is_washed_out = rules.get("mix-blend-mode") in _LIGHTENING and behind == WHITE == style.background != colour
    is_gone = opacity < _LEAST_OPACITY or not scale or is_washed_out or rules.get("font-size-adjust") == "0"
    return style._replace(removed=style.removed or is_gone, colour=colour, opacity=opacity, scale=scale)


@lru_cache(maxsize=1024)
def is_speck(style: str) -> bool:
    """Whether these declarations leave a box no room for text."""
    return boxes.has_no_size(_declarations(style))


@lru_cache(maxsize=1024)
def _read(style: str) -> tuple[Declarations, bool]:
    rules = _declarations(style)
    return rules, boxes.is_removed(rules)


def _declarations(style: str) -> Declarations:
    style = without_comments(style)
    if "\\" in style:
        style = re.sub(r"\\(?:0{0,4}([2-7][0-9a-fA-F])\s?|([g-zG-Z-]))", lambda at: at[2] or chr(int(at[1], 16)), style)
    if "--" in style:  # only the names of variables keep their case
        style = re.sub(r"--[\w-]+", lambda name: re.sub("[A-Z]", r"^\g<0>", name[0]), style)
    return css_declarations(style.lower(), PROPERTIES)


def _with_variables(
    rules: Declarations, inherited: frozenset[tuple[str, str]]
) -> tuple[Declarations, frozenset[tuple[str, str]]]:
    """The declarations with each var() filled in, and the variables for those inside."""
    known = dict(inherited)
    own = [name for name in rules if name[:2] == "--"][: max(_MOST_VARIABLES - len(known), _DEEPEST_VARIABLE)]
    known |= {name: rules[name] for name in own}
    known |= {name: _filled(rules[name], known) for name in own}
    filled = {name: _filled(value, known) for name, value in rules.items() if name[:2] != "--"}
    variables = frozenset(list(known.items())[-_MOST_VARIABLES:]) if own else inherited
    return {name: value for name, value in filled.items() if value}, variables


def _filled(value: str, known: Declarations) -> str:
    """A variable that is not known stays as it is, since a style sheet that was not followed may set it."""
    for _ in range(_DEEPEST_VARIABLE):
        start = value.rfind("var(")
        if start < 0 or len(value) > _LONGEST_VALUE:
            break
        if not (call := re.match(r"var\(((?:[^()]++|\([^()]*+\))*+)\)", value[start:])):
            break
        name, comma, otherwise = call[1].partition(",")
        if (found := known.get(name.strip(), otherwise if comma else None)) is None:
            break
        value = value[:start] + found.strip() + value[start + call.end() :]
    return value.strip()[:_LONGEST_VALUE]


def _size_in_shorthand(font: str) -> str:
    sizes = (word.partition("/")[0] for word in (split(font) if "(" in font else font.split()))
    return next((size for size in sizes if size == "0" or (pixels(size) is not None and not size.isdigit())), "")
