"""Delimited text: bytes to records of cells, and cells back to CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, TextIO

import webencodings

from hamwise.errors import InputError

DELIMITERS = "\t;,|"  # a tie goes to the earlier: "1,5;2,5" has as regular commas as semicolons
SAMPLE_LINES = 500

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_CODE_FENCE = re.compile(r"```\w*\s*")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SIGNED_NUMBER = re.compile(r"[-+][0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Dialect:
    """How a file is written. What is None is worked out from the file."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    quotes: Literal["csv", "plain"] | None = None


class Record(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    """A file's non-empty records, with space stripped from each cell."""

    records: list[Record]
    delimiter: str
    notes: list[str]


def read_sheet(path: str | Path, dialect: Dialect) -> Sheet:
    lines = io.StringIO(_decode(path, dialect.encoding), newline=None).readlines()
    declared = _blank_wrapping(lines)
    delimiter = dialect.delimiter or declared or _likeliest_delimiter(lines, Path(path).suffix.lower())
    plain = _records(enumerate((line.split(delimiter) for line in lines), 1))
    if dialect.quotes == "plain" or not any('"' in line for line in lines):
        return Sheet(list(plain), delimiter, [])
    try:
        quoted = list(_records(_quoted_rows(lines, delimiter)))
    except InputError as error:
        records = list(plain)
        if dialect.quotes == "csv" or not _regular(records):
            raise InputError(
                f"{path}: {error}; mend it, or use --quotes plain if quotes are part of the text"
            ) from None
        return Sheet(records, delimiter, [f"{path}: quotes are read as part of the text, because of {error}"])
    return Sheet(quoted, delimiter, [] if dialect.quotes else _check_swallowed_rows(path, quoted, list(plain)))


def _decode(path: str | Path, encoding: str) -> str:
    if webencodings.lookup(encoding) is None:
        raise InputError(f"{encoding!r} is not a known encoding; try utf-8, windows-1252, shift_jis or gbk")
    try:
        text: str = webencodings.decode(Path(path).read_bytes(), encoding, errors="strict")[0]
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text; save it as 'CSV UTF-8', or give its --encoding, such as windows-1252"
        ) from None
    return text


def _blank_wrapping(lines: list[str]) -> str | None:
    """Blank a Markdown fence and Excel's `sep=` line, keeping line numbers. Return the delimiter that it names."""
    filled = [index for index, line in enumerate(lines) if not line.isspace()]
    if filled and _CODE_FENCE.fullmatch(lines[filled[0]]) and _CODE_FENCE.fullmatch(lines[filled[-1]]):
        lines[filled[0]] = lines[filled[-1]] = "\n"
    if lines and (declaration := _SEPARATOR_LINE.fullmatch(lines[0])):
        lines[0] = "\n"
        return declaration[1]
    return None


def _likeliest_delimiter(lines: list[str], suffix: str) -> str:
    """The delimiter that gives most records the same width. A file of one column gets a tab."""
    sample = list(islice((line for line in lines if not line.isspace()), SAMPLE_LINES))

    def regularity(delimiter: str, blocks: list[list[str]]) -> float:
        try:
            widths = [len(cells) for block in blocks for _, cells in _quoted_rows(block, delimiter, strict=False)]
        except InputError:
            widths = [line.count(delimiter) + 1 for line in sample]
        split = Counter(width for width in widths if width > 1)
        if not split:
            return 0
        width, records = split.most_common(1)[0]
        share = records / len(widths)
        all_below_titles = records > 1 and widths[-records:] == [width] * records
        if delimiter == "\t" and suffix == ".tsv":
            return 1 + share
        return share if share > 0.5 or all_below_titles else 0

    # An unclosed quote swallows the lines below it. Line by line the delimiter still shows, and the quote is blamed.
    singly = [[line] for line in sample]
    return max(DELIMITERS, key=lambda one: (regularity(one, [sample]), regularity(one, singly)))


def _quoted_rows(lines: list[str], delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        too_long = f"an unclosed quote, or a cell over {csv.field_size_limit():,} characters,"
        cause = too_long if "limit" in str(error) else "an unclosed or stray quote"
        raise InputError(f"{cause} in the row at line {start}") from None


def _records(rows: Iterable[tuple[int, list[str]]]) -> Iterator[Record]:
    for line, cells in rows:
        stripped = [cell.replace("\0", "").strip() for cell in cells]
        if any(stripped):
            yield Record(line, stripped)


def _regular(records: list[Record]) -> bool:
    """Whether all have one width, allowing for narrower titles above."""
    widths = [len(record.cells) for record in records]
    width = max(widths, default=0)
    return not widths or set(widths[widths.index(width) :]) == {width}


def _check_swallowed_rows(path: str | Path, quoted: list[Record], plain: list[Record]) -> list[str]:
    """Two bare quotes on different lines are also valid CSV, for one long cell that hides the rows between.

    Where both readings give a table, make a note; refuse if a hidden line repeats a value, as labels do.
    """
    long = next((line for line, cells in quoted if any("\n" in cell for cell in cells)), None)
    if long is None or not _regular(plain):
        return []
    starts = {record.line for record in quoted}
    values = {(index, cell) for _, cells in quoted for index, cell in enumerate(cells) if cell}
    for line, cells in plain:
        if line not in starts and len(cells) > 1 and not values.isdisjoint(enumerate(cells)):
            raise InputError(
                f"{path}: line {line} may be a row, or part of a quoted cell; say which with --quotes plain or "
                "--quotes csv"
            )
    return [f"{path}: the quote at line {long} is read as opening a cell of several lines; if not, give --quotes plain"]


def write_csv(rows: Iterable[Iterable[str]], file: TextIO, delimiter: str = ",") -> None:
    """Write cells that neither a spreadsheet nor a terminal will obey."""
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(map(_inert, row) for row in rows)


def _inert(cell: str) -> str:
    cell = _CONTROL.sub("\ufffd", cell)
    formula = cell.lstrip().startswith(tuple("=+-@＝＋－＠")) and not _SIGNED_NUMBER.fullmatch(cell)
    return f"'{cell}" if formula else cell
