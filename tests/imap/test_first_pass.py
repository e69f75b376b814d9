"""What a first pass learns, and what it sorts."""

import pytest
from imap.letters import ham, spam
from imapclient import ANSWERED, DELETED, FLAGGED, SEEN

from hamwise import Filter, InputError
from hamwise.imap import lessons, mailbox
from hamwise.imap.errors import TemporaryError


@pytest.mark.parametrize("kind", ["modern", "without MOVE", "bare"])
def test_learns_and_then_sorts_only_recent_untouched_mail(new_home, kind):
    home = new_home(kind).fill()
    new_spam, new_ham, old, starred, answered, archived, trashed = spam(), ham(), spam(), spam(), spam(), ham(), ham()
    home.deliver(new_spam, new_ham, days_ago=13.9)
    home.deliver(old, days_ago=14.1)
    home.deliver(starred, flags=[FLAGGED])
    home.deliver(answered, flags=[ANSWERED])
    home.deliver(archived, to="Archive", read=True, days_ago=900)
    home.deliver(trashed, to="Trash", read=True)
    home.run_pass()
    assert home.lessons() == (22, 23)
    assert home.label_of(archived) == "ham"
    assert home.places(new_spam) == ["Junk"]
    assert home.contents(criteria=["UNSEEN", "UNDELETED"]) == [new_ham, old, starred, answered]
    assert home.contents("Junk", "SEEN") == []

    home.run_pass(sort_days=15)
    assert home.places(old) == ["Junk"]
    assert home.lessons() == (22, 23)


def test_the_bound_takes_the_newest_by_arrival(new_home):
    home = new_home()
    mail = {days: (spam(), ham()) for days in (3, 700, 1, 50, 200)}
    for days, (junk, good) in mail.items():
        home.deliver(junk, to="Junk", days_ago=days)
        home.deliver(good, to="Archive" if days % 2 else "INBOX", read=True, days_ago=days)
    assert "newest 3 of each" in home.run_pass(learn_limit=3).notes[0]
    home.days_later = 10
    home.run_pass()
    assert home.lessons() == (3, 3)
    for days in (1, 3, 50):
        assert [home.label_of(raw) for raw in mail[days]] == ["spam", "ham"]


def test_nothing_moves_until_there_are_twenty_of_each(new_home):
    home = new_home()
    waiting, twentieth = spam(), spam()
    home.deliver(*[spam() for _ in range(19)], to="Junk")
    home.deliver(*[ham() for _ in range(20)], read=True)
    home.deliver(waiting, twentieth)
    assert "there are 19 of spam and 20 of ham" in home.run_pass().notes[-1]
    assert home.places(waiting) == ["INBOX"]
    home.drag(twentieth, "INBOX", "Junk")
    home.run_pass()
    assert home.places(waiting) == ["Junk"]


def test_doubtful_mail_is_no_first_lesson(new_home):
    home = new_home().fill()
    both, taught, deleted = spam(), ham(), ham()
    home.deliver(both, taught, to="Junk")
    home.deliver(both, read=True)
    home.deliver(deleted, read=True, flags=[DELETED])
    with Filter(home.db) as model:
        model.learn(taught, "ham")
    home.run_pass()
    assert [home.label_of(raw) for raw in (both, taught, deleted)] == [None, "ham", None]


def test_an_interrupted_first_pass_goes_on_from_its_last_batch(new_home, monkeypatch):
    monkeypatch.setattr(lessons, "BATCH", 10)
    home = new_home().fill()
    home.relay.before = lambda command: "BODY.PEEK[]" in command and len(home.relay.sent("BODY.PEEK[]")) == 4
    with pytest.raises(TemporaryError):
        home.run_pass()
    assert home.lessons() == (10, 10)
    home.relay.before = lambda command: None
    home.run_pass()
    assert home.lessons() == (22, 22)
    assert len(home.relay.sent("BODY.PEEK[]")) == 10


def test_a_large_folder_is_searched_in_spans(new_home, monkeypatch):
    monkeypatch.setattr(mailbox, "_SEARCH_SPAN", 7)
    home = new_home().fill()
    home.deliver(new := spam())
    home.run_pass()
    assert (home.lessons(), home.places(new)) == ((22, 22), ["Junk"])


def test_junk_is_found_by_a_non_ascii_name_below_the_inbox(new_home):
    home = new_home("no special use")
    with pytest.raises(InputError, match=r"no Junk folder.*--junk-folder"):
        home.run_pass()
    home.client.create_folder("INBOX.Indésirables")
    home.fill("INBOX.Indésirables").deliver(new := spam())
    home.run_pass(unsure_folder="À voir")
    assert home.places(new) == ["INBOX.Indésirables"]
    assert home.client.folder_exists("INBOX.À voir")


def test_odd_folder_names_and_keywords_survive(new_home):
    home = new_home()
    junk = 'R&D "ゴミ" \\ (50%)'
    for folder in (junk, "2024", "NIL"):
        home.client.create_folder(folder)
    home.fill(junk).deliver(new := spam(), flags=["$Forwarded", "2024", "a+b:c"])
    home.run_pass(junk_folder=junk)
    assert home.everything()[junk][-1][1:] == ({b"$Forwarded", 2024, b"a+b:c"}, new)
    home.drag(new, junk, "2024")
    assert home.run_pass(junk_folder=junk).corrections == ["ham"]


def test_all_mail_is_never_opened(new_home):
    home = new_home().fill()
    home.client.create_folder("[Gmail]/Everything")
    home.deliver(spam(), to="[Gmail]/Everything", flags=[SEEN])
    home.run_pass()
    assert home.lessons() == (22, 22)
    assert not home.relay.sent("Everything")
