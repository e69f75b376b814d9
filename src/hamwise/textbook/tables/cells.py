"""What one cell means: missing, a number in either decimal convention, or a category."""

import re
import unicodedata
from typing import Literal, TypeAlias

DecimalMark: TypeAlias = Literal["point", "comma"]

MISSING = frozenset({"", "?"})
# Missing only among numbers: as categories, NA is Namibia and "none" is an answer.
_NO_NUMBER = re.compile(r"n/?a|n\.a\.|nan|null|none|[-–—.]|#(n/a|div/0!|value!|ref!|num!|name\?|null!)", re.IGNORECASE)
_CURRENCY = "$€£¥₹"
_LONGEST_NUMBER = 400
_LONGEST_SHOWN = 40


def _number_pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}(?P<group>[{other} '’])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*|[0-9]+"
    return re.compile(
        rf"(?P<sign>[-+]?)(?:[{_CURRENCY}] ?)?(?=[{mark}]?[0-9])(?P<whole>{whole})?(?:[{mark}](?P<part>[0-9]*))?"
        rf"(?:[eE](?P<exponent>[-+]?[0-9]+))? ?(?P<unit>[%{_CURRENCY}])?"
    )


_NUMBER = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}


def number(cell: str, mark: DecimalMark) -> float | None:
    """The cell's value if it is a number written with this decimal mark."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if len(text) > _LONGEST_NUMBER or not (match := _NUMBER[mark].fullmatch(text)):
        return None
    whole = (match["whole"] or "0").replace(match["group"] or " ", "")
    exponent = int(match["exponent"] or 0) - (2 if match["unit"] == "%" else 0)
    return float(f"{match['sign']}{whole}.{match['part'] or 0}e{exponent}")


def is_number(cell: str) -> bool:
    return number(cell, "point") is not None or number(cell, "comma") is not None


def is_no_number(cell: str) -> bool:
    """Whether the cell stands for a missing value in a column of numbers."""
    return cell in MISSING or bool(_NO_NUMBER.fullmatch(cell))


def folded(cell: str) -> str:
    """The form in which spellings are compared: without letter case, extra space or a final full stop."""
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return text.removesuffix(".") or text


def brief(cell: str) -> str:
    """A cell, quoted for a message."""
    return repr(cell if len(cell) <= _LONGEST_SHOWN else f"{cell[:_LONGEST_SHOWN]}...")
