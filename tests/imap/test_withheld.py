"""A server that keeps back a part of the account, and serves the rest."""

import re

import pytest
from letters import ham, receipt, sent, spam

from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client.errors import LaterError, RefusedError

LATER, REFUSAL, SILENCE = "NO [UNAVAILABLE] Please try again later", "NO System Error (Failure)", "OK [THROTTLED]"
BODY = r"BODY\.PEEK\[\]"


def refuse_in(home, folder, words, answer):
    """Answer the commands that match while the folder is open."""

    def before(command):
        opened = [command for command in home.relay.commands if command.startswith(("EXAMINE", "SELECT"))]
        return answer if re.search(words, command) and folder in opened[-1] else None

    home.relay.before = before


@pytest.fixture
def shopper(new_home):
    """An account before its first pass, with receipts that it needs for lessons."""
    home = new_home().fill()
    home.client.create_folder("Receipts")
    home.deliver(*[receipt() for _ in range(40)], to="Receipts", days_ago=40)
    return home


@pytest.mark.parametrize(
    ("words", "answer"), [(BODY, REFUSAL), (BODY, SILENCE), ("LIST-ID", REFUSAL), ("Receipts", LATER)]
)
def test_new_mail_waits_for_lessons_that_are_put_off(shopper, words, answer):
    shopper.deliver(good := receipt(), junk := spam())
    refuse_in(shopper, "" if answer == LATER else "Receipts", words, answer)
    with pytest.raises(TemporaryError):
        shopper.run_pass()
    assert shopper.heard.notes[-1].startswith("2 messages are waiting to be sorted: the server has put off")
    assert shopper.places(junk) == ["INBOX"]
    shopper.relay.relent()
    assert shopper.run_pass().lessons == {"Receipts": 40}
    assert (shopper.places(good), shopper.places(junk)) == (["INBOX"], ["Junk"])


def test_but_not_for_ever(shopper):
    shopper.deliver(junk := spam())
    shopper.relay.refuse("Receipts", LATER)
    for shopper.days_later, place in ((0, "INBOX"), (0.02, "INBOX"), (0.05, "Junk")):
        with pytest.raises(LaterError):
            shopper.run_pass()
        assert shopper.places(junk) == [place]


def test_one_refusal_to_open_a_folder_costs_no_lesson(shopper):
    shopper.relay.refuse("EXAMINE.*Receipts", REFUSAL, times=1)
    assert shopper.run_pass().lessons["Receipts"] == 40


@pytest.mark.parametrize(("count", "culprit"), [(1, 1), (3, 1), (3, 3)])
def test_a_message_that_is_always_put_off_stops_nothing_wherever_it_lies(new_home, count, culprit):
    home = new_home().fill()
    home.deliver(*[ham() for _ in range(count)], to="Archive", days_ago=40)
    home.deliver(junk := spam())
    refuse_in(home, "Archive", rf"FETCH (\d+,)*{culprit}\b.*{BODY}", LATER)
    with pytest.raises(LaterError):
        home.run_pass()
    assert (home.places(junk), home.lessons()) == (["Junk"], (22, 21 + count))


def test_a_folder_that_is_put_off_stops_no_other(home):
    home.deliver(junk := spam())
    home.relay.refuse("Archive", LATER)
    with pytest.raises(LaterError):
        home.run_pass()
    assert home.places(junk) == ["Junk"]


def test_a_server_that_puts_off_every_folder_is_not_asked_for_each(home):
    home.relay.refuse("^STATUS", LATER)
    with pytest.raises(LaterError):
        home.run_pass()
    assert home.heard.pauses == [1, 2, 4]


@pytest.mark.parametrize("copied", [False, True])
def test_a_drag_out_of_a_refused_folder_teaches_once_that_shows_it_was_no_copy(home, copied):
    home.deliver(raw := spam(), to="Archive")
    home.run_pass()
    (home.copy if copied else home.drag)(raw, "Archive", "Junk")
    home.relay.refuse("Archive", REFUSAL)
    assert home.run_pass().corrections == []
    home.relay.relent()
    home.days_later = 0.1
    assert home.run_pass().corrections == ([] if copied else ["spam"])


def test_a_message_that_is_left_out_of_an_answer_is_reported_and_asked_for_again(home):
    home.drag(home.old_spam[0], "Junk", "INBOX")
    home.relay.refuse(BODY, SILENCE)
    assert "passed over for now" in home.run_pass().warnings[0]
    home.relay.relent()
    assert home.run_pass().corrections == ["ham"]


def test_old_sent_mail_that_is_withheld_gives_its_correspondent_later(new_home):
    home = new_home().fill()
    home.client.create_folder("Sent")
    home.deliver(*[sent(f"friend{number}@example.com") for number in (1, 2, 3)], to="Sent", days_ago=300)
    refuse_in(home, "Sent", r"FETCH (\d+,)*2\b", REFUSAL)
    home.run_pass()
    home.relay.relent()
    home.deliver(answer := spam(sender="friend2@example.com"))
    home.run_pass()
    assert home.places(answer) == ["INBOX"]


@pytest.mark.parametrize(("answer", "error"), [(REFUSAL, RefusedError), (LATER, LaterError)])
def test_the_journal_calls_nothing_junked_until_it_has_been_moved(home, answer, error):
    home.deliver(spam("Jackpot"))
    home.relay.refuse("MOVE", answer)
    with pytest.raises(error):
        home.run_pass()
    assert home.entries()["Jackpot"].kind == "kept"
    home.relay.relent()
    home.run_pass()
    assert home.entries()["Jackpot"].kind == "junked"


def test_a_folder_that_takes_no_mail_keeps_no_spam_from_junk(home):
    home.deliver(unsure := ham(), junk := spam())
    home.relay.refuse("MOVE.*Unsure", "NO [NOPERM] Permission denied")
    with pytest.raises(RefusedError):
        home.run_pass(unsure_folder="Unsure", cutoffs={"ham_cutoff": 0})
    assert (home.places(unsure), home.places(junk)) == (["INBOX"], ["Junk"])
