"""Choices at the moments that a browser cannot arrange, and on a model in Redis."""

import re
from pathlib import Path

import pytest
from letters import lessons, write_mbox
from redis_servers import RedisServer
from support import hamwise
from verdicts import judged, mail

from hamwise import Filter
from hamwise.filter import engine_of
from hamwise.review.session import ReviewSession

pytestmark = pytest.mark.slow


def undo_in(page):
    return re.search(r"/undo/\d+", page)[0]


def test_forgetting_the_last_batch_ends_the_trust_that_came_with_it_and_no_other(trained):
    trained.journal.record([judged(mail("Scam")), judged(mail("Lunch", "bob@example.org"))])
    trained.senders.trust(["bob@example.org"])
    for number in (1, 2):
        ReviewSession(trained).choose("trust", [number], "review", move=True)
    trained.journal.erase()
    said = [hamwise("forget", "--last", "--db", engine_of(trained).location).stdout for _ in range(2)]
    assert [b"No longer trusted: ann@example.org" in one for one in said] == [False, True]
    assert trained.senders.trusted() == ["bob@example.org"]


def test_an_undo_leaves_a_sender_who_was_listed_otherwise_since(trained, start):
    review = start("--db", engine_of(trained).location)
    undo = undo_in(review.post("/senders/trust", sender="ann@example.org bob@example.org"))
    review.post("/senders/block", sender="ann@example.org")
    review.post(undo)
    assert (trained.senders.trusted(), trained.senders.blocked()) == ([], ["ann@example.org"])


def test_ones_own_address_is_not_said_to_be_trusted(trained):
    trained.senders.wrote_to([], own=["ann@example.org"])
    trained.journal.record([judged(mail("I have hacked you"))])
    notice = ReviewSession(trained).choose("trust", [1], "review", move=True)
    assert notice.failed and "your own address" in notice.text and trained.senders.trusted() == []


def test_a_digest_in_a_mailbox_is_not_asked_about(trained, tmp_path, start):
    digest = hamwise("digest", "--db", engine_of(trained).location, "--mail").stdout
    review = start(write_mbox(tmp_path / "inbox.mbox", [digest, mail("Lunch")]), "--db", engine_of(trained).location)
    page = review.ask("GET", "/?show=all").text
    assert "Lunch" in page and "hamwise digest" not in page


@pytest.mark.redis
def test_a_user_of_a_model_in_redis_is_reviewed_and_erased(tmp_path, start):
    with RedisServer(tmp_path / "redis") as server, Filter(server.url, user="ann") as anns:
        anns.learn_many(lessons(40))
        store = "--db", server.url, "--user", "ann"
        hamwise("filter", "--journal", *store, stdin=(message := mail("Private offer")))
        review = start(*store)
        assert "You now trust" in (page := review.post("/messages/1/trust")) and anns.label_of(message) == "ham"
        assert "Undone" in review.post(undo_in(page)) and anns.label_of(message) is None
        assert Path(anns.journal.path).exists()
        hamwise("forget", "--all", *store)
        assert not Path(anns.journal.path).exists() and "Private offer" not in review.ask("GET", "/?show=all").text
        server.kill()
        away = review.post("/senders/trust", sender="bob@example.org")
        assert "Nothing was changed" in away and "cannot be used now" in away


def test_not_spam_names_a_block_of_the_senders_bulk_mail(trained):
    trained.senders.block(["bulk:ann@example.org"])
    trained.journal.record([judged(b"List-Unsubscribe: <https://example.org/leave>\n" + mail("Sale"))])
    notice = ReviewSession(trained).choose("ham", [1], "review", move=True)
    assert "You still block bulk mail from ann@example.org" in notice.text and notice.offers[0].text == "Unblock"
