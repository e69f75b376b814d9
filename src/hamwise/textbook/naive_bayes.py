"""Textbook Naive Bayes for any classes, and rows that mix categories, numbers and text."""

import json
import os
import reprlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import Any, Self, get_args

from hamwise.errors import InputError
from hamwise.textbook.columns import Evidence, Kind, checked_count, new_column, tally
from hamwise.textbook.description import Description
from hamwise.textbook.smoothing import (
    ZERO_AGAINST_ZERO,
    Priors,
    Smoothing,
    all_ruled_out,
    checked_priors,
    posterior,
    prior_likelihoods,
    product,
)

FORMAT = "hamwise-naive-bayes"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Prediction:
    """The likeliest class, and every class's probability. `note` explains a 0 against 0."""

    label: str
    probabilities: dict[str, float]
    note: str = ""


@dataclass(frozen=True)
class ColumnClue:
    """One factor of Bayes' rule: a column's natural-log likelihood in each class, or the prior if `column` is None.

    A column that was left out has 0 for every class, and the reason in `note`.
    """

    column: str | None
    log_likelihoods: dict[str, float]
    note: str = ""


class NaiveBayes:
    """A classifier that learns and forgets one row at a time.

    `columns` maps each name to "category", "number" (Gaussian), or for text "multinomial" or "bernoulli".
    `smoothing` is "laplace", "lidstone:ALPHA", "m-estimate:M" or "none". `priors` is "learned", "equal" or
    a weight for each class. A cell that is absent, None, NaN or "" is missing, and is skipped.

    >>> model = NaiveBayes({"colour": "category"})
    >>> model.learn({"colour": "red"}, "apple")
    >>> model.learn({"colour": "green"}, "pear")
    >>> round(model.classify({"colour": "red"}).probabilities["apple"], 3)
    0.667
    """

    def __init__(self, columns: Mapping[str, Kind], *, smoothing: str = "laplace", priors: Priors = "learned") -> None:
        if not isinstance(columns, Mapping):
            raise InputError("columns must map each name to its kind, as in {'colour': 'category'}")
        for name, kind in columns.items():
            if not isinstance(name, str):
                raise InputError(f"a column is named by a string, not by {name!r}")
            if kind not in get_args(Kind):
                raise InputError(f"column {name!r}: {kind!r} is not one of {', '.join(get_args(Kind))}")
        parsed_smoothing = Smoothing.parse(smoothing)
        self._smoothing = smoothing
        self._priors = checked_priors(priors)
        self._kinds = dict(columns)
        self._columns = {name: new_column(kind, parsed_smoothing) for name, kind in columns.items()}
        self._rows: Counter[str] = Counter()

    @property
    def columns(self) -> dict[str, Kind]:
        return dict(self._kinds)

    @property
    def classes(self) -> dict[str, int]:
        """The number of rows learned of each class, in sorted order."""
        return dict(sorted(self._rows.items()))

    def learn(self, row: Mapping[str, object], label: str) -> None:
        """Count a row. If it raises InputError, nothing has changed."""
        self._check_label(label)
        self._add(self._read(row), label, 1)

    def forget(self, row: Mapping[str, object], label: str) -> None:
        """Undo `learn` exactly. Raises InputError, changing nothing, if the counts show that it was never learned."""
        self._check_label(label)
        values = self._read(row)
        if label not in self._rows:
            raise InputError(f"cannot forget this row: nothing has been learned as {label!r}")
        for name, column in self._columns.items():
            if not (column.holds(values[name], label) if name in values else column.filled(label) < self._rows[label]):
                raise InputError(f"cannot forget this row: no row learned as {label!r} had this {name!r}")
        self._add(values, label, -1)

    def classify(self, row: Mapping[str, object]) -> Prediction:
        """Apply Bayes' rule. A tie goes to the class that sorts first."""
        factors = [likelihoods for likelihoods, _ in self._evidence(row).values() if likelihoods]
        joint = {label: product(factor[label] for factor in factors) for label in self.classes}
        probabilities = posterior(joint)
        label = max(probabilities, key=probabilities.__getitem__)
        return Prediction(label, probabilities, ZERO_AGAINST_ZERO if all_ruled_out(joint) else "")

    def explain(self, row: Mapping[str, object]) -> list[ColumnClue]:
        """The terms that `classify` adds up: the prior, then each column."""
        labels = self.classes
        return [
            ColumnClue(name, {label: likelihoods[label].true_log if likelihoods else 0.0 for label in labels}, note)
            for name, (likelihoods, note) in self._evidence(row).items()
        ]

    def describe(self, most_words: int = 10) -> Description:
        """The priors, and each column's likelihoods, means and variances, or `most_words` telling words a class."""
        classes = self.classes
        priors = {label: prior.probability for label, prior in prior_likelihoods(classes, self._priors).items()}
        columns = {name: column.describe(classes, most_words) for name, column in self._columns.items()}
        return Description(classes, priors, columns)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. An existing file is replaced whole or not at all."""
        counts = {
            name: {label: column.dump(label) for label in self.classes if column.filled(label)}
            for name, column in self._columns.items()
        }
        saved = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "smoothing": self._smoothing,
            "priors": self._priors,
            "classes": self.classes,
            "columns": [{"name": name, "kind": kind, "classes": counts[name]} for name, kind in self._kinds.items()],
        }
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".hamwise-") as folder:
            draft = Path(folder, target.name)
            with draft.open("w", encoding="ascii") as file:
                print(json.dumps(saved, indent=1), file=file, flush=True)
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. Raises InputError for any other content."""
        content = Path(path).read_bytes()
        try:
            return cls._restore(json.loads(content))
        except KeyError as error:
            raise InputError(f"{path}: cannot load this model: it lacks {error}") from error
        except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            raise InputError(f"{path}: cannot load this model: {error}") from error

    @classmethod
    def _restore(cls, saved: Any) -> Self:
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise ValueError("NaiveBayes.save did not write it")
        if saved["version"] != FORMAT_VERSION:
            raise ValueError(f"its format is version {saved['version']!r}, not {FORMAT_VERSION}; upgrade hamwise")
        kinds = {column["name"]: column["kind"] for column in saved["columns"]}
        model = cls(kinds, smoothing=saved["smoothing"], priors=saved["priors"])
        for label, rows in saved["classes"].items():
            model._check_label(label)
            model._rows[label] = checked_count(rows)
        for column, saved_column in zip(model._columns.values(), saved["columns"], strict=True):
            for label, counts in saved_column["classes"].items():
                column.restore(label, counts)
                checked_count(column.filled(label), most=model._rows[label])
        return model

    def _check_label(self, label: object) -> None:
        if not isinstance(label, str) or not label:
            raise InputError(f"a class is named by a non-empty string, not by {reprlib.repr(label)}")
        if not isinstance(self._priors, str) and label not in self._priors:
            raise InputError(f"the priors give no weight for the class {label!r}")

    def _read(self, row: Mapping[str, object]) -> dict[str, Any]:
        if not hasattr(row, "items"):
            raise InputError(f"a row maps column names to values; {reprlib.repr(row)} does not")
        values = {}
        for name, cell in row.items():
            if name not in self._columns:
                raise InputError(f"there is no column {name!r}; the model has {reprlib.repr(list(self._columns))}")
            if not _missing(cell):
                try:
                    values[name] = self._columns[name].read(cell)
                except ValueError as expected:
                    raise InputError(f"column {name!r} takes {expected}, not {reprlib.repr(cell)}") from None
        return values

    def _add(self, values: Mapping[str, Any], label: str, times: int) -> None:
        for name, value in values.items():
            self._columns[name].add(value, label, times)
        tally(self._rows, label, times)

    def _evidence(self, row: Mapping[str, object]) -> dict[str | None, Evidence]:
        values = self._read(row)
        evidence: dict[str | None, Evidence] = {None: Evidence(prior_likelihoods(self._rows, self._priors))}
        for name, column in self._columns.items():
            evidence[name] = column.evidence(values[name], self._rows) if name in values else Evidence({}, "missing")
        return evidence


def _missing(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell
    return cell is None or (isinstance(cell, Number) and cell != cell)
