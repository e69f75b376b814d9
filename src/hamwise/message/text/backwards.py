"""Text that is written backwards, under an override (Unicode's UAX #9) that shows it from right to left."""

import re
import unicodedata

BACKWARDS, FORWARDS, END = "\u202e", "\u202d", "\u202c"
LINE_ENDS = "\r\n\u2029"
SIGN = "text written backwards"

_CONTROLS = r"([\u202a-\u202e\u2066-\u2069])"
_ENDS = (END, "\u2069")
_DEEPEST = 16
_MIRRORED = str.maketrans("()[]{}<>", ")(][}{><")
_RIGHT_TO_LEFT = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
# What keeps its order when its surroundings are turned: Hebrew or Arabic words, and a letter with its accents.
_UNIT = rf"(?s)[{_RIGHT_TO_LEFT}]++(?: ++[{_RIGHT_TO_LEFT}]++)*+|.[\u0300-\u036f]*+"


def as_shown(text: str, signs: set[str], paragraph_ends: str = LINE_ENDS) -> str:
    """The text in the order that it is read in. An override lasts until it is ended, or its paragraph is."""
    if BACKWARDS not in text:
        return text
    paragraphs = re.split(f"([{paragraph_ends}])", text)
    return "".join(_paragraph(one, signs) if BACKWARDS in one else one for one in paragraphs)


def _paragraph(text: str, signs: set[str]) -> str:
    # Each open stretch, with the control that began it, and its pieces: text of its own, or a finished inner stretch.
    stretches: list[tuple[str, list[tuple[str, bool]]]] = [("", [])]

    def close() -> None:
        control, pieces = stretches.pop()
        if control == BACKWARDS and _is_turned("".join(piece for piece, is_own in pieces if is_own), signs):
            pieces = [(_turned(piece) if is_own else piece, is_own) for piece, is_own in reversed(pieces)]
        stretches[-1][1].append(("".join(piece for piece, _ in pieces), False))

    for place, piece in enumerate(re.split(_CONTROLS, text)):
        if place % 2 == 0:
            stretches[-1][1].append((piece, True))
        elif piece not in _ENDS:
            stretches += [(piece, [])] if len(stretches) < _DEEPEST else []
        elif len(stretches) > 1:
            close()
    while len(stretches) > 1:
        close()
    return "".join(piece for piece, _ in stretches[0][1])


def _is_turned(text: str, signs: set[str]) -> bool:
    """Hebrew and Arabic run from right to left anyway, so an override does not turn them."""
    directions = list(map(unicodedata.bidirectional, text))
    forwards, backwards = directions.count("L"), directions.count("R") + directions.count("AL")
    if forwards > max(backwards, 1):
        signs.add(SIGN)
    return forwards > backwards or not backwards


def _turned(text: str) -> str:
    return "".join(reversed(re.findall(_UNIT, text))).translate(_MIRRORED)
