import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise import Clue, Filter, Result
from hamwise.classifiers.spam.regression import logistic
from hamwise.evaluation import curves
from hamwise.evaluation.replay import Scored
from hamwise.filter import engine_of

scores = st.lists(st.floats(-800, 800), min_size=1, max_size=30)


def scored(ham, spam):
    labelled = [("ham", score) for score in ham] + [("spam", score) for score in spam]
    return [Scored("", label, Result("unsure", logistic(score), score)) for label, score in labelled]


def test_trade_off_has_a_point_for_each_cutoff():
    assert curves.trade_off(scored([-2, 1], [1, 3])) == [(1, 0), (0.5, 0), (0, 0.5), (0, 1)]


def test_learning_curve_measures_each_stretch_alone():
    rows = scored([1], [-1]) * 10 + scored([0], [0]) * 10 + scored([-1], [1]) * 20
    assert curves.learning_curve(rows) == [(20, 100), (40, 50), (80, 0)]


def test_worst_mistakes_come_first():
    rows = scored([-5, 1, 7, 3], [4, -2])
    assert (curves.worst_mistakes(rows, "ham", 2), curves.worst_mistakes(rows, "spam", 2)) == ([2, 3], [5])


def test_suggested_cutoff_is_short_and_rounded_towards_safety():
    assert curves.suggest_cutoff(scored([-3, 0, 5, 9], [4, 6]), 25) == (25, 0.99331, 25, 50)


@given(scores, scores, st.floats(0, 99))
def test_suggested_cutoff_keeps_within_the_loss(ham, spam, loss):
    cutoff = curves.suggest_cutoff(scored(ham, spam), loss).spam_cutoff
    assert 0 <= cutoff <= 1
    assert sum(logistic(score) > cutoff for score in ham) <= loss * len(ham) / 100


def test_shading_marks_every_occurrence_and_halves_a_pair():
    clues = [Clue("cash", 1, 0, 2.0), Clue("win cash", 1, 0, 1.0), Clue("кофе", 0, 1, -1.0)]
    (body,) = [
        passage
        for passage in engine_of(Filter(":memory:")).highlight("Win cash, кофе or CASH", clues)
        if not passage.name
    ]
    assert [text for text, value in body.stretches if value] == ["Win", "cash", "кофе", "CASH"]
    assert [value for _, value in body.stretches if value] == pytest.approx([0.5, 2.5, -1, 2])
