"""Undo lessons, as if they had never been taught: by the mail itself, or by when and from where it was learned."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import datetime

from hamwise.cli import UsageError, options
from hamwise.cli.inputs import Inputs, origin_of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="the messages to forget")
    parser.add_argument("--since", type=_moment, metavar="DATE", help="lessons taught at or after this local time")
    parser.add_argument("--before", type=_moment, metavar="DATE", help="lessons taught before this local time")
    parser.add_argument("--origin", metavar="NAME", help="lessons from this path or name, as 'status' lists them")
    parser.add_argument("--last", action="store_true", help="the latest batch")
    parser.add_argument("--all", action="store_true", help="everything of the --user, or else of the shared model")
    options.add_store(parser)


def run(given: Namespace) -> int:
    by_record = given.since or given.before or given.origin
    if sum(map(bool, (given.paths, by_record, given.last, given.all))) != 1:
        raise UsageError("say what to forget in one way: PATH..., --since/--before/--origin, --last or --all")
    inputs = Inputs()
    mail = inputs.mail(given.paths)
    with options.open_filter(given) as spam_filter:
        if given.paths:
            count = spam_filter.forget_many(message.raw for message in mail)
        elif by_record:
            count = spam_filter.undo(since=given.since, before=given.before, origin=given.origin or None)
            if not count and given.origin and not os.path.isabs(given.origin):
                count = spam_filter.undo(since=given.since, before=given.before, origin=origin_of(given.origin))
        else:
            count = spam_filter.undo_last() if given.last else spam_filter.erase()
    print(f"{count} forgotten" + (f", {inputs.read - count} not known" if given.paths else ""))
    return inputs.exit_code


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date like 2026-03-31 or 2026-03-31T14:30") from None
