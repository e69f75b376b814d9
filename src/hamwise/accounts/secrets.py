"""Where `hamwise setup` keeps an account's secret: the system's keyring, or a file that only its owner can read.

A secret is filed under LOGIN@HOST, so that no change of settings can send it to another host.
"""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from urllib.parse import quote

from hamwise.accounts.account import Account, SecretStoreKind
from hamwise.accounts.errors import TemporaryError
from hamwise.errors import InputError
from hamwise.util.files import replace_file
from hamwise.util.paths import xdg_path

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "hamwise"


class SecretStore(Protocol):
    @property
    def kind(self) -> SecretStoreKind:
        """Its name in the settings."""

    @property
    def description(self) -> str: ...

    def load(self) -> str | None: ...

    def save(self, secret: str) -> None: ...

    def erase(self) -> None: ...


class KeyringStore:
    kind: SecretStoreKind = "keyring"
    description = "the system's keyring"

    def __init__(self, account_name: str) -> None:
        self._name = account_name

    def load(self) -> str | None:
        with _keyring() as keyring:
            return keyring.get_password(_SERVICE, self._name)

    def save(self, secret: str) -> None:
        with _keyring() as keyring:
            keyring.set_password(_SERVICE, self._name, secret)
        if self.load() != secret:  # `keyring --disable` installs one that takes anything and keeps nothing
            raise TemporaryError("the system's keyring keeps nothing; run hamwise setup with --secrets file")

    def erase(self) -> None:
        if self.load() is not None:
            with _keyring() as keyring:
                keyring.delete_password(_SERVICE, self._name)


@contextmanager
def _keyring() -> Iterator["KeyringBackend"]:
    from keyring import core
    from keyring.backends.SecretService import Keyring as Desktop

    try:
        # The library looks for backends only once, but a service can start before the desktop's keyring does.
        usual: Callable[[], KeyringBackend] = Desktop if Desktop.viable else core.get_keyring
        yield core.load_env() or core.load_config() or usual()
    except Exception as error:  # each backend lets the errors of its own libraries through
        raise TemporaryError(
            f"the system's keyring is locked or absent ({type(error).__name__}); "
            "log in to unlock it, or run hamwise setup with --secrets file"
        ) from None


class FileStore:
    kind: SecretStoreKind = "file"

    def __init__(self, account_name: str) -> None:
        self.path = _secrets_folder() / quote(account_name, safe="@")

    @property
    def description(self) -> str:
        return f"a file that only you can read ({self.path})"

    def load(self) -> str | None:
        try:
            if self.path.stat().st_mode & 0o077:
                raise InputError(f"others may read {self.path}; run chmod 600 on it")
            return self.path.read_bytes().decode(errors="replace").rstrip("\r\n")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}") from error

    def save(self, secret: str) -> None:
        _make_secrets_folder()
        replace_file(self.path, secret.encode())

    def erase(self) -> None:
        self.path.unlink(missing_ok=True)


def open_secret_store(kind: str, account_name: str) -> SecretStore:
    return KeyringStore(account_name) if kind == "keyring" else FileStore(account_name)


def secret_store_of(account: Account) -> SecretStore | None:
    kind = account.token_in or account.password_in
    return open_secret_store(kind, account.name) if kind else None


def _secrets_folder() -> Path:
    """Not beside the settings, which people copy and publish."""
    return Path(xdg_path("data", "hamwise", "secrets"))


def _make_secrets_folder() -> None:
    """The one above it is private too: the model's files there are named after the accounts."""
    for folder in (_secrets_folder().parent, _secrets_folder()):
        folder.mkdir(0o700, parents=True, exist_ok=True)


@contextmanager
def refresh_lock(account: Account) -> Iterator[None]:
    """Between threads and processes. A server that replaces refresh tokens takes the use of an old one for theft."""
    _make_secrets_folder()
    with open(os.open(lock_path(account), os.O_RDONLY | os.O_CREAT, 0o600)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def lock_path(account: Account) -> Path:
    return Path(f"{FileStore(account.name).path}.lock")
