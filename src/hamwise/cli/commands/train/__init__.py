"""Learn from spam and ham. A PATH is a message, an mbox, a Maildir, a folder of messages, or - for standard input."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from itertools import chain

from hamwise.cli import UsageError, args
from hamwise.cli.commands.train.attached import Reports
from hamwise.cli.commands.train.own_digests import OwnDigests
from hamwise.cli.commands.train.sent import read_sent
from hamwise.cli.commands.train.typed import add_labelled, take_texts
from hamwise.cli.inputs import Inputs, origin_of, read_once
from hamwise.cli.opening import open_filter
from hamwise.cli.output import progress, remark
from hamwise.engine.sent_mail import Filed
from hamwise.mailboxes import folder_role
from hamwise.results import INBOX, Label
from hamwise.tallies import Tally
from hamwise.util.parallel import usable_cores

_CAP_REACHED = (
    "The model reached its size cap, so the oldest mail gave way: {left_out} of these messages were left out, and "
    "{aged_out} earlier lessons aged out. To keep them, run 'hamwise forget --last', raise max_megabytes in the "
    "settings, and train again."
)


def configure(parser: ArgumentParser) -> None:
    add_labelled(parser)
    for flag, metavar, meaning in (
        ("--auto", "PATH", "a Maildir tree, Thunderbird profile or Google Takeout mbox, labelled by its own folders"),
        ("--sent", "PATH", "mail you wrote, to trust its recipients"),
        ("--folders", "DIR", "as --auto, and each subfolder is also learned as a folder to sort good mail into"),
    ):
        parser.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=meaning)
    parser.add_argument(
        "--folder",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME PATH", "PATH"),
        help="ham that belongs in the folder NAME; INBOX is for what stays there",
    )
    parser.add_argument("--origin", metavar="NAME", help="a name to forget these lessons by (default: their PATH)")
    args.add_store(parser)
    args.add_table(parser, "labelled texts to learn", labelled=True)


def run(given: Namespace) -> int:
    typed = [(text, label, given.origin or "text", None) for text, label in take_texts(given)]
    paths = [*given.spam, *given.ham, *given.auto, *given.folders, *chain(*(rest for _, *rest in given.folder))]
    if not (typed or paths or given.folder or given.table or given.sent):
        raise UsageError(
            "nothing to learn; give --spam PATH, --ham PATH, --auto PATH, --folders DIR, --sent PATH or --table FILE"
        )
    inputs, reports = Inputs(), Reports(opening=given.attached)
    read_once([*paths, *given.sent])
    sent = read_sent(given.sent, inputs)
    discovered = None
    if given.auto or given.folders:
        from hamwise.cli.commands.train.discovered import Discovered

        discovered = Discovered(given, inputs, sent)
    opened = (
        (raw, label, given.origin or origin, folder)
        for whole, label, origin, folder in _named(given, inputs)
        for raw in reports.messages(whole, label)
    )
    texts = [*typed, *_texts(given)]
    with open_filter(given) as spam_filter:
        digests, cores = OwnDigests(spam_filter), usable_cores()
        named = (lesson for lesson in opened if not digests.passes_over(lesson[0], lesson[1]))
        found = discovered.lessons(spam_filter, reports, digests) if discovered else ()
        everything = progress(chain(texts, named, found), "Learning")
        judged = discovered.guesses.after(spam_filter, everything, cores) if discovered else everything
        tally = spam_filter.learn_many(judged, cores=cores, correct=not discovered)
        people = spam_filter.learn_sent(sent, batch=tally.batch) if sent.messages else 0
        outlook = spam_filter.outlook() if tally.new + tally.relabelled > 1 else None
        on_folders = folder_advice(spam_filter.folders()) if outlook and (given.folder or given.folders) else []
    if discovered:
        discovered.print_folders()
        inputs.unreadable += discovered.guesses.unreadable
    if sent.messages:
        print(f"Sent messages read: {sent.messages}. People added, whose mail is never spam: {people}.")
    print(describe(tally._replace(unreadable=tally.unreadable + inputs.unreadable)))
    if discovered:
        discovered.warn()
    digests.warn()
    reports.warn()
    if tally.left_out or tally.aged_out:
        print(_CAP_REACHED.format(left_out=tally.left_out, aged_out=tally.aged_out))
    if outlook:
        sys.stdout.flush()
        remark(outlook.expected, *outlook.advice, *on_folders)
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


def folder_advice(folders: Mapping[str, int]) -> list[str]:
    cure = f"teach what should stay in the inbox with 'hamwise train --folder {INBOX} PATH'"
    if len(folders) == 1:
        return [f"Nothing is filed while there is only one folder: teach another, or {cure}."]
    if folders and INBOX not in folders:
        return [f"All good mail is taken to belong in one of the {len(folders)} folders. If some does not, {cure}."]
    return []


def _texts(given: Namespace) -> Iterator[tuple[bytes | str, Label, str, str | None]]:
    for path in given.table:
        from hamwise.cli.texts import labelled_texts

        origin = given.origin or origin_of(path)
        yield from ((text, label, origin, None) for _, label, text in labelled_texts(path, given))


def _named(given: Namespace, inputs: Inputs) -> Iterator[Filed]:
    """The mail of --spam, --ham and --folder."""
    for name, *paths in given.folder:
        if not name.strip() or not paths:
            raise UsageError("--folder takes a name and then the mail, as in --folder Receipts PATH")
        if folder_role(name) == "junk":
            raise UsageError(f"{name} is a folder for spam, and --folder learns ham; use --spam")
    streams = [(inputs.labelled(given.spam, given.ham), None)]
    streams += [(inputs.labelled([], paths), name) for name, *paths in given.folder]
    return ((message.raw, label, origin, name) for stream, name in streams for message, label, origin in stream)
