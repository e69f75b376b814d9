"""What every store must do, checked through Filter on SQLite and on Redis."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from letters import PROBES, lessons, letter, scores
from support import ROOT, eventually

from hamwise import Digest, Filter
from hamwise.models.cached import TAIL_STEPS

reusing_the_store = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
POOL = [message for message, _ in lessons(12)]
labelled = st.tuples(st.sampled_from(POOL), st.sampled_from(["spam", "ham"]))
histories = st.lists(st.one_of(labelled, st.lists(labelled, max_size=12)), max_size=8)


def teach(spam_filter, history, origin="good"):
    for step in history:
        if isinstance(step, list):
            spam_filter.learn_many(step, origin=origin)
        else:
            spam_filter.learn(*step, origin=origin)
    return spam_filter


def emptied(db):
    spam_filter = Filter(db)
    spam_filter.erase()
    return spam_filter


@pytest.mark.slow
@reusing_the_store
@given(histories)
def test_the_same_lessons_give_the_same_scores_in_every_store(db, history):
    live = teach(emptied(db), history)
    assert scores(live) == scores(Filter(db)) == scores(teach(Filter(":memory:"), history))


@pytest.mark.slow
@reusing_the_store
@given(histories, st.sampled_from(["spam", "ham"]))
def test_learning_then_forgetting_restores_every_score(db, history, label):
    spam_filter = teach(emptied(db), history)
    before, newcomer = scores(spam_filter), letter("spam", 999)
    assert spam_filter.learn(newcomer, label) == "new"
    assert spam_filter.forget(newcomer)
    assert scores(spam_filter) == scores(Filter(db)) == before
    assert not spam_filter.forget(newcomer)


@pytest.mark.slow
@reusing_the_store
@given(histories, st.lists(labelled, max_size=12), st.integers(0, 5))
def test_an_undone_batch_leaves_no_trace_and_gives_back_what_it_relabelled(db, earlier, bad, later_count):
    later = [*lessons(later_count, start=100), lessons(later_count, start=200)]
    spam_filter = teach(teach(teach(emptied(db), earlier), [bad], origin="bad"), later)
    spam_filter.undo(origin="bad")
    clean = teach(teach(Filter(":memory:"), earlier), later)
    assert scores(spam_filter) == scores(clean)
    assert [spam_filter.label_of(message) for message in POOL] == [clean.label_of(message) for message in POOL]


@pytest.mark.slow
@reusing_the_store
@given(histories, st.one_of(labelled, st.lists(labelled, max_size=12)))
def test_teaching_twice_changes_nothing(db, history, step):
    spam_filter = teach(emptied(db), [*history, step])
    before = scores(spam_filter), spam_filter.status().size
    assert (scores(teach(spam_filter, [step])), spam_filter.status().size) == before


def test_relabelling_moves_a_lesson(db):
    spam_filter = teach(Filter(db), [lessons(10)])
    assert spam_filter.learn(letter("ham", 0), "spam") == "relabelled"
    assert spam_filter.status()[1:3] == (11, 9)
    assert spam_filter.classify(letter("ham", 0)).verdict == "spam"
    assert spam_filter.forget(letter("ham", 0))
    assert spam_filter.label_of(letter("ham", 0)) is None


def test_a_lesson_can_be_changed_and_forgotten_by_its_key(db):
    spam_filter, twin, message = teach(Filter(db), [lessons(10)]), teach(Filter(":memory:"), [lessons(10)]), POOL[0]
    key = spam_filter.key_of(message)
    assert spam_filter.relabel(key, "spam") == twin.learn(message, "spam") == "relabelled"
    assert scores(spam_filter) == scores(twin)
    assert spam_filter.labels([key, bytes(16)]) == {key: "spam"}
    assert [batch[3:] for batch in spam_filter.batches()] == [(1, 0), (10, 10)]
    assert spam_filter.forget_keys([key]) == 1
    assert spam_filter.relabel(key, "ham") is None
    assert spam_filter.learn(Digest.unpack(spam_filter.digest(message).pack()), "ham") == "new"
    assert spam_filter.label_of(message) == "ham"


@pytest.mark.parametrize(("then", "now"), list(permutations([(), ["[EXT]"], ["[ext]", "[list]"]], 2)))
def test_subject_tags_do_not_change_identities(db, then, now):
    message = b"Subject: [EXT] [list] Lunch\n\nAt noon?"
    Filter(db, subject_tags=then).learn(message, "ham")
    later = Filter(db, subject_tags=now)
    assert later.learn_many([(message, "ham")]).known == 1
    assert later.learn(message, "spam") == "relabelled"
    assert later.totals()[:2] == (1, 0)
    assert later.forget(message)
    assert later.totals()[:2] == (0, 0)


def test_a_copy_that_lacks_the_tag_is_the_same_message(db):
    spam_filter, tagged, bare = Filter(db, subject_tags=["[EXT]"]), b"Subject: [EXT] Hi\n\nHo", b"Subject: Hi\n\nHo"
    assert spam_filter.learn_many([(tagged, "ham"), (bare, "ham")])[:2] == (1, 1)
    assert spam_filter.learn(bare, "spam") == "relabelled"
    assert spam_filter.label_of(tagged) == "spam"


@pytest.mark.slow
def test_lessons_keep_their_tokens_across_bundles(db):
    spam_filter, twin = Filter(db), Filter(":memory:")
    history = [lessons(490, length=5), *(lessons(35, start=start, length=5) for start in (500, 600))]
    teach(spam_filter, [*history, (letter("ham", 610, length=5), "spam"), lessons(1, start=900)[0]]).undo_last()
    assert scores(spam_filter) == scores(teach(twin, [*history, (letter("ham", 610, length=5), "spam")]))


def test_undo_by_time_by_origin_folder_and_of_the_last_batch(db):
    spam_filter = teach(Filter(db), [lessons(3)], origin="/mail/old")
    moment = datetime.now()
    teach(spam_filter, [lessons(2, start=10)], origin="/mail/new/a")
    teach(spam_filter, [lessons(1, start=20)], origin="/mail/newer")
    teach(spam_filter, [lessons(4, start=30)], origin="/other")
    assert spam_filter.undo_last() == 8
    assert spam_filter.undo(origin="/mail/new") == 4
    assert spam_filter.undo(since=moment) == 2
    assert spam_filter.undo(before=moment, origin="/other") == 0
    assert spam_filter.undo(before=moment) == 6


def test_a_follower_keeps_up_through_appends_snapshots_and_rebuilds(db):
    teacher, follower = (
        teach(
            Filter(db),
            [
                lessons(700, length=15),
                [(b"\n" + " ".join(map(str, range(n, n + 15000))).encode(), "ham") for n in (0, 20000)],
            ],
        ),
        Filter(db),
    )
    follower.load()
    steps = [lessons(1, start=1000)[0], lessons(TAIL_STEPS // 2 + 1, start=2000), lessons(90, start=3000)]
    for step in [*steps, (letter("ham", 0, length=15), "spam")]:
        expected = scores(teach(teacher, [step]))
        eventually(lambda expected=expected: scores(follower) == expected)
        # A fresh Filter reads only the pages that its first message needs.
        assert [Filter(db).classify(message).score for message in PROBES] == expected


@pytest.mark.slow
def test_many_processes_teaching_at_once_lose_nothing(db):
    script = (
        "import sys; from letters import *; from hamwise import Filter\n"
        "spam_filter = Filter(sys.argv[1])\n"
        "for message, label in lessons(5) + lessons(10, start=int(sys.argv[2])):\n"
        "    spam_filter.learn(message, label); spam_filter.classify(message)\n"
    )
    commands = ([sys.executable, "-c", script, db, str(100 * number)] for number in range(1, 7))
    teachers = [subprocess.Popen(command, cwd=ROOT / "tests", stderr=subprocess.PIPE) for command in commands]
    assert [(teacher.communicate()[1], teacher.returncode) for teacher in teachers] == [(b"", 0)] * 6
    spam_filter = Filter(db)
    assert spam_filter.status()[1:3] == (65, 65)
    incremental = scores(spam_filter)
    spam_filter.learn(letter("ham", 9999), "ham")
    spam_filter.undo_last()
    assert scores(spam_filter) == incremental


def test_one_filter_serves_many_threads(db):
    spam_filter = teach(Filter(db), [lessons(10)])

    def work(lesson):
        spam_filter.learn(*lesson)
        return spam_filter.classify(lesson[0]).verdict

    taught = lessons(60, start=100)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, taught)) == [label for _, label in taught]
    assert spam_filter.status()[1:3] == (70, 70)
    assert scores(spam_filter) == scores(Filter(db))


def test_old_lessons_age_out_under_the_cap_and_stay_known(db):
    spam_filter = Filter(db, max_megabytes=1)
    correction = letter("spam", 9999, length=300)
    spam_filter.learn(correction, "spam")
    for start in range(0, 200, 50):
        spam_filter.learn_many(lessons(50, start=start, length=300))
        assert spam_filter.status().size <= 1e6
    status = spam_filter.status()
    assert status.aged_out > 100
    assert status.spam + status.ham + status.aged_out == 401
    assert abs(status.spam - status.ham) < 10
    assert (status.file_size or 0) <= 1e6
    assert spam_filter.learn_many(lessons(50, length=300)).known == 100
    assert any(clue.token.startswith("w") and clue.spam == 1 for clue in spam_filter.explain(correction).clues)
    assert [spam_filter.classify(message).verdict for message in PROBES] == ["ham", "spam"] * 3
    before = scores(spam_filter)
    assert spam_filter.forget(letter("ham", 0, length=300))
    assert scores(spam_filter) == before


def test_users_start_from_the_shared_model_and_each_get_their_way(db):
    site = teach(Filter(db), [lessons(30)])
    shared = scores(site)
    issues = [
        letter("ham", 50 + number, body=f"garden weekend offer discount luxury bulletin {number}") for number in (1, 2)
    ]
    keen, weary = site.for_user("Keen"), site.for_user("../weary")
    assert scores(keen) == shared
    untaught = site.classify(issues[0])
    keen.learn(issues[0], "ham")
    weary.learn(issues[0], "spam")
    assert Filter(db, user="KEEN").classify(issues[0]).verdict == "ham"
    assert Filter(db, user="../weary").classify(issues[0]).verdict == "spam"
    assert keen.classify(issues[1]).score < site.classify(issues[1]).score < weary.classify(issues[1]).score
    assert site.classify(issues[0]) == site.for_user("third").classify(issues[0]) == untaught
    assert site.status().users == ["../weary", "keen"]
    assert weary.erase() == 1
    assert scores(weary) == shared
    assert site.status().users == ["keen"]


@pytest.mark.parametrize(("was", "wanted"), [("ham", "spam"), ("spam", "ham")])
def test_one_correction_outweighs_what_the_whole_site_taught(db, was, wanted):
    bulletins = [letter(was, 1).replace(b"\n\n", b"\n\nissue %d " % number) for number in range(42)]
    site = teach(Filter(db), [lessons(30), [(bulletin, was) for bulletin in bulletins[:40]]])
    user = site.for_user("contrary")
    user.learn(bulletins[40], wanted)
    assert [user.classify(bulletin).verdict for bulletin in bulletins[40:]] == [wanted, wanted]
    assert site.classify(bulletins[41]).verdict == was
