import os
import resource
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from letters import lessons, letter, scores, write_mbox
from support import HAMWISE, eventually

from hamwise import Filter, StoreError
from hamwise.store.sqlite.store import SqliteStore


@pytest.fixture
def model(tmp_path):
    with Filter(tmp_path / "model.db") as spam_filter:
        spam_filter.learn_many(lessons(10))
    return tmp_path / "model.db"


@pytest.fixture
def train(model, tmp_path):
    mailboxes = [
        (f"--{label}", write_mbox(tmp_path / label, [letter(label, n, length=200) for n in range(100, 700)]))
        for label in ("spam", "ham")
    ]
    return [HAMWISE, "train", "--db", model, *mailboxes[0], *mailboxes[1]]


def test_the_store_is_one_private_file_with_none_of_the_words(model):
    assert os.listdir(model.parent) == ["model.db"]
    assert model.stat().st_mode & 0o777 == 0o600
    assert b"agenda" not in model.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_while_writing_leaves_no_half_lesson_and_a_rerun_finishes(model, train, how):
    before = scores(Filter(model))
    # A reader holds the writer at its commit, so the signal lands with the journal written.
    reader = sqlite3.connect(model, isolation_level=None)
    reader.execute("BEGIN")
    reader.execute("SELECT * FROM lessons").fetchone()
    trainer = subprocess.Popen(train, stderr=subprocess.PIPE)
    eventually(Path(f"{model}-journal").exists)
    trainer.send_signal(how)
    reader.close()
    assert b"Traceback" not in trainer.communicate()[1]
    assert trainer.returncode != 0
    survivor = Filter(model)
    assert survivor.status().spam == 610 or scores(survivor) == before
    subprocess.run(train, check=True, capture_output=True)
    assert Filter(model).status()[1:3] == (610, 610)


@pytest.mark.slow
def test_a_full_disk_is_one_line_and_loses_nothing(model, train):
    before = scores(Filter(model))
    full = subprocess.run(
        train, capture_output=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
    )
    assert (full.returncode, full.stderr.count(b"\n")) == (1, 1)
    assert b"space" in full.stderr
    assert scores(Filter(model)) == before
    subprocess.run(train, check=True, capture_output=True)
    assert Filter(model).status()[1:3] == (610, 610)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("PRAGMA user_version = 99", "newer"),
        ("UPDATE format SET tokeniser = 99", "newer"),
        ("PRAGMA application_id = 0", "not a hamwise model"),
        ("UPDATE heads SET head = x'01'", "damaged"),
        (b"x", "not a hamwise model"),
        (b"Dear diary, " * 100, "not a hamwise model"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_and_left_alone(model, change, complaint):
    if isinstance(change, bytes):
        model.write_bytes(change)
    else:
        sqlite3.connect(model, isolation_level=None).execute(change)
    before = model.read_bytes()
    with pytest.raises(StoreError, match=complaint):
        Filter(model).learn(letter("ham", 99), "ham")
    assert model.read_bytes() == before


def test_a_loaded_model_serves_while_the_store_is_locked(model):
    spam_filter = Filter(model, timeout=0.1)
    before = scores(spam_filter)
    holder = sqlite3.connect(model, isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    assert scores(spam_filter) == before
    with pytest.raises(StoreError, match="held by another program"):
        spam_filter.learn(letter("ham", 99), "ham")
    holder.close()
    assert spam_filter.learn(letter("ham", 99), "ham") == "new"


def test_a_loaded_model_reads_the_store_only_when_that_has_changed(model, monkeypatch):
    message, opened, session = letter("ham", 999), [], SqliteStore.session
    with Filter(model) as daemon, Filter(model) as other:
        daemon.load()
        before = [daemon.classify(message) for _ in range(3)][-1]
        monkeypatch.setattr(
            SqliteStore, "session", lambda *given, **more: opened.append(given) or session(*given, **more)
        )
        assert daemon.classify(message) == before and not opened
        other.learn(message, "spam")
        assert daemon.classify(message) == other.classify(message) != before


def test_without_create_nothing_is_made(tmp_path):
    assert Filter(tmp_path / "new" / "model.db", create=False).classify(b"hello").verdict == "unsure"
    assert not os.listdir(tmp_path)
