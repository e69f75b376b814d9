"""The flags that describe an IMAP account, for `imap` and `setup`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import Any

from hamwise.accounts.account import ACCOUNT_SETTINGS, Account
from hamwise.accounts.credentials import PASSWORD_VARIABLE
from hamwise.cli import UsageError


def add_account_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("account").add_argument
    add("--account", metavar="NAME", help="take the account from [imap.NAME] in the settings file")
    add("--host", help="the IMAP server")
    add("--port", type=int, metavar="N", help="default: 993, or 143 with --starttls or --no-tls")
    add("--login", metavar="NAME", help="usually your address")
    add("--password-command", metavar="CMD", help=f"prints the password (default: ${PASSWORD_VARIABLE}, else ask)")
    add("--token-command", metavar="CMD", help="prints an OAuth 2 access token, for XOAUTH2")
    add("--password", nargs="?", const="", help=SUPPRESS)  # or argparse would repeat it in its complaint
    add("--starttls", action="store_true", default=None, help="connect in the clear, then insist on TLS")
    add("--no-tls", action="store_true", default=None, help="no encryption; only for localhost")
    add("--ca-file", metavar="FILE", help="trust this private authority in place of the system's")

    add = parser.add_argument_group("sorting and learning").add_argument
    add("--junk-folder", metavar="NAME", help="default: the one that the server marks, or that has a usual name")
    add("--trash-folder", metavar="NAME", help="default: found in the same way")
    add("--unsure-folder", metavar="NAME", help="move unsure mail here (default: leave it in the inbox)")
    add("--blocked-folder", metavar="NAME", help="move a message here to block its sender; their mail then follows")
    for flag, text in (
        ("skip-folders", "learn nothing from these, or those below them; * stands for anything"),
        ("learn-folders", "learn ham from these, whatever their names or --skip-folders say"),
        ("sort-folders", "file unread good mail into these, when sure"),
    ):
        add(f"--{flag}", nargs="+", action="extend", metavar="NAME", help=text)
    add("--rescue", action="store_true", default=None, help="move perhaps good mail from Junk to the inbox")
    add(
        "--digest", choices=("daily", "weekly", ""), metavar="PERIOD", help="put a daily or weekly summary in the inbox"
    )
    for flag, kind, text in (
        ("learn-limit", int, "the first pass learns at most N messages of each class"),
        ("sort-days", float, "sort unread mail that arrived in the last N days"),
        ("keep-days", float, "mail that you read or file, and keep, becomes ham after N days"),
        ("poll-seconds", float, "look for changes that the server does not announce every N seconds"),
    ):
        add(f"--{flag}", type=kind, metavar="N", help=f"{text} (default: {getattr(Account, flag.replace('-', '_'))})")


def account_flags(given: Namespace) -> dict[str, Any]:
    """The settings that were given as flags."""
    if given.password is not None:
        raise UsageError(f"other users can see arguments; give --password-command or set {PASSWORD_VARIABLE}")
    return {name: value for name in ACCOUNT_SETTINGS if (value := getattr(given, name, None)) is not None}
