"""`evaluate --folders`: how well a tree of mail would have been sorted."""

import json
from argparse import Namespace
from collections.abc import Iterator

from hamwise.cli import UsageError, args
from hamwise.cli.inputs import Inputs
from hamwise.cli.opening import open_filter
from hamwise.cli.output import print_grids, progress, warn
from hamwise.engine.filing import likelier_folder
from hamwise.errors import InputError
from hamwise.evaluation import folders
from hamwise.evaluation.corpus import caption
from hamwise.evaluation.folders import Kept
from hamwise.filter import Filter
from hamwise.mailboxes.filed import discover_filed
from hamwise.util.paths import MEMORY

_FOR_SPAM = ("folds", "ham_loss", "spam_cutoff", "ham_cutoff", "method", *args.METHOD_OPTIONS)


def run(given: Namespace) -> int:
    if needless := next((name for name in _FOR_SPAM if getattr(given, name) is not None), None):
        raise UsageError(f"--{needless.replace('_', '-')} is for measuring spam; leave it out with --folders")
    with open_filter(given, db=MEMORY) as spam_filter:
        mail = folders.in_time_order(_distinct(progress(_kept(given.folders, spam_filter), "Reading")))
        if len({kept.folder for kept in mail}) < 2:
            raise InputError(
                f"{given.folders} needs at least two folders with mail in them, beside Junk, Sent and Trash"
            )
        if undated := sum(not kept.digest.arrived for kept in mail):
            warn(f"{undated} of {len(mail)} messages have no date, so they are replayed in the order of their folders")
        rows = list(folders.replay(spam_filter, progress(mail, "Evaluating", len(mail))))
    if given.scores:
        with open(given.scores, "w") as scores:
            for source, _, true_folder, (folder, probability, _) in rows:
                row = {
                    "source": source,
                    "true_folder": true_folder,
                    "folder": folder,
                    "folder_probability": probability,
                }
                scores.write(json.dumps(row) + "\n")
    if given.json:
        print(json.dumps(folders.as_json(rows)))
    else:
        for name, value in folders.readable(rows).items():
            print(f"{name:32}{value}")
        print_grids(*folders.confusion_grids(rows))
    if given.report:
        from hamwise.reports.folder_report import folder_report_page
        from hamwise.reports.rendering import save

        save(folder_report_page(given.folders, rows), given.report)
    return 0


def _kept(path: str, spam_filter: Filter) -> Iterator[Kept]:
    inputs = Inputs()
    for folder, label, item, _ in discover_filed(path):
        for source, raw in inputs.readable([item] if item and label == "ham" and folder else []):
            yield Kept(source, caption(raw), folder, spam_filter.digest(raw))


def _distinct(mail: Iterator[Kept]) -> list[Kept]:
    """A message in several folders counts once, in the folder that `train` would learn it in."""
    chosen: dict[bytes, Kept] = {}
    for kept in mail:
        first = chosen.setdefault(kept.digest.key, kept)
        if likelier_folder(first.folder, kept.folder) != first.folder:
            chosen[kept.digest.key] = kept
    return list(chosen.values())
