"""The folder model is a cache of the lessons, in either kind of store."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from filed_mail import WORDS, filed, note, rankings
from letters import lessons, letter, scores
from redis_servers import RedisServer

from hamwise import INBOX, Filter, InputError, StoreError
from hamwise.classifiers.folder import constants, replay
from hamwise.engine.copying import copy_store
from hamwise.models import cached, snapshot
from hamwise.store.writer import Writer


@pytest.fixture(params=["sqlite", "redis"])
def db(request, tmp_path):
    if request.param == "sqlite":
        yield str(tmp_path / "model.db")
    else:
        with RedisServer(tmp_path) as server:
            yield server.url


def one_at_a_time(db):
    """As commands do, each of which loads only what its message needs."""
    answers = []
    for name in WORDS:
        with Filter(db) as spam_filter:
            answers.append(spam_filter.explain_folder(note(name, 10**6)).ranking)
    return answers


@pytest.mark.slow
def test_every_way_to_the_model_gives_the_same_answers(db, monkeypatch):
    monkeypatch.setattr(cached, "TAIL_STEPS", 6)
    dice = random.Random(0)
    with Filter(db) as teacher, Filter(db) as daemon:
        daemon.load()
        teacher.learn_many(filed(150) + lessons(5))
        for turn in range(30):
            message, folder = note(dice.choice(list(WORDS)), dice.randrange(300)), dice.choice([*WORDS, "New", None])
            with Filter(db) as command:
                writer = dice.choice((teacher, command))
                if turn % 7 == 6:
                    writer.learn_many(filed(2, start=1000 + 2 * turn))
                else:
                    writer.learn(message, "spam" if turn % 5 == 0 and not folder else "ham", folder=folder)
            assert rankings(teacher) == rankings(daemon) == one_at_a_time(db)
        followed = rankings(teacher)
        teacher.learn(note("Clients", 5000), "ham", folder="Receipts")
        assert rankings(teacher) != followed
        teacher.undo_last()  # which replays all the others
        assert rankings(daemon) == followed


def test_folders_leave_the_spam_verdicts_alone():
    with Filter(":memory:") as plain, Filter(":memory:") as sorting:
        plain.learn_many([lesson[:2] for lesson in filed(10)] + lessons(10))
        sorting.learn_many(filed(10) + lessons(10))
        assert scores(plain) == scores(sorting)
        assert (plain.folders(), plain.sort(letter("ham", 0))[1], plain.explain_folder("text")) == ({}, None, None)


def test_what_each_kind_of_lesson_does_to_a_folder(db):
    message = note("Receipts", 0)
    with Filter(db) as spam_filter:
        spam_filter.learn_many(filed(10))
        key, before = spam_filter.key_of(message), rankings(spam_filter)
        assert spam_filter.learn(message, "ham") == spam_filter.learn(message, "ham", folder="Receipts") == "known"
        assert spam_filter.folders_of([key]) == {key: "Receipts"}
        assert spam_filter.refile(key, "inbox") == "relabelled"
        assert spam_filter.folders() == {"Clients": 10, INBOX: 11, "Newsletters": 10, "Receipts": 9}
        spam_filter.learn(message, "spam")
        assert (spam_filter.folders_of([key]), spam_filter.folders()[INBOX]) == ({}, 10)
        spam_filter.undo_last()
        spam_filter.undo_last()
        assert rankings(spam_filter) == before
        with pytest.raises(InputError, match="only ham"):
            spam_filter.learn(message, "spam", folder="Receipts")
        with pytest.raises(InputError, match="too long"):
            spam_filter.learn(message, "ham", folder="é" * 300)


def test_a_message_in_several_folders_is_learned_where_it_was_put():
    with Filter(":memory:") as spam_filter:
        spam_filter.learn_many((note("Receipts", 0), "ham", "", name) for name in ("Archive", INBOX, "Tax", "Other"))
        assert spam_filter.folders() == {"Tax": 1}


def test_folders_are_renamed_and_forgotten(db):
    with Filter(db) as spam_filter:
        spam_filter.learn_many(filed(10))
        assert spam_filter.rename_folder("Receipts", "Money/Paid") == 10
        assert spam_filter.rename_folder("Nowhere", "Clients") == 0
        assert spam_filter.sort(note("Receipts", 99))[1].destination == "Money/Paid"
        assert [spam_filter.forget_folder(name) for name in spam_filter.folders()] == [10] * 4
        assert (spam_filter.sort("text")[1], spam_filter.totals().ham) == (None, 40)


def test_a_folder_that_lost_its_last_lesson_is_never_named():
    with Filter(":memory:") as spam_filter:
        spam_filter.learn_many(filed(20) + filed(1, ["Rare"]))
        spam_filter.learn(note("Rare", 0), "spam")
        assert "Rare" not in dict(spam_filter.explain_folder(note("Rare", 1)).ranking) | spam_filter.folders()


def test_a_user_has_their_own_folders_or_else_the_shared_ones(db):
    with Filter(db) as shared:
        shared.learn_many(filed(5))
        ann, bob = shared.for_user("ann"), shared.for_user("bob")
        ann.learn_many(filed(5, ["Choir", "Tax"]))
        assert ann.sort(note("Tax", 99))[1].folder == "Tax"
        assert bob.folders() == shared.folders() == dict.fromkeys(WORDS, 5)
        ann.erase()
        assert ann.sort(note("Clients", 99))[1].folder == "Clients"


def test_a_copy_has_the_folders(db, tmp_path):
    with Filter(db) as spam_filter:
        spam_filter.learn_many(filed(20))
        spam_filter.learn(note("Clients", 99), "ham", folder="Receipts")
        copy_store(db, str(tmp_path / "copy.db"))
        assert one_at_a_time(tmp_path / "copy.db") == rankings(spam_filter) == rankings(spam_filter.scratch_copy())


def test_another_version_of_the_learner_makes_the_cache_again(db, monkeypatch):
    with Filter(db) as spam_filter:
        spam_filter.learn_many(filed(20))
        before = rankings(spam_filter)
    monkeypatch.setattr(constants, "RARITY", 5.0)
    with Filter(":memory:") as fresh:
        fresh.learn_many(filed(20))
        assert one_at_a_time(db) == rankings(fresh) != before


def test_stale_caches_that_cannot_be_rebuilt_give_the_same_answers(tmp_path, monkeypatch):
    def refuse(_):
        raise StoreError("the store is not writable")

    with Filter(db := tmp_path / "model.db") as spam_filter:
        spam_filter.learn_many(filed(20) + lessons(20))
        spam_filter.learn(note("Clients", 99), "ham", folder="Receipts")
        before = rankings(spam_filter), scores(spam_filter)
    monkeypatch.setattr(snapshot, "_LAYOUT", 0)
    monkeypatch.setattr(Writer, "commit", refuse)
    assert (one_at_a_time(db), scores(Filter(db))) == before


@pytest.mark.slow
def test_a_follower_takes_steps_across_a_fold_without_loading_the_snapshot(tmp_path, monkeypatch):
    monkeypatch.setattr(cached, "TAIL_STEPS", 3)
    with Filter(db := tmp_path / "model.db") as teacher, Filter(db) as daemon:
        teacher.learn_many(filed(40) + lessons(40))
        daemon.load()
        monkeypatch.delattr(cached.CachedModel, "_load")
        for number in range(100, 109):
            teacher.learn(note("Clients", number), "ham", folder="Receipts")
            assert (rankings(daemon), scores(daemon)) == (rankings(teacher), scores(teacher))


@pytest.mark.parametrize("damage", ["DELETE FROM sorting", "UPDATE sorting SET value = x'00' WHERE name % 2"])
def test_a_damaged_cache_is_made_again_once(tmp_path, monkeypatch, damage):
    db = tmp_path / "model.db"
    with Filter(db) as spam_filter:
        spam_filter.learn_many(filed(20))
        before = rankings(spam_filter)
    with closing(sqlite3.connect(db)) as connection, connection:
        assert connection.execute(damage).rowcount
    assert one_at_a_time(db) == before
    monkeypatch.delattr(replay, "replay")
    assert one_at_a_time(db) == before


@pytest.mark.parametrize("count", [1, 50], ids=["a step", "a fit"])
def test_a_lesson_that_could_not_be_stored_leaves_no_trace(tmp_path, monkeypatch, count):
    def refuse(_):
        raise StoreError("the disk is full")

    with Filter(tmp_path / "model.db") as spam_filter:
        spam_filter.learn_many(filed(20))
        before = spam_filter.sort(note("Clients", 99))
        monkeypatch.setattr(Writer, "commit", refuse)
        with pytest.raises(StoreError):
            spam_filter.learn_many(filed(count, ["Clients"], start=99))
        assert spam_filter.sort(note("Clients", 99)) == before


@pytest.mark.slow
def test_lessons_that_age_out_leave_their_folders(tmp_path):
    with Filter(tmp_path / "model.db", max_megabytes=1) as spam_filter:
        for start in range(0, 400, 100):
            spam_filter.learn_many(filed(100, start=start))
        status = spam_filter.status()
        assert status.aged_out and status.size <= status.cap
        assert sum(spam_filter.folders().values()) == status.ham
        assert rankings(spam_filter) == one_at_a_time(tmp_path / "model.db")


def test_without_folders_none_of_their_code_is_imported():
    script = (
        "import sys, hamwise; f = hamwise.Filter(':memory:'); f.learn('a', 'ham'); f.learn('b', 'spam'); f.load(); "
        "f.sort('c'); f.folders(); f.undo_last(); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"hamwise.classifiers.folder", "hamwise.models.folder"} & set(modules)
