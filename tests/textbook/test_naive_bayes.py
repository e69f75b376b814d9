"""Hand-worked arithmetic, exact forgetting, bad input and the saved format."""

import doctest
import json
import math
import pickle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.errors import InputError
from hamwise.textbook import events, naive_bayes
from hamwise.textbook.naive_bayes import NaiveBayes
from hamwise.textbook.smoothing import Smoothing, posterior, prior_likelihoods
from hamwise.textbook.words import words

SAVED = Path(__file__).with_name("model-v1.json")
MIXED = {"colour": "category", "weight": "number", "taste": "multinomial", "skin": "bernoulli"}
FRUIT = [
    ({"colour": "red", "weight": 1, "taste": "sweet sweet", "skin": "smooth"}, "apple"),
    ({"colour": "green", "weight": 3, "taste": "tart", "skin": "smooth waxy"}, "apple"),
    ({"colour": "green", "weight": 2, "taste": "sweet", "skin": "rough"}, "pear"),
    ({"colour": "green", "weight": 6, "taste": "soft", "skin": "smooth"}, "pear"),
]
COLOURS = [({"colour": colour}, "apple") for colour in ("red", "red", "green")] + [({"colour": "yellow"}, "pear")]


def trained(columns, lessons, **settings):
    model = NaiveBayes(columns, **settings)
    for row, label in lessons:
        model.learn(row, label)
    return model


def apple(model, **row):
    return model.classify(row).probabilities["apple"]


def test_docstring_example():
    assert doctest.testmod(naive_bayes) == (0, 4)


@pytest.mark.parametrize(
    ("settings", "for_apple", "for_pear"),
    [
        ({}, 3 / 4 * 3 / 6, 1 / 4 * 1 / 4),
        ({"priors": "equal"}, 3 / 6, 1 / 4),
        ({"priors": {"apple": 900, "pear": 9100}}, 0.09 * 3 / 6, 0.91 * 1 / 4),
        ({"smoothing": "lidstone:0.5"}, 3 / 4 * 2.5 / 4.5, 1 / 4 * 0.5 / 2.5),
        ({"smoothing": "m-estimate:6"}, 3 / 4 * 4 / 9, 1 / 4 * 2 / 7),
        ({"smoothing": "none"}, 3 / 4 * 2 / 3, 0),
    ],
)
def test_categories_by_hand(settings, for_apple, for_pear):
    model = trained({"colour": "category"}, COLOURS, **settings)
    assert apple(model, colour="red") == pytest.approx(for_apple / (for_apple + for_pear), abs=1e-12)


@pytest.mark.parametrize("make", [lambda: trained(MIXED, FRUIT), lambda: NaiveBayes.load(SAVED)], ids=["new", "saved"])
def test_mixed_row_by_hand(make):
    row = {"colour": "green", "weight": 2, "taste": "Sweet, sweet and soft", "skin": "smooth"}
    root = math.sqrt(math.tau)
    for_apple = [1 / 2, 2 / 4, 1 / root, (3 / 6) ** 2 * 1 / 6, 3 / 4 * 2 / 4 * 3 / 4]
    for_pear = [1 / 2, 3 / 4, math.exp(-1 / 2) / (2 * root), (2 / 5) ** 2 * 2 / 5, 2 / 4 * 3 / 4 * 2 / 4]
    model = make()
    clues = model.explain(row)
    assert [clue.column for clue in clues] == [None, *MIXED]
    assert [math.exp(clue.log_likelihoods["apple"]) for clue in clues] == pytest.approx(for_apple)
    assert [math.exp(clue.log_likelihoods["pear"]) for clue in clues] == pytest.approx(for_pear)
    assert clues[3].note.startswith("1 of 3 words never seen")
    assert apple(model, **row) == pytest.approx(1 / (1 + math.prod(for_pear) / math.prod(for_apple)), abs=1e-12)


@pytest.mark.parametrize("cell", [None, math.nan, "", "purple"])
def test_missing_and_unseen_leave_the_prior(cell):
    assert apple(trained({"colour": "category"}, COLOURS), colour=cell) == pytest.approx(3 / 4)


def test_constant_column_says_nothing():
    model = trained({"x": "number"}, [({"x": 0.1}, label) for _, label in COLOURS])
    assert apple(model, x=1e9) == pytest.approx(3 / 4)
    assert "do not vary" in model.explain({"x": 1})[1].note


def normal(x, mean, variance):
    return math.exp(-((x - mean) ** 2) / (2 * variance)) / math.sqrt(math.tau * variance)


def test_a_constant_class_is_smoothed_by_hand():
    lessons = [({"x": 0}, "apple")] * 3 + [({"x": 2}, "pear"), ({"x": 3}, "pear")]  # mean 1, variance 1.6
    clue = trained({"x": "number"}, lessons).explain({"x": 2})[1]
    expected = {"apple": 3 / 4 * normal(2, 0, 1.6 / 4) + 1 / 4 * normal(2, 1, 1.6), "pear": normal(2, 2.5, 0.25)}
    assert {label: math.exp(log) for label, log in clue.log_likelihoods.items()} == pytest.approx(expected)
    assert "hardly varies in 'apple'" in clue.note
    assert apple(trained({"x": "number"}, lessons, smoothing="none"), x=0.01) == 0


@pytest.mark.parametrize("rows", [5, 50, 2000])
@pytest.mark.parametrize("wobble", [0, 1e-3])
def test_a_constant_column_does_not_overrule_the_others(rows, wobble):
    lessons = [({"size": n % 3, "flag": wobble * (n % 2)}, "apple") for n in range(rows)]
    lessons += [({"size": 5 + n % 3, "flag": n % 2}, "pear") for n in range(rows)]
    assert apple(trained({"size": "number", "flag": "number"}, lessons), size=1, flag=1) > 0.99


def test_description_by_hand():
    learned = trained(MIXED, FRUIT).describe(most_words=1)
    colour, weight, taste, skin = learned.columns.values()
    assert learned.priors == pytest.approx({"apple": 1 / 2, "pear": 1 / 2})
    assert colour.likelihoods["red"] == pytest.approx({"apple": 2 / 4, "pear": 1 / 4})
    assert [(one.mean, one.variance) for one in weight.normals.values()] == [(2, 1), (4, 4)]
    (soft,), (rough,) = taste.telling["pear"], skin.telling["pear"]
    assert (soft.word, rough.word) == ("soft", "rough")
    assert (soft.likelihood, soft.elsewhere) == pytest.approx((2 / 5, 1 / 6))
    assert (rough.likelihood, rough.elsewhere) == pytest.approx((2 / 4, 1 / 4))


def test_a_pickle_of_the_first_release_predicts_and_learns():
    model, fresh = pickle.loads(SAVED.with_suffix(".pickle").read_bytes()), trained(MIXED, FRUIT)
    assert model.classify(FRUIT[1][0]) == fresh.classify(FRUIT[1][0])
    for one in (model, fresh):
        one.learn(*FRUIT[2])
    assert model.describe() == fresh.describe()


def test_class_without_numbers_borrows_the_column():
    model = trained({"x": "number"}, [({"x": 1}, "apple"), ({"x": 3}, "apple")])
    assert apple(model, x=7) == 1
    model.learn({}, "pear")
    assert apple(model, x=7) == pytest.approx(2 / 3)


def test_zero_against_zero_is_explained_and_is_the_limit_of_smoothing():
    row = {"colour": "red", "taste": "soft"}
    prediction = trained(MIXED, FRUIT, smoothing="none").classify(row)
    assert prediction.note.startswith("0 against 0")
    assert prediction.probabilities == pytest.approx(
        trained(MIXED, FRUIT, smoothing="lidstone:1e-12").classify(row).probabilities
    )


def test_bernoulli_from_counts_kept_elsewhere():
    counts = {"spam": {"win": 2, "now": 1}, "ham": {"now": 1, "lunch": 1}}
    documents, none = {"spam": 2, "ham": 3}, Smoothing.parse("none")
    likelihoods = {}
    for label, in_class in counts.items():
        absent = events.bernoulli_all_absent(events.CountHistogram(in_class.values()), 3, documents[label], none)
        likelihoods[label] = events.bernoulli([in_class.get("win", 0)], absent, documents[label], none)
    assert likelihoods["spam"].true_log == pytest.approx(math.log(1 * 1 / 2 * 1))
    assert posterior(likelihoods) == {"spam": 1, "ham": 0}
    assert posterior(prior_likelihoods({"spam": 900, "ham": 9100}, "learned"))["spam"] == pytest.approx(0.09)


def test_bernoulli_work_does_not_follow_the_vocabulary(monkeypatch):
    model = trained({"text": "bernoulli"}, [({"text": f"common w{n}"}, "ab"[n % 2]) for n in range(2000)])
    calls, real = [], Smoothing.likelihood
    monkeypatch.setattr(Smoothing, "likelihood", lambda *arguments: calls.append(1) or real(*arguments))
    model.learn({"text": "fresh"}, "a")
    model.classify({"text": "common w7"})
    assert 0 < len(calls) < 20


texts = st.lists(st.sampled_from("abcde"), max_size=4).map(" ".join)
cells = {"colour": st.sampled_from("rgb"), "weight": st.floats(-1e150, 1e150), "taste": texts, "skin": texts}
rows = st.fixed_dictionaries({}, optional=cells)
lessons = st.lists(st.tuples(rows, st.sampled_from("xyz")), min_size=1, max_size=6)


@pytest.mark.slow
@given(lessons, lessons, rows, st.sampled_from(["laplace", "none", "m-estimate:2"]))
def test_forgetting_is_exact(kept, dropped, row, smoothing):
    model = trained(MIXED, dropped + kept, smoothing=smoothing)
    assert sum(model.classify(row).probabilities.values()) == pytest.approx(1)
    for lesson in dropped:
        model.forget(*lesson)
    fresh = trained(MIXED, kept, smoothing=smoothing)
    assert model.classify(row) == fresh.classify(row)
    assert model.explain(row) == fresh.explain(row)
    assert model.describe() == fresh.describe()


@pytest.mark.parametrize(
    ("action", "change", "label", "message"),
    [
        ("forget", {}, "plum", "nothing has been learned as 'plum'"),
        ("forget", {"colour": "blue"}, "apple", "had this 'colour'"),
        ("forget", {"colour": None}, "apple", "had this 'colour'"),
        ("forget", {"weight": 2}, "apple", "had this 'weight'"),
        ("forget", {"taste": "tart tart"}, "apple", "had this 'taste'"),
        ("forget", {"skin": "waxy"}, "apple", "had this 'skin'"),
        ("learn", {"weight": "heavy"}, "apple", "takes a number"),
        ("learn", {"weight": math.inf}, "apple", "takes a number"),
        ("learn", {"weight": 10**400}, "apple", "takes a number"),
        ("learn", {"skin": {"waxy": 0.5}}, "apple", "whole counts"),
        ("learn", {"color": "red"}, "apple", "no column 'color'"),
        ("learn", {}, 3, "non-empty string"),
    ],
)
def test_refusal_changes_nothing(tmp_path, action, change, label, message):
    model = trained(MIXED, FRUIT)
    with pytest.raises(InputError, match=message):
        getattr(model, action)(FRUIT[0][0] | change, label)
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == SAVED.read_text()
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    "settings",
    [{"smoothing": text} for text in ("lidstone", "lidstone:-1", "m-estimate:nan", "laplace:2", None)]
    + [{"priors": priors} for priors in ("uniform", {}, {"a": 0}, {"a": math.nan}, {"a": "1"})],
)
def test_bad_settings(settings):
    with pytest.raises(InputError, match=r"smoothing|prior"):
        NaiveBayes(MIXED, **settings)


def test_untrained_model_says_so():
    with pytest.raises(InputError, match="nothing has been learned"):
        NaiveBayes(MIXED).classify({})


@pytest.mark.slow
@given(lessons, rows)
def test_saving_loses_nothing(tmp_path_factory, taught, row):
    model, path = trained(MIXED, taught), tmp_path_factory.getbasetemp() / "any.json"
    model.save(path)
    assert NaiveBayes.load(path).explain(row) == model.explain(row)


def test_loaded_model_forgets():
    model = NaiveBayes.load(SAVED)
    model.forget(*FRUIT[3])
    assert model.classify(FRUIT[2][0]) == trained(MIXED, FRUIT[:3]).classify(FRUIT[2][0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "upgrade"),
        ('"format"', '"other"', "did not write"),
        ('"priors"', '"other"', "lacks 'priors'"),
        ('"red": 1', '"red": 2', "do not add up"),
        ('"waxy": 1', '"waxy": 9', "possible count"),
        ('"apple": 2', '"apple": 1', "possible count"),
        ('"sum": "4"', '"sum": "400"', "no numbers"),
        ('"sum": "4"', '"sum": "1/0"', "cannot load"),
        ("{", "", "cannot load"),
    ],
)
def test_damaged_model(tmp_path, old, new, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(SAVED.read_text())).replace(old, new))
    with pytest.raises(InputError, match=message):
        NaiveBayes.load(tmp_path / "model.json")


def test_words():
    assert words("Cafe\u0301, ＷＩＮ 50! हिन्दी 苹果") == ["café", "win", "50", "हिन्दी", "苹", "果"]
