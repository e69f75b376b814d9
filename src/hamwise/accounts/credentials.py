"""Where the password or token comes from."""

import os
import subprocess
import sys
from collections.abc import Callable
from getpass import getpass

from hamwise.accounts.account import Account
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.secrets import SecretStore, refresh_lock, secret_store_of
from hamwise.errors import InputError

PASSWORD_VARIABLE = "HAMWISE_IMAP_PASSWORD"

_COMMAND_TIMEOUT = 300  # long enough to type a passphrase


class LostSecretError(InputError):
    """The stored password or sign-in is gone or revoked. Only signing in again helps."""

    def __init__(self, problem: str, account: Account) -> None:
        super().__init__(f"{problem}; run 'hamwise setup {account.login}' and sign in again")


def secret_source(account: Account) -> Callable[[], str]:
    """What to call at each connection. It asks its source each time, because tokens expire and passwords change."""
    if command := account.token_command or account.password_command:
        return lambda: _first_line(command, "token" if account.token_command else "password")
    if store := secret_store_of(account):
        return lambda: _access_token(account, store) if account.token_in else _stored(account, store)
    password = os.environ.get(PASSWORD_VARIABLE) or _ask(account)
    return lambda: password


def _stored(account: Account, store: SecretStore) -> str:
    if secret := store.load():
        return secret
    raise LostSecretError(f"there is no secret for {account.name} in {store.description}", account)


def _access_token(account: Account, store: SecretStore) -> str:
    from hamwise.accounts.oauth import DeniedError, Grant

    with refresh_lock(account):
        try:
            grant = Grant.unpack(_stored(account, store))
            token, renewed = grant.refresh(account.ca_file)
        except DeniedError as denial:
            problem = f"the sign-in of {account.name} was revoked or has expired ({denial})"
            raise LostSecretError(problem, account) from None
        if renewed != grant:
            store.save(renewed.pack())
    return token


def _ask(account: Account) -> str:
    try:
        if sys.stdin and sys.stdin.isatty() and (password := getpass(f"Password for {account.name}: ")):
            return password
    except EOFError:
        pass
    raise InputError(f"there is no password for {account.name}; give --password-command or set {PASSWORD_VARIABLE}")


def _first_line(command: str, kind: str) -> str:
    # Errors quote neither the command nor its output: either may hold the secret.
    try:
        done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, timeout=_COMMAND_TIMEOUT)
    except subprocess.TimeoutExpired:
        raise TemporaryError(f"the {kind} command did not finish; try it by itself in a shell") from None
    if done.returncode:
        raise TemporaryError(f"the {kind} command failed with status {done.returncode}; try it by itself in a shell")
    try:
        secret = done.stdout.partition(b"\n")[0].removesuffix(b"\r").decode()
    except UnicodeDecodeError:
        secret = ""
    if not secret:
        raise InputError(f"the {kind} command gave no {kind}; it must print one on its first line, in UTF-8")
    return secret
