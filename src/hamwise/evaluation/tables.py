"""A table's model: how well it does in cross-validation, and what it learned."""

from collections.abc import Iterator

from hamwise.evaluation.grids import Grid
from hamwise.textbook.description import Categories, Description, Numbers, Words
from hamwise.textbook.tables.dataset import Dataset

_MOST_CATEGORIES = 20


def columns_grid(data: Dataset) -> Grid:
    rows = []
    for name in data.table.names:
        if kind := data.kinds.get(name):
            missing = sum(row[name] is None for row in data.rows)
            rows.append([name, kind if kind in ("category", "number") else f"text ({kind})", f"{missing:,}"])
        else:
            rows.append([name, f"ignored ({data.ignored[name]})" if name in data.ignored else "label", ""])
    return Grid("", ["Column", "Type", "Missing"], rows, labels=2)


def learned_grids(description: Description) -> Iterator[Grid]:
    priors = [[label, f"{description.rows[label]:,}", f"{prior:.4f}"] for label, prior in description.priors.items()]
    yield Grid("Priors", ["Class", "Rows", "P(class)"], priors)
    for name, column in description.columns.items():
        if isinstance(column, Categories):
            yield _categories(name, column, list(description.priors))
        elif isinstance(column, Numbers):
            yield _numbers(name, column)
        else:
            yield _words(name, column)


def _categories(name: str, column: Categories, labels: list[str]) -> Grid:
    shown = list(column.likelihoods.items())[:_MOST_CATEGORIES]
    rows = [[category, *(_share(by_class[label]) for label in labels)] for category, by_class in shown]
    part = f", for the commonest {len(shown)} of {len(column.likelihoods):,}" * (len(shown) < len(column.likelihoods))
    return Grid(f"{name}: P(value | class){part}", ["Value", *labels], rows)


def _numbers(name: str, column: Numbers) -> Grid:
    rows = [
        [label, f"{normal.rows:,}", f"{normal.mean:.6g}", f"{normal.variance:.6g}", "yes" * bool(normal.smoothed_share)]
        for label, normal in column.normals.items()
    ]
    width = 5 if any(row[-1] for row in rows) else 4
    title = f"{name}: a normal distribution in each class" if rows else f"{name}: does not vary, so is left out"
    return Grid(title, ["Class", "Rows", "Mean", "Variance", "Smoothed"][:width], [row[:width] for row in rows])


def _words(name: str, column: Words) -> Grid:
    rows = [
        [
            "" if place else label,
            telling.word,
            f"{telling.count:,}",
            _share(telling.likelihood),
            _share(telling.elsewhere),
        ]
        for label, words in column.telling.items()
        for place, telling in enumerate(words)
    ]
    heading = ["Class", "Word", "Count", "P(word | class)", "P(word | the rest)"]
    return Grid(f"{name}: the most telling of {column.vocabulary:,} words", heading, rows, labels=2)


def _share(probability: float) -> str:
    return f"{probability:.2e}" if 0 < probability < 1e-3 else f"{probability:.4f}"
