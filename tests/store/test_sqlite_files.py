"""What the store, the journal and an IMAP account's state have in common."""

import sqlite3
from contextlib import closing

import pytest

from hamwise import Filter, StoreError
from hamwise.imap.sync.state import State
from hamwise.journal import database


def open_journal(path):
    with database.transaction(path, write=True, create=True, timeout=1):
        pass


@pytest.fixture(params=[lambda path: Filter(path).close(), open_journal, lambda path: State(path).close()])
def open_file(request):
    return request.param


def test_a_new_file_and_its_folder_are_private(open_file, tmp_path):
    open_file(str(path := tmp_path / "new" / "file"))
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [("PRAGMA user_version = 99", "newer hamwise"), ("PRAGMA application_id = 7", "is not"), (b"x", "is not")],
)
def test_a_newer_or_foreign_file_is_refused_and_left_alone(open_file, tmp_path, change, complaint):
    open_file(str(path := tmp_path / "file"))
    if isinstance(change, bytes):
        path.write_bytes(change)
    else:
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(change)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=complaint):
        open_file(str(path))
    assert path.read_bytes() == before


def test_a_folder_that_cannot_be_made_is_a_clear_error(open_file, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(StoreError, match="out of reach"):
        open_file(str(tmp_path / "taken" / "file"))


def test_the_journal_names_the_sqlite_that_it_needs(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    monkeypatch.setattr(database, "_can_search", database._can_search.__wrapped__)
    with pytest.raises(StoreError, match=r"needs SQLite 3\.34 or later with FTS5"):
        open_journal(str(tmp_path / "file"))
    assert not list(tmp_path.iterdir())
