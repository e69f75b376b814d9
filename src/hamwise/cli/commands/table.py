"""Learn the classes in one column of a CSV or TSV file from its other columns. Cross-validate, or label new rows."""

import argparse
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import cast, get_args

from hamwise.cli import UsageError
from hamwise.cli.args import add_dialect
from hamwise.cli.output import check_output, print_grids, progress, warn
from hamwise.errors import InputError
from hamwise.evaluation.confusion import Confusion
from hamwise.evaluation.grids import Grid
from hamwise.evaluation.tables import columns_grid, learned_grids
from hamwise.textbook.columns import Kind
from hamwise.textbook.naive_bayes import NaiveBayes
from hamwise.textbook.smoothing import Priors, Smoothing, checked_priors
from hamwise.textbook.tables.cells import brief
from hamwise.textbook.tables.dataset import Choice, Dataset, Row
from hamwise.textbook.tables.delimited import Dialect, write_csv
from hamwise.textbook.tables.table import Table, is_position, read_table
from hamwise.textbook.tables.validation import cross_validate
from hamwise.util.text import printable

TYPES = (*get_args(Kind), "text", "ignore")
DEFAULT_FOLDS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="labelled rows")
    add("--label", metavar="COLUMN", required=True, help="the column of classes: its name, or its number from 1")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--predict", metavar="NEWFILE", help="label these rows, as CSV, instead of cross-validating")
    mode("--folds", metavar="N", type=int, help=f"parts to cross-validate in (default {DEFAULT_FOLDS})")
    mode("--show", action="store_true", help="show what was learned: priors, likelihoods and telling words")
    add("--report", metavar="FILE", help="also write an HTML page of the cross-validation and of what was learned")
    add("--explain", action="store_true", help="with --predict, show what each column contributed")
    add("--json", action="store_true", help="print JSON; with --predict, a line a row")

    add = parser.add_argument_group("the model").add_argument
    types = f"{', '.join(TYPES)}; may be repeated"
    add("--type", metavar="COLUMN=TYPE", type=_column_type, action="append", default=[], help=types)
    add(
        "--smoothing", metavar="METHOD", default="laplace", help="laplace (default), lidstone:ALPHA, m-estimate:M, none"
    )
    add("--priors", default="learned", help="learned (default), equal, or CLASS=WEIGHT,CLASS=WEIGHT...")

    reading = parser.add_argument_group("reading the files", "Needed only where a message asks for them.")
    add_dialect(reading)
    add = reading.add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="whether FILE has a row of names")
    add("--predict-header", action=argparse.BooleanOptionalAction, help="whether NEWFILE has")
    add("--decimal", choices=["point", "comma"], help="the decimal mark")
    add("--exact-spelling", action="store_true", help="keep categories apart that differ in letter case or spacing")


def _column_type(text: str) -> tuple[str, Choice]:
    column, _, kind = text.rpartition("=")
    if not column or kind not in TYPES:
        raise argparse.ArgumentTypeError(f"{text!r} is not COLUMN=TYPE with one of {', '.join(TYPES)}")
    return column, cast(Choice, "multinomial" if kind == "text" else kind)


def _priors(text: str) -> Priors:
    if text in ("learned", "equal"):
        return checked_priors(text)
    try:
        weights = {name.strip(): float(weight) for name, weight in (pair.rsplit("=", 1) for pair in text.split(","))}
    except ValueError:
        raise InputError(f"priors {text!r} are not learned, equal or CLASS=WEIGHT,CLASS=WEIGHT...") from None
    return checked_priors(weights)


def run(options: argparse.Namespace) -> int:
    if options.explain and options.predict is None:
        raise UsageError("--explain needs --predict NEWFILE")
    if options.folds is not None and options.folds < 2:
        raise UsageError("--folds must be at least 2")
    if options.report:
        if options.predict or options.show:
            raise UsageError("--report goes with cross-validation; leave out --predict and --show")
        check_output(options.report, [options.file])
    try:
        Smoothing.parse(options.smoothing)
        priors = _priors(options.priors)
    except InputError as error:
        raise UsageError(str(error)) from None

    dialect = Dialect(options.encoding, options.delimiter, options.quotes)
    names = [] if is_position(options.label) else [options.label]
    table = read_table(options.file, dialect, header=options.header, names=names)
    data = Dataset(
        table, options.label, dict(options.type), decimal=options.decimal, exact_spelling=options.exact_spelling
    )
    if not isinstance(priors, str):
        priors = {data.class_named(name): weight for name, weight in priors.items()}
    model = NaiveBayes(data.kinds, smoothing=options.smoothing, priors=priors)
    for row, label in progress(zip(data.rows, data.labels, strict=True), "Learning", len(data.rows)):
        model.learn(row, label)

    if options.show:
        _show(model, data, options.json)
        return 0
    if options.predict is None:
        _validate(model, data, options)
        return 0
    new_table, rows = data.read_new(options.predict, dialect, options.predict_header)
    for note in data.table.notes + new_table.notes:
        warn(note)
    if options.json:
        _print_json(model, new_table, rows, options.explain)
    elif options.explain:
        _print_explanations(model, new_table, rows)
    else:
        decimal_comma = new_table.delimiter == ";" and data.decimal_mark != "point"
        delimiter = new_table.delimiter if len(new_table.names) > 1 else ","
        write_csv(_labelled(model, data, new_table, rows, decimal_comma), sys.stdout, delimiter)
    return 0


def _validate(model: NaiveBayes, data: Dataset, options: argparse.Namespace) -> None:
    classes, total = model.classes, len(data.rows)
    folds = min(options.folds or DEFAULT_FOLDS, total)
    if max(classes.values()) == 1:
        raise InputError(f"cannot cross-validate: each row has a class of its own in {data.label_name!r}")
    for note in data.table.notes:
        warn(note)
    if lone := [label for label, rows in classes.items() if rows == 1]:
        warn(f"a class with one row cannot be predicted here: {', '.join(map(brief, lone[:5]))}")
    notes: Counter[str] = Counter()
    pairs = []
    for label, prediction in progress(cross_validate(model, data.rows, data.labels, folds), "Testing", total):
        pairs.append((label, prediction.label))
        notes[prediction.note] += 1
    for note in filter(None, notes):
        warn(f"in {notes[note]:,} of {total:,} rows, {note}")
    confusion, baseline = Confusion(pairs), max(classes.values()) / total
    size = f"{total:,} rows, {len(classes):,} classes{'' if data.table.has_header else ', no header row'}"
    outcome = [
        f"Accuracy {confusion.accuracy:.1%} ({confusion.right:,} of {total:,}) in {folds}-fold cross-validation",
        f"Always answering the commonest class gives {baseline:.1%}",
    ]
    if options.json:
        summary = {"rows": total, "folds": folds, "baseline": baseline, "columns": data.kinds, "ignored": data.ignored}
        print(json.dumps(summary | confusion.as_json()))
    else:
        print(size)
        print_grids(columns_grid(data))
        print("", *outcome, sep="\n")
        print_grids(*confusion.grids())
    if options.report:
        from hamwise.reports.rendering import save
        from hamwise.reports.table_report import table_page

        save(table_page([f"{options.file}: {size}", *outcome], data, confusion, model.describe()), options.report)


def _show(model: NaiveBayes, data: Dataset, as_json: bool) -> None:
    for note in data.table.notes:
        warn(note)
    if as_json:
        print(json.dumps(asdict(model.describe())))
    else:
        print("A class's probability is in proportion to its prior times each column's likelihood.")
        print_grids(*learned_grids(model.describe()))


def _labelled(
    model: NaiveBayes, data: Dataset, table: Table, rows: Sequence[Row], decimal_comma: bool
) -> Iterator[list[str]]:
    yield [*table.names, f"predicted {data.label_name}" if data.table.has_header else "predicted", "probability"]
    for record, row in zip(table.rows, rows, strict=True):
        prediction = model.classify(row)
        if prediction.note:
            warn(f"{table.path}: line {record.line}: {prediction.note}")
        probability = f"{prediction.probabilities[prediction.label]:.4f}"
        yield [*record.cells, prediction.label, probability.replace(".", ",") if decimal_comma else probability]


def _print_json(model: NaiveBayes, table: Table, rows: Sequence[Row], explain: bool) -> None:
    for record, row in zip(table.rows, rows, strict=True):
        prediction = model.classify(row)
        fields = {"line": record.line, "label": prediction.label, "probabilities": prediction.probabilities}
        if prediction.note:
            fields["note"] = prediction.note
        if explain:
            fields["clues"] = [
                {"column": clue.column, "log_likelihoods": _finite(clue.log_likelihoods), "note": clue.note}
                for clue in model.explain(row)
            ]
        print(json.dumps(fields))


def _finite(logs: dict[str, float]) -> dict[str, float | None]:
    return {label: log if math.isfinite(log) else None for label, log in logs.items()}  # JSON has no infinity


def _print_explanations(model: NaiveBayes, table: Table, rows: Sequence[Row]) -> None:
    print("Natural logarithms of each factor; the class with the highest sum wins.")
    for record, row in zip(table.rows, rows, strict=True):
        prediction = model.classify(row)
        lines = [["", "", *prediction.probabilities]]
        notes = [prediction.note]
        for clue in model.explain(row):
            value = None if clue.column is None else row.get(clue.column)
            shown = f"{value:g}" if isinstance(value, float) else str(value or "")
            logs = (f"{log:.3f}" if log > -1e6 else f"{log:.2e}" for log in clue.log_likelihoods.values())
            lines.append([clue.column or "(prior)", shown if len(shown) <= 30 else f"{shown[:27]}...", *logs])
            notes.append(clue.note and f"{clue.column}: {clue.note}")
        lines.append(["Probability", "", *(f"{share:.4f}" for share in prediction.probabilities.values())])
        print_grids(Grid(f"Line {record.line}: {prediction.label}", lines[0], lines[1:], labels=2))
        for note in filter(None, notes):
            print(printable(note))
