"""Stores as released versions wrote them, from model-written mail. These files must never be made again.

Beside each is what it held: every lesson, and a digest of the plain counts. Scores are free to change.
"""

import gzip
import hashlib
import json
import shutil
from pathlib import Path

import pytest
import redis
from letters import lessons, letter
from support import hamwise

from hamwise import Filter
from hamwise.mailboxes import read_mail
from hamwise.store.reader import Reader

FORMATS = Path(__file__).parent / "formats"


def restore(db, name="1"):
    if not db.startswith("redis:"):
        shutil.copyfile(FORMATS / f"{name}.db", db)
        return
    client = redis.Redis.from_url(db, encoding="latin-1")
    for key, value in json.loads(gzip.decompress((FORMATS / f"{name}.redis.json.gz").read_bytes())).items():
        client.hset(key, mapping=value) if isinstance(value, dict) else client.set(key, value)


def contents(db):
    site, found = Filter(db), {}
    for user in ["", *site.users()]:
        user_model = site.for_user(user or None)._engine.model
        table = user_model.current().table
        listed = b"".join(table.tokens_of_kind(kind) for kind in range(16))
        tokens = sorted(listed[at : at + 5] for at in range(0, len(listed), 5))
        counts = zip(tokens, table.counts(b"".join(tokens)), strict=True)
        plain = [(token.hex(), ham, spam) for token, (ham, spam, *_) in counts if ham or spam]
        found[user] = {
            "lessons": [
                [lesson.key.hex(), lesson.spam, lesson.is_correction, lesson.time, lesson.origin, bool(lesson.aged_by)]
                for lesson in user_model.transact(Reader.verified)
            ],
            "counts": hashlib.sha256(json.dumps(plain).encode()).hexdigest(),
        }
    return found


def timeless(found):
    return {user: ([lesson[:3] + lesson[4:] for lesson in it["lessons"]], it["counts"]) for user, it in found.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.stem for path in FORMATS.glob("*.db")))
def test_a_released_store_opens_whole(db, name):
    restore(db, name)
    pinned = json.loads((FORMATS / f"{name}.lessons.json").read_text())
    # The first pair of stores was taught twice, a moment apart.
    seen = timeless if name == "1" and db.startswith("redis:") else dict
    assert seen(contents(db)) == seen(pinned)
    hamwise("train", "--db", db, "--ham", "-", stdin=b"hello")
    hamwise("forget", "--db", db, "--last")
    assert seen(contents(db)) == seen(pinned)


def test_identities_are_those_of_format_1(db):
    restore(db)
    assert b"0 new, 15 already known" in hamwise("train", "--db", db, "--ham", FORMATS / "ham.mbox").stdout
    spam_filter = Filter(db)
    verdicts = {spam_filter.classify(item.raw).verdict for item in read_mail(str(FORMATS / "probes.mbox"))}
    assert verdicts >= {"ham", "spam"}


def test_aged_identities_replaced_labels_and_keys_without_tags_still_work(db):
    restore(db, "1-aged")
    spam_filter = Filter(db)
    assert spam_filter.status().aged_out
    assert spam_filter.learn_many(lessons(12, start=12, length=12)[:-2]).known == 22
    assert spam_filter.undo(origin="mistake") == 1
    assert spam_filter.label_of(letter("ham", 23, length=12)) == "ham"
    tagged = Filter(db, user="tagged", subject_tags=["[EXT]", "lunch"])
    assert tagged.forget(b"From: a@example.org\nSubject: [EXT] lunch\n\nAt noon?\n")


def test_copying_leaves_the_source_in_its_format(tmp_path, db):
    restore(source := str(tmp_path / "old.db"))
    hamwise("copy", source, db)
    assert Path(source).read_bytes() == (FORMATS / "1.db").read_bytes()
    assert contents(db) == json.loads((FORMATS / "1.lessons.json").read_text())


def test_format_2_keeps_senders_folders_the_cap_and_what_undoing_needs(db):
    restore(db, "2")
    site = Filter(db)
    ann, capped = site.for_user("ann"), site.for_user("capped")
    assert (site.senders.blocked(), ann.senders.trusted()) == (["@offers.example"], ["@school.example"])
    senders = (b"bob@friends.example", b"cy@friends.example", b"ann@home.example")  # written to, spam, her own
    assert [ann.senders.knows(b"From: %s\n\nHello" % sender) for sender in senders] == [True, False, False]
    assert ann.folders() == {"Choir": 3, "Reçus/2026": 3}
    assert site.for_user("tagged").label_of(b"From: a@example.org\nSubject: lunch\n\nAt noon?\n") == "ham"
    assert site.undo(origin="mistake") == 1
    assert site.label_of(letter("ham", 3, length=12)) == "ham"
    assert capped.status().cap == 17_000
    assert capped.status().aged_out
    capped.undo_last()
    assert (capped.totals()[:2], capped.status().aged_out) == ((8, 8), 0)
