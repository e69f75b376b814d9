"""The milter's side of the protocol, against packets written out here. test_postfix.py has the real client."""

import pytest
from letters import HAM, SPAM
from server.packets import GREETING, delivery, packet

from hamwise import Filter, StoreError
from hamwise.server.config import read_config
from hamwise.server.milter.conversation import MilterConversation
from hamwise.server.service import Service


def converse(open_filter, data, size=10**6, **settings):
    """The packets that the milter sends after its greeting, but for each "continue"."""
    conversation = MilterConversation(Service(read_config({"milter": "7830", **settings}), open_filter), "test")
    sent, packets = b"", []
    for at in range(0, len(data), size):
        sent += b"" if conversation.finished else conversation.receive(data[at : at + size])
    while sent:
        end = 4 + int.from_bytes(sent[:4])
        packets.append(sent[4:end])
        sent = sent[end:]
    return [reply for reply in packets[1:] if reply != b"c"]


@pytest.fixture
def opened(db):
    with Filter(db) as spam_filter:
        yield lambda: spam_filter


@pytest.mark.parametrize("size", [1, 7, 10**6])
def test_each_message_of_a_connection_gets_its_own_edits(opened, size):
    forged = b"X-Hamwise: ham\nx-hamwise: ham\n"
    aborted = delivery(forged + SPAM)[:-5] + packet(b"A")
    data = GREETING + delivery(forged + SPAM) + aborted + delivery(HAM) + packet(b"Q") + b"trailing"
    expected = [
        b"m\0\0\0\2X-Hamwise\0\0",
        b"m\0\0\0\1X-Hamwise\0\0",
        b"i\0\0\0\0X-Spam-Status\0Yes",
        b"i\0\0\0\0X-Spam-Flag\0YES\0",
        b"i\0\0\0\0X-Hamwise\0spam;",
        b"a",
        b"i\0\0\0\0X-Spam-Status\0No",
        b"i\0\0\0\0X-Hamwise\0ham;",
        b"a",
    ]
    assert [sent[: len(start)] for sent, start in zip(converse(opened, data, size), expected, strict=True)] == expected


@pytest.mark.slow
def test_a_message_is_spam_only_if_it_is_for_every_recipient(opened):
    opened().for_user("ann@example.org").learn(HAM, "spam")
    opened().for_user("cy@example.org").senders.trust(["winner@jackpot.example"])
    crowd = [b"%d@example.org" % number for number in range(1000)]
    for message, recipients, verdict in [
        (HAM, [b"Ann@example.org"], b"spam;"),
        (HAM, [b"ann@example.org", b"bob@example.org"], b"ham;"),
        (HAM, [b"\xff\x1b@example.org"], b"ham;"),
        (SPAM, [b"ann@example.org", b"bob@example.org"], b"spam;"),
        (SPAM, [b"bob@example.org", b"cy@example.org"], b"ham;"),
        (SPAM, [*crowd, b"cy@example.org"], b"unsure;"),
    ]:
        sent = converse(opened, GREETING + delivery(message, *recipients))
        assert b"X-Hamwise\0" + verdict in sent[-2]
        assert b"trusted" not in b"".join(sent).lower()  # that is not the other recipients' business


def test_mail_that_a_short_login_would_keep_is_stamped_but_not_rejected(opened):
    opened().for_user("sam").learn(SPAM, "ham")
    sent = converse(opened, GREETING + delivery(SPAM, b"sam@example.org"), reject_above=0)
    assert sent[-1] == b"a" and b"X-Hamwise\0spam;" in sent[-2]


@pytest.mark.parametrize("name", [b"xn--a.example", b"xn--", b"a..b", "почта.example".encode(), b"\xff"])
def test_any_host_name_and_field_name_is_taken(opened, name):
    hello = packet(b"C", name + b"\x004\0\x19192.0.2.1\0") + packet(b"H", name + b"\0")
    data = GREETING + hello + delivery(b"X-%s: a\0b\n" % name + SPAM)
    assert b"X-Hamwise\0spam;" in converse(opened, data)[-2]


def test_only_spam_is_rejected_however_low_the_limit(opened):
    assert converse(opened, GREETING + delivery(SPAM), reject_above=0)[-1].startswith(b"y550 5.7.1 ")
    assert converse(opened, GREETING + delivery(HAM), reject_above=0)[-1] == b"a"


def test_padding_past_the_size_limit_does_not_avoid_a_verdict(opened, capfd):
    padded = delivery(SPAM + b" " * 5000)
    assert b"X-Hamwise\0spam;" in converse(opened, GREETING + padded, max_message_megabytes=0.001)[-2]
    assert "read=1000" in capfd.readouterr().err


def test_a_failure_lets_the_mail_through_without_its_forged_stamp(opened, monkeypatch):
    def fail(*_):
        raise StoreError("the store is away")

    monkeypatch.setattr(Filter, "sort", fail)
    sent = converse(opened, GREETING + delivery(b"X-Spam-Flag: YES\n" + SPAM), reject_above=0)
    assert sent == [b"m\0\0\0\1X-Spam-Flag\0\0", b"i\0\0\0\0X-Hamwise\0error\0", b"a"]


@pytest.mark.parametrize("data", [packet(b"L", b"no terminator"), b"\xff" * 300_000, b"\0" * 64], ids=range(3))
def test_nonsense_ends_the_connection(opened, data):
    conversation = MilterConversation(Service(read_config({"milter": "7830"}), opened), "test")
    conversation.receive(GREETING)
    assert conversation.receive(data) == b"" and conversation.finished
