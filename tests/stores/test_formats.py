"""Stores as released versions wrote them. These files must never be made again."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
import redis
from support import hamwise

from hamwise import Filter
from hamwise.mailboxes import read_mail

FORMATS = Path(__file__).parent / "formats"


def restore(db):
    if not db.startswith("redis:"):
        shutil.copy(FORMATS / "1.db", db)
        return
    client = redis.Redis.from_url(db, encoding="latin-1")
    for key, value in json.loads(gzip.decompress((FORMATS / "1.redis.json.gz").read_bytes())).items():
        client.hset(key, mapping=value) if isinstance(value, dict) else client.set(key, value)


def test_a_store_of_format_1_opens_whole(db):
    """It has a snapshot, a tail, a relabelled lesson and a user, from model-written mail with every kind of token."""
    restore(db)
    probes = [item.raw for item in read_mail(str(FORMATS / "probes.mbox"))]

    def check():
        for user, wanted in json.loads((FORMATS / "1.json").read_text()).items():
            spam_filter = Filter(db, user=user or None)
            assert [spam_filter.classify(raw).score for raw in probes] == pytest.approx(wanted, abs=1e-9)

    check()
    assert b"0 new, 15 already known" in hamwise("train", "--db", db, "--ham", FORMATS / "ham.mbox").stdout
    # Forgetting replays every stored lesson.
    hamwise("train", "--db", db, "--ham", "-", stdin=b"hello")
    hamwise("forget", "--db", db, "--last")
    check()
