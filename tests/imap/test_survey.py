"""An account that was watched before there was a record of senders."""

from letters import ham, spam

from hamwise import Filter, senders
from hamwise.senders.lists import Senders

BANK = "Harbour Bank <alerts@harbourbank.example>"
PASSED = b"Authentication-Results: mx.example.org; dmarc=pass header.from=harbourbank.example\r\n"


def test_it_gains_its_record_at_the_next_pass_from_headers_alone(new_home, monkeypatch):
    home = new_home().fill()
    home.deliver(*[PASSED + ham(sender=BANK) for _ in range(3)], read=True, days_ago=20)
    with monkeypatch.context() as older:
        older.setattr(senders, "fingerprint", lambda message: b"")
        older.setattr(Senders, "surveyed", lambda *_: None)
        home.run_pass()
    lessons = home.lessons()
    home.deliver(real := PASSED + spam(sender=BANK), fake := PASSED.replace(b"pass", b"fail") + ham(sender=BANK))
    heard = home.run_pass()
    assert (home.places(real), home.places(fake), home.lessons(), heard.lessons) == (["INBOX"], ["Junk"], lessons, {})
    assert any("25 messages that you keep" in note for note in heard.notes)
    assert not home.run_pass().notes
    home.forget("imap:" + home.account.name)
    with Filter(home.db) as model:
        assert not model.senders.knows(real)


def test_sent_gives_its_message_ids_and_no_trust_for_unsubscribing(home):
    home.client.create_folder("Sent")
    home.run_pass()
    letter = b"From: owner@example.org\r\nTo: %b\r\nSubject: %b\r\nMessage-ID: <%b@example.org>\r\n\r\nThanks\r\n"
    home.deliver(letter % (b"info@firm.example", b"A question", b"own"), to="Sent")
    home.deliver(letter % (b"news@offers.example", b"unsubscribe", b"other"), to="Sent")
    answer = b"In-Reply-To: <own@example.org>\r\n" + spam(sender="lee@else.example")
    home.deliver(answer, offer := spam(sender="news@offers.example"))
    home.run_pass()
    assert (home.places(answer), home.places(offer)) == (["INBOX"], ["Junk"])
