"""Add, change or remove a mail account: find its server, sign in, show a dry run, and start a service."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from hamwise.accounts.account import Account
from hamwise.accounts.errors import TemporaryError
from hamwise.cli import UsageError, args
from hamwise.cli.commands.imap.flags import account_flags, add_account_flags
from hamwise.cli.commands.imap.printer import Printer
from hamwise.cli.commands.setup.interrupts import tidy_interrupts
from hamwise.cli.commands.setup.prompts import TerminalPrompter
from hamwise.cli.opening import open_filter
from hamwise.cli.output import warn
from hamwise.errors import InputError
from hamwise.filter import engine_of
from hamwise.imap.session import dry_run
from hamwise.setup.finish import remove_accounts, say_what_is_left
from hamwise.setup.settings_file import SettingsFile
from hamwise.setup.sign_in import OAuthChoice
from hamwise.setup.wizard import Request, existing, set_up
from hamwise.util.paths import is_url, is_writable
from hamwise.util.settings import FILTER_SETTINGS


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("address", nargs="?", metavar="ADDRESS", help="your mail address")
    add("--yes", action="store_true", help="take every default and agree to the result, for scripts")
    add("--no-service", action="store_true", help="install, start and stop no service")
    add("--remove", action="store_true", help="remove this account or, without an address, all, and the service")
    args.add_store(parser, user=False)
    args.add_cutoffs(parser)

    add = parser.add_argument_group("signing in").add_argument
    add("--sign-in", action="store_true", help="sign in again to an account that is set up")
    add("--secrets", choices=["keyring", "file"], help="where to keep it (default: the keyring, if there is one)")
    add("--oauth", metavar="WHO", help="use OAuth: google, microsoft, or the URL of an OpenID Connect issuer")
    add("--client-id", metavar="ID", help="your own OAuth client (default: explain how to get one, and ask)")
    add("--flow", choices=["browser", "device"], help="OAuth by a browser, or by a code (default: a browser, if any)")
    add("--scope", help="the OAuth scopes, with spaces between (default: the provider's)")
    add_account_flags(parser)


@tidy_interrupts()
def run(given: Namespace) -> int:
    flags, prompter, settings = account_flags(given), TerminalPrompter(yes=given.yes), SettingsFile(given.config)
    if not settings.path.exists():
        given.config = os.devnull  # a named file that is missing would be an error to open_filter
    if given.remove:
        return _remove(given, settings, prompter)
    oauth = OAuthChoice(given.oauth, given.client_id, given.scope, given.flow)
    if (any(oauth) or given.secrets) and flags.keys() & {"password_command", "token_command"}:
        raise UsageError("a command gives the secret by itself; leave out --secrets and the OAuth flags")
    chosen = {name: value for name in FILTER_SETTINGS if (value := getattr(given, name, None)) is not None}
    if "db" in chosen and not is_url(chosen["db"]):
        chosen["db"] = os.path.abspath(os.path.expanduser(chosen["db"]))
    with open_filter(given, create=False) as spam_filter:
        if not is_writable(engine_of(spam_filter).location):
            raise InputError(
                f"the model {engine_of(spam_filter).location} cannot be written; fix that, or give another --db"
            )

        def show_dry_run(account: Account, secret: Callable[[], str]) -> None:
            printer = Printer(dry=True)
            printer.summarise(dry_run(account, secret, spam_filter, None, printer))

        address = _meant(given, settings) or prompter.ask("Your mail address", instead="give it after 'setup'")
        service = not given.no_service
        request = Request(address, flags, chosen, given.account, oauth, given.secrets, given.sign_in, service)
        try:
            set_up(request, settings, prompter, show_dry_run)
        except TemporaryError as error:
            warn(str(error))
            return os.EX_TEMPFAIL
    return 0


def _meant(given: Namespace, settings: SettingsFile) -> str | None:
    return given.address or given.login or (given.account if given.account in settings.accounts() else None)


def _remove(given: Namespace, settings: SettingsFile, prompter: TerminalPrompter) -> int:
    names = list(settings.accounts())
    if meant := _meant(given, settings) or given.account:
        if (name := existing(settings, meant, given.account)) is None:
            known = ", ".join(name or account.login for name, account in settings.accounts().items())
            raise InputError(f"{meant} is not set up in {settings.path}; its accounts are: {known or 'none'}")
        names = [name]
    elif account_flags(given) or "" in (given.address, given.account):  # as from a variable that is not set
        raise UsageError("give the address of the account to remove, or --remove alone to remove all")
    if remove_accounts(settings, names, prompter, service=not given.no_service) and not settings.accounts():
        with open_filter(given, create=False) as spam_filter:
            say_what_is_left(settings, engine_of(spam_filter).location, prompter)
    return 0
