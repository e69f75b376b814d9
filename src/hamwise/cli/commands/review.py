"""Serve a private page that shows what was junked or unsure, and corrects it in one tap."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import closing

from hamwise.cli import args
from hamwise.cli.inputs import Inputs
from hamwise.cli.opening import open_filter
from hamwise.cli.output import progress, warn
from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.imap.remote import Accounts
from hamwise.review.serve import Site
from hamwise.review.session import ReviewSession
from hamwise.review.unsorted import UnsortedMailbox
from hamwise.util.settings import read_settings

_STORE_TIMEOUT = 3  # seconds to wait for a locked store, with someone waiting at the page


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="unsorted mail to teach from, in place of the journal; never changed")
    add("--listen", default="127.0.0.1:0", metavar="HOST:PORT", help="default: a free port of this machine alone")
    add("--no-browser", action="store_true", help="only print the link")
    args.add_cutoffs(parser)
    args.add_store(parser)


def run(given: Namespace) -> int:
    site = Site(given.listen)
    with (
        open_filter(given, timeout=_STORE_TIMEOUT) as spam_filter,
        closing(Accounts(spam_filter, given.user, read_settings(given.config).get("imap", {}))) as accounts,
    ):
        spam_filter.load()
        session = ReviewSession(spam_filter, accounts, _unsorted(spam_filter, given.paths) if given.paths else None)
        print(site.link, flush=True)
        print("Anyone who has this link can see your mail. Ctrl-C stops the page.", flush=True)
        if not site.is_private:
            warn("the page can be reached from other machines, and is not encrypted; an SSH tunnel is safer")
        spam_filter.journal.expire()
        site.serve(session, browser=not given.no_browser)
    return 0


def _unsorted(spam_filter: Filter, paths: list[str]) -> UnsortedMailbox:
    name = ", ".join("standard input" if path == "-" else os.path.basename(os.path.abspath(path)) for path in paths)
    unsorted = UnsortedMailbox(spam_filter, name, progress(Inputs().mail(paths), "Reading"))
    if not unsorted.digests:
        raise InputError(f"there is no mail in {name}; name a mailbox file or folder")
    return unsorted
