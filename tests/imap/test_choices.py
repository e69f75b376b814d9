"""Choices on the review page, and their races with passes, drags and cut connections."""

import json
import re
import threading
from contextlib import closing, suppress
from itertools import count

import pytest
from imap.dovecot import PASSWORD
from imap.gmail import ALL_MAIL, Gmail
from imapclient import SEEN
from letters import ham, spam

from hamwise import Filter
from hamwise.accounts.errors import TemporaryError
from hamwise.imap.remote import Accounts
from hamwise.imap.sync.records import Intent, Move
from hamwise.imap.sync.state import State
from hamwise.review.session import ReviewSession


@pytest.fixture
def page(home, monkeypatch):
    """It knows the account only from the journal."""
    monkeypatch.setenv("HAMWISE_IMAP_PASSWORD", PASSWORD)
    with Filter(home.db) as model, closing(Accounts(model, None, {})) as accounts:
        session = ReviewSession(model, accounts)
        session.press = lambda choice, *subjects, folder="", move=True: session.choose(
            choice, [home.entries()[subject].number for subject in subjects], "review", folder, move=move
        )
        yield session


def standing(home, raw):
    return home.places(raw), home.label_of(raw)


def cut_after_move(home, *, for_good):
    """The server moves the mail, and the next command finds the connection gone."""
    moved = []

    def cut(command):
        if moved and (for_good or len(moved) == 1):
            moved.append(command)
            return True
        if "UID MOVE" in str(command):
            moved.append(command)
        return False

    home.relay.before = cut


@pytest.mark.parametrize("home", ["modern", "bare"], indirect=True)
def test_no_pass_takes_a_choice_or_its_undo_for_a_drag(home, page):
    junked, kept = home.junked(subject="Junked"), home.kept(subject="Kept")
    home.flag(kept, SEEN)
    notices = page.press("ham", "Junked"), page.press("spam", "Kept")
    home.days_later = 10
    assert home.run_pass().corrections == []
    assert (standing(home, junked), standing(home, kept)) == ((["INBOX"], "ham"), (["Junk"], "spam"))
    assert [page.undo(notice).text for notice in notices] == ["Undone."] * 2
    assert home.run_pass().corrections == []
    assert (standing(home, junked), standing(home, kept)) == ((["Junk"], None), (["INBOX"], None))
    assert len(home.command("--log").splitlines()) == 1


def test_new_mail_is_judged_after_a_choice_and_after_its_undo(home, page):
    home.junked(subject="Junked")
    notice = page.press("ham", "Junked")
    home.deliver(spam("Next"))
    home.run_pass()
    assert "Next" in home.entries()
    page.undo(notice)
    home.junked()


def test_a_drag_after_a_choice_is_the_last_word(home, page):
    home.drag(raw := home.kept(subject="Kept"), "INBOX", "Junk")
    page.press("spam", "Kept")
    home.drag(raw, "Junk", "INBOX")
    home.run_pass()
    assert standing(home, raw) == (["INBOX"], "ham")


@pytest.mark.parametrize("move", [True, False])
def test_a_choice_during_a_pass_comes_after_the_drag_that_the_pass_teaches(home, page, move):
    home.drag(raw := home.junked(subject="Junked"), "Junk", "INBOX")
    choice = threading.Thread(target=lambda: page.press("spam", "Junked", move=move))

    def meanwhile(command):
        if "BODY.PEEK[]" in str(command) and not choice.ident:
            choice.start()
            choice.join(0.3)

    home.relay.before = meanwhile
    home.run_pass()
    choice.join()
    home.run_pass()
    assert standing(home, raw) == (["Junk" if move else "INBOX"], "spam")


def test_a_choice_comes_after_a_drag_that_a_pass_had_to_put_off(home, page):
    home.drag(raw := home.junked(subject="Junked"), "Junk", "Archive")
    opened = []

    def withhold(command):
        opened.extend(re.findall(r"^EXAMINE (.*)", command))
        return "NO Not now" if "HEADER.FIELDS" in command and "Archive" in opened[-1] else None

    home.relay.before = withhold
    with suppress(TemporaryError):
        home.run_pass()
    home.relay.relent()
    assert home.label_of(raw) is None
    page.undo(page.press("spam", "Junked"))
    assert standing(home, raw) == (["Archive"], "ham")


def test_a_cut_just_after_the_move_is_outlasted(home, page):
    raw = home.junked(subject="Junked")
    cut_after_move(home, for_good=False)
    notice = page.press("ham", "Junked")
    assert (notice.failed, standing(home, raw)) == (False, (["INBOX"], "ham"))


def test_an_outage_just_after_the_move_leaves_the_choice_to_the_next_pass(home, page):
    raw = home.junked(subject="Junked")
    cut_after_move(home, for_good=True)
    assert "is recorded, and the next pass will finish it" in page.press("ham", "Junked").text
    home.relay.before = lambda _: None
    assert (home.run_pass().corrections, standing(home, raw)) == ([], (["INBOX"], "ham"))


def test_a_recorded_choice_outlasts_a_pass_whose_connection_keeps_breaking(home, page):
    raw = home.junked(subject="Junked")

    def outage(command):
        if "UID MOVE" in command:
            home.relay.before = lambda _: True
        return "UID MOVE" in command

    home.relay.before = outage
    assert "is recorded" in page.press("ham", "Junked").text
    selects = count()  # the first settles the move that was begun, and the rest are for making it again
    home.relay.before = lambda command: command.startswith("SELECT") and next(selects) > 0
    with pytest.raises(TemporaryError):
        home.run_pass()
    home.relay.relent()
    home.run_pass()
    assert standing(home, raw) == (["INBOX"], "ham")


def test_a_refused_move_changes_nothing_then_or_later(home, page):
    raw = home.junked(subject="Junked")
    assert "no folder Nowhere" in page.press("file", "Junked", folder="Nowhere").text
    home.relay.refuse("UID MOVE", "NO [UNAVAILABLE] Try again later")
    notice = page.press("trust", "Junked")
    assert notice.text.startswith("Nothing was changed") and notice.offers[0].text == "Teach without moving"
    home.relay.before = lambda _: None
    home.run_pass()
    assert (standing(home, raw), page.filter.senders.trusted()) == ((["Junk"], None), [])


def test_an_undo_that_is_refused_can_be_tried_again(home, page):
    raw = home.junked(subject="Junked")
    notice = page.press("trust", "Junked")
    home.relay.refuse("UID MOVE", "NO Not now")
    assert page.undo(notice).failed
    assert (standing(home, raw), len(page.filter.senders.trusted())) == ((["INBOX"], "ham"), 1)
    home.relay.before = lambda _: None
    assert not page.undo(notice).failed
    assert (standing(home, raw), page.filter.senders.trusted()) == ((["Junk"], None), [])


@pytest.mark.parametrize("dragged_to_junk", [False, True])
def test_undo_leaves_mail_that_was_archived_since(home, page, dragged_to_junk):
    raw = (home.kept if dragged_to_junk else home.junked)(subject="It")
    if dragged_to_junk:
        home.drag(raw, "INBOX", "Junk")
    notice = page.press("ham", "It")
    home.drag(raw, "INBOX", "Archive")
    assert "stays where it is" in page.undo(notice).text
    assert standing(home, raw) == (["Archive"], "ham" if dragged_to_junk else None)


def test_an_intent_as_it_was_first_stored_is_read():
    move = {"time": 1.0, "mark": "bQ==", "arrived": 2, "size": 3, "source": "Junk", "uid": 4, "target": "INBOX"}
    move |= {"side": "kept", "probability": 0, "sender": "", "subject": "", "source_validity": 5, "kind": "asked"}
    stored = {"mark": "bQ==", "moves": [move], "undoes": 0, "label": "ham", "digest": "ZA==", "origin": "review"}
    with closing(State(":memory:")) as state:
        state._run("INSERT INTO facts VALUES ('intents', ?)", json.dumps([stored | {"folder": "Bills"}]))
        asked = Move(1.0, b"m", 2, 3, "Junk", 4, "INBOX", "kept", 0, "", "", 5, kind="asked")
        assert state.intents() == [Intent(b"m", [asked], 0, "ham", b"d", "review", "Bills")]


def test_both_of_two_identical_copies_come_back(home, page):
    home.deliver(raw := spam("Twice"), raw)
    home.run_pass()
    notice = page.press("ham", "Twice")
    assert home.places(raw) == ["INBOX"] * 2
    page.undo(notice)
    assert home.places(raw) == ["Junk"] * 2


def test_mail_that_was_deleted_from_junk_is_no_longer_said_to_be_there(home):
    home.purge(home.junked(subject="Deleted"), "Junk")
    home.drag(home.junked(subject="Trashed"), "Junk", "Trash")
    home.run_pass()
    assert {subject: entry.place.folder for subject, entry in home.entries().items()} == {
        "Deleted": "",
        "Trashed": "Trash",
    }


def test_mail_is_never_removed_from_all_mail(home, page):
    gmail = Gmail(home)
    home.client.create_folder("Receipts")
    gmail.deliver(raw := ham("Kept"))
    home.run_pass()
    gmail.archive(raw)
    home.run_pass()
    page.press("file", "Kept", folder="Receipts")
    assert home.places(raw) == ["Receipts", ALL_MAIL]
    assert page.message(home.entries()["Kept"]) == raw
