"""Summarise what was junked, unsure, rescued and filed since the last digest."""

import json
import os
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace

from hamwise.cli import UsageError, args
from hamwise.cli.opening import open_filter
from hamwise.cli.output import warn
from hamwise.engine.journals import Owner, expire_all, owners
from hamwise.errors import HamwiseError, InputError
from hamwise.filter import Filter, engine_of
from hamwise.journal import Journal, Summary
from hamwise.reports.alerts import on_verdicts
from hamwise.reports.summary import SHOWN, is_address, summary_json, summary_mail, summary_of, summary_text
from hamwise.util.text import counted, printable

_COMMAND = ""  # as a reader of digests, beside the accounts
_SENDMAIL_SECONDS = 60
_HOW_TO_RECORD = "'hamwise imap' records them, and 'filter' and 'serve' do with --journal"


def configure(parser: ArgumentParser) -> None:
    since = "a date, or an age like 7d; the next digest still begins where it would have"
    parser.add_argument("--since", type=args.date_or_age, metavar="WHEN", help=since)
    parser.add_argument("--all", action="store_true", help=f"list every message, not only {SHOWN} of each kind")
    parser.add_argument(
        "--all-users", action="store_true", help="show each user's digest; with --mail, send it to them by sendmail"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="as one JSON object, with every message")
    add("--mail", nargs="?", const="", metavar="TO", help="as a mail message, for sendmail -t")
    args.add_store(parser)


def run(given: Namespace) -> int:
    if given.mail and not is_address(given.mail):
        raise UsageError(f"--mail takes one bare address, like ann@example.org, and not {given.mail!r}")
    if given.all_users and (given.user or given.mail):
        raise UsageError("--all-users gives each user their own digest, so it takes no --user and no address")
    with open_filter(given, create=False) as spam_filter:
        if given.all_users:
            return _for_all_users(spam_filter, given)
        journal = spam_filter.journal
        if not journal.exists:
            others = given.user and owners(engine_of(spam_filter))
            cure = "'hamwise status --users' lists whose are" if others else _HOW_TO_RECORD
            warn(f"no verdict has been recorded{' for this user' if given.user else ''}: {cure}")
        journal.expire()
        summary = _summary(journal, given)
        summary.alerts.extend(map(str, on_verdicts(spam_filter, summary.until)))
        if given.json:
            print(json.dumps(summary_json(summary)))
        elif given.mail is not None:
            sys.stdout.buffer.write(summary_mail(journal, summary, given.mail).replace(b"\r\n", b"\n"))
        else:
            print(summary_text(summary))
        sys.stdout.flush()  # only a digest that was delivered counts
        if not given.since:
            journal.summarised(_COMMAND, summary.until)
    return 0


def _for_all_users(shared: Filter, given: Namespace) -> int:
    """Only a digest that is sent counts as read, so looking at them all takes nothing from the users."""
    expire_all(engine_of(shared))
    if not (everybody := owners(engine_of(shared))):
        warn(f"no user's verdicts have been recorded: {_HOW_TO_RECORD}")
    sendmail = _sendmail() if given.mail is not None else ""
    sent = failed = 0
    for owner in everybody:
        journal = shared.for_user(owner.user).journal
        try:
            summary = _summary(journal, given)
            if given.json:
                print(json.dumps({"user": owner.user, **summary_json(summary)}))
            elif not sendmail:
                print(f"{printable(owner.user)}: {summary_text(summary, has_commands=False)}\n")
            elif summary.counts["junked"]:  # the rest is in their inbox, where they have seen it
                _send(sendmail, owner, journal, summary)
                sent += 1
                if not given.since:
                    journal.summarised(_COMMAND, summary.until)
        except HamwiseError as error:  # one user's trouble must not cost the others their digests
            warn(f"{owner.user}: {error}")
            failed += 1
    if sendmail:
        print(f"{counted(sent, 'digest')} sent, among {counted(len(everybody), 'user')}")
    return 1 if failed else 0


def _summary(journal: Journal, given: Namespace) -> Summary:
    now = time.time()
    oldest = now - min(max(journal.days, 0), 3650) * 86400
    since = given.since.timestamp() if given.since else journal.last_summary(_COMMAND) or oldest
    return summary_of(journal, since, now, most=sys.maxsize if given.all or given.json else SHOWN)


def _sendmail() -> str:
    if found := shutil.which("sendmail", path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin"):
        return found
    raise InputError("there is no sendmail to send the digests by; run this on the mail server")


def _send(sendmail: str, owner: Owner, journal: Journal, summary: Summary) -> None:
    to = owner.address or owner.user
    if not is_address(to if "@" in to else f"{to}@localhost"):  # sendmail would split a name with a comma in it
        raise InputError("this is not a plain address or login, so no digest can be sent to it")
    message = summary_mail(journal, summary, to, has_commands=False).replace(b"\r\n", b"\n")
    # With no sender, nothing bounces and no absence note answers.
    command = [sendmail, "-i", "-f", "<>", "--", to]
    try:
        subprocess.run(command, input=message, check=True, timeout=_SENDMAIL_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        raise InputError(f"the digest was not sent, and will be tried again next time ({error})") from error
