"""Show the clues behind a message's verdict. Their contributions add up to its score."""

import json
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import closing

from hamwise.cli import args
from hamwise.cli.inputs import is_table, one_message
from hamwise.cli.opening import open_filter
from hamwise.cli.output import local_time, print_table, refuse_to_overwrite, warn
from hamwise.engine.json import explanation_json
from hamwise.engine.sample import Sample
from hamwise.errors import HamwiseError, InputError
from hamwise.filter import Filter, engine_of
from hamwise.journal import Entry
from hamwise.results import Clue, Explanation, FolderClue, FolderExplanation
from hamwise.util.settings import read_settings
from hamwise.util.text import printable

_SHOWN = 25
_RIVALS_SHOWN = 3


def configure(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what("path", nargs="?", metavar="PATH", help="a message, -, MBOX:POSITION, TABLE:LINE or a journal entry's number")
    what("--text", help="a short text, in place of a message")
    parser.add_argument("--html", metavar="FILE", help="also write a page with the text shaded by evidence")
    parser.add_argument("--all", action="store_true", help=f"list every clue, not only the strongest {_SHOWN}")
    parser.add_argument("--json", action="store_true", help="every clue, as one JSON object")
    args.add_cutoffs(parser)
    args.add_store(parser)
    args.add_method(parser)
    args.add_table(parser, None, labelled=False)


def run(given: Namespace) -> int:
    with open_filter(given) as spam_filter:
        entry = _entry(given, spam_filter)
        recorded = {"entry": entry.as_json()} if entry else {}
        if entry and not given.json:
            _show_entry(entry)
        try:
            source, message = (f"entry {entry.number}", _kept(entry, given, spam_filter)) if entry else _chosen(given)
        except HamwiseError as error:
            if not entry or given.html:
                raise
            warn(f"only the recorded reasons can be given: {error}")
            if given.json:
                as_judged = {"verdict": entry.verdict, "probability": entry.probability}
                print(json.dumps({"source": f"entry {entry.number}", **as_judged, **recorded}))
            return 0
        judge, sample = args.with_method(spam_filter, given), engine_of(spam_filter).read(message)
        explanation, sorting = judge.explain(sample), judge.explain_folder(sample)
        if given.html:
            _save_page(given, source, sample, judge)
    if given.json:
        print(json.dumps(explanation_json(source, explanation, sorting) | recorded))
    else:
        most = None if given.all else _SHOWN
        _show(explanation, most)
        if sorting:
            _show_folder(sorting, most)
    return 0


def _entry(given: Namespace, spam_filter: Filter) -> Entry | None:
    """A file of that name comes first, as in a folder whose messages are numbered."""
    if not re.fullmatch(r"[0-9]{1,18}", given.path or "") or os.path.lexists(given.path):
        return None
    if entry := spam_filter.journal.entry(int(given.path)):
        return entry
    raise InputError(f"{given.path}: no such file, and no such entry in the journal; 'hamwise digest' lists entries")


def _kept(entry: Entry, given: Namespace, spam_filter: Filter) -> bytes:
    if (contents := spam_filter.journal.contents(entry.number)) and contents[1] is not None:
        return contents[1]
    from hamwise.imap.remote import Accounts

    with closing(Accounts(spam_filter, given.user, read_settings(given.config).get("imap", {}))) as accounts:
        return accounts.fetch(entry.place)


def _save_page(given: Namespace, source: str, sample: Sample, spam_filter: Filter) -> None:
    from hamwise.reports.explanation import MessageEvidence, explanation_page
    from hamwise.reports.rendering import save

    refuse_to_overwrite(given.html, [given.path, source.rpartition(":")[0], given.db])
    method = given.method[0] if given.method else "default"
    save(explanation_page(source, MessageEvidence.of(spam_filter, sample), method), given.html)


def _show_entry(entry: Entry) -> None:
    print(printable(f"From:    {entry.sender}"), printable(f"Subject: {entry.subject}"), sep="\n")
    when = local_time(entry.time)
    taught = f"; since taught as {entry.label}" if entry.label else ""
    print(printable(f"Judged:  {entry.verdict} ({entry.probability:.4f}) at {when}, for {entry.place.account}{taught}"))
    print(printable(f"Because: {'; '.join(entry.reasons)}"), end="\n\n")


def _chosen(given: Namespace) -> tuple[str, bytes | str]:
    if given.text is not None:
        return "text", given.text
    if is_table(given.path) or is_table(given.path.rpartition(":")[0]):
        from hamwise.cli.texts import one_text

        return one_text(given.path, given)
    return one_message(given.path)


def _show(explanation: Explanation, most: int | None) -> None:
    result, baseline, clues, notes = explanation
    print(f"{result.verdict}: probability {result.probability:.4f}, score {result.score:+.4f}")
    for note in filter(None, (result.reason, *notes)):
        print(f"Note: {note}.")
    if result.reason and not clues and not baseline:
        return
    _show_clues(clues, most, ("in spam", "in ham"), {"baseline": baseline, "score": result.score})


def _show_folder(explanation: FolderExplanation, most: int | None) -> None:
    filing, ranking, rival, lead, clues = explanation
    certainty = "sure" if filing.sure else "not sure enough to file"
    print(f"\nFolder {printable(filing.folder)}: probability {filing.probability:.4f}, {certainty}")
    if rival is None:
        print("No other folder has been taught.")
        return
    print("Next:", ", ".join(f"{printable(name)} {chance:.4f}" for name, chance in ranking[1 : 1 + _RIVALS_SHOWN]))
    _show_clues(clues, most, ("in it", "in next"), {f"lead over {rival}": lead})


def _show_clues(
    clues: Sequence[Clue | FolderClue], most: int | None, counted: tuple[str, str], totals: dict[str, float]
) -> None:
    rows = [(f"{adds:+.4f}", first, second, token) for token, first, second, adds in clues[:most]]
    if rest := clues[len(rows) :]:
        totals = {f"{len(rest)} weaker clues; --all lists them": sum(clue.contribution for clue in rest)} | totals
    sums = [(f"{total:+.4f}", "", "", f"({name})") for name, total in totals.items()]
    print()
    print_table([("adds", *counted, "clue"), *rows, *sums], ">>><")
