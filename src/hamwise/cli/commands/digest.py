"""Summarise what was junked, unsure, rescued and filed since the last digest."""

import json
import sys
import time
from argparse import ArgumentParser, Namespace

from hamwise.cli import UsageError, args
from hamwise.cli.opening import open_filter
from hamwise.cli.output import warn
from hamwise.reports.summary import is_address, summary_json, summary_mail, summary_text

_COMMAND = ""  # as a reader of digests, beside the accounts
_SHOWN = 25


def configure(parser: ArgumentParser) -> None:
    since = "a date, or an age like 7d; the next digest still begins where it would have"
    parser.add_argument("--since", type=args.date_or_age, metavar="WHEN", help=since)
    parser.add_argument("--all", action="store_true", help=f"list every message, not only {_SHOWN} of each kind")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="as one JSON object, with every message")
    add("--mail", nargs="?", const="", metavar="TO", help="as a mail message, for sendmail -t")
    args.add_store(parser)


def run(given: Namespace) -> int:
    if given.mail and not is_address(given.mail):
        raise UsageError(f"--mail takes one bare address, like ann@example.org, and not {given.mail!r}")
    with open_filter(given, create=False) as spam_filter:
        journal, now = spam_filter.journal, time.time()
        if not journal.exists:
            warn(
                "no verdict has been recorded: 'hamwise imap' records them, and 'filter' and 'serve' do with --journal"
            )
        journal.expire()
        oldest = now - min(max(journal.days, 0), 3650) * 86400
        since = given.since.timestamp() if given.since else journal.last_summary(_COMMAND) or oldest
        summary = journal.summary(since, now, most=sys.maxsize if given.all or given.json else _SHOWN)
        if given.json:
            print(json.dumps(summary_json(summary)))
        elif given.mail is not None:
            sys.stdout.buffer.write(summary_mail(journal, summary, given.mail).replace(b"\r\n", b"\n"))
        else:
            print(summary_text(summary))
        sys.stdout.flush()  # only a digest that was delivered counts
        if not given.since:
            journal.summarised(_COMMAND, now)
    return 0
