"""The record of senders in each store. `senders.db` was taught model-written mail, and must never be made again."""

import shutil
from pathlib import Path

import pytest
from letters import lessons
from support import eventually, hamwise

from hamwise import Filter
from hamwise.filter import engine_of
from hamwise.store.reader import Reader

SAMPLE = Path(__file__).parent / "senders.db"
BANK, SHOP = b"Harbour Bank <alerts@harbourbank.example>", b"Green Grocer <orders@greengrocer.example>"


def mail(sender, number=0, dmarc=b"pass", more=b""):
    fields = dmarc, sender, number, more
    return b"Authentication-Results: mx.test; dmarc=%b\nFrom: %b\nMessage-ID: <m%d@test>\n%b\nHello\n" % fields


def rule(spam_filter, *parts, **named):
    return spam_filter.classify(mail(*parts, **named)).rule


@pytest.fixture
def sample(tmp_path, db):
    hamwise("copy", shutil.copyfile(SAMPLE, tmp_path / "sample.db"), db)
    return Filter(db)


def test_a_stored_record_keeps_its_meaning(sample):
    assert [rule(sample, BANK), rule(sample, SHOP), rule(sample, BANK, dmarc=b"fail")] == ["known", "known", "forged"]
    assert "comes from harbourbank.example" in sample.classify(mail(b"Harbour Bank <x@evil.example>")).reason
    assert rule(sample, b"x@harborbank.example") == "borrowed"
    assert rule(sample, b"lee@else.example", more=b"In-Reply-To: <own@home.example>\n") == "answer"
    assert rule(sample, b"a.nn@gmail.com") == "correspondent"  # taught as spam, and then written to
    stored = {lesson.sender for lesson in engine_of(sample).model.transact(Reader.lessons)}
    assert sample.digest(mail(BANK)).sender in stored
    sample.undo(origin="headers")
    assert rule(sample, SHOP) is None


def test_a_daemon_follows_what_another_process_teaches_and_undoes(db):
    teacher, daemon = Filter(db), Filter(db)
    teacher.learn_many(lessons(20))
    daemon.load()
    teacher.learn(mail(BANK, 1), "ham")
    eventually(lambda: rule(daemon, BANK) == "known")
    teacher.learn(mail(BANK, 1), "spam")
    eventually(lambda: rule(daemon, BANK) is None)
    teacher.undo_last()
    eventually(lambda: rule(daemon, BANK) == "known")
    teacher.undo_last()
    eventually(lambda: rule(daemon, BANK) is None)
    engine_of(teacher).model.transact(lambda reader: reader.verify_indexes(reader.lessons()))
