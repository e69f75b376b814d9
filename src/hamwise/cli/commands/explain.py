"""Show the clues behind a message's verdict. Their contributions add up to its score."""

import json
import os
import re
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing

from hamwise.cli import args
from hamwise.cli.folders import show_explanation
from hamwise.cli.inputs import is_table, one_message, refuse_to_overwrite
from hamwise.cli.output import printable, warn
from hamwise.engine.json import explanation_json
from hamwise.errors import HamwiseError, InputError
from hamwise.filter import Filter
from hamwise.journal import Entry
from hamwise.results import Explanation
from hamwise.util.settings import read_settings

_SHOWN = 25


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
    with args.open_filter(given) as spam_filter:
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
        judge = args.with_method(spam_filter, given)
        explanation, sorting = judge.explain(message), judge.explain_folder(message)
        if given.html:
            _save_page(given, source, message, judge)
    if given.json:
        print(json.dumps(explanation_json(source, explanation, sorting) | recorded))
    else:
        _show(explanation, len(explanation.clues) if given.all else _SHOWN)
        if sorting:
            show_explanation(sorting, None if given.all else _SHOWN)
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


def _save_page(given: Namespace, source: str, message: bytes | str, spam_filter: Filter) -> None:
    from hamwise.reports.explanation import MessageEvidence, explanation_page
    from hamwise.reports.rendering import save

    refuse_to_overwrite(given.html, [given.path, source.rpartition(":")[0], given.db])
    method = given.method[0] if given.method else "default"
    save(explanation_page(source, MessageEvidence.of(spam_filter, message), method), given.html)


def _show_entry(entry: Entry) -> None:
    print(printable(f"From:    {entry.sender}"), printable(f"Subject: {entry.subject}"), sep="\n")
    when = time.strftime("%Y-%m-%dT%H:%M", time.localtime(entry.time))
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


def _show(explanation: Explanation, most: int) -> None:
    result, baseline, clues, notes = explanation
    print(f"{result.verdict}: probability {result.probability:.4f}, score {result.score:+.4f}")
    for note in filter(None, (result.reason, *notes)):
        print(f"Note: {note}.")
    if result.reason and not clues and not baseline:
        return
    print(f"\n{'adds':>10} {'in spam':>8} {'in ham':>8}  clue")
    for clue in clues[:most]:
        print(f"{clue.contribution:+10.4f} {clue.spam:8} {clue.ham:8}  {printable(clue.token)}")
    if rest := clues[most:]:
        print(f"{sum(clue.contribution for clue in rest):+10.4f} {'':17}  ({len(rest)} weaker clues; --all lists them)")
    print(f"{baseline:+10.4f} {'':17}  (baseline)")
    print(f"{result.score:+10.4f} {'':17}  (score)")
