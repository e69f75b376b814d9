"""Agreement with scikit-learn's four models, and the estimator's manners."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from hamwise.sklearn import NaiveBayesClassifier

TEXTS = ["win cash now now", "lunch at noon", "cash prize", "see you at lunch", "win prize", "noon is fine"]
LABELS = ["spam", "ham"] * 3


@pytest.mark.parametrize("priors", [None, [0.2, 0.7, 0.1]])
@pytest.mark.parametrize("alpha", [1.0, 0.25])
@pytest.mark.parametrize(
    ("kind", "peer"),
    [("bernoulli", BernoulliNB), ("multinomial", MultinomialNB), ("category", CategoricalNB), ("number", GaussianNB)],
)
def test_probabilities_match(kind, peer, alpha, priors):
    random = np.random.default_rng(5)
    y = random.integers(3, size=200)
    X = random.binomial(3, random.uniform(0.2, 0.6, size=(3, 8))[y])
    if kind == "number":
        X, theirs = X + random.normal(size=X.shape), peer(priors=priors, var_smoothing=0)
    else:
        theirs = peer(alpha=alpha, class_prior=priors)
    given = dict(enumerate(priors)) if priors else "learned"
    ours = NaiveBayesClassifier(kind, smoothing=f"lidstone:{alpha}", priors=given)
    expected = theirs.fit(X[:150], y[:150]).predict_proba(X[150:])
    assert np.abs(ours.fit(X[:150], y[:150]).predict_proba(X[150:]) - expected).max() < 1e-9


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator():
    statuses = [check["status"] for check in check_estimator(NaiveBayesClassifier())]
    assert statuses.count("passed") > 40
    assert "failed" not in statuses


@pytest.mark.parametrize(("kind", "peer"), [("bernoulli", BernoulliNB), ("multinomial", MultinomialNB)])
def test_text_raw_and_in_a_pipeline(kind, peer):
    new = ["cash at noon noon", "unheard of"]
    expected = make_pipeline(CountVectorizer(), peer()).fit(TEXTS, LABELS).predict_proba(new)
    piped = make_pipeline(CountVectorizer(), NaiveBayesClassifier(kind)).fit(TEXTS, LABELS)
    raw = NaiveBayesClassifier([kind]).fit([[text] for text in TEXTS], LABELS)
    assert np.abs(piped.predict_proba(new) - expected).max() < 1e-9
    assert np.abs(raw.predict_proba([[text] for text in new]) - expected).max() < 1e-9


def test_mixed_columns_in_a_grid_search():
    X = [["red", 1.0], ["green", 5], ["red", 1.2], ["green", None], [None, 0.9], ["green", 5.5]] * 2
    search = GridSearchCV(NaiveBayesClassifier(["category", "number"]), {"smoothing": ["laplace", "none"]}, cv=2)
    assert search.fit(X, LABELS * 2).predict([["red", np.nan], ["blue", 5.2]]).tolist() == ["spam", "ham"]


def test_the_core_needs_no_numpy():
    code = "import sys, hamwise.textbook.naive_bayes; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
