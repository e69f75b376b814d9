"""Labelled rows from one table, and rows to be labelled from another, both as `NaiveBayes` takes them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, TypeAlias

from hamwise.errors import InputError
from hamwise.textbook.columns import Kind
from hamwise.textbook.tables.cells import MISSING, DecimalMark, brief, folded, is_no_number, is_number
from hamwise.textbook.tables.column_types import Spellings, counts_rows, file_decimal_mark, infer_kind, read_numbers
from hamwise.textbook.tables.delimited import Dialect, Record
from hamwise.textbook.tables.table import Table, listing_lines, read_table

Row: TypeAlias = dict[str, object]
Choice: TypeAlias = Kind | Literal["ignore"]

MOST_CLASSES = 1000  # each row is scored for each class, so a label unique to its row would be quadratic
ROW_NUMBER_NAMES = frozenset({"id", "no", "nr", "#", "row", "index", "column 1"})


class Dataset:
    """A table with a label column. What is skipped or assumed is added to the table's notes."""

    def __init__(
        self,
        table: Table,
        label: str,
        choices: Mapping[str, Choice],
        *,
        decimal: DecimalMark | None = None,
        exact_spelling: bool = False,
    ) -> None:
        self.label_index = table.column(label)
        self.label_name = table.names[self.label_index]
        self.table = table = _labelled_part(table, self.label_index)
        self.kinds: dict[str, Kind] = {}
        self.ignored: dict[str, str] = {}
        self._choose_kinds({table.column(reference): choice for reference, choice in choices.items()})
        self._indexes = {name: index for index, name in enumerate(table.names) if name in self.kinds}
        self._decimal = decimal
        self._spellings = {
            name: self._learn_spellings(index, exact_spelling)
            for index, name in enumerate(table.names)
            if index == self.label_index or self.kinds.get(name) == "category"
        }
        classes = self._spellings[self.label_name]
        if not 2 <= len(classes) <= MOST_CLASSES:
            raise InputError(
                f"{table.path}: a label column needs 2 to {MOST_CLASSES:,} classes, "
                f"and {self.label_name!r} has {len(classes):,}"
            )
        self.labels = [classes.read(cell) or cell for cell in table.cells(self.label_index)]
        self.decimal_mark = self._mark_of(table, self._indexes)
        self.rows = self._read(table, self._indexes, self.decimal_mark)

    def class_named(self, name: str) -> str:
        if name not in self._spellings[self.label_name]:
            raise InputError(f"{self.table.path} has no class {name!r}")
        return self._spellings[self.label_name].read(name) or name

    def read_new(self, path: str, dialect: Dialect, header: bool | None) -> tuple[Table, list[Row]]:
        """Another file's rows. Columns are matched by name if it shares any, and otherwise by position."""
        table = read_table(path, dialect, header=header, names=self.table.names, otherwise=False)
        indexes = self._match_names(table) if table.has_header else {}
        if not indexes:
            indexes = self._match_positions(table)
            if header is None and table.has_header:
                table.notes.append(f"{path}: took the first row for a header; if not, give --no-predict-header")
            elif header is None and not self._first_row_fits(table, indexes):
                raise InputError(
                    f"{path}: line {table.rows[0].line} has neither the names nor the values of {self.table.path}; "
                    "to match columns by position, give --predict-header or --no-predict-header"
                )
        mark = self._mark_of(table, indexes) or (self.decimal_mark if table.delimiter == self.table.delimiter else None)
        for name, index in indexes.items():
            if name in self._spellings:
                known = self._spellings[name]
                unseen = [
                    line for line, cells in table.rows if cells[index] not in MISSING and cells[index] not in known
                ]
                if unseen:
                    table.notes.append(
                        f"{path}: column {name!r}: a new category is left out at {listing_lines(unseen)}"
                    )
        return table, self._read(table, indexes, mark)

    def _choose_kinds(self, choices: Mapping[int, Choice]) -> None:
        table = self.table
        if self.label_index in choices:
            raise InputError(f"{self.label_name!r} is the label column, so it takes no type")
        for index, name in enumerate(table.names):
            if index == self.label_index:
                continue
            kind = choices.get(index) or infer_kind(table, index)
            numbered = index not in choices and counts_rows(table, index)
            if kind is None or kind == "ignore":
                self.ignored[name] = "as asked" if kind else "empty"
            elif numbered and table.has_header and folded(name) in ROW_NUMBER_NAMES:
                self.ignored[name] = "row numbers"  # in a file sorted by class they give the answer away
            else:
                self.kinds[name] = kind
                if numbered:
                    table.notes.append(f"{table.path}: if {name!r} only numbers the rows, give --type '{name}=ignore'")
        if not self.kinds:
            raise InputError(f"{table.path} has no column to learn from besides {self.label_name!r}")

    def _learn_spellings(self, index: int, exact: bool) -> Spellings:
        table = self.table
        spellings = Spellings(table.cells(index), exact)
        if merged := spellings.merged():
            cell, usual = merged[0]
            more = f", and {len(merged) - 1:,} more likewise" if len(merged) > 1 else ""
            table.notes.append(
                f"{table.path}: column {table.names[index]!r}: read {brief(cell)} as {brief(usual)}{more}; "
                "--exact-spelling keeps them apart"
            )
        return spellings

    def _mark_of(self, table: Table, indexes: Mapping[str, int]) -> DecimalMark | None:
        numeric = [index for name, index in indexes.items() if self.kinds[name] == "number"]
        return self._decimal or file_decimal_mark(table, numeric)

    def _read(self, table: Table, indexes: Mapping[str, int], mark: DecimalMark | None) -> list[Row]:
        rows: list[Row] = [{} for _ in table.rows]
        for name, index in indexes.items():
            values: list[float | None] | list[str | None]
            if self.kinds[name] == "number":
                values = read_numbers(table, index, self._decimal, mark)
            elif self.kinds[name] == "category":
                values = [self._spellings[name].read(cell) for cell in table.cells(index)]
            else:
                values = [None if cell in MISSING else cell for cell in table.cells(index)]
            for row, value in zip(rows, values, strict=True):
                row[name] = value
        return rows

    def _match_names(self, table: Table) -> dict[str, int]:
        exact = {name: index for index, name in enumerate(table.names)}
        known = set(self.table.names)
        loose = {folded(name): index for name, index in exact.items() if name not in known}
        indexes = {
            name: index for name in self.kinds if (index := exact.get(name, loose.get(folded(name)))) is not None
        }
        if indexes and (absent := [name for name in self.kinds if name not in indexes]):
            table.notes.append(f"{table.path} has no column {', '.join(map(repr, absent))}; taken as missing")
        return indexes

    def _match_positions(self, table: Table) -> dict[str, int]:
        """The file has the same columns in the same order, with or without the label's."""
        full, label = len(self.table.names), self.label_index
        width, padded = len(table.names), len(table.names) + table.empty_columns
        if width > full or padded < full - 1:
            raise InputError(
                f"{table.path} has {width} columns, and names none of those learned from; "
                f"without names it needs {full - 1}, or {full} with the label's"
            )
        classes = self._spellings[self.label_name]
        holds_labels = label >= width or any(cell in MISSING or cell in classes for cell in table.cells(label))
        if width == full and not holds_labels:
            raise InputError(
                f"{table.path}: column {label + 1} should be the label's, but holds none of the classes; "
                f"add a header row, or quote any cell that holds {table.delimiter!r}"
            )
        with_label = padded >= full and holds_labels
        shifted = {name: index - (index > label and not with_label) for name, index in self._indexes.items()}
        return {name: index for name, index in shifted.items() if index < width}

    def _first_row_fits(self, table: Table, indexes: Mapping[str, int]) -> bool:
        votes = []
        for name, index in indexes.items():
            cell = table.rows[0].cells[index]
            if self.kinds[name] == "number" and not is_no_number(cell):
                votes.append(is_number(cell))
            elif self.kinds[name] == "category" and cell not in MISSING:
                votes.append(cell in self._spellings[name])
        return any(votes) or not votes


def _labelled_part(table: Table, label_index: int) -> Table:
    def labelled(row: Record) -> bool:
        return row.cells[label_index] not in MISSING

    if lines := [row.line for row in table.rows if not labelled(row)]:
        table.notes.append(f"{table.path}: skipped for want of a label: {listing_lines(lines)}")
    if len(lines) == len(table.rows):
        raise InputError(f"{table.path}: column {table.names[label_index]!r} holds no labels")
    return replace(table, rows=list(filter(labelled, table.rows)))
