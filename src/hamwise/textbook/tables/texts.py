"""Finding short texts, and their labels of spam and ham, in a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.results import Label
from hamwise.textbook.tables.cells import MISSING, brief, folded, is_no_number, is_number, number
from hamwise.textbook.tables.delimited import Dialect, Record
from hamwise.textbook.tables.table import SAMPLE_ROWS, Table, is_position, listing_lines, read_table

_TEXT_NAMES = frozenset({"text", "message", "sms", "comment", "content", "body", "review", "tweet"})
_LABEL_NAMES = frozenset({"label", "class", "category", "type"})
_LABELS: dict[str, Label] = {"spam": "spam", "ham": "ham", "not spam": "ham", "non-spam": "ham"}

Columns = str | Sequence[str] | None  # several are joined into one text


class Texts(NamedTuple):
    table: Table
    columns: list[int]

    def sourced(self) -> list[tuple[str, str]]:
        """Each text after its source, which is the file and the line on which its row begins."""
        return [
            (f"{self.table.path}:{line}", " ".join(cells[column] for column in self.columns if cells[column]))
            for line, cells in self.table.rows
        ]


def read_texts(path: str, dialect: Dialect, *, header: bool | None = None, text_column: Columns = None) -> Texts:
    chosen = _listed(text_column)
    read = partial(read_table, path, dialect, header=header)
    table = read(names=_names(*chosen) or _TEXT_NAMES, otherwise=False)
    if header is None and _begins_with_a_label(table):
        table = read(header=False)
    elif header is None and not table.has_header and _names(*chosen):
        table = read(header=True)  # the name is wrong, and the message lists those that are there
    elif not table.has_header and len(table.names) > 1:
        table = read()
    if chosen:
        return Texts(table, list(map(table.column, chosen)))
    column = _text_column(table, None)
    if not any(char.isalpha() for cell in table.cells(column) for char in cell):
        raise InputError(f"{path} has no column of text; if {table.names[column]!r} is meant, give --text-column")
    return Texts(table, [column])


def read_labelled_texts(
    path: str,
    dialect: Dialect,
    *,
    header: bool | None = None,
    text_column: Columns = None,
    label_column: str | None = None,
    spam_value: str | None = None,
) -> tuple[Texts, list[Label]]:
    """Labels are spam and ham in any case; or, given `spam_value`, that and anything else."""
    read = partial(read_table, path, dialect, header=header, otherwise=False)
    chosen = _listed(text_column)
    named = _names(*chosen, label_column)
    table = read(names=named or _TEXT_NAMES | _LABEL_NAMES)
    if header is None and named and not table.has_header and not _begins_with_a_label(table):
        table = read(header=True)  # a name is wrong, and the message lists those that are there
    if len(table.names) < 2:
        raise InputError(f"{path} has one column, but a label and a text are needed; if it has more, give --delimiter")
    meanings: dict[str, Label] = _LABELS if spam_value is None else {_label_key(spam_value): "spam"}
    labels = table.column(label_column) if label_column else _label_column(table, meanings, spam_value)
    if header is None and not named:
        if table.has_header and _label_key(table.names[labels]) in meanings:
            table = read(header=False)  # a first text that is only a word such as "message"
        elif not table.has_header and (heading := _unusual_heading(table, labels, meanings)):
            table = read(header=True, names=heading.cells)
            table.notes.append(
                f"{path}: took line {heading.line} as the columns' names; if it is not, give --no-header"
            )
    texts = list(map(table.column, chosen)) or [_text_column(table, labels)]
    if labels in texts:
        raise InputError(f"{path}: {table.names[labels]!r} cannot be both the text and the label; name another column")

    is_missing = is_no_number if is_number(spam_value or "") else MISSING.__contains__
    complete = [row for row in table.rows if any(row.cells[at] for at in texts) and not is_missing(row.cells[labels])]
    if not complete:
        raise InputError(f"{path} has no row with both a text and a label; check --text-column and --label-column")
    if skipped := sorted({row.line for row in table.rows} - {row.line for row in complete}):
        table.notes.append(f"{path}: skipped for lack of a text or a label: {listing_lines(skipped)}")
    found = [_label(path, row.line, row.cells[labels], meanings, spam_value) for row in complete]
    if spam_value is not None and "spam" not in found:
        if len({_label_key(row.cells[labels]) for row in complete}) > 1:
            raise InputError(
                f"{path}: none of the labels in {table.names[labels]!r} is {spam_value!r}; check --spam-value"
            )
        table.notes.append(f"{path}: no row has the label {spam_value!r}, so all are ham")
    return Texts(replace(table, rows=complete), texts), found


def _listed(columns: Columns) -> list[str]:
    return list(filter(None, [columns] if isinstance(columns, str) else columns or ()))


def _names(*columns: str | None) -> list[str]:
    return [column for column in columns if column and not is_position(column)]


def _unusual_heading(table: Table, labels: int, meanings: Collection[str]) -> Record | None:
    """The first row below any titles, if what it has among the labels is found in no other row and is no label."""
    first = next((row for row in table.rows if sum(map(bool, row.cells)) > 1), table.rows[0])
    cell = folded(first.cells[labels])
    if cell in meanings or cell in MISSING or cell == "ham" or is_number(cell):
        return None
    return first if sum(folded(other) == cell for other in table.cells(labels)) == 1 else None


def _begins_with_a_label(table: Table) -> bool:
    """Whether the first row has spam or ham above another of them, and so is not a row of names."""
    first = table.names if table.has_header else table.rows[0].cells
    columns = zip(first, table.rows[-1].cells, strict=True)
    return any(folded(top) in _LABELS and folded(bottom) in _LABELS for top, bottom in columns)


def _label(path: str, line: int, cell: str, meanings: dict[str, Label], spam_value: str | None) -> Label:
    if spam_value is None and folded(cell) not in meanings:
        raise InputError(
            f"{path}: line {line} has the label {brief(cell)}, not spam or ham; mend it, or give --spam-value LABEL "
            "to take every other label as ham"
        )
    if is_number(spam_value or "") and not is_number(cell):
        raise InputError(f"{path}: line {line} has the label {brief(cell)} where a number was expected; mend it")
    return meanings.get(_label_key(cell), "ham")


def _label_key(cell: str) -> str:
    """A spreadsheet may write 1 as 1.0 or 1,00."""
    value = number(cell.replace(",", "."), "point") if len(cell) < 20 else None
    return folded(cell) if value is None else f"{value:.15g}"


def _label_column(table: Table, meanings: Collection[str], spam_value: str | None) -> int:
    """The one column that has the labels, and few other values."""
    fitting, examples = [], ""
    for index, name in enumerate(table.names):
        values = Counter(_label_key(cell) for cell in table.cells(index) if cell not in MISSING)
        known = sum(values[label] for label in meanings)
        is_category = len(values) <= max(3, values.total() // 4)
        if known and (is_category or 2 * known >= values.total()):
            fitting.append(index)
        elif 2 <= len(values) <= 3 and max(map(len, values)) < 20:
            examples = f" ({name!r} has {' and '.join(repr(value) for value, _ in values.most_common(2))})"
    if len(named := [index for index in fitting if folded(table.names[index]) in _LABEL_NAMES]) == 1:
        return named[0]
    if len(fitting) > 1:
        raise InputError(f"{table.path}: the labels may be in {_either(table, fitting)}; say which with --label-column")
    if not fitting and spam_value is None:
        raise InputError(f"{table.path} has no column of spam and ham{examples}; give spam's label with --spam-value")
    if not fitting:
        raise InputError(
            f"{table.path}: no column of labels has {spam_value!r}{examples}; check it, or give --label-column"
        )
    return fitting[0]


def _text_column(table: Table, labels: int | None) -> int:
    """The one column that is named as a text, or that has far more words than any other."""
    columns = [index for index in range(len(table.names)) if index != labels]
    if len(named := [index for index in columns if folded(table.names[index]) in _TEXT_NAMES]) == 1:
        return named[0]
    words = {index: sum(map(_wordiness, table.cells(index)[:SAMPLE_ROWS])) for index in columns}
    wordy = [index for index in columns if 3 * words[index] >= max(words.values())]
    if len(wordy) > 1:
        raise InputError(f"{table.path}: the text may be in {_either(table, wordy)}; say which with --text-column")
    return wordy[0]


def _wordiness(cell: str) -> int:
    """Letters stand in for words, since not every script has spaces. A label is no text."""
    return 0 if folded(cell) in _LABELS else sum(map(str.isalpha, cell))


def _either(table: Table, columns: list[int]) -> str:
    return " or ".join(repr(table.names[index]) if table.has_header else f"column {index + 1}" for index in columns[:5])
