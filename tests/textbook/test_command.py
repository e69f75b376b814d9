"""`hamwise table`, run as a user runs it."""

import json
import re

import pytest
from support import ROOT, hamwise

from hamwise.textbook.naive_bayes import NaiveBayes
from hamwise.textbook.tables.dataset import Dataset
from hamwise.textbook.tables.table import read_table
from hamwise.textbook.tables.validation import cross_validate

FRUIT = ROOT / "examples" / "fruit.csv"
MANUAL = (ROOT / "docs/reference/tables.md").read_text()
COLOURS = "colour,shape,fruit\nred,round,apple\nred,round,apple\ngreen,round,apple\nyellow,long,pear\n"


@pytest.fixture
def predict(tmp_path):
    def run(new, *options, known=COLOURS, expect=0):
        (tmp_path / "known.csv").write_text(known)
        (tmp_path / "new.csv").write_text(new)
        files = (tmp_path / "known.csv", "--predict", tmp_path / "new.csv")
        return hamwise("table", *files, "--label", "fruit", *options, expect=expect)

    return run


@pytest.mark.slow
def test_the_manual_shows_the_real_report():
    assert hamwise("table", FRUIT, "--label", "Fruit").stdout.decode() in MANUAL


@pytest.mark.slow
def test_the_manual_shows_what_is_really_learned():
    shown = hamwise("table", FRUIT, "--label", "fruit", "--show").stdout.decode()
    assert re.search(r"--show\n\n```\n(.*?)\.\.\.\n```", MANUAL, re.DOTALL)[1] in shown
    learned = json.loads(hamwise("table", FRUIT, "--label", "fruit", "--show", "--json").stdout)
    assert f"{learned['columns']['weight']['normals']['pear']['variance']:.6g}" in shown


def test_the_manual_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(example, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", example)


def test_json_report_and_chosen_types():
    options = ("--type", "Notes=bernoulli", "--type", "2=ignore", "--folds", "100", "--json")
    report = json.loads(hamwise("table", FRUIT, "--label", "5", *options).stdout)
    assert report["columns"] == {"colour": "category", "weight": "number", "notes": "bernoulli"}
    assert report["folds"] == report["rows"] == 24
    assert [sum(guesses.values()) for guesses in report["confusion"].values()] == [8, 8, 8]
    assert report["classes"]["pear"]["recall"] == report["confusion"]["pear"]["pear"] / 8


def test_cross_validation_equals_training_without_the_row():
    data = Dataset(read_table(FRUIT), "fruit", {})
    lessons = sorted(zip(data.rows, data.labels, strict=True), key=lambda lesson: lesson[1])

    def trained(lessons):
        model = NaiveBayes(data.kinds)
        for lesson in lessons:
            model.learn(*lesson)
        return model

    expected = [
        (label, trained(lessons[:n] + lessons[n + 1 :]).classify(row)) for n, (row, label) in enumerate(lessons)
    ]
    assert list(cross_validate(trained(lessons), data.rows, data.labels, 24)) == expected


@pytest.mark.parametrize(
    ("options", "apple"),
    [([], 6 / 7), (["--priors", "Apple=1,pear=2"], 1 / 2), (["--smoothing", "none"], 1)],
)
def test_predict_json(predict, options, apple):
    done = predict("colour\nred\n", "--json", *options)
    assert json.loads(done.stdout)["probabilities"] == pytest.approx({"apple": apple, "pear": 1 - apple})
    assert b"no column 'shape'" in done.stderr


def test_predict_csv_keeps_the_delimiter(predict):
    written = predict("colour;shape;note\nred;;=A1\n").stdout
    assert written == b"colour;shape;note;predicted fruit;probability\nred;;'=A1;apple;0,8571\n"


def test_zero_against_zero(predict):
    arguments = ("red,long\n", "--smoothing", "none")
    assert b"line 1: 0 against 0" in predict(*arguments).stderr
    assert b"0 against 0" in predict(*arguments, "--explain").stdout
    line = json.loads(predict(*arguments, "--explain", "--json").stdout, parse_constant=pytest.fail)
    assert line["clues"][1]["log_likelihoods"]["pear"] is None
    assert sum(line["probabilities"].values()) == pytest.approx(1)


@pytest.mark.parametrize("options", [[], ["--explain"], ["--json"]])
def test_escape_codes_do_not_reach_the_terminal(predict, options):
    known = COLOURS.replace("apple", "\x1b[2Japple").replace("shape", "\x1b[1mshape")
    done = predict("colour\nred\n\x1b[31mblue\n", *options, known=known)
    assert b"apple" in done.stdout
    assert b"\x1b" not in done.stdout + done.stderr


def test_a_bad_row_means_no_output(predict):
    done = predict("weight\n5\nheavy\n", known="weight,fruit\n5,apple\n9,pear\n", expect=1)
    assert (done.stdout, done.stderr.count(b"\n")) == (b"", 1)
    assert b"line 3, column 'weight'" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--folds", "1"], 2, b"at least 2"),
        (["--show", "--report", "page.html"], 2, b"goes with cross-validation"),
        (["--report", FRUIT], 1, b"overwritten"),
        (["--explain"], 2, b"needs --predict"),
        (["--type", "weight=heavy"], 2, b"COLUMN=TYPE"),
        (["--smoothing", "lots"], 2, b"laplace"),
        (["--priors", "apple=1"], 1, b"no weight for the class 'orange'"),
        (["--priors", "plum=1"], 1, b"no class 'plum'"),
        (["--type", "colour=number"], 1, b"not a number"),
        (["--encoding", "klingon"], 1, b"not a known encoding"),
        (["--predict", "absent.csv"], 1, b"No such file"),
    ],
)
def test_bad_options(options, status, message):
    done = hamwise("table", FRUIT, "--label", "fruit", *options, expect=status)
    assert message in done.stderr
    assert done.stderr.count(b"\n") == 1
