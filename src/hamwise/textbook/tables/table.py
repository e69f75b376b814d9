"""Finding the table in a sheet: its header, its rows, and the titles and totals around them."""

import reprlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hamwise.errors import InputError
from hamwise.textbook.tables.cells import MISSING, brief, folded, is_no_number, is_number
from hamwise.textbook.tables.delimited import Dialect, Record, read_sheet

MOST_TITLE_ROWS = 30
LONGEST_NAME = 1000  # names are repeated in messages and reports
SAMPLE_ROWS = 2000
TOTAL_WORDS = frozenset({"total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt"})


@dataclass(frozen=True)
class Table:
    """Rows of text, all as wide as `names`. `notes` tell of whatever was skipped, and should be shown."""

    path: str
    names: list[str]
    rows: list[Record]
    has_header: bool
    delimiter: str
    empty_columns: int  # dropped from the right
    notes: list[str]

    def column(self, reference: str) -> int:
        """The index of a column given by name, in any letter case, or by number from 1."""
        if reference in self.names:
            return self.names.index(reference)
        named = [index for index, name in enumerate(self.names) if folded(name) == folded(reference)]
        if len(named) == 1:
            return named[0]
        if is_position(reference) and 1 <= int(reference) <= len(self.names):
            return int(reference) - 1
        choices = f"a number from 1 to {len(self.names)}"
        if self.has_header:
            choices += f" or one of {', '.join(brief(name)[1:-1] for name in self.names[:30])}"
        else:
            choices += ", since it has no header row"
        if len(self.names) == 1:
            choices += "; if it has more columns, give --delimiter"
        raise InputError(f"{self.path} has no column {reference!r}; give {choices}")

    def cells(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows]


def is_position(reference: str) -> bool:
    return reference.isascii() and reference.isdigit() and len(reference) < 10


def read_table(
    path: str | Path,
    dialect: Dialect | None = None,
    *,
    header: bool | None = None,
    names: Collection[str] = (),
    otherwise: bool | None = None,
) -> Table:
    """Read a delimited file.

    Unless `header` says whether there is one, the header is the row that holds the expected `names`.
    Failing that, `otherwise` says; failing that, the first row is compared with the rest.
    """
    records, delimiter, notes = read_sheet(path, dialect or Dialect())
    if not records:
        raise InputError(f"{path} is empty")
    widths = Counter(len(record.cells) for record in records)
    usual_width = max(widths, key=lambda width: (width > 1, widths[width], width))
    start = _count_titles(records, usual_width, sparse_too=header or (header is None and otherwise is not False))
    if header is not False and (named := _row_with_names(records, names, start)) is not None:
        start, header = named, True
    elif header is None:
        header = _first_is_header(path, records[start:]) if otherwise is None else otherwise
    if start:
        notes.append(f"{path}: skipped the titles above line {records[start].line}")
    heading = records[start].cells if header else []
    rows = records[start + header :]
    while rows and _is_footer(rows, usual_width):
        notes.append(f"{path}: skipped the footer at line {rows.pop().line}")
    if repeats := [row.line for row in rows if row.cells == heading and usual_width > 1]:
        notes.append(f"{path}: skipped the repeated header at {listing_lines(repeats)}")
        rows = [row for row in rows if row.cells != heading]
    if not rows:
        raise InputError(f"{path} has a header but no rows")

    width = max([_extent(heading), *(_extent(row.cells) for row in rows if len(row.cells) == usual_width)])
    for line, cells in records[start : start + header] + rows:
        if len(cells) < width or _extent(cells) > width:
            cure = f"quote any cell that holds {delimiter!r}, or give the right --delimiter"
            if any("\n" in cell for cell in cells):
                cure = "a quote that opens there is not closed on that line; mend it, or give --quotes plain"
            raise InputError(f"{path}: line {line} has {len(cells):,} cells where {width:,} were expected; {cure}")
    rows = [row if len(row.cells) == width else Record(row.line, row.cells[:width]) for row in rows]
    return Table(str(path), _names(path, heading, width), rows, header, delimiter, max(usual_width - width, 0), notes)


def listing_lines(lines: list[int]) -> str:
    return f"line {lines[0]}" + (f" and {len(lines) - 1:,} more" if len(lines) > 1 else "")


def _extent(cells: list[str]) -> int:
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1]), 0)


def _filled(record: Record) -> int:
    return sum(map(bool, record.cells))


def _count_titles(records: list[Record], usual_width: int, sparse_too: bool) -> int:
    """Spreadsheets pad a title to the table's width, so where a header may follow, a sparse row is one too."""
    top = records[: MOST_TITLE_ROWS + 1]
    fullest = max(map(_filled, top))
    for index, record in enumerate(top):
        narrow = len(record.cells) < usual_width and _filled(record) < fullest and _filled(record) <= 2
        sparse = sparse_too and _filled(record) <= fullest / 2 and not any(map(is_number, record.cells))
        comment = sparse_too and record.cells[0].startswith("# ") and _filled(record) < fullest
        if not (narrow or sparse or comment):
            return index
    return 0


def _row_with_names(records: list[Record], names: Collection[str], titles: int) -> int | None:
    wanted = {folded(name) for name in names}
    top = records[: MOST_TITLE_ROWS + 1]
    found = [wanted.intersection(map(folded, record.cells)) for record in top]
    best = max(range(len(top)), key=lambda index: (len(found[index]), index == titles, _filled(top[index])))
    if not found[best]:
        return None
    # Further down, one word that happens to be a column's name is likelier a value.
    if best > titles and len(found[best]) == 1:
        recurs = sum(found[best] <= others for others in found[titles:]) > 1
        if recurs or len(wanted) > 1:
            return None
    return best


def _first_is_header(path: str | Path, records: list[Record]) -> bool:
    """Each column votes on whether its first cell belongs with those below."""
    unlike = alike_numbers = alike_categories = 0
    width = max((len(row.cells) for row in records[1:SAMPLE_ROWS]), default=0)
    for index, first in enumerate(records[0].cells[:width]):
        below = [row.cells[index] for row in records[1:SAMPLE_ROWS] if index < len(row.cells)]
        values = Counter(folded(cell) for cell in below if cell not in MISSING)
        if first in MISSING or not values:
            continue
        numbers = sum(count for value, count in values.items() if is_number(value) or is_no_number(value))
        if numbers > values.total() / 2:
            alike = is_number(first) or is_no_number(first)
            alike_numbers += alike
            unlike += not alike
        elif folded(first) in values:
            alike_categories += 1
        else:  # the share of values seen once is the chance that a real one is new
            unlike += sum(count == 1 for count in values.values()) <= values.total() / 10
    # Numbers may be names, such as years, so they cannot outvote a column.
    if alike_categories > 3 * unlike or (alike_numbers and not unlike):
        return False
    if unlike and not alike_numbers and not alike_categories:
        return True
    shown = reprlib.repr(records[0].cells)
    raise InputError(f"{path}: line {records[0].line}, {shown}, may be names or data; give --header or --no-header")


def _is_footer(rows: list[Record], usual_width: int) -> bool:
    """Whether the last row is a remark without delimiters, or totals."""
    first, *rest = [cell for cell in rows[-1].cells if cell]
    if len(rows[-1].cells) == 1:
        return usual_width > 1 and len(rows) > 1
    if folded(first).removesuffix(":") not in TOTAL_WORDS or not rest or not all(map(is_number, rest)):
        return False
    return len(rows) > 1 and not any(first in row.cells for row in rows[-SAMPLE_ROWS:-1])


def _names(path: str | Path, heading: list[str], width: int) -> list[str]:
    names = [" ".join(heading[index].split()) if heading else "" for index in range(width)]
    names = [name or f"column {position}" for position, name in enumerate(names, 1)]
    if len(longest := max(names, key=len)) > LONGEST_NAME:
        raise InputError(
            f"{path}: the name {brief(longest)} has {len(longest):,} characters, and the limit is {LONGEST_NAME:,}; "
            "mend the header, or give --delimiter or --no-header"
        )
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{path}: {uses} columns are named {brief(name)}; rename them, or give --no-header")
    return names
