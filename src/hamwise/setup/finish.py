"""Starting the service, removing accounts, and saying how things now stand."""

import os
import shlex
from collections.abc import Sequence

from hamwise.accounts.account import Account
from hamwise.errors import HamwiseError
from hamwise.setup.prompts import Prompter, describe
from hamwise.setup.save import erase_secret
from hamwise.setup.services import Service, ServiceError, find_service, is_usual
from hamwise.setup.settings_file import SettingsFile


def start_service(service: Service | None, settings: SettingsFile, prompter: Prompter) -> bool:
    """Returns whether it was started."""
    if service is None:
        prompter.say("This machine has neither systemd nor launchd, so no service was installed.")
        return False
    if kept := service.install():
        prompter.say(f"The service file that was there is now {kept}.")
    if not service.reachable():
        prompter.say(
            f"The service is in {service.path}, but was NOT started: no service manager answers this user here.",
            "Run this again from an ordinary login, not under su or sudo.",
        )
        return False
    try:
        service.start()
    except ServiceError as error:
        raise ServiceError(f"the account is saved, but {error}; see {service.log_command}") from error
    prompter.say(f"The service is started, from {service.path}. Its log: {service.log_command}")
    # Started before its owner logs in, it would only find the keyring locked.
    if any("keyring" in (account.password_in, account.token_in) for account in settings.accounts().values()):
        prompter.say("After a reboot it starts when you log in, which unlocks the keyring.")
    else:
        prompter.say(service.outlast_logout())
    return True


def announce(settings: SettingsFile, account: Account, prompter: Prompter, *, running: bool) -> None:
    uses = {} if running else {"imap": "watches your mail until stopped (--once for one pass)"}
    uses |= {
        "review": "opens the review page: see what was junked, and correct it",
        "status": "checks that each account is being watched",
        "setup --remove": "removes the accounts, their secrets and the service, and lists what is left",
    }
    option = "" if is_usual(settings.path) else f" --config {shlex.quote(str(settings.path))}"
    width = max(map(len, uses)) + len(option)
    prompter.say("", "To teach it, move mail into or out of Junk, on any device.")
    if account.blocked_folder:
        prompter.say(f"To block a sender, move one of their messages to {account.blocked_folder}.")
    prompter.say("The commands to know:")
    prompter.say(*(f"  hamwise {command + option:{width}}  {use}" for command, use in uses.items()))


def remove_accounts(settings: SettingsFile, names: Sequence[str], prompter: Prompter, *, service: bool = True) -> bool:
    """Returns whether that was agreed. With the last account goes the service. Mail and lessons are never touched."""
    accounts = [settings.accounts()[name] for name in names]
    for name in names:
        settings.drop(name)
    installed = find_service(settings.path) if service else None
    if installed and not installed.path.exists():
        installed = None
    leaving = [f"the account {describe(account)}" for account in accounts]
    if installed and not settings.accounts():
        leaving.append(f"the service {installed.path}")
    if not leaving:
        prompter.say(f"There is no account in {settings.path}, and no service.")
        return True
    prompter.say("To be removed:", *(f"  {item}" for item in leaving))
    if not prompter.confirm("Your mail stays as it is. Remove?", default=False):
        prompter.say("Nothing was removed.")
        return False
    if installed and not settings.accounts():
        installed.remove()
    settings.save()
    for account in accounts:
        discard_secret(account, settings, prompter)
    if installed and settings.accounts() and installed.condition() in ("running", "not enabled"):
        installed.start()
    prompter.say("Removed.")
    if any(account.password_in or account.token_in for account in accounts):
        prompter.say("An app password or a sign-in stays valid until you revoke it at the provider.")
    return True


def discard_secret(account: Account, settings: SettingsFile, prompter: Prompter) -> None:
    try:
        erase_secret(account, settings)
    except HamwiseError:
        prompter.say(f"The keyring is locked or absent: delete its hamwise entry for {account.name} yourself.")


def say_what_is_left(settings: SettingsFile, model: str, prompter: Prompter) -> None:
    """Lessons cannot be made again, so their owner is the one to delete them."""
    prompter.say("", "To remove the rest:")
    if settings.path.exists():
        prompter.say(f"  Delete the settings: {settings.path}")
    if os.path.exists(model):
        prompter.say(f"  Delete what it learned: {model}, and the files beside it whose names begin the same")
    prompter.say("  Run 'uv tool uninstall hamwise', or 'pipx uninstall hamwise'")
