"""Choosing the messages of a first pass. No server is needed."""

from collections import Counter

import pytest

from hamwise.imap.client.records import MessageInfo
from hamwise.imap.rules.sampling import Candidate, as_candidate, narrowness, spread, within


def mail(count, folder="INBOX", source="ann", size=100):
    """A `source` may hold {}, for each message's number."""
    return [Candidate(folder, uid, uid, size, b"", source.format(uid)) for uid in range(1, count + 1)]


def candidate(header, size=100):
    return as_candidate("INBOX", MessageInfo(1, b"", 0, size), header + b"\r\n\r\n")


@pytest.mark.parametrize(
    ("header", "source"),
    [
        (b"From: Ann <Ann@Example.org>", "ann@example.org"),
        (b"From: ann@example.org\r\nList-Id: Bees <bees.example.org>", "bees.example.org"),
        (b"Subject: no sender", ""),
    ],
)
def test_the_source_is_the_list_or_else_the_sender(header, source):
    assert candidate(header).source == source


@pytest.mark.parametrize(("header", "same"), [(b"Message-ID: <1@example.org>", True), (b"Subject: hello", False)])
def test_size_tells_messages_apart_only_without_a_message_id(header, same):
    assert (candidate(header, 100).identity == candidate(header, 200).identity) is same


@pytest.mark.parametrize(
    ("large", "small", "field"),
    [(mail(3600), mail(400, folder="Work"), "folder"), (mail(900), mail(100, source="bob"), "source")],
)
def test_shares_go_by_the_square_root_of_size(large, small, field):
    order = spread(large + small)
    assert sorted(order) == sorted(large + small)
    assert sorted(Counter(getattr(chosen, field) for chosen in order[:40]).values()) == [10, 30]


def test_small_folders_share_equally_and_give_their_newest():
    chosen = spread(mail(5) + mail(20, folder="Work"))[:4]
    assert sorted(message[:2] for message in chosen) == [("INBOX", 4), ("INBOX", 5), ("Work", 19), ("Work", 20)]


@pytest.mark.parametrize(
    ("budget", "sizes"), [(99, []), (200, [100, 100]), (5199, [100, 100]), (5200, [100, 100, 5000])]
)
def test_large_mail_is_given_up_first(budget, sizes):
    assert [chosen.size for chosen in within(mail(1, size=5000) + mail(2), budget)] == sizes


@pytest.mark.parametrize(
    ("ham", "why"),
    [
        ([], "there is next to none"),
        (mail(3), "there are only 3 messages"),
        (mail(195) + mail(5, source="{}"), "195 of the 200 messages are from ann"),
        (mail(100) + mail(100, source="bob"), "it is from only 2 senders or lists"),
        (mail(200, source="{}"), ""),
    ],
)
def test_narrow_ham_is_named(ham, why):
    assert narrowness(ham) == why
