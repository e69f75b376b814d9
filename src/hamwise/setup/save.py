"""Storing an account with its secret, or erasing it: all of it or none."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from hamwise.accounts.account import Account, SecretStoreKind
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.oauth import Grant
from hamwise.accounts.secrets import SecretStore, lock_path, open_secret_store, refresh_lock, secret_store_of
from hamwise.errors import HamwiseError
from hamwise.setup.settings_file import SettingsFile
from hamwise.setup.sign_in import SignIn


def save_account(settings: SettingsFile, name: str, signed: SignIn, where: str | None = None) -> Account:
    """`where` is "keyring" or "file"; without it, the first of those that works. Returns the account as stored."""
    account, fresh = signed.account, signed.fresh
    with ExitStack() as held, ExitStack() as undo:
        if account.token_in:
            held.enter_context(refresh_lock(account))  # or a watcher could save the old grant over the new
        secret = fresh.pack() if isinstance(fresh, Grant) else fresh
        if secret is None and where and (old := secret_store_of(account)) and old.kind != where:
            secret = old.load()
        if secret is not None:
            kind = _store(account, secret, where, undo)
            account = replace(account, token_in=kind) if account.token_in else replace(account, password_in=kind)
        settings.put(name, account)
        with _uninterrupted():
            settings.save()
            undo.pop_all()
    return account


def erase_secret(account: Account, settings: SettingsFile) -> None:
    """Unless an account in the settings still needs it."""
    store = secret_store_of(account)
    others = [secret_store_of(other) for other in settings.accounts().values() if other.name == account.name]
    if store and all(other is None or other.kind != store.kind for other in others):
        store.erase()
    if not others:
        lock_path(account).unlink(missing_ok=True)


def _store(account: Account, secret: str, where: str | None, undo: ExitStack) -> SecretStoreKind:
    if where is None:
        with suppress(TemporaryError):
            return _store(account, secret, "keyring", undo)
    store = open_secret_store(where or "file", account.name)
    undo.callback(_restore, store, store.load())
    store.save(secret)
    return store.kind


def _restore(store: SecretStore, secret: str | None) -> None:
    with suppress(HamwiseError, OSError):  # the failure to report is the one that led here
        if secret is None:
            store.erase()
        else:
            store.save(secret)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C comes too late once the settings are being written."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield
