"""Blocking the sender of a message: how far the block reaches, and when there is none."""

import pytest
from support import hamwise

from hamwise import Filter, InputError

SHOP, BANK = "Seed Shop <hello@seeds.example>", "Harbour Bank <alerts@harbourbank.example>"
BULK = "List-Unsubscribe: <https://seeds.example/leave>"
LIST = "List-Id: Walkers <walkers.clubs.example>", "List-Post: <mailto:walkers@clubs.example>"


def mail(sender, *fields, subject="Spring bulbs", dmarc="pass"):
    results = [f"Authentication-Results: mx.home.example; dmarc={dmarc}"] * bool(dmarc)
    return "\n".join([*results, *fields, f"From: {sender}", "To: me@home.example", f"Subject: {subject}\n\n"]).encode()


@pytest.fixture
def mine():
    mine = Filter(":memory:")
    mine.learn_many((mail(BANK, subject=f"Statement {number}"), "ham") for number in range(3))
    mine.senders.wrote_to(["ann@gmail.com"], own=["me@home.example"])
    return mine


def are_blocked(mine, *messages):
    one_by_one = [mine.classify(raw).rule == "blocked" for raw in messages]
    assert one_by_one == [result.rule == "blocked" for _, result in mine.classify_many(enumerate(messages))]
    return one_by_one


@pytest.mark.parametrize(
    ("message", "entry"),
    [
        (mail(SHOP, BULK), "bulk:hello@seeds.example"),
        (mail(SHOP, "List-Id: <1062583.mailer.example>"), "bulk:hello@seeds.example"),
        (mail("offers@seeds.example"), "bulk:offers@seeds.example"),
        (mail(SHOP), "hello@seeds.example"),
        (mail("Ann <Ann@gmail.com>"), "ann@gmail.com"),
        (mail("Harbour Bank <alerts@elsewhere.example>"), "alerts@elsewhere.example"),
        (mail("ben@gmail.com", *LIST, dmarc="fail"), "list:walkers.clubs.example"),
        (mail("me@home.example", *LIST), "list:walkers.clubs.example"),
        (mail("ben@gmail.com", LIST[1]), "list:walkers@clubs.example"),
    ],
)
def test_the_narrowest_entry_is_blocked_and_lifted(mine, message, entry):
    assert (mine.senders.block_sender(message), mine.senders.blocked()) == (entry, [entry])
    assert are_blocked(mine, message, mail("cy@gmail.com"), mail(BANK)) == [True, False, False]
    assert (mine.senders.unblock(message), mine.senders.blocked()) == ([entry], [])


@pytest.mark.parametrize(
    ("message", "why"),
    [
        (mail(BANK, dmarc="fail"), "pretend"),
        (mail(BANK, *LIST, dmarc="fail"), "pretend"),
        (mail(BANK, BULK, dmarc="none"), "pretend"),
        (mail("codes@harbourbank.example", dmarc=""), "pretend"),
        (mail(SHOP, dmarc="fail"), "pretend"),
        (mail("me@home.example"), "your own"),
        (mail("alias@home.example", "Delivered-To: alias@home.example"), "your own"),
        (mail("Ben via Signing <send@signing.example>"), "many people"),
        (mail("ann@gmail.com, ben@gmail.com"), "no single sender"),
    ],
)
def test_nobody_is_blocked(mine, message, why):
    with pytest.raises(InputError, match=why):
        mine.senders.block_sender(message)
    assert mine.senders.blocked() == []


def test_a_sender_whose_kept_mail_always_fails_its_checks_can_be_blocked(mine):
    mine.learn(mail(SHOP, BULK, subject="Kept", dmarc="fail"), "ham")
    assert mine.senders.block_sender(mail(SHOP, BULK, dmarc="fail")) == "bulk:hello@seeds.example"


def test_receipts_and_codes_are_spared_even_if_they_are_sent_as_bulk_mail(mine):
    mine.senders.block_sender(mail(SHOP, BULK))
    notices = ["Your order is on its way", "Order #1234", "482913 is your code", "=?utf-8?q?Ihre_Best=C3=A4tigung?="]
    assert not any(are_blocked(mine, mail(SHOP), *(mail(SHOP, BULK, subject=subject) for subject in notices)))
    offers = ["20% off your next order", "Use code SPRING", "Order now"]
    assert all(are_blocked(mine, *(mail(SHOP, BULK, subject=subject) for subject in offers)))


def test_a_lists_members_can_still_write(mine):
    mine.senders.block_sender(mail("ben@gmail.com", *LIST))
    direct, posted = (mail("cy@gmail.com", *fields, dmarc="") for fields in ((), LIST))
    assert are_blocked(mine, direct, posted, mail("ann@gmail.com", *LIST)) == [False, True, True]


def test_trust_outlasts_a_block_that_is_lifted(mine):
    mine.senders.trust(["hello@seeds.example"])
    mine.senders.block_sender(mail(SHOP, BULK))
    assert [mine.classify(raw).rule for raw in (mail(SHOP, BULK), mail(SHOP))] == ["blocked", "trusted"]
    for _ in range(2):
        mine.senders.block_sender(mail(SHOP))
    assert len(mine.senders.unblock(mail(SHOP, BULK))) == 2
    assert (mine.senders.trusted(), mine.senders.blocked()) == (["hello@seeds.example"], [])


@pytest.mark.slow
def test_the_commands_know_these_entries(tmp_path):
    db = "--db", tmp_path / "model.db"
    hamwise("block", "Bulk:Hello@seeds.example", "list:walkers.clubs.example", *db)
    assert hamwise("block", *db).stdout.split() == [b"bulk:hello@seeds.example", b"list:walkers.clubs.example"]
    assert b"stays blocked" in hamwise("trust", "hello@seeds.example", *db).stderr
    for command, entry in [("trust", "bulk:ann@example.org"), ("block", "list:"), ("block", "bulk:@example.org")]:
        hamwise(command, entry, *db, expect=1)
    assert not hamwise("block", "--remove", "hello@seeds.example", "list:walkers.clubs.example", *db).stderr
    assert not hamwise("block", *db).stdout
