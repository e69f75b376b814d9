"""Mail that the provider delivers to Junk."""

import json
import sys

import pytest
from letters import ham, sent, spam
from overlapping_mail import text

from hamwise import Filter


def test_spam_that_is_left_for_a_week_is_learned_but_not_our_own_moves(home):
    home.deliver(left := spam(), deleted := spam(), to="Junk")
    home.deliver(ours := spam())
    home.run_pass()
    home.drag(deleted, "Junk", "Trash")
    home.days_later = 6.9
    home.run_pass()
    assert home.lessons() == (22, 22)
    home.days_later = 7.1
    home.run_pass()
    assert [home.label_of(raw) for raw in (left, deleted, ours)] == ["spam", None, None]


def test_a_model_that_waits_for_spam_gets_it_from_the_provider(new_home):
    home = new_home()
    home.deliver(*[ham() for _ in range(100)], read=True)
    home.deliver(spam(), spam(), to="Junk")
    home.deliver(waiting := spam())
    home.run_pass()
    home.deliver(*[spam() for _ in range(20)], to="Junk", days_ago=8)
    home.run_pass()
    assert (home.lessons(), home.places(waiting)) == ((22, 100), ["Junk"])


def test_what_may_be_good_is_reported_and_never_learned(home):
    home.client.create_folder("Sent")
    home.deliver(sent("bob@example.com"), to="Sent")
    home.deliver(ham("Reads well"), spam("Known", sender="bob@example.com"), spam(), to="Junk")
    assert home.run_pass().doubts == ["Reads well", "Known"]
    assert home.run_pass().doubts == []
    home.days_later = 7.1
    assert home.run_pass().doubts == ["Reads well", "Known"]
    assert (home.run_pass().doubts, home.lessons(), len(home.contents("Junk"))) == ([], (23, 22), 25)
    assert {entry.kind for entry in home.entries().values()} == {"perhaps_good"}


@pytest.mark.parametrize("dragged", [False, True])
def test_a_known_sender_is_taught_as_spam_only_on_the_owners_word(new_home, dragged):
    home = new_home().fill()
    home.client.create_folder("Sent")
    home.deliver(sent("bob@example.com"), to="Sent", days_ago=30)
    home.deliver(raw := spam("Known", sender="bob@example.com"), to="INBOX" if dragged else "Junk", days_ago=10)
    assert home.run_pass().doubts == ([] if dragged else ["Known"])
    if dragged:
        home.drag(raw, "INBOX", "Junk")
    home.run_pass()
    assert home.label_of(raw) == ("spam" if dragged else None)


def test_the_first_pass_does_not_learn_the_providers_plain_mistake(new_home):
    home = new_home().fill()
    home.deliver(*[ham() for _ in range(80)], read=True)
    home.deliver(raw := ham("Mistake"), to="Junk", days_ago=10)
    assert (home.run_pass().doubts, home.label_of(raw)) == (["Mistake"], None)


def novel(number):
    """Good mail with enough words of its own for a model to learn it by heart."""
    return ham() + " ".join(f"news{number}x{word}" for word in range(60)).encode()


@pytest.mark.parametrize("when", ["at first", "to a waiting model", "before a kill"])
def test_mistakes_in_a_thin_junk_folder_are_judged_by_the_other_lessons(new_home, monkeypatch, when):
    home = new_home()
    home.deliver(*map(novel, range(60)), to="Archive", days_ago=30)
    if when == "to a waiting model":
        home.run_pass()
    good, junk = [novel(number) for number in range(60, 64)], [spam() for _ in range(15)]
    home.deliver(*good, *junk, to="Junk", days_ago=8)
    if when == "before a kill":
        forget = Filter.forget_keys
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(Filter, "forget_keys", lambda *given: sys.exit(forget(*given)))
            home.run_pass()
    assert (len(home.run_pass().doubts), home.lessons()) == (4, (15, 60))
    assert [home.label_of(raw) for raw in good] == [None] * 4


def test_spam_that_trickles_in_ends_the_wait(new_home):
    home = new_home()
    home.deliver(*(text("ham", number) for number in range(200)), to="Archive", days_ago=30)
    home.run_pass()
    for number in range(15):
        home.deliver(text("spam", number), to="Junk", days_ago=8)
        home.run_pass()
    with Filter(home.db) as model:
        assert model.outlook().ready


def test_a_rescue_is_logged_teaches_nothing_and_can_be_undone_for_good(home):
    home.deliver(good := ham("Good"), bad := spam(), to="Junk")
    home.deliver(read := ham(), to="Junk", read=True)
    said = home.command("--once", "--rescue")
    assert "perhaps good" in said
    assert "Moved to INBOX (rescued)" in said
    home.run_pass(rescue=True)
    assert [home.places(raw) for raw in (good, bad, read)] == [["INBOX"], ["Junk"], ["Junk"]]
    assert (home.entries()["Good"].kind, home.entries()["Good"].place.folder) == ("rescued", "INBOX")
    assert home.command("--log").split()[3] == "rescued"
    assert json.loads(home.command("--log", "--json"))["kind"] == "rescued"
    home.command("--undo")
    home.days_later = 10
    home.run_pass(rescue=True)
    assert (home.places(good), home.label_of(good), home.entries()["Good"].kind) == (["Junk"], None, "perhaps_good")


def test_turning_rescue_on_covers_what_was_reported_before(home):
    home.deliver(recent := ham(), to="Junk")
    home.deliver(old := ham(), to="Junk", days_ago=20)
    assert len(home.run_pass().doubts) == 2
    home.run_pass(rescue=True)
    assert (home.places(recent), home.places(old)) == (["INBOX"], ["INBOX"])


def test_a_rescue_that_is_dragged_back_is_spam(home):
    home.deliver(raw := ham(), to="Junk")
    home.run_pass(rescue=True)
    home.drag(raw, "INBOX", "Junk")
    home.run_pass(rescue=True)
    assert (home.places(raw), home.label_of(raw)) == (["Junk"], "spam")
