"""Give a verdict for each message. A PATH is a message, a mailbox, a folder, a CSV or TSV, or - for standard input."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import chain

from hamwise.cli import UsageError, args
from hamwise.cli.inputs import Inputs, is_table
from hamwise.cli.opening import open_filter
from hamwise.cli.output import progress, warn
from hamwise.engine.json import verdict_json
from hamwise.message.mime.header import sender_and_subject
from hamwise.results import Filing, Result
from hamwise.util.parallel import usable_cores
from hamwise.util.paths import MEMORY
from hamwise.util.text import printable

Sourced = tuple[str, bytes | str]
Judged = tuple[Sourced, Result, Filing | None]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH")
    parser.add_argument("--text", action="append", default=[], help="a short text to judge")
    output = parser.add_mutually_exclusive_group().add_argument
    output("--json", action="store_true", help="one JSON object a line")
    output("--csv", action="store_true", help="for one table: its rows, with the verdict and probability added")
    args.add_labelled(parser, "to learn in memory, in place of the stored model")
    args.add_cutoffs(parser)
    args.add_store(parser)
    args.add_method(parser)
    args.add_table(parser, "texts to judge, whatever the file is called", labelled=False)


def run(given: Namespace) -> int:
    if not (given.paths or given.table or given.text):
        raise UsageError("nothing to classify; give a PATH, --table FILE or --text TEXT")
    inputs, tables = Inputs(), []
    streams: list[Iterable[Sourced]] = []
    for path in (*given.paths, *given.table):
        if path in given.table or is_table(path):
            from hamwise.cli.texts import unlabelled_texts

            tables.append(unlabelled_texts(path, given))
            streams.append(tables[-1].sourced())
        else:
            streams.append(inputs.mail([path]))
    streams += [[("text", text)] for text in given.text]
    if given.csv and not len(tables) == len(streams) == 1:
        raise UsageError("--csv adds verdicts to the rows of a table; give one table and nothing else")
    lessons = Inputs().labelled(given.spam, given.ham)
    trying = given.spam or given.ham
    with open_filter(given, db=MEMORY) if trying else open_filter(given) as stored:
        spam_filter = args.with_method(stored, given)
        if trying:
            taught = progress(((message.raw, label) for message, label, _ in lessons), "Learning")
            spam_filter.learn_many(taught, cores=usable_cores())
        judged = spam_filter.sort_many(((sourced, sourced[1]) for sourced in chain(*streams)), cores=usable_cores())
        if given.csv:
            from hamwise.cli.texts import print_csv

            print_csv(tables[0].table, (result for _, result, _ in _with_warnings(judged)))
        else:
            for (source, message), result, filing in _with_warnings(judged):
                sys.stdout.write(json_line(source, result, filing) if given.json else _line(message, result, filing))
    return 0 if tables or given.text else inputs.exit_code


def json_line(source: str, result: Result, filing: Filing | None = None, /, **more: str) -> str:
    row = verdict_json(source, result, filing)
    return json.dumps(row | more if more else row) + "\n"


def _with_warnings(judged: Iterable[Judged]) -> Iterator[Judged]:
    reasons = {""}
    for sourced, result, filing in judged:
        if (reason := result.reason) not in reasons and not result.rule:
            reasons.add(reason)
            warn(f"{sourced[0]} and any like it: {reason}" if result.score else f"unsure because {reason}")
        yield sourced, result, filing


def _line(message: bytes | str, result: Result, filing: Filing | None) -> str:
    answer = f"{result.verdict:6} {result.probability:.4f}"
    if filing:
        folder = "" if result.verdict == "spam" else printable(filing.folder) + ("" if filing.sure else "?")
        answer += f"  {folder:24}"
    if isinstance(message, str):
        return f"{answer}  {printable(message[:160])}\n"
    sender, subject = map(printable, sender_and_subject(message))
    why = f"  ({result.reason})" if result.rule else ""
    return f"{answer}  {sender[:40]:40}  {subject[:120]}{why}\n"
