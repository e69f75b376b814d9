"""Learn from spam and ham. A PATH is a message, an mbox, a Maildir, a folder of messages, or - for standard input."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from hamwise.cli import UsageError, options
from hamwise.cli.inputs import Inputs, origin_of
from hamwise.cli.lessons import Reports, add_labelled, take_texts
from hamwise.cli.sent import read_sent, record
from hamwise.cli.terminal import printable, progress, remark
from hamwise.mailboxes import Found, Stored, discover
from hamwise.parallel import usable_cores
from hamwise.results import Label, Tally

_CAP_REACHED = (
    "The model reached its size cap, so the oldest mail gave way: {left_out} of these messages were left out, and "
    "{aged_out} earlier lessons aged out. To keep them, run 'hamwise forget --last', raise max_megabytes in the "
    "settings, and train again."
)


def configure(parser: ArgumentParser) -> None:
    add_labelled(parser)
    parser.add_argument(
        "--auto",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="a Maildir tree, Thunderbird profile or Google Takeout mbox, labelled by its own folders",
    )
    parser.add_argument(
        "--sent", nargs="+", action="extend", default=[], metavar="PATH", help="mail you wrote, to trust its recipients"
    )
    parser.add_argument("--origin", metavar="NAME", help="a name to forget these lessons by (default: their PATH)")
    options.add_store(parser)
    options.add_table(parser, "labelled texts to learn", labelled=True)


def run(given: Namespace) -> int:
    typed = [(text, label, given.origin or "text") for text, label in take_texts(given)]
    if not (typed or given.spam or given.ham or given.auto or given.table or given.sent):
        raise UsageError("nothing to learn; give --spam PATH, --ham PATH, --auto PATH, --sent PATH or --table FILE")
    inputs, reports = Inputs(), Reports(opening=given.attached)
    folders: Counter[tuple[str, Label | None]] = Counter()
    sent = read_sent(given.sent, inputs, beside=[*given.spam, *given.ham, *given.auto])
    discovered = [
        _taken(discover(path, sent=lambda one: sent.add(one.raw)), origin_of(path), inputs, folders)
        for path in given.auto
    ]
    named = inputs.labelled(given.spam, given.ham)
    opened = (
        (one._replace(raw=raw), label, origin)
        for one, label, origin in named
        for raw in reports.messages(one.raw, label)
    )
    found = chain(opened, *discovered)
    texts = [*typed, *_texts(given)]
    with options.open_filter(given) as spam_filter:
        lessons = ((message.raw, label, given.origin or origin) for message, label, origin in found)
        everything = progress(chain(texts, lessons), "Learning")
        tally, _, left_out, aged_out = spam_filter.learn_batch(everything, cores=usable_cores(), correct=not given.auto)
        known = record(sent, spam_filter.senders)
        outlook = spam_filter.outlook() if tally.new + tally.relabelled > 1 else None
    for (folder, label), count in folders.items():
        print(f"{label:8}{count:7}" if label else f"{'skipped':15}", printable(folder))
    if known:
        print(known)
    print(describe(tally._replace(unreadable=tally.unreadable + inputs.unreadable)))
    reports.warn()
    if left_out or aged_out:
        print(_CAP_REACHED.format(left_out=left_out, aged_out=aged_out))
    if outlook:
        sys.stdout.flush()
        remark(outlook.expected, *outlook.advice)
    return 0 if texts else inputs.exit_code


def describe(tally: Tally) -> str:
    report = (
        f"{tally.new} new, {tally.known} already known, {tally.relabelled} relabelled, {tally.unreadable} unreadable"
    )
    if tally.corrected:
        report += f", {tally.corrected} corrected"
    if tally.conflicting:
        report += f", {tally.conflicting} skipped because given as both spam and ham"
    return report


def _texts(given: Namespace) -> Iterator[tuple[bytes | str, Label, str]]:
    for path in given.table:
        from hamwise.cli.texts import labelled_texts

        yield from ((text, label, given.origin or origin_of(path)) for _, label, text in labelled_texts(path, given))


def _taken(
    found: Iterator[Found], origin: str, inputs: Inputs, folders: Counter[tuple[str, Label | None]]
) -> Iterator[tuple[Stored, Label, str]]:
    for folder, label, item in found:
        if label is None or item is None:
            folders[folder, label] += 0
            continue
        for message in inputs.readable([item]):
            folders[folder, label] += 1
            yield message, label, origin
