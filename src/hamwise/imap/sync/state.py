"""What is remembered about one account between passes, in a private SQLite file. All of its SQL is here."""

import json
import os
import re
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import fields
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from hamwise.accounts.account import Account
from hamwise.errors import StoreError
from hamwise.filter import user_key
from hamwise.imap.client.records import FolderStatus
from hamwise.imap.locks import locked
from hamwise.imap.sync.records import Intent, Move, Placement
from hamwise.imap.sync.stages import Event, Stage
from hamwise.results import Label
from hamwise.util import sqlite
from hamwise.util.paths import MEMORY, is_url, xdg_path

Value = TypeVar("Value")

_FORMAT_1 = (
    """CREATE TABLE folders (name TEXT PRIMARY KEY, validity INTEGER NOT NULL, next_uid INTEGER NOT NULL,
        messages INTEGER NOT NULL, time REAL NOT NULL)""",
    """CREATE TABLE copies (id INTEGER PRIMARY KEY, folder TEXT NOT NULL, uid INTEGER, mark BLOB NOT NULL,
        arrived INTEGER NOT NULL, size INTEGER NOT NULL, noticed REAL NOT NULL, side TEXT NOT NULL,
        sortable INTEGER NOT NULL, ripens INTEGER NOT NULL, read_at REAL, lesson TEXT, corrects INTEGER NOT NULL,
        held INTEGER NOT NULL, gone INTEGER NOT NULL, UNIQUE (folder, uid))""",
    "CREATE INDEX copies_by_mark ON copies (mark)",
    """CREATE TABLE moves (id INTEGER PRIMARY KEY, time REAL NOT NULL, mark BLOB NOT NULL, arrived INTEGER NOT NULL,
        size INTEGER NOT NULL, source TEXT NOT NULL, uid INTEGER NOT NULL, target TEXT NOT NULL, side TEXT NOT NULL,
        probability REAL NOT NULL, sender TEXT NOT NULL, subject TEXT NOT NULL, source_validity INTEGER NOT NULL,
        target_validity INTEGER NOT NULL, target_next_uid INTEGER NOT NULL, stage TEXT NOT NULL, undoes INTEGER)""",
    "CREATE INDEX moves_by_mark ON moves (mark)",
)
_FORMAT_2 = (
    "ALTER TABLE copies RENAME TO copies_1",
    """CREATE TABLE copies (id INTEGER PRIMARY KEY, folder TEXT NOT NULL, uid INTEGER, mark BLOB NOT NULL,
        arrived INTEGER NOT NULL, size INTEGER NOT NULL, noticed REAL NOT NULL, side TEXT NOT NULL,
        stage TEXT NOT NULL, kept_since REAL, UNIQUE (folder, uid))""",
    """INSERT INTO copies SELECT id, folder, uid, mark, arrived, size, noticed, side, CASE
        WHEN lesson NOT NULL THEN CASE WHEN corrects THEN 'corrected' ELSE 'due' END
        WHEN gone THEN 'gone'
        WHEN held THEN 'held'
        WHEN sortable THEN 'new'
        WHEN ripens THEN CASE WHEN read_at NOT NULL THEN 'kept' ELSE 'unread' END
        WHEN mark IN (SELECT mark FROM moves) THEN 'settled'
        WHEN side = 'junk' THEN 'delivered'
        ELSE 'idle' END, read_at FROM copies_1""",
    "DROP TABLE copies_1",
    "CREATE INDEX copies_by_mark ON copies (mark)",
    "CREATE INDEX copies_by_stage ON copies (stage, folder)",
    "ALTER TABLE moves ADD COLUMN kind TEXT",
    "ALTER TABLE moves ADD COLUMN number INTEGER",
    "ALTER TABLE moves ADD COLUMN entry INTEGER",
    """UPDATE moves SET number = CASE WHEN undoes IS NULL THEN id END,
        kind = CASE WHEN undoes NOT NULL THEN 'undoing' WHEN side = 'junk' THEN 'junked' ELSE 'unsure' END""",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
)
_FORMATS = (_FORMAT_1, _FORMAT_2)  # each is made from the one before, for a new file too
_TABLES = {Placement: "copies", Move: "moves"}
_COLUMNS = {kind: [field.name for field in fields(kind)] for kind in _TABLES}
_FILE = sqlite.FileFormat(
    b"HamI",
    len(_FORMATS),
    if_foreign="is not hamwise's record of an IMAP account; move it away",
    if_corrupt="is damaged; move it away to begin again with a first pass",
)


class LastScan(NamedTuple):
    """A folder as it was last scanned."""

    status: FolderStatus
    time: float


def state_path(model: str, account: Account, user: str | None) -> str:
    return state_path_by_name(model, account.name, user)


def state_path_by_name(model: str, account: str, user: str | None) -> str:
    """Beside the model, because the state says what that model has been taught."""
    if model == MEMORY:
        return MEMORY
    remote = is_url(model)
    identity = "\n".join((account, user_key(user), model if remote else ""))
    short_hash = sha256(identity.encode()).hexdigest()[:8]
    name = f"imap-{re.sub(r'[^A-Za-z0-9@.-]', '_', account)[:80]}-{short_hash}"
    if not remote:
        return f"{model}.{name}"
    return xdg_path("state", "hamwise", name)


class _Fact(Generic[Value]):
    """A property of the state, stored as JSON under a name that is part of the format. None until it is set."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, state: "State", _: object = None) -> Value | None:
        found = state._run("SELECT json FROM facts WHERE name = ?", self._name)
        return json.loads(found[0][0]) if found else None

    def __set__(self, state: "State", value: Value | None) -> None:
        if self.__get__(state) != value:
            state._run("REPLACE INTO facts VALUES (?, ?)", self._name, json.dumps(value))


class State:
    """With `scratch`, changes go to a copy in memory, and no file is made or touched."""

    pending_folders = _Fact[list[str]]("unstudied")  # whose first lessons are still to be chosen
    first_lessons = _Fact[dict[str, str]]("first lessons")  # while they are taught; "narrow" is why the ham is so
    awaited_since = _Fact[float]("awaited since")  # when the server began to put off lessons
    rescuing = _Fact[bool]("rescuing")
    sort_folders = _Fact[dict[str, list[str]]]("sort folders")  # by a setting's name: its folder, and the model's name
    sorted_until = _Fact[float]("sorted until")  # when a pass last dealt with all new mail
    audited = _Fact[float]("audited")  # when the guesses were; None if some have been learned unjudged since
    vouched_for = _Fact[list[str]]("vouched for")  # the keys of ham lessons that are the owner's word
    keywords = _Fact[dict[str, Label]]("keywords")  # what each message's Junk keyword last said, by fingerprint
    stamped_until = _Fact[float]("stamped until")  # when "not junk" was last seen on nearly all mail
    floods = _Fact[list[list[int]]]("floods")  # when each began and ended
    trash_read = _Fact[dict[str, list[int]]]("trash read")  # by folder: its UIDVALIDITY, and the first UID still due
    counted = _Fact[dict[str, list[int]]]("counted")  # the same, for the count of bulk mail
    last_digest = _Fact[float]("last digest")
    digests = _Fact[list[str]]("digests")  # their keys, as the journal may have failed to note them
    blocks = _Fact[list[str]]("blocks")  # what came of the drags to and from Blocked, until a digest has said it

    renames = _Fact[list[list[str]]]("renames")  # old and new names of folders, which the model has yet to follow
    account = _Fact[str]("account")  # its name, by which a copy finds its place
    stood_by = _Fact[bool]("stood by")  # another computer may have moved mail, unmarked, since the last scan
    _identity = _Fact[str]("identity")
    _intents = _Fact[list[Any]]("intents")

    def __init__(self, path: str, *, scratch: bool = False) -> None:
        self.path = path
        self._on_disk = not scratch and path != MEMORY
        if self._on_disk:
            _FILE.create(path)
        with _FILE.translating_errors(self.path):
            self._db = sqlite.connect(path if self._on_disk else MEMORY, timeout=60)
        try:
            if scratch and path != MEMORY and os.path.exists(path):
                with _FILE.translating_errors(self.path):
                    _copy_database(path, self._db)
            self._check_format()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @property
    def identity(self) -> str:
        """What tells this file from any other that follows the same account."""
        if (identity := self._identity) is None:
            self._identity = identity = secrets.token_hex(3)
        return identity

    def copy_to(self, path: str) -> None:
        """Of a scratch state. The copy is another computer's, or will be, so it gets an identity of its own."""
        self._identity = None
        with closing(State(path)) as copy, copy.turn(), _FILE.translating_errors(path):
            self._db.backup(copy._db)

    def turn(self, seconds: float | None = None) -> AbstractContextManager[None]:
        """Runs on one account take turns, a pass at a time, so that an undo need not stop the watcher."""
        return locked(f"{self.path}.lock", seconds=seconds) if self._on_disk else nullcontext()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One within another is part of it."""
        if self._db.in_transaction:
            yield
            return
        self._run("BEGIN IMMEDIATE")
        try:
            yield
            self._run("COMMIT")
        finally:
            self._db.rollback()

    def last_scans(self) -> dict[str, LastScan]:
        rows = self._run("SELECT name, validity, next_uid, messages, time FROM folders")
        return {name: LastScan(FolderStatus(*status), time) for name, *status, time in rows}

    def record_scan(self, folder: str, last: LastScan) -> None:
        self._run("REPLACE INTO folders VALUES (?, ?, ?, ?, ?)", folder, *last.status, last.time)

    def void_uids(self, folder: str) -> None:
        self._run("UPDATE copies SET uid = NULL WHERE folder = ?", folder)

    def drop_folder(self, folder: str) -> None:
        self.void_uids(folder)
        self._run("DELETE FROM folders WHERE name = ?", folder)

    def placements(self, *stages: Stage, placed: bool = False, **equal: object) -> list[Placement]:
        """Those at any of the stages, with these values in their fields and, if `placed`, with a UID."""
        return [Placement(*row) for row in self._select(Placement, _COLUMNS[Placement], stages, equal, placed)]

    def placement_at(self, folder: str, uid: int) -> Placement | None:
        return next(iter(self.placements(folder=folder, uid=uid)), None)

    def uids(self, folder: str, *stages: Stage, least: int = 0) -> set[int]:
        return {uid for (uid,) in self._select(Placement, ["uid"], stages, {"folder": folder}, True, least)}

    def moves(self, *stages: str, **equal: object) -> list[Move]:
        return [Move(*row) for row in self._select(Move, _COLUMNS[Move], stages, equal)]

    def log(self, *stages: str) -> list[Move]:
        """The moves that hamwise chose to make, oldest first."""
        return sorted((move for move in self.moves(*stages) if move.number), key=lambda move: move.number or 0)

    def intents(self) -> list[Intent]:
        """Those that are not yet carried out."""
        return msgspec.convert(self._intents or [], list[Intent])

    def record_intents(self, intents: list[Intent]) -> None:
        self._intents = msgspec.to_builtins(intents) or None

    def moved_out(self, folder: str, since: float) -> int:
        return int(self._run("SELECT count(*) FROM moves WHERE source = ? AND time >= ?", folder, since)[0][0])

    def last_number(self) -> int:
        return int(self._run("SELECT coalesce(max(number), 0) FROM moves")[0][0])

    def expire_log(self, before: float) -> None:
        """Erase the senders and subjects of older moves. The moves stay, to be undone and to teach nothing."""
        self._run("PRAGMA secure_delete = ON")
        self._run("UPDATE moves SET sender = '', subject = '' WHERE time < ? AND sender || subject != ''", before)

    def erase_log(self) -> None:
        self.expire_log(float("inf"))
        self.blocks = None
        self._run("VACUUM")  # for whatever earlier changes left in free space

    def rename_in_log(self, old: str, new: str) -> None:
        for end in ("source", "target"):
            self._run(f"UPDATE moves SET {end} = ? WHERE {end} = ? AND stage != 'begun'", new, old)

    def save(self, records: Iterable[Placement | Move]) -> None:
        """Add or update, and number those that are new. All or none."""
        with self.transaction(), _FILE.translating_errors(self.path):
            for record in records:
                columns = _COLUMNS[type(record)]
                statement = f"REPLACE INTO {_TABLES[type(record)]} ({', '.join(columns)}) VALUES ({_slots(columns)})"
                record.id = self._db.execute(statement, [getattr(record, name) for name in columns]).lastrowid

    def apply(self, event: Event, placements: Iterable[Placement]) -> None:
        self.save([placement.apply(event) for placement in placements])

    def delete(self, records: Iterable[Placement | Move]) -> None:
        for record in records:
            self._run(f"DELETE FROM {_TABLES[type(record)]} WHERE id = ?", record.id)

    def prune(self, before: float, spared_folders: Sequence[str]) -> None:
        """Forget old places, except those of mail that is still in these folders or is about to become ham."""
        spared = f"folder IN ({_slots(spared_folders)}) OR stage IN ('kept', 'due', 'corrected')"
        condition = f"noticed < ? AND (stage = 'gone' OR uid IS NULL OR NOT ({spared}))"
        self._run(f"DELETE FROM copies WHERE {condition}", before, *spared_folders)

    def _select(
        self,
        kind: type[Placement | Move],
        columns: Sequence[str],
        stages: Sequence[str],
        equal: Mapping[str, object],
        placed: bool = False,
        least_uid: int = 0,
    ) -> list[Any]:
        tests = ["TRUE", *(f"{name} = ?" for name in equal)]
        tests += [f"stage IN ({_slots(stages)})"] * bool(stages) + [f"uid >= {least_uid:d}"] * placed
        query = f"SELECT {', '.join(columns)} FROM {_TABLES[kind]} WHERE {' AND '.join(tests)} ORDER BY +id"
        return self._run(query, *equal.values(), *stages)

    def _run(self, statement: str, *values: object) -> list[Any]:
        with _FILE.translating_errors(self.path):
            return self._db.execute(statement, values).fetchall()

    def _check_format(self) -> None:
        with self.transaction(), _FILE.translating_errors(self.path):
            if migrations := _FORMATS[_FILE.version_of(self._db, self.path) :]:
                for statement in chain(*migrations):
                    self._db.execute(statement)
                _FILE.write_header(self._db)


def _copy_database(path: str, target: sqlite3.Connection) -> None:
    """A consistent copy, even while another process writes."""
    with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=rw", uri=True, timeout=60)) as source:
        source.backup(target)


def _slots(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
