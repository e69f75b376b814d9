"""The size cap: what gives way, what is said, and that it can be undone."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from letters import lessons, letter, scores, write_mbox
from support import hamwise

from hamwise import Filter
from hamwise.message.arrival import arrival
from hamwise.message.mime.entity import Entity

pytestmark = pytest.mark.slow


def dated(year, count, start, label="ham"):
    days = (format_datetime(datetime(year, 1, 1, tzinfo=UTC) + timedelta(hours=n)).encode() for n in range(count))
    return [b"Date: %s\n%s" % (day, letter(label, start + n, length=300)) for n, day in enumerate(days)]


def state(spam_filter):
    status = spam_filter.status()
    return scores(spam_filter), status.spam, status.ham, status.aged_out, status.sources


def test_the_mail_that_arrived_first_gives_way_and_train_says_so(db, tmp_path):
    (tmp_path / "config.toml").write_text("max_megabytes = 1\n")
    inbox = write_mbox(tmp_path / "inbox", dated(2025, 30, 0))
    reader = write_mbox(tmp_path / "archive", dated(2015, 400, 100))
    said = hamwise("train", "--db", db, "--config", tmp_path / "config.toml", "--ham", inbox, reader).stdout
    status = Filter(db).status()
    assert {source.origin: source.ham for source in status.sources}[str(inbox)] == 30
    assert b"%d of these messages were left out" % (430 - status.ham) in said
    assert 100 < status.ham < 430


def test_a_quiet_folder_and_a_quiet_sender_outlast_newer_mail():
    def sent_by(domain, raw):
        checks = b"Authentication-Results: mx.example.org; dmarc=pass header.from=%b\n" % domain
        return checks + b"From: news@%b\n%b" % (domain, re.sub(rb"From: .*\n", b"", raw))

    spam_filter = Filter(":memory:", max_megabytes=1)
    spam_filter.learn_many(lessons(10, start=9000))
    spam_filter.learn_many((raw, "ham", "tax", "Tax") for raw in dated(2010, 12, 0))
    bank = [sent_by(b"harbourbank.example", raw) for raw in dated(2010, 6, 100)]
    shop = [sent_by(b"shop.example", raw) for raw in dated(2010, 6, 200)]
    spam_filter.learn_many([*((raw, "ham") for raw in (*bank[1:], *shop[1:])), (shop[0], "spam")])
    for year in (2020, 2025):
        assert spam_filter.learn_many((raw, "ham", "inbox", "INBOX") for raw in dated(year, 400, 400 * year)).aged_out
    assert spam_filter.folders()["Tax"] == 12 and spam_filter.totals().size < 10**6
    assert spam_filter.classify(bank[0]).rule == "known"
    assert spam_filter.classify(sent_by(b"harborbank.example", bank[0])).rule == "borrowed"
    assert not spam_filter.relabel(spam_filter.key_of(shop[-1]), "ham")  # the user has tired of the shop


@pytest.mark.parametrize("count", [30, 500])
def test_undoing_a_batch_brings_back_what_it_pushed_out(db, count):
    spam_filter = Filter(db, max_megabytes=1)
    spam_filter.learn_many(lessons(10))
    while spam_filter.totals().size < 950_000:
        spam_filter.learn_many((raw, "ham") for raw in dated(2015, 5, 1000 + spam_filter.totals().ham))
    before, flood = state(spam_filter), [(raw, "ham") for raw in dated(2025, count, 5000)]
    receipt = spam_filter.learn_many(flood)
    assert receipt.aged_out
    assert spam_filter.totals().ham == before[2] + count - receipt.left_out - receipt.aged_out
    spam_filter.learn(letter("spam", 77), "spam")
    assert (spam_filter.undo_last(), spam_filter.undo_batch(receipt.batch)) == (1, count)
    assert state(spam_filter) == state(Filter(db)) == before
    assert spam_filter.learn_many(flood).new == count


def test_lessons_that_cannot_be_brought_back_can_be_taught_again(db):
    spam_filter, old = Filter(db, max_megabytes=1), [(raw, "ham") for raw in dated(2015, 50, 0)]
    spam_filter.learn_many(old)
    for year in (2020, 2025):
        spam_filter.learn_many((raw, "ham") for raw in dated(year, 350, 400 * year))
    spam_filter.undo_last()
    spam_filter.undo_last()
    assert spam_filter.learn_many(old).new == 50


def test_the_cap_is_kept_with_the_model_and_only_a_given_value_changes_it(db, tmp_path):
    Filter(db, max_megabytes=1000).learn_many(lessons(3))
    Filter(db).learn(letter("ham", 9), "ham")
    Filter(db).undo_last()
    hamwise("copy", db, tmp_path / "copy.db")
    assert Filter(db).status().cap == Filter(tmp_path / "copy.db").status().cap == 10**9
    Filter(db, max_megabytes=256).learn_many(lessons(3))
    assert Filter(db).status().cap == 256 * 10**6


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (b"Date: Mon, 2 Mar 2026 09:00:00 +0100", "2026-03-02T08:00Z"),
        (b"Date: 2 mar 99 9:00 GMT", "1999-03-02T09:00Z"),
        (b"Received: by b; 3 Mar 2026\n 09:00 -0500\nReceived: by a; 1 Mar 2026 09:00", "2026-03-03T14:00Z"),
        (b"Received: by b\nDate: 4 Mar 2026 09:00", "2026-03-04T09:00Z"),
        (b"Date: 31 Feb 2026 09:00", "1970-01-01T00:00Z"),
        (b"Date: 1 Mar 2026 09:00 +9900", "1970-01-01T00:00Z"),
    ],
)
def test_arrival_is_the_last_server_s_word_or_else_the_sender_s(header, expected):
    assert arrival(Entity(header + b"\n\nHello")) == datetime.fromisoformat(expected).timestamp()


def test_a_batch_that_is_wholly_left_out_is_still_the_last_one():
    spam_filter = Filter(":memory:", max_megabytes=1)
    spam_filter.learn_many((raw, "ham") for raw in dated(2025, 1200, 0))  # so that no room is left for identities
    spam_filter.learn_many((raw, "ham") for raw in dated(2026, 30, 2000))
    before = state(spam_filter)[:3]
    receipt = spam_filter.learn_many((raw, "ham") for raw in dated(2015, 300, 5000))
    assert receipt.left_out == 300 and receipt.aged_out
    assert spam_filter.batches()[0].id == receipt.batch
    spam_filter.undo_last()
    assert state(spam_filter)[:3] == before
