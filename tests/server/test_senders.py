"""Verdicts that a rule decided, the site's own mail, and the journal."""

import sqlite3
from contextlib import closing

import pytest
from letters import HAM, SPAM
from server.harness import TOKENS, request
from server.packets import delivery
from support import eventually, hamwise

from hamwise import Filter

WINNER = b"winner@jackpot.example"
USERS = '[serve]\nusers = { "*@example.org" = "*" }\n'


@pytest.mark.outside
@pytest.mark.parametrize("cutoff", ["0.5", "1"])
def test_every_protocol_agrees_with_a_rule_and_says_why(start, db, cutoff):
    with Filter(db) as spam_filter:
        spam_filter.senders.trust([WINNER.decode()])
        spam_filter.senders.block(["colleague@example.org"])
    daemon = start("--spam-cutoff", cutoff)
    for message, verdict, rule in ((SPAM, "ham", "trusted"), (HAM, "spam", "blocked")):
        symbols, spam = [f"HAMWISE_{verdict.upper()}", f"HAMWISE_{rule.upper()}"], verdict == "spam"
        stamped = daemon.spamc(b"X-Hamwise-Reason: forged\n" + message).stdout.decode()
        assert f"X-Hamwise-Reason: {rule}; " in stamped and ",".join(symbols) in stamped and "forged" not in stamped
        score, report = daemon.spamc(message, "-R").stdout.decode().split("/5.0")
        assert (float(score) >= 5, daemon.calls_spam(message)) == (spam, spam) and f"sender is {rule}" in report
        assert b"X-Hamwise-Reason\0%s; " % rule.encode() in daemon.milter(delivery(message))
        checked = daemon.http("/checkv2", message).json
        assert (list(checked["symbols"]), checked["score"]) == (symbols, float(score))
        for answer in (daemon.http(route, message).json for route in ("/v1/classify", "/v1/explain")):
            assert answer["rule"] == rule and rule in answer["reason"]


@pytest.mark.outside
def test_gtube_is_spam_by_every_protocol_before_anything_is_learned(start, tmp_path):
    daemon = start(db=tmp_path / "new.db")
    message = HAM + b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X\n"
    assert daemon.calls_spam(message) and daemon.spamc(message, "-y").stdout == b"HAMWISE_SPAM,HAMWISE_GTUBE"
    assert b"X-Spam-Flag: YES" in daemon.spamc(message).stdout
    assert b"X-Hamwise-Reason\0gtube; " in daemon.milter(delivery(message))
    assert daemon.http("/checkv2", message).json["action"] == "add header"
    assert "GTUBE" in daemon.http("/v1/classify", message).json["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("envelope", "header", "users"),
    [
        ({"login": b"ann"}, b"", ["ann"]),
        ({"login": "Zoë@example.org".encode()}, b"", ["zoë"]),
        ({"login": b"ann", "sender": b"boss@example.org"}, b"", ["ann"]),
        ({"client": b"IPv6:2001:db8::1"}, b"", ["ann"]),
        ({"client": b"IPv6:2001:db8::1", "sender": b""}, b"", []),
        ({"client": b"IPv6:2001:db8::1"}, b"Delivered-To: bob@example.org\n", []),
        ({"login": b"ann"}, b"Auto-Submitted: auto-replied\n", []),
    ],
)
def test_whose_correspondents_the_recipients_of_outgoing_mail_become(start, db, envelope, header, users):
    daemon = start("--own-network", "2001:db8::/32", settings=USERS)
    sent = daemon.milter(
        delivery(header + SPAM, b"bob@example.net", WINNER, **{"sender": b"ann@example.org"} | envelope)
    )
    assert sent.endswith(b"a") and b"X-" not in sent
    daemon.stop()
    with Filter(db) as shared:
        assert shared.users() == users and shared.classify(SPAM).verdict == "spam"
        assert all(shared.for_user(user).classify(SPAM).verdict == "ham" for user in users)


@pytest.mark.outside
def test_over_http_only_a_token_makes_correspondents(start, db):
    daemon = start(settings=USERS + TOKENS)
    for user, password in (("bob", ""), ("cy", "ann-0123456789abcdef"), ("di", "site-0123456789abcdef")):
        envelope = {"user": user, "from": f"{user}@example.org", "rcpt": WINNER}
        assert daemon.http("/checkv2", HAM, password=password, **envelope).json["is_skipped"]
    eventually(lambda: not daemon.calls_spam(SPAM, "di"))
    daemon.stop()
    with Filter(db) as shared:
        assert shared.users() == ["di"]


@pytest.mark.slow
def test_the_journal_is_kept_only_on_request(start, db):
    with Filter(db, user="ann") as anns:
        anns.senders.trust(["friend@example.net"])
    for flags, settings, count in (((), "", 0), (("--journal",), "", 4), ((), "journal = true\n[serve]\n", 8)):
        daemon = start(*flags, settings=settings)
        mark = b"Cc: %d@example.org\n" % count
        daemon.send(request("PROCESS", mark + SPAM, "User: ann"))
        daemon.milter(delivery(mark + HAM, b"ann"))
        daemon.http("/checkv2", mark + SPAM + b"more", rcpt="ann")
        daemon.http("/v1/classify?user=ann", {"message": f"cheap pills {count}"})
        daemon.stop()
        with Filter(db, user="ann") as anns:
            assert len(anns.journal.since(0)) == count and not anns.for_user(None).journal.since(0)


@pytest.mark.outside
def test_a_locked_or_damaged_journal_holds_up_no_mail(start, db):
    daemon = start("--journal")
    with Filter(db) as spam_filter:
        assert daemon.calls_spam(SPAM) and eventually(lambda: spam_filter.journal.since(0))
        path = spam_filter.journal.path
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert daemon.calls_spam(SPAM) and not daemon.calls_spam(HAM)
    with open(path, "wb") as journal:
        journal.write(b"no journal " * 1000)
    assert daemon.calls_spam(SPAM) and not daemon.calls_spam(HAM)


@pytest.mark.outside
@pytest.mark.parametrize(
    "text", ["Claim your free casino bonus", "Lunch: could we move it to thursday, señor?\n\nAnn\n"]
)
def test_a_plain_text_scores_the_same_by_string_pipe_and_daemon(start, db, text):
    daemon = start()
    with Filter(db) as spam_filter:
        score = spam_filter.classify(text).score
    assert f'"score": {score!r}'.encode() in hamwise("classify", "--db", db, "--json", "-", stdin=text.encode()).stdout
    assert [daemon.http("/v1/classify", body).json["score"] for body in (text, text.encode())] == [score, score]
    assert daemon.spamc(text.encode(), "-R").stdout.count(b"mime:") == 0


def test_outgoing_mail_protects_its_answers_but_unsubscribing_trusts_nobody(start, db):
    daemon = start(settings=USERS)
    letters = (
        (b"Message-ID: <own@example.org>\nSubject: A question", b"bob@example.net"),
        (b"Subject: unsubscribe", WINNER),
    )
    for header, to in letters:
        daemon.milter(
            delivery(b"From: ann@example.org\n%b\n\nThanks\n" % header, to, sender=b"ann@example.org", login=b"ann")
        )
    daemon.stop()
    with Filter(db, user="ann") as anns:
        assert anns.classify(SPAM).verdict == "spam"
        assert anns.classify(b"In-Reply-To: <own@example.org>\n" + SPAM).rule == "answer"
