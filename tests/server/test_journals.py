"""Who gets a journal from the daemon, how long it lasts, and what the digests say of it."""

import json
import os
import sqlite3
import time
from contextlib import closing

import pytest
from letters import HAM, SPAM, train
from redis_servers import RedisServer
from server.harness import request
from support import eventually, hamwise

from hamwise import Filter
from hamwise.engine.journals import Owner, expire_all, owners
from hamwise.filter import engine_of
from hamwise.journal import Judged, Place


def record(shared, user, place=None, *, days_ago=0):
    own = shared.for_user(user)
    own.journal.record([Judged(SPAM, own.classify(SPAM), place or Owner(user, f"{user}@example.org").place)])
    with closing(sqlite3.connect(own.journal.path, isolation_level=None)) as db:
        db.execute("UPDATE entries SET time = time - ?", (days_ago * 86400,))
    os.utime(own.journal.path, (time.time() - days_ago * 86400,) * 2)
    return own.journal


@pytest.mark.slow
def test_only_a_name_that_is_known_to_be_somebodys_gets_a_journal(start, db):
    with Filter(db, user="ann") as anns:
        anns.learn(HAM, "ham")
    daemon = start("--journal", settings='users = { "info@example.org" = "sales" }')
    for number, name in enumerate(["ann", "info@example.org", "typo", "typo <ann@example.org>"]):
        daemon.send(request("CHECK", b"Cc: %d@example.org\n" % number + SPAM, f"User: {name}"))
    daemon.stop()
    listed = json.loads(hamwise("status", "--users", "--json", "--db", db).stdout)["users"]
    assert [row["user"] for row in listed if row["journal_size"]] == [None, "ann", "sales"]
    with Filter(db) as shared:
        assert len(shared.journal.since(0)) == 2 and len(list(db.parent.glob("*.verdicts*"))) == 3


def test_the_daemon_expires_journals_that_nothing_writes_to(start, db):
    with Filter(db) as shared:
        shared.for_user("ann").learn(HAM, "ham")
        ann, unnamed = (record(shared, name, Place("serve"), days_ago=40) for name in ("ann", "typo"))
        recent = record(shared, "bob")
        start()
        eventually(lambda: not unnamed.exists and not ann.since(0))
        assert (ann.exists, ann.since(0), unnamed.exists, len(recent.since(0))) == (True, [], False, 1)


@pytest.mark.redis
def test_on_redis_the_journals_of_another_store_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with (
        RedisServer(tmp_path / "redis") as redis,
        Filter(train(redis.url)) as ours,
        Filter(f"redis://127.0.0.1:{redis.port}/7") as theirs,
    ):
        old, foreign = record(ours, "old", days_ago=40), record(theirs, "cy", days_ago=40)
        record(ours, "bob")
        expire_all(engine_of(ours))
        assert (old.exists, len(foreign.since(0))) == (False, 1)
        assert owners(engine_of(ours)) == [Owner("bob", "bob@example.org")]


@pytest.mark.outside
@pytest.mark.parametrize("flags", [(), ("--mail",)])
def test_a_digest_does_not_vouch_for_what_was_not_recorded(start, db, flags):
    assert start().calls_spam(SPAM, "ann")
    said = hamwise("digest", "--db", db, "--user", "ann", *flags).stdout
    assert b"No verdict was recorded" in said and b"Nothing needs" not in said and b"No new mail" not in said


@pytest.mark.slow
def test_a_digest_that_could_not_be_sent_holds_up_no_other_and_is_tried_again(db, tmp_path):
    with Filter(db) as shared:
        for user in ("ann", "bob", "cy,root"):
            record(shared, user)
    sendmail, sent = tmp_path / "sendmail", tmp_path / "sent"
    sendmail.touch(0o700)
    for check in ('[ "$5" != ann@example.org ]', "true"):
        sendmail.write_text(f'#!/bin/sh\n{check} && echo "$5" >> {sent}\n')
        done = hamwise("digest", "--db", db, "--all-users", "--mail", env={"PATH": str(tmp_path)}, expect=1)
        assert b"cy,root: this is not a plain address" in done.stderr
    assert sent.read_text().split() == ["bob@example.org", "ann@example.org"]
