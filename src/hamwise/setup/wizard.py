"""The steps of `hamwise setup`, in order. Nothing is written before the last question is answered."""

import os
from collections.abc import Callable, Collection, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from hamwise.accounts.account import SECRET_SETTINGS, SERVER_SETTINGS, Account
from hamwise.accounts.credentials import PASSWORD_VARIABLE
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.secrets import open_secret_store, secret_store_of
from hamwise.errors import InputError
from hamwise.imap.check import check
from hamwise.setup.discovery import ask_login, ask_server, locate
from hamwise.setup.finish import announce, discard_secret, remove_accounts, start_service
from hamwise.setup.offers import offer
from hamwise.setup.prompts import Prompter, describe
from hamwise.setup.providers import Server
from hamwise.setup.save import save_account
from hamwise.setup.services import find_service
from hamwise.setup.settings_file import SettingsFile
from hamwise.setup.sign_in import OAuthChoice, SignIn, sign_in

_CHECK, _SIGN_IN, _MOVE, _REMOVE = range(4)
_CHOICES = ("Check it, and start its service afresh", "Sign in again", "Change its server", "Remove it")


@dataclass(frozen=True)
class Request:
    address: str
    flags: Mapping[str, Any] = field(default_factory=dict)  # settings of the account
    filter_settings: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None  # of its table in the settings
    oauth: OAuthChoice = field(default_factory=OAuthChoice)
    secrets: str | None = None  # keyring or file
    sign_in_again: bool = False
    service: bool = True


def set_up(
    request: Request,
    settings: SettingsFile,
    prompter: Prompter,
    show_dry_run: Callable[[Account, Callable[[], str]], None],
) -> None:
    """`show_dry_run` shows a dry run of the account, with the source of its secret."""
    name = existing(settings, request.address, request.name)
    known = settings.accounts().get(name) if name is not None else None
    choice = _CHECK
    if name is not None and known and request == Request(request.address, name=request.name, service=request.service):
        choice = prompter.choose(f"{describe(known)} is set up already.", _CHOICES)
        if choice == _REMOVE:
            remove_accounts(settings, [name], prompter, service=request.service)
            return
    account = _account(request, known, choice, settings.common(), prompter)
    if name is None and (name := _twin(account, request, settings)) is not None:
        known = settings.accounts()[name]
        account = _account(request, known, choice, settings.common(), prompter)
    name = (request.name or request.address) if name is None else name
    earlier = settings.accounts().get(name)
    # A file that cannot be edited, or a keyring that does not open, is found out before anyone signs in.
    copy(settings).put(name, account)
    if request.secrets:
        open_secret_store(request.secrets, account.name).load()
    for key, value in request.filter_settings.items():
        settings.set(key, value)

    prompter.say(f"Signing in as {describe(account)}.")
    signed = sign_in(account, request.oauth, prompter, earlier if earlier and earlier.name == account.name else None)
    prompter.say("Signed in.")
    _check_server(signed, prompter)
    prompter.say("", "First a dry run, which changes nothing.")
    show_dry_run(signed.account, signed.secret)

    service = find_service(settings.path) if request.service else None
    prompter.say("")
    signed = offer(signed, prompter, journalled=settings.get("journal") is not False)
    if earlier and not known:
        prompter.say(f"This replaces the settings of {describe(earlier)}.")
    plan = "Save this account" + (", and keep it clean from now on with a background service" if service else "")
    if not prompter.confirm(f"{plan}?", default=True):
        prompter.say("Nothing was saved.")
        return
    where = request.secrets or (known.password_in or known.token_in if known else None)
    account = save_account(settings, name, signed, where)
    prompter.say(f"The settings are in {settings.path}.")
    if store := secret_store_of(account):
        lacking = store.kind == "file" and not where
        opening = "There is no keyring to use, so the" if lacking else "The"
        prompter.say(f"{opening} {'sign-in' if account.token_in else 'password'} is in {store.description}.")
    if earlier:
        discard_secret(earlier, settings, prompter)
    running = start_service(service, settings, prompter) if request.service else False
    announce(settings, account, prompter, running=running)


def _check_server(signed: SignIn, prompter: Prompter) -> None:
    """What fails is only told: the dry run shows whether it matters, and in the server's own words."""
    lacking = [finding for finding in check(signed.account, signed.secret) if finding.outcome in ("without", "fails")]
    if any(finding.outcome == "fails" for finding in lacking):
        prompter.say("The server fails at something that hamwise needs:")
    else:
        prompter.say(f"The server has all that hamwise needs{', which does without these:' if lacking else '.'}")
    prompter.say(*(f"  {finding}" for finding in lacking))


def existing(settings: SettingsFile, address: str, name: str | None) -> str | None:
    """The name of the account that is meant, if it is in the settings."""
    accounts = settings.accounts()
    if name is not None:
        logins = (address.lower(), address.lower().rpartition("@")[0])
        return name if name in accounts and (name == address or accounts[name].login.lower() in logins) else None
    fitting = [key for key, account in accounts.items() if address.lower() in (key.lower(), account.login.lower())]
    if len(fitting) > 1:
        raise InputError(f"several accounts are {address}; choose one with --account: {', '.join(fitting)}")
    return fitting[0] if fitting else None


def _account(
    request: Request, known: Account | None, choice: int, common: Mapping[str, Any], prompter: Prompter
) -> Account:
    """The flags, over what was stored or found. It names the source of its secret only if that is to be used."""
    flags = request.flags
    if empty := [key for key in ("host", "login") if flags.get(key) == ""]:  # as from a variable that is not set
        raise InputError(f"--{empty[0]} is empty; give it a value, or leave it out")
    stored = dict(vars(known)) if known else _without(common, ["login"])
    if known and choice == _MOVE:
        stored = _without(stored, SERVER_SETTINGS) | ask_server(known.login, flags, prompter)
    elif "host" in flags:
        if stored.get("host", flags["host"]).lower() != flags["host"].lower():
            stored = _without(stored, SERVER_SETTINGS)
        if not (known or "login" in flags):
            stored["login"] = ask_login(Server(flags["host"], flags.get("port", 993)), request.address, prompter)
    elif not known:
        stored = _without(stored, SERVER_SETTINGS) | locate(request.address, flags, prompter)
    if (security := flags.keys() & {"starttls", "no_tls"}) and not any(map(stored.get, security)):
        # Port 993 speaks nothing but TLS from the start.
        stored = _without(stored, ["starttls", "no_tls"]) | ({"port": None} if stored.get("port") == 993 else {})
    elif "port" in flags and flags["port"] != (known.actual_port if known else stored.get("port")) and not security:
        stored = _without(stored, ["starttls", "no_tls"])  # these went with the old port, and no flag says "TLS"
    account = Account(**{"login": request.address, **_without(stored, SECRET_SETTINGS), **flags})
    if known and known.name == account.name and choice != _SIGN_IN and _keeps_secret(known, request):
        account = replace(account, **{key: getattr(known, key) for key in SECRET_SETTINGS})
    return replace(
        account,
        port=account.actual_port if "port" in common else account.port,
        ca_file=account.ca_file and os.path.abspath(os.path.expanduser(account.ca_file)),  # a service runs elsewhere
    )


def _keeps_secret(known: Account, request: Request) -> bool:
    if request.sign_in_again or any(request.oauth) or request.flags.keys() & SECRET_SETTINGS:
        return False
    # A script that gives a password means to change it, but not to drop a command or a token.
    if known.password_in and os.environ.get(PASSWORD_VARIABLE):
        return False
    store = secret_store_of(known)
    if request.secrets and known.has_own_secret and not store:
        raise InputError(f"a command gives the secret of {known.name}; to store one in its place, add --sign-in")
    if store and request.secrets not in (None, store.kind):
        try:
            store.load()
        except TemporaryError:  # the reason, most often, for leaving the keyring
            return False
    return True


def _without(settings: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}


def _twin(account: Account, request: Request, settings: SettingsFile) -> str | None:
    """A mailbox has one table, however it was asked for: a second watcher would take the first's moves for yours."""
    twins = (name for name, other in settings.accounts().items() if other.name.lower() == account.name.lower())
    twin = next(twins, None)
    if twin is not None and request.name not in (None, twin):
        raise InputError(f"{account.name} is in {settings.path} under another name; leave out --account")
    return twin
