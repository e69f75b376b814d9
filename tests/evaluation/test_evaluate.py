"""Precision and recall, cross-validation, and the warning about sorted mail."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from letters import lessons
from sklearn.metrics import precision_recall_fscore_support
from support import hamwise

from hamwise import Filter
from hamwise.evaluation.confusion import Confusion
from hamwise.evaluation.corpus import is_sorted


@pytest.fixture
def index(tmp_path):
    def write(mail):
        for number, (message, _) in enumerate(mail):
            (tmp_path / str(number)).write_bytes(message)
        (tmp_path / "index").write_text("".join(f"{label} {number}\n" for number, (_, label) in enumerate(mail)))
        return tmp_path / "index"

    return write


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc?")), min_size=1))
def test_measures_agree_with_scikit_learn(pairs):
    confusion = Confusion(pairs, ["?"])
    true, answers = zip(*pairs, strict=True)
    *theirs, _ = precision_recall_fscore_support(true, answers, labels=confusion.classes, zero_division=0)
    for label, expected in zip(confusion.classes, zip(*theirs, strict=True), strict=True):
        assert confusion.quality(label) == pytest.approx(expected)
    assert confusion.average() == pytest.approx([column.mean() for column in theirs])
    assert sum(sum(row.values()) for row in confusion.as_json()["confusion"].values()) == len(pairs)


def test_many_classes_get_a_list_of_mistakes():
    matrix, _ = Confusion([(str(n), str(n)) for n in range(30)] + [("1", "2")] * 2 + [("3", "4")]).grids()
    assert matrix.rows == [["1", "2", "2"], ["3", "4", "1"]]


@pytest.mark.slow
def test_each_fold_is_judged_by_a_model_of_the_others(index, tmp_path):
    mail = lessons(9)
    arguments = ("--index", index(mail), "--folds", 3, "--method", "bernoulli", "--scores", tmp_path / "scores")
    report = json.loads(hamwise("evaluate", *arguments, "--json", "--report", tmp_path / "page").stdout)
    expected = []
    for place, (message, _) in enumerate(mail):
        others = Filter(":memory:").with_method("bernoulli")
        others.learn_many(lesson for at, lesson in enumerate(mail) if at // 2 % 3 != place // 2 % 3)
        expected.append(others.classify(message).score)
    assert [json.loads(line)["score"] for line in (tmp_path / "scores").read_text().splitlines()] == expected
    assert (report["folds"], report["recall"]) == (3, report["confusion"]["spam"]["spam"] / 9)
    assert report["recall"] == pytest.approx(1 - report["spam_missed"] / 100)
    page = (tmp_path / "page").read_text()
    assert "3-fold" in page and "Precision" in page and "Learning curve" not in page


def test_folds_that_cannot_be_made(index):
    assert b"at least 2" in hamwise("evaluate", "--index", index(lessons(3)), "--folds", 1, expect=2).stderr
    assert b"two spam" in hamwise("evaluate", "--index", index(lessons(2)[:3]), "--folds", 2, expect=1).stderr


@pytest.mark.slow
def test_a_sorted_index_gets_a_warning(index):
    mail = lessons(5)
    done = hamwise("evaluate", "--index", index(mail))
    assert done.stderr == b"" and b"Precision" in done.stdout and b"True \\ predicted" in done.stdout
    in_blocks = index(sorted(mail, key=lambda lesson: lesson[1]))
    assert b"sorted by class" in hamwise("evaluate", "--index", in_blocks).stderr
    assert hamwise("evaluate", "--index", in_blocks, "--folds", 2).stderr == b""


def test_what_counts_as_sorted():
    assert is_sorted(["ham"] * 300 + ["spam"] * 200 + ["ham"] * 50)
    assert not is_sorted((["ham"] * 20 + ["spam"] * 10) * 20)
    assert not is_sorted(["ham"] * 500 + ["spam"] + ["ham"] * 500)
