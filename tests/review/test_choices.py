"""Choices at the moments that a browser cannot arrange, and on a model in Redis."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from letters import lessons, write_mbox
from redis_servers import RedisServer
from support import hamwise
from verdicts import judged, mail

from hamwise import Filter
from hamwise.errors import HamwiseError
from hamwise.filter import engine_of
from hamwise.journal import Place
from hamwise.review.session import ReviewSession


def test_a_lesson_that_cannot_be_taken_back_is_owned_up_to(trained):
    trained.journal.record([judged(message := mail("Offer"), place=Place("ann", "Junk", b"m"))])
    with closing(sqlite3.connect(engine_of(trained).location, isolation_level=None)) as other:

        class Failing:
            def locate(self, place):
                return place

            def move_for_label(self, place, label):
                other.execute("BEGIN EXCLUSIVE")
                raise HamwiseError("the server went away")

        with Filter(engine_of(trained).location, timeout=0) as impatient:
            session = ReviewSession(impatient, Failing())
            notice = session.choose("ham", [1], "review", move=True)
            assert notice.failed and "halfway" in notice.text and "went away" in notice.text
            other.execute("ROLLBACK")
            assert trained.label_of(message) == "ham"
            assert not session.undo(notice).failed and trained.label_of(message) is None


def test_an_undo_that_is_cut_short_leaves_each_message_whole_and_can_be_finished(trained):
    messages = [mail(f"Offer {number}", f"s{number}@example.org") for number in range(3)]
    trained.journal.record(judged(message, place=Place("ann", "Junk", b"%d" % n)) for n, message in enumerate(messages))

    class Account:
        moves_left = 4

        def locate(self, place):
            return place

        def move_for_label(self, place, label):
            return self.move(place, "INBOX")

        def move(self, place, folder):
            if not self.moves_left:
                raise HamwiseError("the server went away")
            self.moves_left -= 1
            return replace(place, folder=folder)

    def standing():
        trusted = trained.senders.trusted()
        return [(entry.place.folder, entry.label, entry.address in trusted) for entry in trained.journal.since(0)]

    session = ReviewSession(trained, account := Account())
    cut_short = session.undo(session.choose("trust", [1, 2, 3], "review", move=True))
    assert cut_short.failed and standing() == [("INBOX", "ham", True)] * 2 + [("Junk", None, False)]
    account.moves_left = 2
    assert not session.undo(cut_short).failed and standing() == [("Junk", None, False)] * 3
    assert trained.totals()[:2] == (40, 40)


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


def test_a_user_of_a_model_in_redis_is_reviewed_and_erased(tmp_path, start):
    with RedisServer(tmp_path / "redis") as server, Filter(server.url, user="ann") as anns:
        anns.learn_many(lessons(40))
        store = "--db", server.url, "--user", "ann"
        hamwise("filter", "--journal", *store, stdin=(message := mail("Private offer")))
        review = start(*store)
        assert "You now trust" in review.post("/messages/1/trust") and anns.label_of(message) == "ham"
        assert "Undone" in review.post("/undo/1") and anns.label_of(message) is None
        assert Path(anns.journal.path).exists()
        hamwise("forget", "--all", *store)
        assert not Path(anns.journal.path).exists() and "Private offer" not in review.ask("GET", "/?show=all").text
        server.kill()
        away = review.post("/senders/trust", sender="bob@example.org")
        assert "Nothing was changed" in away and "cannot be used now" in away
