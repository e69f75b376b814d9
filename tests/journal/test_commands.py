"""`filter`, `digest`, `explain` and `status`, as far as they use the journal."""

import json
import os
import time
from datetime import datetime
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from letters import letter
from support import hamwise
from verdicts import judged, mail

from hamwise.journal import Place
from hamwise.reports.summary import is_due

pytestmark = pytest.mark.slow

HOSTILE = "\x1b[2J<b>Win</b> at http://evil.example/now \u202e"


@pytest.fixture
def journal_on(tmp_path):
    (tmp_path / "on.toml").write_text("journal = true\n")
    return "--config", tmp_path / "on.toml"


@pytest.fixture
def week(trained):
    bill = judged(mail("Gas bill"), "ham", place=Place("ann", "Bills", b"m"), kind="filed")
    trained.journal.record([judged(mail(HOSTILE)), judged(mail("Maybe"), "unsure"), judged(mail("Lunch"), "ham"), bill])
    trained.journal.failed("ann", "the password was refused")


def test_filter_records_only_when_asked(trained, db, journal_on):
    plain = hamwise("filter", "--db", db, stdin=letter("spam", 900), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert not os.path.exists(trained.journal.path) and b"hamwise.journal" not in plain.stderr
    assert hamwise("filter", "--db", db, *journal_on, stdin=letter("spam", 900)).stdout == plain.stdout
    hamwise("filter", "--db", db, "--journal", stdin=letter("ham", 900))
    hamwise("filter", "--db", db, *journal_on, "--no-journal", stdin=letter("ham", 901))
    assert [entry.verdict for entry in trained.journal.since(0, "filter")] == ["spam", "ham"]


def test_filter_stamps_mail_whatever_is_wrong_with_the_journal(trained, db):
    Path(trained.journal.path).write_bytes(b"rubbish" * 100)
    done = hamwise("filter", "--db", db, "--journal", "--tempfail", stdin=letter("spam", 900))
    assert b"X-Hamwise: spam" in done.stdout and b"is not a hamwise journal" in done.stderr


def test_a_digest_begins_where_the_last_ended(db, week):
    since = json.loads(hamwise("digest", "--db", db, "--since", "2d", "--json").stdout)
    assert [entry["kind"] for entry in since["entries"]] == ["junked", "unsure", "filed"]
    text = hamwise("digest", "--db", db).stdout.decode()
    assert text.startswith("1 junked, 1 unsure, 1 filed") and "In Bills" in text and "password was refused" in text
    assert "\x1b" not in text and "\u202e" not in text and "<b>Win</b>" in text
    assert hamwise("digest", "--db", db).stdout.startswith(b"Nothing needs a look")
    assert b"is not a date" in hamwise("digest", "--db", db, "--since", "lately", expect=2).stderr


def test_a_verdict_of_a_pass_that_began_before_a_digest_is_in_the_next(trained, db, week):
    began = time.time()
    hamwise("digest", "--db", db)
    trained.journal.record([judged(mail("Late"))], now=began)
    assert [one["subject"] for one in json.loads(hamwise("digest", "--db", db, "--json").stdout)["entries"]] == ["Late"]


def test_a_digest_says_when_there_is_no_journal_or_no_recipient(trained, db):
    done = hamwise("digest", "--db", db)
    assert b"No verdict was recorded" in done.stdout and b"--journal" in done.stderr
    assert b"one bare address" in hamwise("digest", "--db", db, "--mail", "Ann <ann@example.org>", expect=2).stderr


def test_joined_letters_and_emoji_are_shown_as_they_were_written(trained, db):
    subject = "می\u200cخواهم 👩\u200d🚀 \U0001fae9"
    trained.journal.record([judged(mail(f"{subject} Rech\xadnung evil\u200b.example"))])
    assert f"{subject} Rechnung evil[.]example" in hamwise("digest", "--db", db).stdout.decode()
    assert subject in hamwise("explain", 1, "--db", db).stdout.decode()


def test_a_digest_as_mail_has_no_live_links_and_is_never_judged(trained, db, week):
    raw = hamwise("digest", "--db", db, "--mail", "ann@example.org").stdout
    message = message_from_bytes(raw, policy=policy.default)
    page, text = (message.get_body([kind]).get_content() for kind in ("html", "plain"))
    assert message["To"] == "ann@example.org" and "&lt;b&gt;Win" in page and "evil[.]example" in text
    assert "evil.example" not in page + text and "href" not in page
    assert trained.journal.is_summary(b"Received: by mx\r\n" + raw.replace(b"\n", b"\r\n"))
    assert not trained.journal.is_summary(raw.replace(b"Maybe", b"Pills"))
    assert b"X-Hamwise: ham" in hamwise("filter", "--db", db, "--journal", "--spam-cutoff", 0, stdin=raw).stdout
    assert sum(trained.journal.counts().values()) == 4


@pytest.mark.parametrize(("period", "due"), [("daily", [5, 6, 7, 8, 9, 10, 11]), ("weekly", [9])])
def test_digests_fall_due_in_the_morning(period, due):
    last = datetime(2026, 3, 4, 15).timestamp()  # a Wednesday
    sent = []
    for moment in (datetime(2026, 3, day, hour) for day in range(5, 12) for hour in (1, 8, 20)):
        if is_due(last, period, moment.timestamp()):
            last = moment.timestamp()
            sent.append((moment.day, moment.hour))
    assert sent == [(day, 8) for day in due]


def test_explain_takes_an_entry(trained, db, week, tmp_path):
    assert b"Subject: Maybe" in hamwise("explain", 2, "--db", db, "--html", tmp_path / "why.html").stdout
    assert "Maybe" in (tmp_path / "why.html").read_text()
    found = json.loads(hamwise("explain", 2, "--db", db, "--json").stdout)
    assert found["entry"]["subject"] == "Maybe" and found["score"] == trained.classify(mail("Maybe")).score
    away = hamwise("explain", 4, "--db", db)
    assert b"Gas bill" in away.stdout and b"only the recorded reasons" in away.stderr
    assert b"no such entry" in hamwise("explain", 5, "--db", db, expect=1).stderr


def test_status_has_the_figures(trained, db, week):
    trained.learn(mail("Lunch"), "spam")
    trained.journal.passed("bob", now=time.time() - 3 * 86400)
    health = json.loads(hamwise("status", "--db", db, "--json").stdout)["health"]
    assert [health["weeks"][-1][name] for name in ("caught", "missed", "wrongly_junked", "unsure")] == [1, 1, 0, 1]
    assert [(one["name"], one["failing"]) for one in health["accounts"]] == [("ann", True), ("bob", False)]
    text = hamwise("status", "--db", db).stdout
    assert b"wrongly junked" in text and b"password was refused" in text and b"is hamwise running?" in text
