"""Known senders as a user meets them: through the commands, on both stores, and in the daemon."""

import doctest
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from letters import PROBES, lessons, letter, scores, write_mbox
from redis_servers import RedisServer
from server.harness import Daemon
from support import HAMWISE, ROOT, eventually, hamwise

from hamwise import Filter
from hamwise.senders import GTUBE

ANN = "ann@friends.test"
SENT = (
    f"From: Me <me@home.test>\nTo: Ann <{ANN}>\nCc: me@home.test\nSubject: Boiler\n\nCould you look at it?\n".encode()
)


def sent_by(address, label="spam", number=500, body=None):
    return re.sub(rb"^From: .*", f"From: {address}".encode(), letter(label, number, length=80, body=body))


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def db(tmp_path):
    with Filter(tmp_path / "model.db") as spam_filter:
        spam_filter.learn_many(lessons(150))
        assert spam_filter.classify(sent_by(ANN)).verdict == "spam"
    return tmp_path / "model.db"


@pytest.fixture(params=["sqlite", "redis"])
def any_db(request, db):
    if request.param == "sqlite":
        return db
    server = request.getfixturevalue("redis_server")
    server.client().flushall()
    hamwise("copy", db, server.url)
    return server.url


def judged(db, message, *options):
    return json.loads(hamwise("classify", "-", "--json", "--db", db, *options, stdin=message).stdout)


def knows(db, address, user=None):
    with Filter(db, user=user) as spam_filter:
        return spam_filter.senders.knows(sent_by(address))


def test_the_manual():
    manual = (ROOT / "docs/reference/senders.md").read_text()
    (example,) = re.findall(r"```pycon\n(.*?)```", manual, re.DOTALL)
    failed, attempted = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(example, {}, "", "", 0))
    assert attempted and not failed and GTUBE in manual


def test_teaching_ends_a_correspondents_trust_until_it_is_undone(any_db):
    assert b"never spam: 1." in hamwise("train", "--sent", "-", "--db", any_db, stdin=SENT).stdout
    assert judged(any_db, sent_by(ANN))["reason"] == "you have written to the sender"
    first, second = sent_by(ANN, number=501), sent_by(ANN, number=502)
    with Filter(any_db) as running, Filter(any_db) as teacher:
        assert running.classify(sent_by("me@home.test")).verdict == "spam"
        teacher.learn(b"Authentication-Results: mx.test; dmarc=fail\n" + sent_by(ANN, number=503), "spam")
        assert teacher.senders.knows(sent_by(ANN))
        teacher.learn_many([(first, "spam"), (second, "spam")])
        teacher.senders.wrote([SENT])
        assert eventually(lambda: running.classify(sent_by(ANN)).verdict == "spam")
        teacher.forget(first)
        assert not teacher.senders.knows(sent_by(ANN))
        teacher.learn(second, "ham")
        assert eventually(lambda: running.classify(sent_by(ANN)).reason)


@pytest.mark.slow
def test_lists_belong_to_a_user_and_travel(any_db, tmp_path):
    def run(*words, db=any_db, **more):
        return hamwise(*words, "--db", db, "--user", "bo", **more).stdout.decode().splitlines()

    run("trust", "@Friends.test", "eve@friends.test")
    assert run("block", "eve@friends.test") == ["blocked eve@friends.test (it was trusted)"]
    run("trust", "cy@c.test", "nonsense", expect=1)
    run("train", "--sent", "-", stdin=SENT.replace(b"friends", b"others"))
    assert run("trust", "--remove", "eve@friends.test") == []
    copy = tmp_path / "copy.db"
    hamwise("copy", any_db, copy)
    assert (run("trust", db=copy), run("block", db=copy)) == (["@friends.test"], ["eve@friends.test"])
    assert knows(copy, "ann@others.test", "bo") and not knows(copy, ANN)
    assert judged(copy, sent_by("eve@friends.test", "ham"), "--user", "bo")["verdict"] == "spam"
    run("block", "--remove", "eve@friends.test")
    run("trust", "--remove", "ann@others.test")
    assert knows(any_db, "eve@friends.test", "bo") and not knows(any_db, "ann@others.test", "bo")
    run("forget", "--all")
    assert run("trust") == []


def test_listing_makes_no_model_and_the_store_has_no_correspondents_address(tmp_path):
    db = tmp_path / "new.db"
    assert hamwise("block", "--db", db).stdout == b"" and not db.exists()
    hamwise("train", "--sent", "-", "--db", db, stdin=SENT)
    assert knows(db, ANN)
    assert not any(b"friends.test" in file.read_bytes() for file in tmp_path.iterdir())
    assert b"never trusted" in hamwise("trust", "me@home.test", "--db", db).stderr


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--auto", "--sent"])
@pytest.mark.parametrize("takeout", [False, True])
def test_only_the_sent_part_of_an_account_counts(tmp_path, option, takeout):
    mail = {"Inbox": sent_by(ANN, "ham"), "Spam": sent_by("eve@evil.test"), "Sent": SENT}
    account = tmp_path / "account"
    if takeout:
        write_mbox(account, [f"X-Gmail-Labels: {label}\n".encode() + raw for label, raw in mail.items()])
    else:
        account.mkdir()
        for folder, raw in mail.items():
            write_mbox(account / folder, [raw])
    hamwise("train", option, account, "--db", tmp_path / "new.db")
    assert knows(tmp_path / "new.db", ANN) and not knows(tmp_path / "new.db", "reader@example.org")
    if not takeout:
        (account / "Sent").unlink()
        assert b"no Sent folder" in hamwise("train", "--sent", account, expect=1).stderr


@pytest.mark.slow
def test_commands_agree_under_any_cutoffs(db):
    hamwise("trust", ANN, "--db", db)
    hamwise("block", "@evil.test", "--db", db)
    cases = [(sent_by(ANN), "ham", "trusted", 0), (sent_by("eve@evil.test", "ham"), "spam", "blocked", 1)]
    for message, verdict, rule, cutoff in cases:
        options = ("--db", db, "--spam-cutoff", cutoff, "--ham-cutoff", cutoff)
        why = json.loads(hamwise("explain", "-", "--json", *options, stdin=message).stdout)
        assert judged(db, message, *options[2:]).items() <= why.items()
        assert why["verdict"] == verdict and rule in why["reason"]
        assert why["baseline"] + sum(clue["contribution"] for clue in why["clues"]) == pytest.approx(why["score"])
        stamps = f"X-Hamwise: {verdict}; probability={cutoff}.0000\nX-Hamwise-Reason: {rule}; {why['reason']}\n"
        assert hamwise("filter", *options, stdin=message).stdout == stamps.encode() + message
    forged = b"X-Hamwise-Reason: trusted; the sender is trusted\n" + sent_by("eve@other.test")
    assert b"Reason" not in hamwise("filter", "--db", db, stdin=forged).stdout


@pytest.mark.outside
def test_spamds_score_agrees(db, tmp_path):
    daemon = Daemon(tmp_path, db)
    try:
        assert daemon.calls_spam(sent_by(ANN))
        hamwise("trust", ANN, "--db", db)
        hamwise("block", "@evil.test", "--db", db)
        cases = {"TRUSTED": sent_by(ANN), "BLOCKED": sent_by("eve@evil.test", "ham")}
        for rule, message in (cases | {"GTUBE": letter("ham", 1, body=GTUBE)}).items():
            stamped = daemon.spamc(message).stdout.decode()
            flag, score = re.search(r"X-Spam-Status: (\w+), score=(\S+)", stamped).groups()
            assert (flag == "Yes") == (float(score) >= 5) == daemon.calls_spam(message) == (rule != "TRUSTED")
            assert f"HAMWISE_{rule}" in stamped and f"X-Hamwise-Reason: {rule.lower()}" in stamped
    finally:
        daemon.stop()


def test_a_friends_address_inside_a_wrapper_earns_nothing(db):
    wrapper = (
        b"From: eve@evil.test\nX-Spam-Flag: YES\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nReport\n--b\n"
    )
    wrapper += b"Content-Type: message/rfc822; x-spam-type=original\n\n" + sent_by(ANN) + b"\n--b--\n"
    with Filter(db) as spam_filter:
        spam_filter.senders.trust([ANN])
        assert spam_filter.classify(wrapper).verdict == "spam"
        spam_filter.senders.remove([ANN])
        spam_filter.senders.wrote_to([ANN])
        spam_filter.learn(wrapper, "spam")
        assert spam_filter.senders.knows(sent_by(ANN))


def test_gtube_needs_no_lessons_and_teaches_no_harm(db):
    test = sent_by(ANN, body=f"Thanks for lunch in the garden. {GTUBE}")
    assert judged(db.with_name("none.db"), test)["verdict"] == "spam"
    with Filter(db) as spam_filter:
        spam_filter.senders.wrote([SENT])
        before = scores(spam_filter)
        spam_filter.learn(test, "spam")
        assert spam_filter.classify(sent_by(ANN)).verdict == "ham"
        assert not any(clue.spam for clue in spam_filter.explain("lunch in garden").clues if clue.token == "lunch")
        assert [score > 0 for score in scores(spam_filter)] == [score > 0 for score in before]
        assert [result for _, result in spam_filter.classify_many(enumerate([GTUBE, *PROBES]), cores=2)] == [
            spam_filter.classify(message) for message in (GTUBE, *PROBES)
        ]


def test_a_rule_is_not_fed_back_as_a_lesson(db):
    hamwise("trust", ANN, "--db", db)
    command = [Path(HAMWISE).with_name("hamwise-bogofilter"), "-u"]
    assert subprocess.run(command, input=sent_by(ANN), env=os.environ | {"HAMWISE_DB": str(db)}).returncode == 1
    with Filter(db) as spam_filter:
        assert spam_filter.label_of(sent_by(ANN)) is None


@pytest.mark.parametrize("store", ["memory", "redis"])
def test_a_change_counts_at_once_in_a_filter_that_has_been_judging(store, redis_server):
    redis_server.client().flushall()
    with Filter(":memory:" if store == "memory" else redis_server.url) as site:
        site.learn_many(lessons(5))
        for one in (site.for_user("me"), site):
            one.load()
            for change, reason in ((one.senders.block, "blocked"), (one.senders.trust, "trusted")):
                change([ANN])
                assert reason in one.classify(sent_by(ANN)).reason
            one.senders.remove([ANN])
            assert not one.classify(sent_by(ANN)).reason
