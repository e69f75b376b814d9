"""The classic methods against published values, other implementations and the documentation."""

import doctest
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from support import ROOT

from hamwise import Filter
from hamwise.classifiers.spam.regression import logistic
from hamwise.textbook import classic
from hamwise.textbook.classic import Counts

ESSAY = [0.99, 0.99, 0.99, 0.047225013, 0.047225013, 0.07347802, 0.08221981, 0.09019077, 0.09019077, 0.9075001]
ESSAY += [0.8921298, 0.12454646, 0.8568143, 0.14758544, 0.82347786]
WORDS = ["win", "cash", "now", "lunch", "today", "prize"]
word_sets = st.frozensets(st.sampled_from(WORDS))
classes = st.lists(word_sets, min_size=1, max_size=6)


def learned(spam, ham):
    """Marks make each text a lesson of its own without adding a word."""
    labelled = [(words, "spam") for words in spam] + [(words, "ham") for words in ham]
    spam_filter = Filter(":memory:")
    spam_filter.learn_many(
        (" ".join(sorted(words)) + "!" * marks, label) for marks, (words, label) in enumerate(labelled, 1)
    )
    return spam_filter


def combined(probabilities):
    return logistic(sum(classic.graham_combination(probabilities, [1] * len(probabilities))))


@pytest.mark.parametrize("page", ["guide/bayes.md", "reference/methods.md"])
def test_examples_in_the_documentation(page):
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest("".join(blocks), {}, page, "", 0)
    )
    assert attempted and not failed


def test_values_of_grahams_essay():
    assert round(combined([0.97, 0.99]), 4) == 0.9997
    assert round(combined(ESSAY), 4) == 0.9028
    assert combined([0.4, 0.8, *ESSAY, 0.2]) == pytest.approx(combined(ESSAY))


@pytest.mark.parametrize(
    ("ham", "spam", "expected"),
    [(0, 0, 0.4), (0, 4, 0.4), (2, 0, 0.4), (0, 5, 0.99), (3, 0, 0.01), (1, 3, 0.6), (80, 100, 0.5)],
)
def test_grahams_word_probability(ham, spam, expected):
    assert classic.graham_probability(Counts(ham, spam), Counts(100, 100)) == pytest.approx(expected)


def test_grahams_ties_do_not_follow_the_order_of_words():
    words = [Counts(0, 9)] * 10 + [Counts(9, 0)] * 10
    scores = [classic.graham(order, Counts(100, 100)).score for order in (words, words[::-1])]
    assert scores == pytest.approx([-5 * math.log(99)] * 2)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "peer"), [("bernoulli", BernoulliNB), ("multinomial", MultinomialNB)])
@given(classes, classes, word_sets, st.sampled_from(["laplace", "lidstone:0.1", "m-estimate:6"]))
def test_event_models_agree_with_scikit_learn(method, peer, spam, ham, message, smoothing):
    spam = [*spam, frozenset({"win"})]
    vocabulary = sorted(frozenset().union(*spam, *ham))
    rows = [[word in words for word in vocabulary] for words in (*spam, *ham, message)]
    spam_filter = learned(spam, ham)
    alpha = {"laplace": 1, "lidstone:0.1": 0.1}.get(smoothing, 6 / (2 if method == "bernoulli" else len(vocabulary)))
    for prior, class_prior in (("learned", None), ("equal", [0.5, 0.5]), (0.09, [0.91, 0.09])):
        theirs = peer(alpha=alpha, class_prior=class_prior).fit(rows[:-1], [1] * len(spam) + [0] * len(ham))
        ours = spam_filter.with_method(method, smoothing=smoothing, prior=prior).classify(" ".join(message))
        assert ours.probability == pytest.approx(theirs.predict_proba(rows[-1:])[0][1], abs=1e-9)


@pytest.mark.slow
@given(classes, classes, word_sets)
def test_no_smoothing_is_the_limit_of_less_and_less(spam, ham, message):
    spam_filter, text = learned(spam, ham), " ".join(message)
    limit, near = (
        spam_filter.with_method("bernoulli", smoothing=how).classify(text) for how in ("none", "lidstone:1e-14")
    )
    assert limit.probability == pytest.approx(near.probability, abs=1e-6)


def test_a_zero_outweighs_any_number_of_other_words():
    many = [f"word{letter}{other}" for letter in "abcdefghijklmnopqrstuvwxyz" for other in "abcdefghijklmnopqrstuvwxyz"]
    spam_filter = learned([many] * 30, [[*many, "lunch"]] + [[]] * 30)
    result = spam_filter.with_method("bernoulli", smoothing="none").classify(" ".join([*many, "lunch"]))
    assert result.verdict == "ham" and math.isfinite(result.score)


@given(st.floats(1e-3, 900), st.integers(1, 150))
def test_chi_square_tails_agree_with_scipy(statistic, half):
    expected = chi2.cdf(statistic, 2 * half), chi2.sf(statistic, 2 * half)
    tails = classic.log_chi_square_tails(statistic, 2 * half)
    assert tuple(map(math.exp, tails)) == pytest.approx(expected, rel=1e-9, abs=1e-290)


@pytest.mark.slow
@given(st.lists(st.builds(Counts, st.integers(0, 41), st.integers(0, 23)), max_size=20))
def test_fisher_agrees_with_robinsons_formula(words):
    shares = [(ham + spam, spam / 23 / (spam / 23 + ham / 41)) for ham, spam in words if ham + spam]
    used = [f for seen, share in shares if abs((f := (0.225 + seen * share) / (0.45 + seen)) - 0.5) >= 0.1]
    spammy = chi2.cdf(-2 * sum(math.log(1 - f) for f in used), 2 * len(used)) if used else 0
    hammy = chi2.cdf(-2 * sum(map(math.log, used)), 2 * len(used)) if used else 0
    score = classic.fisher(words, Counts(41, 23), classic.FISHER_SMOOTHING).score
    assert logistic(score) == pytest.approx((1 + spammy - hammy) / 2, abs=1e-9)


def test_fisher_still_ranks_where_its_probability_is_one():
    strong, stronger = (
        classic.fisher([Counts(0, seen)] * 500, Counts(9999, 9999), classic.FISHER_SMOOTHING).score
        for seen in (900, 9000)
    )
    assert 100 < strong < stronger < math.inf


@pytest.mark.slow
@given(classes, classes, word_sets)
def test_every_explanation_adds_up_to_a_finite_score(spam, ham, message):
    spam_filter, text = learned(spam, ham), " ".join([*sorted(message), "unseen"])
    smoothed = ("bernoulli", "multinomial", "fisher")
    views = [spam_filter.with_method(name, smoothing=how) for name in smoothed for how in (None, "none")]
    for view in (*views, spam_filter.with_method("graham"), spam_filter.with_method("keywords", keywords=["win cash"])):
        result, baseline, clues, _ = view.explain(text)
        assert math.isfinite(result.score) and result == view.classify(text)
        assert baseline + sum(clue.contribution for clue in clues) == pytest.approx(result.score, abs=1e-9)
        assert {clue.token for clue in clues} <= {*message, "unseen"}
