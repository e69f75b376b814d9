"""Opening hamwise's SQLite files: each is private to its owner, says what it is, and fails with a cure."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from hamwise.errors import StoreError

_CURES = {
    "BUSY": "is held by another program for too long; try again when that has finished",
    "FULL": "cannot grow because the disk is full; free some space and try again",
    "IOERR": "cannot be read or written; check the disk's health, free space and quota",
    "READONLY": "is not writable; fix the permissions of the file and its folder",
    "CANTOPEN": "cannot be opened; check that it is a file, and the permissions of it and its folder",
}


def connect(path: str, timeout: float = 0) -> sqlite3.Connection:
    """Transactions are the caller's to begin. Any thread may use the connection, one at a time."""
    return sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)


class FileFormat(NamedTuple):
    """One kind of file. The cures are the rest of a sentence that begins with the file's name."""

    application_id: bytes
    version: int  # the newest that this code reads
    if_foreign: str
    if_corrupt: str
    subject: str = "{}"  # how an error names the file

    def create(self, path: str) -> None:
        """Make an empty file that only its owner can read, unless there is one."""
        if os.path.exists(path):
            return
        try:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            with suppress(FileExistsError):
                os.close(os.open(os.path.realpath(path), os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            raise self.error(path, f"is out of reach ({error.strerror}); check its folder's permissions") from error

    def version_of(self, connection: sqlite3.Connection, path: str) -> int:
        """0 for a blank file. Another program's file, or a newer hamwise's, is refused."""
        application = connection.execute("PRAGMA application_id").fetchone()[0]
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if application != int.from_bytes(self.application_id):
            # SQLite takes a file of one byte for an empty database.
            if (
                application
                or version
                or connection.execute("SELECT 1 FROM sqlite_master").fetchone()
                or size(path) == 1
            ):
                raise self.error(path, self.if_foreign)
        elif not 1 <= version <= self.version:
            formats = f"format {version}; this one reads {self.version}"
            raise self.error(path, f"was written by a newer hamwise ({formats}); upgrade hamwise")
        return version

    def write_header(self, connection: sqlite3.Connection) -> None:
        """Mark the file as this kind, at the newest version."""
        connection.execute(f"PRAGMA application_id = {int.from_bytes(self.application_id)}")
        connection.execute(f"PRAGMA user_version = {self.version}")

    @contextmanager
    def translating_errors(self, path: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "_").split("_")[1]
            cures = _CURES | {"NOTADB": self.if_foreign, "CORRUPT": self.if_corrupt}
            raise self.error(path, cures.get(code, f"cannot be used: {error}")) from error
        except UnicodeDecodeError as error:  # in SQLite's own message, which quotes the schema
            raise self.error(path, self.if_corrupt) from error

    def error(self, path: str, cure: str) -> StoreError:
        return StoreError(f"{self.subject.format(path)} {cure}")


def size(path: str) -> int | None:
    """In bytes; None if there is no such file."""
    try:
        return os.path.getsize(path)
    except OSError:
        return None
