"""One account's store, IMAP state and journal, as commit 4da1b88 left them. These files must never be made again.

The mail is model-written. Two spam were junked and a receipt was filed, and then the owner rescued one of the spam.
"""

import json
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from support import hamwise

from hamwise import Digest, Filter
from hamwise.imap.sync.state import State

FILES = Path(__file__).with_name("4da1b88")
RESCUED = (FILES / "rescued.eml").read_bytes()
ORIGIN = "imap:owner0@example.org@127.0.0.1"


@pytest.fixture
def db(tmp_path):
    return shutil.copytree(FILES, tmp_path / "data") / "model.db"


def test_the_store_has_its_lessons_folders_and_senders(db):
    with Filter(db, journal_days=36_500) as spam_filter:
        sources = {source.origin: (source.spam, source.ham) for source in spam_filter.status().sources}
        assert sources == {f"{ORIGIN}/INBOX": (0, 23), f"{ORIGIN}/Junk": (22, 0), f"{ORIGIN}/Receipts": (0, 22)}
        assert spam_filter.folders() == {"INBOX": 23, "Receipts": 22}
        assert spam_filter.senders.blocked() == ["@offers.example"]
        assert spam_filter.senders.knows(b"From: bob@friends.example\n\nHello")
        assert spam_filter.label_of(RESCUED) == "ham"
        assert spam_filter.undo_last() == 1
        assert spam_filter.label_of(RESCUED) is None


def test_the_state_has_its_moves_and_the_place_of_each_message(db):
    log = hamwise("imap", "--log", "--json", "--db", db, "--host", "127.0.0.1", "--login", "owner0@example.org")
    moves = [(move["number"], move["subject"], move["target"]) for move in map(json.loads, log.stdout.splitlines())]
    assert moves == [(1, "Jackpot", "Junk"), (2, "Prize draw", "Junk"), (3, "Your seeds", "Receipts")]
    with closing(State(str(next(db.parent.glob("*.imap-*"))))) as state:
        assert Counter(copy.stage for copy in state.placements()) == {"settled": 70, "unread": 1}


def test_the_journal_has_its_entries_and_can_teach_from_them(db):
    with Filter(db, journal_days=36_500) as spam_filter:
        journal = spam_filter.journal
        assert {entry.subject: (entry.kind, entry.label) for entry in journal.since(0)} == {
            "Jackpot": ("junked", None),
            "Prize draw": ("junked", "ham"),
            "Your seeds": ("filed", None),
            "Rehearsal": ("kept", None),
        }
        packed, copy = journal.contents(1)
        spam_filter.learn(Digest.unpack(packed), "ham")
        assert journal.entry(1).label == spam_filter.label_of(copy) == "ham"
