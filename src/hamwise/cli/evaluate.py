"""Measure accuracy on labelled mail: each message is scored, then learned. The stored model is not touched."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import nullcontext

from hamwise.cli import UsageError, options
from hamwise.cli.classify import json_line
from hamwise.cli.inputs import Inputs
from hamwise.cli.terminal import progress, warn
from hamwise.errors import InputError
from hamwise.evaluation.corpus import Labelled, interleave, read_index
from hamwise.evaluation.measures import Measures, measure
from hamwise.evaluation.replay import replay
from hamwise.mail.mailboxes import read_message
from hamwise.store.sqlite import MEMORY


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--index", metavar="FILE", help="a line a message, in order: 'spam PATH' or 'ham PATH'")
    options.add_labelled(parser, "to measure on")
    parser.add_argument("--scores", metavar="FILE", help="write each message's verdict here, as JSON Lines")
    parser.add_argument("--json", action="store_true", help="print the measures as one JSON object")
    options.add_cutoffs(parser)
    options.add_store(parser, user=False)


def run(given: Namespace) -> int:
    mail, total = _labelled_mail(given)
    with (
        options.open_filter(given, db=MEMORY) as spam_filter,
        open(given.scores, "w") if given.scores else nullcontext() as scores,
    ):
        rows = list(replay(spam_filter, progress(mail, "Evaluating", total)))
        if scores:
            scores.writelines(json_line(row.source, row.result) for row in rows)
    measures = measure(rows)
    print(json.dumps(measures._asdict()) if given.json else _table(measures))
    return 0


def _labelled_mail(given: Namespace) -> tuple[Iterable[Labelled], int]:
    if bool(given.index) == bool(given.spam or given.ham):
        raise UsageError("give either --index FILE, or --spam PATH and --ham PATH")
    if given.index:
        entries = read_index(given.index)
        return (Labelled(path, label, _read_or_empty(path)) for label, path in entries), len(entries)
    found = Inputs().labelled(given.spam, given.ham)
    mail = interleave(Labelled(message.source, label, message.raw) for message, label, _ in found)
    return mail, len(mail)


def _read_or_empty(path: str) -> bytes:
    """Every line of an index gets its line of scores."""
    try:
        return read_message(path)
    except InputError as error:
        warn(f"{error}; scored as an empty message")
        return b""


def _table(measures: Measures) -> str:
    return (
        f"{'Messages':32}{measures.spam} spam, {measures.ham} ham\n"
        f"{'(1-ROCA)%':32}{measures.roc_error:.4f}\n"
        f"{'Ham lost':32}{measures.ham_lost:.2f}%\n"
        f"{'Spam missed':32}{measures.spam_missed:.2f}%\n"
        f"{'Unsure':32}{measures.unsure:.2f}%\n"
        f"{'Spam missed at 0.1% ham lost':32}{measures.spam_missed_at_strict:.2f}%\n"
        f"{'Calibration error':32}{measures.calibration_error:.2f}%"
    )
