"""Format 1 files and half-written ones, in the hands of those who cannot write, or cannot finish."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from letters import PROBES, lessons
from support import HAMWISE, eventually, hamwise, program

from hamwise import Filter

OLD = Path(__file__).parent / "formats" / "1.db"


@pytest.fixture
def old(tmp_path):
    (tmp_path / "store").mkdir()
    return Path(shutil.copyfile(OLD, tmp_path / "store" / "model.db"))


def format_of(model):
    with closing(sqlite3.connect(model)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def summary(model):
    status = json.loads(hamwise("status", "--json", "--db", model).stdout)
    return [status[key] for key in ("spam", "ham", "sources", "users")], stamped(model)


def stamped(model, *prefix, **options):
    done = subprocess.run([*prefix, HAMWISE, "filter", "--db", model], input=PROBES[1], capture_output=True, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def stamped_read_only(model):
    files = {path: path.read_bytes() for path in model.parent.iterdir()}
    for path in files:
        path.chmod(0o444)
    model.parent.chmod(0o555)
    try:
        # Without this capability, permissions bind root too.
        return stamped(model, *([program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []))
    finally:
        assert {path: path.read_bytes() for path in model.parent.iterdir()} == files
        for path in (model.parent, *files):
            path.chmod(0o700)


@pytest.mark.outside
def test_someone_who_may_only_read_format_1_gets_the_owner_s_verdict(old):
    verdict = stamped_read_only(old)
    assert verdict == stamped(old)
    assert format_of(old) == 2


@pytest.mark.slow
def test_a_kill_during_the_upgrade_loses_nothing(old, tmp_path):
    expected = summary(shutil.copyfile(OLD, tmp_path / "twin.db"))
    # A reader holds the writer at its commit, so the signal lands with the journal written.
    with closing(sqlite3.connect(old, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM lessons").fetchone()
        with subprocess.Popen([HAMWISE, "status", "--db", old]) as upgrader:
            eventually(Path(f"{old}-journal").exists)
            upgrader.kill()
    assert format_of(old) == 1
    assert summary(old) == expected


def test_a_full_disk_puts_the_upgrade_off_and_mail_is_still_judged(old):
    verdict = stamped(old, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert old.read_bytes() == OLD.read_bytes()
    assert verdict == stamped(old)


@pytest.mark.outside
def test_a_reader_gets_verdicts_after_a_writer_was_killed(tmp_path):
    with Filter(model := tmp_path / "store" / "model.db") as spam_filter:
        spam_filter.learn_many(lessons(100))
    before, whole = stamped(model), model.read_bytes()
    half_write = (
        "import os, sqlite3, sys; store = sqlite3.connect(sys.argv[1]); store.execute('PRAGMA cache_size = 1')\n"
        "for table in ('cache', 'lessons', 'bundles'): store.execute(f'UPDATE {table} SET value = zeroblob(900)')\n"
        "os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", half_write, model]).returncode == -signal.SIGKILL
    assert model.read_bytes() != whole
    assert stamped_read_only(model) == before
