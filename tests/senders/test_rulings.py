"""Who is trusted or blocked, and what that does to a verdict."""

import base64
import hashlib
import math

import pytest

from hamwise import Clue, Explanation, InputError, Result
from hamwise.message.tokens import TokenisedMessage
from hamwise.senders import GTUBE, RuleMatch, Senders, explained, overrule
from hamwise.senders.records import MemoryRecords, address_hash
from hamwise.store.reputation import ROW

ME = "me@home.test"


def mail(sender, *fields, to=ME, body="Text"):
    return "\n".join([*fields, f"From: {sender}", f"To: {to}", "Subject: hello", "", body, ""]).encode()


def rule(senders, sender, *fields, **more):
    ruling = senders.rule_for(mail(sender, *fields, **more))
    return ruling and ruling.rule


@pytest.fixture
def book():
    return MemoryRecords({})


@pytest.fixture
def senders(book):
    return Senders(book)


def test_recipients_are_known_and_stored_as_hashes(senders, book):
    sent = mail(ME, f"Cc: Bo <BO+x@b.test>, {ME}", "Bcc: cy@c.test", to="ann@a.test")
    assert (senders.wrote([sent]), senders.wrote([sent]), senders.correspondents()) == (3, 0, 3)
    assert all(senders.knows(mail(one)) for one in ("ann@a.test", "ann+shop@a.test", "bo@b.test", "cy@c.test"))
    assert not any(senders.knows(mail(one)) for one in (ME, "eve@a.test", "ann@sub.a.test"))
    assert not senders.knows("From: ann@a.test\n\nA plain text has no header")
    assert b"wrote:" + hashlib.blake2b(b"ann@a.test", digest_size=8).digest() in book.all()
    assert not any(b".test" in name + value for name, value in book.all().items())


def test_what_the_user_did_not_write_makes_nobody_known(senders):
    absent = mail(ME, "Auto-Submitted: auto-replied", to="eve@evil.test")
    receipt = mail(ME, "Content-Type: multipart/report; report-type=disposition-notification", to="eve@evil.test")
    received = mail("ann@a.test", f"Delivered-To: {ME}", "Cc: eve@evil.test")
    passed_on = mail("ann@a.test", f"Resent-From: {ME}", "Resent-To: bo@b.test", to="eve@evil.test")
    assert senders.wrote([absent, receipt, received, passed_on]) == 1
    assert senders.knows(mail("bo@b.test"))
    assert senders.is_own(ME) and not senders.is_own("ann@a.test")


def test_the_more_specific_entry_wins(senders):
    senders.block(["@a.test", "eve@good.a.test", "ann+ads@a.test", "cy@c.test"])
    senders.trust(["Ann@A.test", "@good.a.test"])
    senders.wrote_to(["Bo <bo@a.test>", "cy@c.test", "not an address"])
    expected = {
        "eve@a.test": "blocked",
        "eve@mail.a.test": "blocked",
        "ann@a.test": "trusted",
        "ann+x@a.test": "trusted",
        "ann+ads@a.test": "blocked",
        "dee@good.a.test": "trusted",
        "eve@good.a.test": "blocked",
        "bo@a.test": "correspondent",
        "cy@c.test": "blocked",
        "eve@nota.test": None,
        "eve@good.a.test.evil.test": None,
    }
    assert {sender: rule(senders, sender) for sender in expected} == expected
    assert {sender: rule(senders.snapshot(), sender) for sender in expected} == expected


def test_lists(senders):
    assert senders.trust(["B@b.test", "@a.test", "b@B.test"]) == ["b@b.test", "@a.test"]
    senders.block("b@b.test")
    with pytest.raises(InputError):
        senders.trust(["c@c.test", "nonsense"])
    assert (senders.trusted(), senders.blocked()) == (["@a.test"], ["b@b.test"])
    assert senders.remove(["b@b.test"], blocked=False) == []
    assert senders.remove(["b@b.test", "@a.test", "z@z.test"]) == ["@a.test", "b@b.test"]
    assert senders.trusted() == senders.blocked() == []


def test_the_users_own_address_is_never_trusted(senders):
    senders.trust(["@home.test"])
    senders.wrote_to([ME, "ann@a.test"])
    assert rule(senders, ME, f"Delivered-To: {ME}") is None
    assert rule(senders, "other@home.test", to="other@home.test") is None
    assert rule(senders, "ann@a.test", to="ann@a.test") == "correspondent"
    senders.wrote([mail(ME, to="ann@a.test")])
    senders.trust([ME])
    assert rule(senders, "me+x@home.test", to="list@l.test") is None
    assert "your own" in senders.notes(mail(ME))[0]
    assert rule(senders, "partner@home.test") == "trusted"


def test_forgery_ends_trust_but_not_a_block(senders):
    senders.trust(["ann@a.test"])
    senders.block(["@a.test"])
    failed = "Authentication-Results: mx.test; dmarc=fail"
    assert (rule(senders, "ann@a.test", failed), rule(senders, "eve@a.test", failed)) == ("forged", "blocked")
    assert "forged" in senders.notes(mail("ann@a.test", failed))[0]


def test_an_accusation_ends_only_automatic_trust(senders, book):
    senders.wrote_to(["ann@a.test"])
    book.change({ROW + address_hash(b"ann+x@a.test"): b"1"}, ())
    assert (rule(senders, "ann@a.test"), senders.correspondents()) == (None, 0)
    assert "taught as spam" in senders.notes(mail("ann@a.test"))[0]
    senders.trust(["ann@a.test"])
    assert rule(senders, "ann@a.test") == "trusted"


def test_the_users_records_win_over_the_shared(senders, book):
    senders.block(["ann@a.test", "@b.test"])
    senders.wrote_to(["cy@c.test", "dee@d.test"])
    personal = MemoryRecords({ROW + address_hash(b"cy@c.test"): b"1"})
    user = Senders(personal, book)
    user.trust(["@a.test"])
    found = [rule(user, one) for one in ("ann@a.test", "bo@b.test", "cy@c.test", "dee@d.test")]
    assert found == ["trusted", "blocked", None, "correspondent"]
    assert rule(senders, "ann@a.test") == "blocked"


ALTERNATIVES = f"--b\n\n{GTUBE}\n--b\nContent-Type: text/html\n\n<p>{GTUBE}</p>\n--b--"


@pytest.mark.parametrize(
    ("message", "found"),
    [
        (GTUBE, True),
        (mail("a@a.test", body=f"A test:\n\n{GTUBE}\n\nThat was it."), True),
        (mail("a@a.test", "Content-Transfer-Encoding: base64", body=base64.b64encode(GTUBE.encode()).decode()), True),
        (mail("a@a.test", "Content-Transfer-Encoding: quoted-printable", body=f"{GTUBE[:9]}=\n{GTUBE[9:]}"), True),
        (mail("a@a.test", "Content-Type: text/html", body=f"<p>{GTUBE.replace('*', '&#42;')}</p>"), True),
        (mail("a@a.test", "Content-Type: multipart/alternative; boundary=b", body=ALTERNATIVES), True),
        (mail("a@a.test", body=GTUBE[:-1]), False),
        (mail("a@a.test", body="Try GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL"), False),
    ],
    ids=range(8),
)
def test_gtube(senders, message, found):
    assert senders.rule_for(message, TokenisedMessage(message).tokens) == (RuleMatch("gtube") if found else None)


@pytest.mark.parametrize("name", ["trusted", "correspondent", "blocked", "gtube"])
@pytest.mark.parametrize("score", [-300.0, -2.0, 7.0, 300.0])
def test_every_figure_agrees_with_a_ruling(name, score):
    learned = Result("unsure", 1 / (1 + math.exp(-score)), score)
    ruling = RuleMatch(name, "@a.test")
    result, baseline, clues, _ = explained(
        Explanation(learned, 1, [Clue("a", 1, 1, score - 1)], []), ruling, overrule(learned, ruling)
    )
    assert (result.verdict, result.probability) == (("spam", 1) if name in ("blocked", "gtube") else ("ham", 0))
    assert result.probability == pytest.approx(1 / (1 + math.exp(-result.score)))
    assert baseline + sum(clue.contribution for clue in clues) == pytest.approx(result.score)
    assert (result.rule, learned.rule) == (name, None)
