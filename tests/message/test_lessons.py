"""Teaching texts and forwarded reports, through the commands."""

import json

import pytest
from letters import letter
from parts import multipart, part
from support import hamwise

from hamwise import Filter

pytestmark = pytest.mark.slow

TEXT = "Win £500 now"


@pytest.fixture
def run(tmp_path):
    return lambda command, *words, **more: hamwise(command, "--db", tmp_path / "model.db", *words, **more)


@pytest.fixture
def reports(tmp_path):
    (tmp_path / "reports").mkdir()
    for number in range(3):
        report = b"From: clerk@example.org\n" + multipart(part("Spam."), part(letter("spam", number), "message/rfc822"))
        (tmp_path / "reports" / f"{number}.eml").write_bytes(report)
    (tmp_path / "reports" / "note.eml").write_bytes(letter("ham", 0))
    return tmp_path / "reports"


def test_reports_taught_as_spam_get_a_warning_with_the_cure(run, reports):
    assert b"--attached" in run("train", "--spam", reports).stderr


def test_attached_messages_are_learned_and_forgotten_as_their_originals(run, reports):
    taught = run("train", "--attached", "--spam", reports)
    assert b"3 new" in taught.stdout
    assert b"passed over 1" in taught.stderr
    assert b"1 forgotten" in run("forget", "-", stdin=letter("spam", 0)).stdout
    assert b"2 forgotten, 1 not known" in run("forget", "--attached", reports).stdout


@pytest.mark.parametrize("words", [["--spam", "--text", TEXT], ["--text", "--spam", TEXT], ["--spam", "-"]])
def test_a_text_scores_the_same_and_is_forgotten_however_it_was_taught(run, words):
    run("train", "--ham", "--text", "lunch at noon", "see you")
    run("train", *words, stdin=TEXT.encode())
    judged = run("classify", "--json", "-", "--text", TEXT, stdin=f"{TEXT}\n".encode()).stdout.splitlines()
    piped, string = (json.loads(line)["score"] for line in judged)
    assert piped == string != 0
    assert b"1 forgotten, 1 not known" in run("forget", "--text", TEXT, "never taught").stdout


@pytest.mark.parametrize("words", [["--text", TEXT], ["--spam"], ["--spam", "--ham", "--text", TEXT], ["--text"]])
def test_a_text_needs_exactly_one_label(run, words):
    assert b"--text TEXT" in run("train", *words, expect=2).stderr


def test_several_columns_make_one_text(run, tmp_path):
    (tmp_path / "a.csv").write_text("label,title,body\nspam,Prize,claim it\nham,,at noon\n")
    columns = ["--text-column", "title", "--text-column", "3"]
    assert b"2 new" in run("train", "--table", tmp_path / "a.csv", *columns).stdout
    assert b"Prize claim it" in run("classify", tmp_path / "a.csv", *columns).stdout
    assert b"2 forgotten" in run("forget", "--text", "Prize claim it", "at noon").stdout


@pytest.mark.parametrize("text", [TEXT, "URGENT: call me", "Grüße aus\nKöln"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_text_is_one_lesson_as_a_string_and_as_bytes(text, step):
    first, second = (text, f"{text}\r\n".encode())[::step]
    spam_filter = Filter(":memory:")
    assert spam_filter.learn_many([(first, "spam"), (second, "spam")])[:2] == (1, 1)
    assert spam_filter.learn(second, "ham") == "relabelled"
    assert spam_filter.forget(first)
    assert spam_filter.totals()[:2] == (0, 0)


def test_piped_texts_of_one_identity_are_one_lesson():
    assert Filter(":memory:").learn_many([(b"see you", "ham"), (b"> see you", "ham")])[:2] == (1, 1)
