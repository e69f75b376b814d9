"""The short texts that a command was pointed at, with what was skipped reported on the way."""

import sys
from argparse import Namespace
from collections.abc import Iterable

from hamwise.cli.inputs import is_table
from hamwise.cli.output import warn
from hamwise.errors import InputError
from hamwise.evaluation.corpus import Labelled
from hamwise.results import Result
from hamwise.textbook.tables.delimited import Dialect, write_csv
from hamwise.textbook.tables.table import Table
from hamwise.textbook.tables.texts import Texts, read_labelled_texts, read_texts


def labelled_texts(path: str, given: Namespace) -> list[Labelled]:
    texts, labels = read_labelled_texts(
        _file(path),
        _dialect(given),
        header=given.header,
        text_column=given.text_column,
        label_column=given.label_column,
        spam_value=given.spam_value,
    )
    _report(texts)
    return [Labelled(source, label, text) for (source, text), label in zip(texts.sourced(), labels, strict=True)]


def unlabelled_texts(path: str, given: Namespace) -> Texts:
    texts = read_texts(_file(path), _dialect(given), header=given.header, text_column=given.text_column)
    _report(texts)
    return texts


def one_text(source: str, given: Namespace) -> tuple[str, str]:
    """The text at a source as `classify` prints it, such as comments.csv:3."""
    path = source if is_table(source) else source.rpartition(":")[0]
    texts = dict(unlabelled_texts(path, given).sourced())
    if source not in texts:
        raise InputError(f"{source} is not the start of a row; name one by its line, such as {next(iter(texts))}")
    return source, texts[source]


def print_csv(table: Table, results: Iterable[Result]) -> None:
    """The table's rows, each with its verdict and probability."""
    mark = "," if table.delimiter == ";" else "."
    rows = (
        [*row.cells, result.verdict, f"{result.probability:.4f}".replace(".", mark)]
        for row, result in zip(table.rows, results, strict=True)
    )
    delimiter = table.delimiter if len(table.names) > 1 else ","
    write_csv([[*table.names, "verdict", "probability"], *rows], sys.stdout, delimiter)


def _file(path: str) -> str:
    return "/dev/stdin" if path == "-" else path


def _dialect(given: Namespace) -> Dialect:
    return Dialect(given.encoding, given.delimiter, given.quotes)


def _report(texts: Texts) -> None:
    for note in texts.table.notes:
        warn(note)
