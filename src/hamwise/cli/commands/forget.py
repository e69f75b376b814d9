"""Undo lessons, as if they had never been taught: by the mail itself, or by when and from where it was learned."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from hamwise.cli import UsageError, args
from hamwise.cli.commands.train.attached import Reports
from hamwise.cli.inputs import Inputs, origin_of, text_of
from hamwise.cli.opening import open_filter
from hamwise.engine import undoing
from hamwise.errors import InputError
from hamwise.filter import engine_of
from hamwise.util.text import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="the messages to forget")
    parser.add_argument("--text", nargs="+", action="extend", help="the short texts to forget")
    parser.add_argument("--attached", action="store_true", help="forget the messages attached to those at PATH instead")
    parser.add_argument(
        "--since",
        type=args.date_or_age,
        metavar="WHEN",
        help="lessons taught from this local time on, or an age like 7d",
    )
    parser.add_argument(
        "--before", type=args.date_or_age, metavar="WHEN", help="lessons taught before this local time or age"
    )
    parser.add_argument("--origin", metavar="NAME", help="lessons from this path or name, as 'status' lists them")
    parser.add_argument("--folder", metavar="NAME", help="sort into this folder no more; its mail stays learned as ham")
    parser.add_argument("--last", action="store_true", help="the latest batch, or the latest reading of sent mail")
    parser.add_argument("--all", action="store_true", help="everything of the --user, or else of the shared model")
    args.add_store(parser)


def run(given: Namespace) -> int:
    by_record = given.since or given.before or given.origin
    if sum(map(bool, (given.paths, given.text, by_record, given.folder, given.last, given.all))) != 1:
        raise UsageError(
            "say what to forget in one way: PATH..., --text, --since/--before/--origin, --folder, --last or --all"
        )
    inputs = Inputs()
    reports = Reports(opening=given.attached)
    mail = (raw for message in inputs.mail(given.paths) for raw in reports.messages(message.raw))
    unknown, erased, last = None, 0, undoing.Undone(0, 0)
    if given.all and given.user:  # first whatever was stored under the name before it was mapped
        with open_filter(given, user=None) as shared:
            erased = shared.for_user(given.user).erase()
    with open_filter(given, manages_store=True) as spam_filter:
        if given.all:
            from hamwise.imap.erasing import erase_logs  # only this needs IMAP's modules

            erase_logs(spam_filter, given.user)
        if given.paths:
            count = spam_filter.forget_many(mail)
            unknown = max(reports.given - count, 0)  # two forms of one message may each have been a lesson
        elif given.text:
            forgotten = [spam_filter.forget_many(_forms_of(text_of(text))) for text in given.text]
            count, unknown = sum(forgotten), forgotten.count(0)
        elif given.folder:
            if not (count := spam_filter.forget_folder(given.folder)):
                raise InputError(f"no lesson is in a folder {given.folder!r}; 'hamwise status' lists the folders")
        elif by_record:
            count = spam_filter.undo(since=given.since, before=given.before, origin=given.origin or None)
            if not count and given.origin and not os.path.isabs(given.origin):
                count = spam_filter.undo(since=given.since, before=given.before, origin=origin_of(given.origin))
        elif given.last:
            count = (last := undoing.undo_last(engine_of(spam_filter))).lessons
        else:
            count = erased + spam_filter.erase()
    done = "taken out of the folder, and kept as ham" if given.folder else "forgotten"
    print(f"{count} {done}" + ("" if unknown is None else f", {unknown} not known"))
    if last.people:
        print(f"People taken off those you have written to: {last.people}.")
    if last.entries:
        print(printable(f"No longer trusted: {', '.join(last.entries)}."))
    reports.warn()
    return inputs.exit_code


def _forms_of(text: str) -> Sequence[bytes | str]:
    """A text that was piped in is under another identity if format 1 stored it, or if it began like a header."""
    return text, text.encode(errors="surrogateescape")
