"""Damage is seen: a cache is made again, and lessons are never passed off as whole."""

import random
import sqlite3
from contextlib import closing, suppress

import pytest
from letters import PROBES, lessons, letter, scores
from support import hamwise

from hamwise import Filter, StoreError
from hamwise.classifiers.spam import constants

pytestmark = pytest.mark.slow


@pytest.fixture
def model(tmp_path):
    with Filter(tmp_path / "model.db") as spam_filter:
        spam_filter.learn_many(lessons(80, length=15))
        spam_filter.learn(letter("ham", 3, length=15), "spam")
        spam_filter.senders.trust(["friend@example.org"])
        spam_filter.for_user("one").learn(letter("spam", 500), "ham")
    return tmp_path / "model.db"


def sql(model, statement):
    with closing(sqlite3.connect(model, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def everything(model):
    with Filter(model) as site:
        labels = [site.label_of(message) for message, _ in lessons(5, length=15)]
        return (
            [(scores(user), user.status()[1:4]) for user in (site, site.for_user("one"))],
            labels,
            site.senders.trusted(),
        )


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE cache SET value = x'01'",
        "UPDATE cache SET value = 7 WHERE name % 2",
        "DELETE FROM cache WHERE name % 3 = 0",
        "DELETE FROM keys",
        "UPDATE keys SET value = x'3100000000'",
        "DELETE FROM accused",
    ],
)
def test_what_is_derived_is_made_again(model, damage):
    before, rows = everything(model), sql(model, "SELECT count(*) FROM cache WHERE typeof(value) = 'blob'")
    sql(model, damage)
    assert everything(model) == before
    assert sql(model, "SELECT count(*) + 1 FROM cache WHERE length(value) >= 4") >= rows


@pytest.mark.parametrize("table", ["cache", "sorting", "keys", "accused"])
def test_a_copy_recovers_everything_from_a_derived_table_that_sqlite_cannot_read(model, tmp_path, table):
    with Filter(model) as spam_filter:
        spam_filter.learn_many((letter("ham", number), "ham", "", f"Folder {number % 2}") for number in range(600, 610))
        folders = spam_filter.sort(PROBES[0])
    before = everything(model)
    ((page,),) = sql(model, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    with open(model, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    assert Filter(model).sort(PROBES[0]) == folders
    with pytest.raises(StoreError, match="'hamwise copy' it"):
        Filter(model).learn(letter("ham", 600), "spam")
    status = hamwise("status", "--db", model)
    assert b"'hamwise copy' it" in status.stdout + status.stderr
    hamwise("copy", model, new := tmp_path / "new.db")
    assert (everything(new), Filter(new).sort(PROBES[0])) == (before, folders)
    assert Filter(new).learn(letter("ham", 600), "spam") == "relabelled"
    assert sql(new, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM lessons WHERE name % 16 = 5",
        "UPDATE lessons SET value = zeroblob(80) WHERE name = (SELECT max(name) FROM lessons)",
        "UPDATE bundles SET value = substr(value, 2)",
        "DELETE FROM bundles",
        "DELETE FROM senders WHERE length(name) > 4",
    ],
)
def test_damaged_lessons_are_reported_and_never_replace_a_backup(model, tmp_path, damage):
    hamwise("copy", model, backup := tmp_path / "backup.db")
    good, before = backup.read_bytes(), everything(model)
    sql(model, damage)
    assert b"damaged" in hamwise("status", "--db", model, "--user", "one", expect=1).stderr
    assert b"damaged" in hamwise("copy", model, backup, "--force", expect=1).stderr
    assert backup.read_bytes() == good
    hamwise("copy", backup, model, "--force")
    assert everything(model) == before


def test_a_damaged_model_can_be_erased(model):
    sql(model, "UPDATE heads SET head = x'0102'")
    Filter(model).erase()
    assert Filter(model).learn(letter("ham", 1), "ham") == "new"


def test_no_flipped_bit_changes_a_score_in_silence(model, tmp_path):
    def judged(path):
        with Filter(path) as site:
            return scores(site.for_user("one"))

    whole, before, dice, refused = model.read_bytes(), judged(model), random.Random(1), 0
    used = [at for at, byte in enumerate(whole) if byte]
    for number in range(120):
        damaged = bytearray(whole)
        damaged[dice.choice(used)] ^= 1 << dice.randrange(8)
        (path := tmp_path / f"{number}.db").write_bytes(damaged)
        with suppress(StoreError):
            assert judged(path) == before
            continue
        refused += 1
    assert refused < 12


def test_another_learner_makes_its_own_model_from_the_same_lessons(db, monkeypatch):
    def taught(location):
        spam_filter = Filter(location)
        spam_filter.learn_many(lessons(70, length=15))
        spam_filter.learn(letter("ham", 3, length=15), "spam")
        return spam_filter

    before = scores(taught(db))
    with monkeypatch.context() as patch:
        patch.setattr(constants, "GROWTH_BETWEEN_FITS", 1.0)
        assert scores(Filter(db)) == scores(taught(":memory:")) != before
    assert [Filter(db).classify(message).score for message in PROBES] == before


def test_status_names_a_user_whose_lessons_are_damaged(model):
    sql(model, "DELETE FROM lessons WHERE name = (SELECT max(name) FROM lessons)")
    assert b"the user 'one'" in hamwise("status", "--db", model, expect=1).stderr
    hamwise("forget", "--all", "--user", "one", "--db", model)
    hamwise("status", "--db", model)


@pytest.mark.parametrize("table", ["heads", "sqlite_autoindex_heads_1"])
def test_a_user_who_has_dropped_out_of_the_list_is_missed(model, tmp_path, table):
    ((page,),) = sql(model, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    with open(model, "r+b") as file:
        file.seek((page - 1) * 4096 + 4)  # the number of rows
        file.write(b"\1")
    assert b"damaged" in hamwise("status", "--db", model, expect=1).stderr
    assert b"damaged" in hamwise("copy", model, tmp_path / "backup.db", expect=1).stderr


def test_later_lessons_do_not_hide_lost_tokens(tmp_path):
    with Filter(model := tmp_path / "model.db") as spam_filter:
        spam_filter.learn_many(lessons(700, length=3))
        sql(model, "DELETE FROM bundles WHERE name % 2")
        spam_filter.learn_many(lessons(65, start=1000, length=3))
        with pytest.raises(StoreError, match="damaged"):
            spam_filter.status()


def test_status_sees_damage_that_only_a_writer_would_meet(model, tmp_path):
    before = everything(model)
    ((page,),) = sql(model, "SELECT rootpage FROM sqlite_master WHERE name = 'senders'")
    with open(model, "r+b") as file:
        file.seek((page - 1) * 4096 + 7)  # the number of free bytes between rows
        file.write(b"\x21")
    assert b"structure is damaged" in hamwise("status", "--db", model).stdout
    hamwise("copy", model, tmp_path / "new.db")
    assert everything(tmp_path / "new.db") == before
