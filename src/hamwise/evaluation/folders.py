"""The online test of sorting: in the order of arrival, each message is filed and then learned."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from hamwise.evaluation.confusion import LARGEST_MATRIX, Confusion
from hamwise.evaluation.grids import Grid
from hamwise.filter import Digest, Filter
from hamwise.results import Filing
from hamwise.util.sampling import mix_evenly

NO_FOLDER = "(none)"  # the answer before anything has been learned

_NAMED_COLUMNS = 6
_PROBABILITIES = (0.0, 0.5, 0.8, 0.9, 0.95, 0.99)


class Kept(NamedTuple):
    """A message, and the folder that its owner keeps it in."""

    source: str
    caption: str
    folder: str
    digest: Digest


class Filed(NamedTuple):
    source: str
    caption: str
    folder: str
    filing: Filing

    @property
    def is_right(self) -> bool:
        return self.filing.folder == self.folder


def in_time_order(mail: Sequence[Kept]) -> list[Kept]:
    """A message without a date keeps its place in its folder, and such messages are spread evenly among the rest."""
    dated = sorted((kept for kept in mail if kept.digest.arrived), key=lambda kept: kept.digest.arrived)
    # Dated messages also stand in their folders, only to hold the others apart.
    groups = [(None, kept) for kept in dated] + [(kept.folder, kept) for kept in mail]
    return [kept for folder, kept in mix_evenly(groups, itemgetter(0)) if folder is None or not kept.digest.arrived]


def replay(spam_filter: Filter, mail: Iterable[Kept]) -> Iterator[Filed]:
    for source, caption, folder, digest in mail:
        yield Filed(source, caption, folder, spam_filter.sort(digest)[1] or Filing(NO_FOLDER, 0.0, False))
        spam_filter.learn_many([(digest, "ham", "", folder)])


def confusion_of(rows: Iterable[Filed]) -> Confusion:
    return Confusion((row.folder, row.filing.folder) for row in rows)


def confusion_grids(rows: Iterable[Filed]) -> list[Grid]:
    """Folders have long names, so the columns of a wide matrix are numbered as its rows are."""
    confusion = confusion_of(rows)
    matrix, *others = confusion.grids()
    if _NAMED_COLUMNS < len(confusion.classes) <= LARGEST_MATRIX:
        numbers = {name: str(number) for number, name in enumerate(confusion.classes, 1)}
        heading = [matrix.heading[0], *(numbers.get(name, name) for name in confusion.answers)]
        matrix = matrix._replace(
            heading=heading, rows=[[f"{numbers[row[0]]:>2} {row[0]}", *row[1:]] for row in matrix.rows]
        )
    return [matrix, *others]


def sure_shares(rows: Sequence[Filed]) -> tuple[float, float | None]:
    """The share of messages that the filter was sure of, and the share of those that were right."""
    sure = [row.is_right for row in rows if row.filing.sure]
    return len(sure) / len(rows), sum(sure) / len(sure) if sure else None


def filed_against_right(rows: Sequence[Filed]) -> list[tuple[float, float]]:
    """For every cut-off on the probability, from the highest: the share filed, and the share of that which is right."""
    points, filed, right = [], 0, 0
    ranked = sorted(rows, key=lambda row: -row.filing.probability)
    for _, tied in groupby(ranked, key=lambda row: row.filing.probability):
        for row in tied:
            filed, right = filed + 1, right + row.is_right
        points.append((filed / len(rows), right / filed))
    return points


def as_json(rows: Sequence[Filed]) -> dict[str, Any]:
    confusion, (filed, right) = confusion_of(rows), sure_shares(rows)
    counts = {"messages": len(rows), "folders": len(confusion.classes)}
    return counts | confusion.as_json() | {"filed": filed, "filed_right": right}


def readable(rows: Sequence[Filed]) -> dict[str, str]:
    confusion, (filed, right) = confusion_of(rows), sure_shares(rows)
    return {
        "Messages": f"{len(rows):,} in {len(confusion.classes):,} folders",
        "Accuracy": f"{confusion.accuracy:.2%}",
        "Accuracy in the later half": f"{confusion_of(rows[len(rows) // 2 :]).accuracy:.2%}",
        "Sure enough to file": f"{filed:.2%}",
        "Right among those": "none was filed" if right is None else f"{right:.2%}",
    }


def calibration_grid(rows: Sequence[Filed]) -> Grid:
    lines = []
    for low, high in zip(_PROBABILITIES, (*_PROBABILITIES[1:], 2), strict=True):
        if band := [row for row in rows if low <= row.filing.probability < high]:
            said, right = sum(row.filing.probability for row in band), sum(row.is_right for row in band)
            lines.append(
                [
                    f"{low:g} to {min(high, 1):g}",
                    f"{len(band):,}",
                    *(f"{count / len(band):.1%}" for count in (said, right)),
                ]
            )
    return Grid("", ["Probability", "Messages", "Expected right", "Right"], lines)
