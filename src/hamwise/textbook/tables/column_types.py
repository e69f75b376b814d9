"""Typing a table's columns, and reading their cells accordingly."""

import reprlib
from collections import Counter
from collections.abc import Collection, Iterable

from hamwise.errors import InputError
from hamwise.textbook.columns import LARGEST_NUMBER, Kind
from hamwise.textbook.tables.cells import MISSING, DecimalMark, folded, is_no_number, is_number, number
from hamwise.textbook.tables.table import Table, listing_lines
from hamwise.textbook.words import words

FEW_VALUES = 10  # a column such as "2, 3, 4, more" is a list of choices


def infer_kind(table: Table, index: int) -> Kind | None:
    """None for an empty column. A column of numbers with some other cells is a number column, to be refused later."""
    values = Counter(cell for cell in table.cells(index) if cell not in MISSING)
    if not values:
        return None
    others = Counter({cell: count for cell, count in values.items() if not is_number(cell)})
    numbers = values.total() - others.total()
    strays = [count for cell, count in others.items() if not is_no_number(cell)]
    if numbers > sum(strays):
        return "category" if strays and min(strays) > 1 and len(values) <= FEW_VALUES else "number"
    mean_words = sum(map(_length_in_words, values)) / len(values)
    varied = len(values) > values.total() / 2
    return (
        "multinomial" if (varied and mean_words >= 2) or (len(values) > FEW_VALUES and mean_words > 3) else "category"
    )


def _length_in_words(cell: str) -> float:
    spaced = len(cell.split())
    return spaced if cell.isascii() else max(spaced, len(words(cell)) / 3)  # ideographs come unspaced


def counts_rows(table: Table, index: int) -> bool:
    """Whether the column is 0, 1, 2... or 1, 2, 3..."""
    cells = table.cells(index)
    return any(all(cell == str(position) for position, cell in enumerate(cells, first)) for first in (0, 1))


def decimal_marks(cells: Iterable[str]) -> set[DecimalMark]:
    """The marks that some cell cannot be read without."""
    marks: set[DecimalMark] = set()
    for cell in set(cells):
        point, comma = number(cell, "point"), number(cell, "comma")
        if (point is None) != (comma is None):
            marks.add("comma" if point is None else "point")
    return marks


def file_decimal_mark(table: Table, indexes: Collection[int]) -> DecimalMark | None:
    marks = decimal_marks(cell for index in indexes for cell in table.cells(index))
    return marks.pop() if len(marks) == 1 else None


def read_numbers(
    table: Table, index: int, given: DecimalMark | None, elsewhere: DecimalMark | None
) -> list[float | None]:
    """A column's values. The decimal mark is the one `given`, else the column's own, else that seen `elsewhere`."""
    cells, name = table.cells(index), table.names[index]
    own = decimal_marks(cells)
    mark = given or (("point" if "point" in own else "comma") if own else elsewhere)
    values: dict[str, float | None] = {}
    for row, cell in zip(table.rows, cells, strict=True):
        if cell not in values:
            try:
                values[cell] = None if is_no_number(cell) else _read_number(cell, mark, table.delimiter, name)
            except ValueError as error:
                place = f"{table.path}: line {row.line}, column {name!r}"
                raise InputError(f"{place}: {reprlib.repr(cell)} {error}") from None
    if errors := [row.line for row, cell in zip(table.rows, cells, strict=True) if cell.startswith("#")]:
        table.notes.append(f"{table.path}: column {name!r}: a spreadsheet error is missing at {listing_lines(errors)}")
    return [values[cell] for cell in cells]


def _read_number(cell: str, mark: DecimalMark | None, delimiter: str, name: str) -> float:
    value = number(cell, mark or "point")
    if value is None and is_number(cell):
        raise ValueError(f"does not fit the decimal {mark} of the rest; write all the numbers one way")
    if value is None:
        raise ValueError(f"is not a number; mend or empty it, or give --type '{name}=category'")
    # Where commas part the cells, a point is a decimal point.
    if mark is None and value != (other := number(cell, "comma")) and (delimiter != "," or "," in cell):
        raise ValueError(f"may be {value:g} or {other:g}; give --decimal point or --decimal comma")
    if abs(value) > LARGEST_NUMBER:
        raise ValueError(f"is beyond ±{LARGEST_NUMBER:g}; change the unit")
    return value


class Spellings:
    """Reads all spellings of a category as its commonest one."""

    def __init__(self, cells: Iterable[str], exact: bool) -> None:
        self._exact = exact
        self._usual: dict[str, str] = {}
        self._read: dict[str, str] = {}
        for cell, _ in Counter(cell for cell in cells if cell not in MISSING).most_common():
            self._read[cell] = self._usual.setdefault(self._key(cell), cell)

    def _key(self, cell: str) -> str:
        return cell if self._exact else folded(cell)

    def __contains__(self, cell: str) -> bool:
        return self._key(cell) in self._usual

    def __len__(self) -> int:
        return len(self._usual)

    def read(self, cell: str) -> str | None:
        return None if cell in MISSING else self._read.get(cell) or self._usual.get(self._key(cell), cell)

    def merged(self) -> list[tuple[str, str]]:
        return [(cell, usual) for cell, usual in self._read.items() if cell != usual]
