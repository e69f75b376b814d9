"""The journal's file. It is opened for each use, so that it can be erased while a service is running."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import chain

from hamwise.journal.search import searched_text
from hamwise.util import sqlite
from hamwise.util.paths import MEMORY

FORMAT_VERSION = 3

# What an entry says of its message. These never change, and the owner's choices rest on them.
CHECKED = ("key", "sender", "address", "subject", "account", "mark")

_FILE = sqlite.FileFormat(
    b"HamJ",
    FORMAT_VERSION,
    if_foreign="is not a hamwise journal; move it away",
    if_corrupt="is damaged; delete it, which loses no lesson",
    subject="the journal {}",
)
_COUNT = """INSERT INTO tallies VALUES ({row}.day, {row}.kind, {row}.label, {ever}, {held})
    ON CONFLICT (day, kind, label) DO UPDATE SET ever = ever + excluded.ever, held = held + excluded.held;"""
_FORMAT_1 = (
    # A number is never used twice, since an old digest may quote it. `rank` puts the likeliest mistakes first.
    """CREATE TABLE entries (number INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, key BLOB NOT NULL,
        sender TEXT NOT NULL, address TEXT NOT NULL, subject TEXT NOT NULL, verdict TEXT NOT NULL,
        probability REAL NOT NULL, reasons TEXT NOT NULL, kind TEXT NOT NULL, label TEXT NOT NULL, filed TEXT NOT NULL,
        account TEXT NOT NULL, folder TEXT NOT NULL, mark BLOB NOT NULL, hint TEXT NOT NULL,
        day INTEGER NOT NULL, rank REAL NOT NULL)""",
    "CREATE INDEX entries_by_key ON entries (key)",
    "CREATE INDEX entries_by_mark ON entries (account, mark)",
    "CREATE INDEX entries_by_time ON entries (time)",
    "CREATE INDEX entries_by_kind ON entries (kind)",
    "CREATE INDEX entries_by_rank ON entries (label, rank)",
    "CREATE TABLE contents (number INTEGER PRIMARY KEY, digest BLOB NOT NULL, copy BLOB)",
    "CREATE VIRTUAL TABLE words USING fts5 (sender, subject, content='', columnsize=0, tokenize=trigram)",
    # Counts outlive their entries, and spare every page a scan. `held` are those whose entries are still here.
    """CREATE TABLE tallies (day INTEGER, kind TEXT, label TEXT, ever INTEGER NOT NULL, held INTEGER NOT NULL,
        PRIMARY KEY (day, kind, label)) WITHOUT ROWID""",
    f"""CREATE TRIGGER added AFTER INSERT ON entries BEGIN {_COUNT.format(row="new", ever=1, held=1)}
        INSERT INTO words (rowid, sender, subject) VALUES (new.number, new.sender, new.subject); END""",
    f"""CREATE TRIGGER changed AFTER UPDATE OF kind, label ON entries BEGIN
        {_COUNT.format(row="old", ever=-1, held=-1)} {_COUNT.format(row="new", ever=1, held=1)} END""",
    f"""CREATE TRIGGER dropped AFTER DELETE ON entries BEGIN {_COUNT.format(row="old", ever=0, held=-1)}
        DELETE FROM contents WHERE number = old.number;
        INSERT INTO words (words, rowid, sender, subject) VALUES ('delete', old.number, old.sender, old.subject);
        END""",
    """CREATE TABLE accounts (name TEXT PRIMARY KEY, last_pass REAL, last_error TEXT, last_error_time REAL,
        settings TEXT NOT NULL DEFAULT '{}')""",
    "CREATE TABLE digests (reader TEXT PRIMARY KEY, time REAL NOT NULL)",
    "CREATE TABLE issued (key BLOB PRIMARY KEY) WITHOUT ROWID",  # the digests that were made as mail
)
_FORMAT_2 = (
    # The rows of format 1 have no checksum.
    *(f"ALTER TABLE {table} ADD COLUMN checksum INTEGER" for table in ("entries", "contents", "accounts")),
    """CREATE TABLE alerts (account TEXT, topic TEXT, time REAL NOT NULL, text TEXT NOT NULL,
        PRIMARY KEY (account, topic))""",
)
_FORMAT_3 = (
    "ALTER TABLE entries ADD COLUMN rule TEXT NOT NULL DEFAULT ''",
    # Each bulk message on an account, judged or not: a `Mailing`.
    """CREATE TABLE mailings (account TEXT, mark BLOB, time REAL NOT NULL, entry TEXT NOT NULL, name TEXT NOT NULL,
        subject TEXT NOT NULL, link TEXT NOT NULL, known INTEGER NOT NULL, read INTEGER NOT NULL, junked INTEGER,
        PRIMARY KEY (account, mark))""",
    "CREATE INDEX mailings_by_time ON mailings (time)",
    # The index holds folded text. An entry keeps its own, which is needed exactly to take it out again.
    "ALTER TABLE entries ADD COLUMN searched TEXT NOT NULL DEFAULT ''",
    "UPDATE entries SET searched = searched_text(sender, subject)",
    *(f"DROP {name}" for name in ("TRIGGER added", "TRIGGER dropped", "TABLE words")),
    "CREATE VIRTUAL TABLE words USING fts5 (searched, content='', columnsize=0, tokenize=trigram)",
    "INSERT INTO words (rowid, searched) SELECT number, searched FROM entries",
    f"""CREATE TRIGGER added AFTER INSERT ON entries BEGIN {_COUNT.format(row="new", ever=1, held=1)}
        INSERT INTO words (rowid, searched) VALUES (new.number, new.searched); END""",
    f"""CREATE TRIGGER dropped AFTER DELETE ON entries BEGIN {_COUNT.format(row="old", ever=0, held=-1)}
        DELETE FROM contents WHERE number = old.number;
        INSERT INTO words (words, rowid, searched) VALUES ('delete', old.number, old.searched); END""",
)
_FORMATS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)  # each is made from the one before, for a new file too
# SQLite checks its own structure, and not the values in it.
_SIGNS_OF_DAMAGE = (ValueError, TypeError, LookupError, OverflowError, zlib.error)


@contextmanager
def transaction(path: str | None, *, write: bool, create: bool, timeout: float) -> Iterator[sqlite3.Connection]:
    """A journal that does not exist, and is not to be made, is an empty one in memory."""
    path = path or MEMORY
    if not _can_search():
        needs = f"needs SQLite 3.34 or later with FTS5, which this Python lacks (it has {sqlite3.sqlite_version})"
        raise _FILE.error(path, f"{needs}; install hamwise under a newer Python, such as one from uv")
    if create and path != MEMORY:
        _FILE.create(path)
    size = sqlite.size(path)
    target = path if size or (write and size == 0) else MEMORY
    with _FILE.translating_errors(path), ExitStack() as opened:
        db = opened.enter_context(closing(sqlite.connect(target, timeout)))
        if write and not size:
            db.execute("PRAGMA auto_vacuum = FULL")  # so that the file shrinks with its contents
        if write:
            db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL")
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        version = _FILE.version_of(db, path)
        if not (version or write):  # the file's tables are a writer's to make: SQLite would refuse a reader, not wait
            db.close()
            db = opened.enter_context(closing(sqlite.connect(MEMORY)))
            db.execute("BEGIN")
        if not version or (write and version < FORMAT_VERSION):
            db.create_function("searched_text", 2, searched_text)
            for statement in chain(*_FORMATS[version:]):
                db.execute(statement)
            _FILE.write_header(db)
        db.text_factory = bytes.decode
        try:
            yield db
        except _SIGNS_OF_DAMAGE as error:
            raise _FILE.error(path, _FILE.if_corrupt) from error
        db.execute("COMMIT")


def checksum(*values: str | bytes | int | None) -> int:
    total = 0
    for value in values:
        total = zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), zlib.crc32(b"\0", total))
    return total


def verify(stored: Sequence[object], *values: str | bytes | int | None) -> None:
    """`stored` is the end of a row: its checksum, unless it is of format 1. For use within a transaction."""
    if stored and stored[0] not in (None, checksum(*values)):
        raise ValueError("wrong checksum")


def is_current(db: sqlite3.Connection) -> bool:
    """Only a writer brings a file of an earlier format up to date."""
    return bool(db.execute("PRAGMA user_version").fetchone()[0] == FORMAT_VERSION)


def bytes_used(db: sqlite3.Connection) -> int:
    pages, free, size = (db.execute(f"PRAGMA {n}").fetchone()[0] for n in ("page_count", "freelist_count", "page_size"))
    return int((pages - free) * size)


@cache
def _can_search() -> bool:
    """The index of senders and subjects uses FTS5's trigram tokeniser, which came with SQLite 3.34."""
    with closing(sqlite.connect(MEMORY)) as db:
        return sqlite3.sqlite_version_info >= (3, 34) and ("fts5",) in db.execute("PRAGMA module_list").fetchall()
