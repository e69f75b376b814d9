"""Files as spreadsheets and people write them give the clean file's rows, or a message naming the cause."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.errors import InputError
from hamwise.textbook.tables.cells import number
from hamwise.textbook.tables.dataset import Dataset
from hamwise.textbook.tables.delimited import Dialect, read_sheet, write_csv
from hamwise.textbook.tables.table import read_table

CLEAN = "colour,weight,fruit\nred,1200.5,apple\nred,130,apple\ngreen,?,pear\ngreen,170,pear\nred,9,apple\n"
BODY = CLEAN.partition("\n")[2]
ROWS = [["red", 1200.5], ["red", 130], ["green", None], ["green", 170], ["red", 9]]
LABELS = ["apple", "apple", "pear", "pear", "apple"]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def file(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path / name)

    return write


def dataset(path, label="fruit", **settings):
    return Dataset(read_table(path, names=[] if label.isdigit() else [label]), label, {}, **settings)


SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "sep line": "sep=;\n" + EUROPEAN,
    "padded title": "Harvest,,\n,,\n" + CLEAN,
    "title like the label": "Fruit,,\n" + CLEAN,
    "comments": "# Exported: today\n# By: me, myself\n" + CLEAN,
    "empty rows": CLEAN.replace("apple\n", "apple\n,,\n \n"),
    "letter case": CLEAN.replace("fruit", "FRUIT ").replace("red,9,apple", "Red.,9, APPLE"),
    "spaces": CLEAN.replace(",", ", "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "units": CLEAN.replace("fruit\n", "fruit\n,g,\n"),
    "totals and a remark": CLEAN + "Total,1509.5,\nSource: the orchard\n",
    "n/a": CLEAN.replace("?", "n/a"),
    "spreadsheet error": CLEAN.replace("?", "#DIV/0!"),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("label", ["fruit", "3"])
@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_same_as_clean(file, content, label):
    data = dataset(file(content), label)
    assert [list(row.values()) for row in data.rows] == ROWS
    assert data.labels == LABELS


def test_joined_files(file):
    data = dataset(file(CLEAN + CLEAN))
    assert data.labels == LABELS * 2
    assert "repeated header at line 7" in data.table.notes[0]


@pytest.mark.parametrize("content", [BODY, "Harvest\n" + BODY, EUROPEAN.partition("\n")[2]])
def test_no_header(file, content):
    assert [list(row.values()) for row in dataset(file(content), "3").rows] == ROWS


@pytest.mark.parametrize(
    ("content", "label", "message"),
    [
        ("", "1", "is empty"),
        ("colour,fruit\n", "fruit", "no rows"),
        (CLEAN, "kind", "no column 'kind'.*colour, weight, fruit"),
        (BODY, "fruit", "no header row"),
        (BODY, "4", "from 1 to 3"),
        (CLEAN.replace("red", "röd").encode("cp1252"), "fruit", "--encoding"),
        (CLEAN.replace("130", "about 130"), "fruit", "line 3, column 'weight'.*not a number"),
        (CLEAN.replace("130", "inf"), "fruit", "not a number"),
        (CLEAN.replace("130", "1e999"), "fruit", "beyond"),
        (CLEAN.replace("130", "130,5"), "fruit", "line 3 has 4 cells"),
        (CLEAN.replace("130,", ""), "fruit", "line 3 has 2 cells"),
        (CLEAN.replace("1200.5", '"1,200"'), "fruit", "may be 1200 or 1.2; give --decimal"),
        (EUROPEAN.replace("1200,5", "1.200"), "fruit", "may be 1.2 or 1200"),
        (EUROPEAN.replace("130", "13.5"), "fruit", "does not fit"),
        (CLEAN.replace("red,130", '"red, dark,130'), "fruit", "stray quote in the row at line 3"),
        (CLEAN.replace("red,1200", '"red,1200').replace("?", "1,"), "fruit", "unclosed or stray quote .* line 2"),
        (CLEAN.replace("colour,", '"colour, tint,'), "fruit", "unclosed or stray quote .* line 1"),
        (CLEAN + '"red, dark,1,apple\nred,2,5"\nred,3,pear\n', "fruit", "line 7 .*quote that opens there"),
        (CLEAN.replace("colour", "weight"), "fruit", "2 columns are named"),
        (CLEAN.replace("pear", "apple"), "fruit", "needs 2 to"),
        ("a,b\nc,d\ne,f\n", "1", "--header or --no-header"),
        ("2023,2024,kind\n1,2,a\n3,4,a\n5,6,b\n7,8,b\n", "3", "--header or --no-header"),
        ('ham\t"Go on\nspam\twin\nham\tthen"\n', "1", "line 3 may be a row.*--quotes"),
    ],
)
def test_message_names_the_cause(file, content, label, message):
    with pytest.raises(InputError, match=message):
        dataset(file(content), label)


@pytest.mark.parametrize("filler", ",;x")
@pytest.mark.parametrize("heading", ["{}", "a{}", "a{}b", "{}fruit", "a\t{}", "a,{},fruit"])
def test_a_huge_header_is_not_echoed(file, heading, filler):
    with pytest.raises(InputError) as refusal:
        dataset(file(heading.format(filler * 50_000) + "\n" + BODY), "fruit")
    assert len(str(refusal.value)) < 500


def test_options_settle_what_is_ambiguous(file):
    assert dataset(file(EUROPEAN.replace("1200,5", "1.200")), decimal="comma").rows[0]["weight"] == 1200
    assert dataset(file(CLEAN.replace("9,apple", "9,Apple")), exact_spelling=True).labels[-1] == "Apple"
    assert read_table(file("a,é\nc,d\n".encode("cp1252")), Dialect("windows-1252"), header=True).names == ["a", "é"]
    path = file('ham\t"Go on\nspam\twin\nham\tthen"\n')
    assert [len(read_sheet(path, Dialect(quotes=quotes)).records) for quotes in ("csv", "plain")] == [1, 3]


def test_bare_quotes_stay_in_the_text(file):
    texts = ['"Go" she said, ok', "win, now", '"never closed', 'a 5" nail', '"all of it"', "last; one"]
    lines = "".join(f"{label}\t{text}\n" for label, text in zip(["ham", "spam"] * 3, texts, strict=True))
    assert read_table(file(lines, "texts.tsv")).cells(1) == texts
    assert read_table(file("\n".join(texts), "texts.tsv"), header=False).cells(0) == texts


@pytest.mark.parametrize("delimiter", ",;\t")
def test_spreadsheet_quoting(file, delimiter):
    rows = [["label", "text"], ["ham", 'two\nlines, "quoted"; and\ta tab'], ["spam", '"'], ["ham", "plain"]]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows(rows)
    table = read_table(file(written.getvalue()), names=["label"])
    assert table.rows == list(zip([2, 4, 5], rows[1:], strict=True))


@pytest.mark.parametrize(
    ("cell", "point", "comma"),
    [
        ("1,234", 1234, 1.234),
        ("0,123", None, 0.123),
        ("1\u00a0234,5", None, 1234.5),
        ("−.5e1", -5, None),
        ("１２", 12, 12),
        ("12.5%", 0.125, None),
        ("3,50 €", None, 3.5),
        ("1.2.2024", None, None),
        ("1_000", None, None),
        ("-", None, None),
    ],
)
def test_numbers(cell, point, comma):
    assert (number(cell, "point"), number(cell, "comma")) == (point, comma)


def test_column_types(file):
    lines = [f"{n},{n * 1.5},{['2', '4', 'more'][n % 3]},NA,,remark number {n},{'ab'[n % 2]}" for n in range(1, 10)]
    data = dataset(file("\n".join(["id,size,doors,country,blank,remark,kind", *lines])), "kind")
    assert data.kinds == {"size": "number", "doors": "category", "country": "category", "remark": "multinomial"}
    assert data.ignored == {"id": "row numbers", "blank": "empty"}


@pytest.mark.parametrize(
    "content",
    [
        "Weight;COLOUR;extra\n1,5;Red;x\n",
        "New,,\ncolour,weight,fruit\nred,1.5,\n",
        "red,1.5\n",
        "red,1.5,\n",
        "red,1.5,pear\n",
    ],
)
def test_new_rows(file, content):
    _, rows = dataset(file(CLEAN)).read_new(file(content, "new.csv"), Dialect(), None)
    assert rows == [{"colour": "red", "weight": 1.5}]


@pytest.mark.parametrize(("content", "weight"), [("red,2", 2), ("red,2,", 2), (",red,2", 2), ("pear,red,", None)])
def test_new_rows_when_the_label_is_first(file, content, weight):
    data = dataset(file("fruit,colour,weight\napple,red,5\npear,green,7\n"))
    (row,) = data.read_new(file(content, "new.csv"), Dialect(), None)[1]
    assert (row["colour"], row.get("weight")) == ("red", weight)


@pytest.mark.parametrize(
    ("content", "message"),
    [("Farbe,Gewicht\nred,1\n", "--predict-header"), ("red\n", "needs 2, or 3"), ("red,1,5\n", "none of the classes")],
)
def test_new_rows_that_cannot_be_matched(file, content, message):
    with pytest.raises(InputError, match=message):
        dataset(file(CLEAN)).read_new(file(content, "new.csv"), Dialect(), None)


@given(st.text(st.sampled_from('ab12,;\t".\n\r ?#=\0'), max_size=60), st.sampled_from(["1", "a"]))
def test_any_text_is_read_or_refused(tmp_path_factory, text, label):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        data = dataset(str(path), label)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert len(data.rows) == len(data.labels) >= 2


def test_written_text_is_no_formula():
    written = io.StringIO()
    write_csv([["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-2.5", "a\r=1", "\x1b[2J", "a,=b"]], written)
    assert list(csv.reader(io.StringIO(written.getvalue()))) == [
        ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "'\t=1", "-2.5", "a\ufffd=1", "\ufffd[2J", "a,=b"]
    ]
