"""Learn from spam and ham. A PATH is a message, an mbox, a Maildir, a folder of messages, or - for standard input."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from hamwise.cli import UsageError, args
from hamwise.cli.commands.train.attached import Reports
from hamwise.cli.commands.train.own_digests import OwnDigests
from hamwise.cli.commands.train.sent import read_sent
from hamwise.cli.commands.train.typed import add_labelled, take_texts
from hamwise.cli.inputs import Inputs, origin_of, read_once
from hamwise.cli.opening import open_filter
from hamwise.cli.output import progress, remark, warn
from hamwise.engine.sent_mail import Filed
from hamwise.evaluation.guesses import Guesses
from hamwise.mailboxes import Found, discover, folder_role, may_hold_spam, role_of
from hamwise.mailboxes.filed import discover_filed
from hamwise.results import INBOX, Label, Tally
from hamwise.util.parallel import usable_cores
from hamwise.util.text import printable

_CAP_REACHED = (
    "The model reached its size cap, so the oldest mail gave way: {left_out} of these messages were left out, and "
    "{aged_out} earlier lessons aged out. To keep them, run 'hamwise forget --last', raise max_megabytes in the "
    "settings, and train again."
)
_SPARED = (
    "passed over {} in Junk from people you know: move them out if they are good, or give them with --spam to stop "
    "trusting their senders"
)
_UNREAD = (
    "passed over {} unread in the inbox that may be spam: 'hamwise classify' shows which. Read the good ones, move the "
    "others to Junk, and train again"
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
    inputs, reports, guesses = Inputs(), Reports(opening=given.attached), Guesses()
    folders: Counter[tuple[str, Label | None]] = Counter()
    kept: Counter[Label] = Counter()
    read_once([*paths, *given.sent])
    sent = read_sent(given.sent, inputs)
    discovered = [
        _taken(find(path, sent=lambda message: sent.add(message.raw)), origin_of(path), inputs, folders, sort)
        for find, trees, sort in ((discover, given.auto, False), (discover_filed, given.folders, True))
        for path in trees
    ]
    opened = (
        (raw, label, origin, folder)
        for whole, label, origin, folder in _named(given, inputs)
        for raw in reports.messages(whole, label)
    )
    texts = [*typed, *_texts(given)]
    with open_filter(given) as spam_filter:
        digests, cores = OwnDigests(spam_filter), usable_cores()
        sure = _without_guesses(chain(*discovered), guesses, digests, given.origin)
        unspared = spam_filter.without_misfiled(sure, sent) if discovered else ()
        found = (one for one in chain(opened, _watched(unspared, reports, kept)) if not digests.passes_over(*one[:2]))
        lessons = ((raw, label, given.origin or origin, folder) for raw, label, origin, folder in found)
        everything = progress(chain(texts, lessons), "Learning")
        judged = guesses.after(spam_filter, everything, cores) if discovered else everything
        tally = spam_filter.learn_many(judged, cores=cores, correct=not discovered)
        people = spam_filter.learn_sent(sent, batch=tally.batch) if sent.messages else 0
        outlook = spam_filter.outlook() if tally.new + tally.relabelled > 1 else None
        on_folders = folder_advice(spam_filter.folders()) if outlook and (given.folder or given.folders) else []
    for (folder, label), count in folders.items():
        print(f"{label:8}{count:7}" if label else f"{'skipped':15}", printable(folder or "(in no folder)"))
    if sent.messages:
        print(f"Sent messages read: {sent.messages}. People added, whose mail is never spam: {people}.")
    print(describe(tally._replace(unreadable=tally.unreadable + inputs.unreadable + guesses.unreadable)))
    if spared := sum(count for (_, label), count in folders.items() if label == "spam") - kept["spam"]:
        warn(_SPARED.format(spared))
    for folder, label in folders:
        if not label and may_hold_spam(folder) and not role_of(folder.split("/")):
            warn(f"skipped {folder}, which may hold spam; give it with --spam or --ham to learn it")
    if guesses.refused:
        warn(_UNREAD.format(guesses.refused))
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


def _taken(
    found: Iterator[Found], origin: str, inputs: Inputs, folders: Counter[tuple[str, Label | None]], sort: bool
) -> Iterator[tuple[Filed, bool]]:
    for folder, label, item, is_guess in found:
        if label is None or item is None:
            folders[folder, label] += 0
            continue
        for message in inputs.readable([item]):
            folders[folder, label] += 1
            yield (message.raw, label, origin, folder if sort and folder and label == "ham" else None), is_guess


def _without_guesses(
    taken: Iterable[tuple[Filed, bool]], guesses: Guesses, digests: OwnDigests, origin: str | None
) -> Iterator[Filed]:
    for (raw, label, own_origin, folder), is_guess in taken:
        if not is_guess:
            yield raw, label, own_origin, folder
        elif not digests.passes_over(raw, label):
            guesses.waiting.add(raw, label, origin or own_origin, folder)


def _watched(lessons: Iterable[Filed], reports: Reports, counts: Counter[Label]) -> Iterator[Filed]:
    for lesson in lessons:
        counts[lesson[1]] += 1
        if lesson[1] == "spam":
            reports.watch(lesson[0])
        yield lesson
