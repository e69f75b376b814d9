import subprocess
import sys

import pytest
from letters import lessons, letter, scores
from support import hamwise

from hamwise import Filter


def everything(db):
    site = Filter(db)
    return [(scores(user), user.status()[1:5], user.status().sources) for user in (site, site.for_user("one"))]


@pytest.fixture
def original(tmp_path):
    site = Filter(tmp_path / "original.db")
    site.learn_many(lessons(20), origin="first")
    site.learn(letter("ham", 0), "spam", origin="mistake")
    site.learn(letter("ham", 50), "ham")
    site.for_user("one").learn(letter("spam", 60), "ham")
    return tmp_path / "original.db"


def test_a_copy_has_every_user_and_lesson_there_and_back(original, db, tmp_path):
    assert hamwise("copy", original, db).stdout == b"43 lessons copied, in 2 models\n"
    hamwise("copy", db, tmp_path / "back.db")
    assert everything(db) == everything(tmp_path / "back.db") == everything(original)
    for store in (original, db):
        assert Filter(store).undo(origin="mistake") == 1
    assert everything(db) == everything(original)


def test_it_overwrites_only_when_told_to_and_then_wholly(original, db):
    Filter(db).learn_many(lessons(40, start=500))
    Filter(db, user="other").learn(letter("ham", 1), "ham")
    before = everything(db)
    assert b"--force" in hamwise("copy", original, db, expect=1).stderr
    assert everything(db) == before
    hamwise("copy", original, db, "--force")
    assert everything(db) == everything(original)
    assert Filter(db).status().users == ["one"]
    assert Filter(db).label_of(letter("ham", 500)) is None


def test_slips_of_the_hand_lose_nothing(original, tmp_path):
    before = everything(original)
    Filter(tmp_path / "empty.db").close()
    for source in (tmp_path / "missing.db", tmp_path / "empty.db", original):
        assert hamwise("copy", source, original, "--force", expect=1).stderr.count(b"\n") == 1
    assert everything(original) == before
    assert not (tmp_path / "missing.db").exists()


@pytest.mark.slow
def test_a_killed_copy_finishes_when_run_again_unless_the_target_has_been_taught(original, db):
    for number in range(3):
        Filter(original, user=f"user{number}").learn(letter("ham", number), "ham")
    die_at_the_third = (
        "import os, sys; from hamwise.engine.copying import copy_store; from hamwise.store import backend\n"
        "write, count = backend.overwrite, iter(range(9))\n"
        "backend.overwrite = lambda *given: os.kill(os.getpid(), 9) if next(count) == 2 else write(*given)\n"
        "copy_store(*sys.argv[1:], overwrite=True)"
    )
    assert subprocess.run([sys.executable, "-c", die_at_the_third, original, db]).returncode == -9
    assert hamwise("copy", original, db).stdout == b"46 lessons copied, in 5 models\n"
    assert everything(db) == everything(original)
    hamwise("copy", original, db, expect=1)
    subprocess.run([sys.executable, "-c", die_at_the_third, original, db])
    Filter(db, user="user2").learn(letter("spam", 1), "spam")
    hamwise("copy", original, db, expect=1)


@pytest.mark.slow
def test_a_finished_copy_is_not_taken_for_a_killed_one(original, db, tmp_path):
    hamwise("copy", original, db)
    Filter(db).erase()
    Filter(tmp_path / "other.db").learn(letter("ham", 1), "ham")
    assert b"--force" in hamwise("copy", tmp_path / "other.db", db, expect=1).stderr
    assert Filter(db).users() == ["one"]
