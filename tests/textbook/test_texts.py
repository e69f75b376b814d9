"""Short texts from tables. All the texts are model-written."""

import json

import pytest
from support import hamwise

from hamwise import Filter, InputError
from hamwise.textbook.tables.delimited import Dialect
from hamwise.textbook.tables.texts import read_labelled_texts, read_texts

ROWS = [("spam", "Win cash now"), ("ham", "Lunch at noon?"), ("ham", "See you there"), ("spam", "Claim your prize")]


def written(row, head="", meanings=None):
    return head + "".join(
        row.format(label=(meanings or {}).get(label, label), text=text) + "\n" for label, text in ROWS
    )


@pytest.fixture
def file(tmp_path):
    def write(content, name="texts.csv"):
        (tmp_path / name).write_text(content)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (written("{label}\t{text}"), {}),
        (written("{text},{label}", meanings={"spam": "SPAM", "ham": "Not spam"}), {}),
        (written("{label};{text}", "\ufeffCategory;Message\n\n"), {}),
        (written("{label},{text},,", "v1,v2,,\n"), {}),
        (written("{text};{label}", "Meine Texte;\nNachricht;Klasse\n"), {}),
        (written("{label},{text}", "My texts,\n"), {}),
        (written("{label},{text}", "label,text\n,not labelled yet\n"), {}),
        (written("7,Al,{text},{label}", "id,who,said,verdict\n"), {}),
        (written("{text},{label}", "text,spam\n", {"spam": "1", "ham": "0"}), {"spam_value": "1"}),
        (written("{text};{label}", "Not known yet;NaN\n", {"spam": "1,0", "ham": "0,0"}), {"spam_value": "1"}),
        (written("{label},{text}", meanings={"spam": "Junk", "ham": "fine"}), {"spam_value": "junk"}),
        (written("spam,{label},{text},some more words", "a,b,c,d\n"), {"label_column": "B", "text_column": "3"}),
    ],
)
def test_labelled_tables_as_people_have_them(file, content, options):
    texts, labels = read_labelled_texts(file(content), Dialect(), **options)
    assert list(zip(labels, (text for _, text in texts.sourced()), strict=True)) == ROWS


def test_a_first_text_that_looks_like_a_name_is_kept(file):
    path = file(written("{label},{text}", "ham,Message\n"))
    assert read_labelled_texts(path, Dialect())[0].sourced()[0] == (f"{path}:1", "Message")
    assert read_texts(path, Dialect()).sourced()[0] == (f"{path}:1", "Message")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (written("{label},{text}", meanings={"spam": "1", "ham": "0"}), "--spam-value"),
        (written("{label},{text}") + "spma,Buy it\n", "line 5 has the label 'spma'"),
        (written("{label},ham,{text}"), "--label-column"),
        (written("{label},{text},{text}"), "--text-column"),
        (written("{text}"), "one column"),
    ],
)
def test_doubt_names_the_cause(file, content, cause):
    with pytest.raises(InputError, match=cause):
        read_labelled_texts(file(content), Dialect())


@pytest.mark.parametrize(
    "content",
    [written("{text}"), written("{text}", "Comment\n"), written("4,{text}", "id,said\n"), written("{label}\t{text}")],
)
def test_unlabelled_tables(file, content):
    assert [text for _, text in read_texts(file(content), Dialect()).sourced()] == [text for _, text in ROWS]


def test_a_misspelt_spam_value_does_not_make_everything_ham(file):
    with pytest.raises(InputError, match="check --spam-value"):
        read_labelled_texts(file(written("{label},{text}")), Dialect(), label_column="1", spam_value="spma")


def test_a_word_among_numbered_labels_is_refused(file):
    path = file(written("{label},{text}", meanings={"spam": "1", "ham": "0"}) + "maybe,Buy it\n")
    with pytest.raises(InputError, match="line 5 has the label 'maybe'"):
        read_labelled_texts(path, Dialect(), spam_value="1")


def test_numbers_are_not_taken_for_texts(file):
    with pytest.raises(InputError, match="no column of text"):
        read_texts(file("1\n2\n3\n"), Dialect())


@pytest.mark.slow
def test_train_classify_explain_and_forget(file, tmp_path):
    db = ("--db", tmp_path / "model.db")
    known, new = file(written("{label}\t{text}"), "known.tsv"), file('text\n"Win,\na prize"\nNoon\n')
    assert hamwise("train", "--table", known, *db).stdout.startswith(b"4 new")
    lines = [json.loads(line) for line in hamwise("classify", new, "--json", *db).stdout.splitlines()]
    with Filter(db[1]) as spam_filter:
        expected = [spam_filter.classify(text).score for text in ("Win,\na prize", "Noon")]
    assert [(line["source"], line["score"]) for line in lines] == [(f"{new}:2", expected[0]), (f"{new}:4", expected[1])]
    assert json.loads(hamwise("explain", f"{new}:4", "--json", *db).stdout)["score"] == expected[1]
    assert hamwise("forget", "--origin", known, *db).stdout.startswith(b"4 forgotten")


def test_output_is_inert_in_a_spreadsheet_and_a_terminal(file):
    path = file("id;text\n1;=1+1 \x1b[2J\n")
    assert hamwise("classify", "--table", path, "--csv").stdout.decode().splitlines() == [
        "id;text;verdict;probability",
        "1;'=1+1 \ufffd[2J;unsure;0,5000",
    ]
    assert b"\x1b" not in hamwise("classify", path).stdout


def test_a_table_given_as_mail_says_what_to_do(file):
    path = file(written("{label},{text}"))
    assert b"--table" in hamwise("train", "--spam", path, expect=1).stderr
    assert b"--table" in hamwise("evaluate", "--index", path, expect=1).stderr


@pytest.mark.slow
def test_methods_side_by_side_score_as_they_do_alone(file, tmp_path):
    def scores(*methods):
        done = hamwise("evaluate", "--table", path, "--json", "--scores", tmp_path / "scores", "--method", *methods)
        assert [json.loads(line)["method"] for line in done.stdout.splitlines()] == list(methods)
        return [json.loads(line)["score"] for line in (tmp_path / "scores").read_text().splitlines()]

    path = file(written("{label},{text}") + written("{label},{text} again"))
    both = scores("default", "bernoulli")
    assert (both[::2], both[1::2]) == (scores("default"), scores("bernoulli"))
    assert len(both) == 16


def test_a_table_sorted_by_label_is_mixed_for_evaluation(file, tmp_path):
    path = file("".join(f"{label},{text}\n" for label, text in sorted(ROWS)))
    assert b"sorted by label" in hamwise("evaluate", "--table", path, "--scores", tmp_path / "scores").stderr
    assert [json.loads(line)["source"][-1] for line in (tmp_path / "scores").read_text().splitlines()] == list("1324")


@pytest.mark.parametrize("read", [read_texts, read_labelled_texts])
@pytest.mark.parametrize("head", ["label,message\n", "v1,message\n", "My texts,\nkind,message\n"])
def test_a_misspelt_text_column_is_told_the_names(file, read, head):
    with pytest.raises(InputError, match=r"no column 'mesage'.* one of \w+, message$"):
        read(file(written("{label},{text}", head)), Dialect(), text_column="mesage")
    with pytest.raises(InputError, match="no header row"):
        read(file(written("{label},{text}")), Dialect(), text_column="message")
