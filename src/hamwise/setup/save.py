"""Storing an account with its secret, or erasing it: all of it or none."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

from hamwise.accounts.account import Account, SecretStoreKind
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.oauth import Grant
from hamwise.accounts.secrets import FileStore, KeyringStore, SecretStore, lock_path, refresh_lock, secret_store_of
from hamwise.errors import HamwiseError
from hamwise.setup.settings_file import SettingsFile
from hamwise.setup.sign_in import SignIn

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def save_account(settings: SettingsFile, name: str, signed: SignIn, where: str | None = None) -> Account:
    """`where` is "keyring" or "file"; without it, the first of those that works. Returns the account as stored."""
    account, fresh = signed.account, signed.fresh
    with ExitStack() as held, ExitStack() as undo:
        if account.token_in:
            held.enter_context(refresh_lock(account))  # or a watcher could save the old grant over the new
        secret = fresh.pack() if isinstance(fresh, Grant) else fresh
        if secret is None and where and (old := secret_store_of(account)) and old.kind != where:
            secret = old.load()
        kind: SecretStoreKind = "file"
        if secret is not None and where != "file":
            with suppress(*() if where else (TemporaryError,)):
                _store(KeyringStore(account.name), secret, undo)  # this may wait for its owner, so Ctrl-C still works
                kind = "keyring"
        if secret is not None:
            account = replace(account, token_in=kind) if account.token_in else replace(account, password_in=kind)
        settings.put(name, account)
        with _uninterrupted(), ExitStack() as undo_settings:
            # The settings go first: after a power cut, a missing secret is asked for, but a stray one stays for ever.
            restore = settings.restorer()
            settings.save()
            undo_settings.callback(_quietly, restore)
            if secret is not None and kind == "file":
                FileStore(account.name).save(secret)
            undo_settings.pop_all()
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


def _store(store: SecretStore, secret: str, undo: ExitStack) -> None:
    earlier = store.load()
    undo.callback(_quietly, store.erase if earlier is None else partial(store.save, earlier))
    store.save(secret)


def _quietly(undo: Callable[[], None]) -> None:
    with suppress(HamwiseError, OSError):  # the failure to report is the one that led here
        undo()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A signal comes too late once the files are being written."""
    with ExitStack() as stack:
        for number in ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield
