"""The classic methods on a Filter's lessons, and from the command line."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import hamwise

from hamwise import Filter, InputError
from hamwise.classifiers.classic.vocabulary import Vocabulary

LESSONS = [(f"win cash prize{'!' * marks}", "spam") for marks in range(1, 7)]
LESSONS += [(f"lunch at noon{'?' * marks}", "ham") for marks in range(1, 7)]
texts = st.lists(st.sampled_from(["win", "cash", "lunch", "new", "other"]), max_size=3).map(" ".join)


@pytest.fixture
def db(tmp_path):
    with Filter(tmp_path / "model.db") as spam_filter:
        spam_filter.learn_many(LESSONS)
    return tmp_path / "model.db"


@pytest.mark.slow
@given(
    st.lists(st.tuples(texts, st.sampled_from(["spam", "ham", "forget"]), st.sampled_from([None, "ann"])), max_size=8)
)
def test_a_kept_bernoulli_follows_lessons_exactly(steps):
    shared = Filter(":memory:")
    shared.learn_many(LESSONS)
    kept = shared.with_method("bernoulli")
    for text, action, user in steps:
        shared.for_user(user).forget(text) if action == "forget" else shared.for_user(user).learn(text, action)
        for reader in (None, "ann"):
            fresh = shared.for_user(reader).with_method("bernoulli")
            assert kept.for_user(reader).classify("win lunch new") == fresh.classify("win lunch new")


def test_bernoulli_does_not_go_through_the_vocabulary_for_each_lesson(db):
    surveys = []

    def count_surveys(frame, event, _):
        if event == "call" and frame.f_code is Vocabulary.scan.__code__:
            surveys.append(event)

    with Filter(db) as teacher, Filter(db).with_method("bernoulli") as reader:
        teacher.learn_many((f"text {number}", ("spam", "ham")[number % 2]) for number in range(400))
        sys.setprofile(count_surveys)
        try:
            for number in range(20):
                (teacher, reader)[number % 2].learn_many([(f"fresh{number} cash", "spam")])
                result = reader.classify("fresh3 cash")
        finally:
            sys.setprofile(None)
        assert len(surveys) == 1
        assert result == teacher.with_method("bernoulli").classify("fresh3 cash")


def test_threads_classify_while_others_learn(db):
    with Filter(db).with_method("bernoulli") as view, ThreadPoolExecutor(4) as pool:

        def work(number):
            view.learn_many([(f"win cash item{number}", "spam")])
            return view.classify("win cash prize").verdict

        assert set(pool.map(work, range(40))) == {"spam"}
        assert view.classify("win item3") == view.with_method("bernoulli").classify("win item3")


@pytest.mark.parametrize("method", ["bernoulli", "multinomial", "graham", "fisher"])
def test_a_users_counts_are_added_to_the_shared_ones(db, method):
    own = [("cash for lunch", "ham"), ("win a holiday", "spam")]
    together = Filter(":memory:")
    together.learn_many(LESSONS + own)
    with Filter(db, user="ann") as ann:
        ann.learn_many(own)
    with Filter(db, user="ann") as ann:
        assert ann.with_method(method).explain("cash holiday") == together.with_method(method).explain("cash holiday")


def test_only_the_words_of_subject_and_body_count(db):
    with Filter(db).with_method("bernoulli") as view:
        mail = view.classify(b"From: lunch@noon.invalid\nSubject: WIN\n\nCash, cash!\n")
        assert mail.score == view.classify("win cash").score


def test_grahams_line_is_his_own_unless_one_is_given(db):
    def verdict(text, **cutoffs):
        with Filter(db, **cutoffs) as spam_filter:
            return spam_filter.with_method("graham").classify(text).verdict

    assert verdict("win unseen") == "spam"  # 0.985
    assert verdict("unseen") == "ham"  # 0.4
    assert verdict("win unseen", spam_cutoff=0.99) == "ham"
    assert verdict("unseen", spam_cutoff=0.01) == "spam"
    assert verdict("unseen", ham_cutoff=0.2) == "unsure"


def test_only_keywords_judges_without_lessons():
    empty = Filter(":memory:", spam_cutoff=0.999)
    rule = empty.with_method("keywords", keywords=["Free", "free", "act now", "winner"], min_keywords=2)
    verdicts = [rule.classify(text).verdict for text in ("FREE free act", "free: act now", "")]
    assert verdicts == ["ham", "spam", "ham"]
    for method in ("bernoulli", "graham", "fisher"):
        assert empty.with_method(method).explain("free").result == empty.classify("free")


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("bayes", {}, "no method"),
        ("graham", {"smoothing": "none"}, "does not apply"),
        ("bernoulli", {"prior": 1}, "below 1"),
        ("bernoulli", {"prior": float("nan")}, "below 1"),
        ("fisher", {"smoothing": "lidstone"}, "lidstone:ALPHA"),
        ("keywords", {}, "needs a list"),
        ("keywords", {"keywords": ["$$$"]}, "letter or digit"),
        ("keywords", {"keywords": ["free"], "min_keywords": 2}, "1 to 1"),
    ],
)
def test_bad_options_are_refused(method, options, cause):
    with pytest.raises(InputError, match=cause):
        Filter(":memory:").with_method(method, **options)


@pytest.mark.slow
def test_commands_give_the_librarys_answer(db):
    options = ("--db", db, "--text", "win at noon", "--json", "--method", "bernoulli", "--prior", "900/10000")
    with Filter(db) as spam_filter:
        expected = spam_filter.with_method("bernoulli", prior=0.09).classify("win at noon").score
    assert [json.loads(hamwise(name, *options).stdout)["score"] for name in ("classify", "explain")] == [expected] * 2


@pytest.mark.slow
@pytest.mark.parametrize("method", ["bernoulli", "multinomial", "fisher"])
def test_zero_against_zero_is_explained(db, method):
    options = ("--db", db, "--text", "win cash at noon", "--method", method, "--smoothing", "none")
    assert b"0 against 0" in hamwise("classify", *options).stderr
    assert b"0 against 0" in hamwise("explain", *options).stdout


def test_keywords_from_a_file(tmp_path):
    (tmp_path / "list").write_text("\ufeff# prizes\r\nwinner\r\nprize\r\n")
    options = ("--method", "keywords", "--keywords", tmp_path / "list", "--min-keywords", 2)
    lines = hamwise("classify", "--text", "Prize winner", "--text", "prizes, winner", *options).stdout.splitlines()
    assert [line.split()[0] for line in lines] == [b"spam", b"ham"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["--prior", "equal"], b"--method bernoulli"),
        (["--method", "keywords"], b"--keywords"),
        (["--method", "graham,fisher"], b"evaluate"),
        (["--method", "bayes"], b"bernoulli, graham"),
    ],
)
def test_a_mistaken_option_gets_one_line(options, cure):
    (line,) = hamwise("classify", "--text", "hello", *options, expect=2).stderr.splitlines()
    assert cure in line
