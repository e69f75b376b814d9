"""What a pass enters in the journal, the digest, and moves that the review page asks for."""

import json
from contextlib import closing
from dataclasses import replace

import pytest
from imap.dovecot import PASSWORD
from imap.gmail import ALL_MAIL, Gmail
from imapclient import SEEN
from letters import ham, spam

from hamwise import Filter, HamwiseError
from hamwise.imap.remote import Accounts
from hamwise.journal import GoneError


@pytest.fixture
def remote(home, monkeypatch):
    """It knows the account only from the journal."""
    monkeypatch.setenv("HAMWISE_IMAP_PASSWORD", PASSWORD)
    with Filter(home.db) as model, closing(Accounts(model, None, {})) as accounts:
        yield accounts


def health(home):
    with Filter(home.db) as model:
        [account] = model.journal.accounts()
    return account


def test_every_verdict_is_entered_and_a_drag_marks_its_entry(home):
    home.deliver(missed := ham("Missed"), ham("Kept"), wrong := spam("Wrong"), spam("Caught"))
    home.run_pass()
    home.drag(missed, "INBOX", "Junk")
    home.drag(wrong, "Junk", "Archive")
    home.run_pass()
    assert {subject: (entry.kind, entry.place.folder, entry.label) for subject, entry in home.entries().items()} == {
        "Missed": ("kept", "Junk", "spam"),
        "Kept": ("kept", "INBOX", None),
        "Wrong": ("junked", "Archive", "ham"),
        "Caught": ("junked", "Junk", None),
    }


def test_the_log_shares_its_numbers_with_the_journal_and_can_be_cut_and_read_by_a_program(home):
    for days, subject in ((-10, "Earlier"), (0, "Later")):
        home.days_later = days
        home.deliver(ham(), spam(subject))
        home.run_pass()
    [line] = home.command("--log", "--json", "--since", "2d").splitlines()
    move, number = json.loads(line), home.entries()["Later"].number
    assert (move["number"], move["subject"], move["target"], move["undone"]) == (number, "Later", "Junk", False)
    assert "Later" in home.command("--undo", number)
    assert "go with --log" in home.command("--json", expect=2)


def test_the_last_pass_and_the_last_error_are_entered(home):
    assert not health(home).failing
    home.command("--once", "--password-command", "echo wrong-guess", expect=1)
    assert health(home).failing
    assert "refused" in health(home).last_error
    home.run_pass()
    assert not health(home).failing


def test_the_journal_can_be_turned_off(new_home, tmp_path):
    home = new_home().fill()
    home.deliver(spam())
    (settings := tmp_path / "config.toml").write_text("journal = false")
    assert "1 moved" in home.command("--once", "--config", settings)
    assert (home.entries(), home.command("--log").split()[0]) == ({}, "1")


def test_a_digest_comes_once_a_day_and_is_never_judged_or_learned(home):
    home.deliver(spam("Caught"))
    home.run_pass(digest="daily")
    home.run_pass(digest="daily", cutoffs={"spam_cutoff": 0, "ham_cutoff": 0})
    [digest] = home.contents(criteria="UNSEEN")
    assert b"Caught" in digest
    home.flag(digest, SEEN)
    home.run_pass(keep_days=0)
    home.drag(digest, "INBOX", "Junk")
    home.run_pass()
    assert (home.lessons(), list(home.entries())) == ((22, 22), ["Caught"])
    home.days_later = 1.05
    home.run_pass(digest="daily")
    assert len(home.contents(criteria="UNSEEN")) == 1


@pytest.mark.parametrize("home", ["modern", "bare"], indirect=True)
def test_the_page_moves_mail_and_back_and_no_pass_learns_from_that_or_undoes_it(home, remote):
    home.deliver(junked := spam("Junked"), kept := ham("Kept"))
    home.run_pass()
    home.flag(kept, SEEN)
    places = {subject: entry.place for subject, entry in home.entries().items()}
    assert remote.fetch(places["Junked"]) == junked
    assert remote.move_for_label(places["Kept"], "ham") == places["Kept"]
    moved = [remote.move_for_label(places["Junked"], "ham"), remote.move_for_label(places["Kept"], "spam")]
    home.days_later = 10
    assert (home.run_pass().corrections, home.places(junked), home.places(kept)) == ([], ["INBOX"], ["Junk"])
    assert [remote.move(moved[0], "Junk"), remote.move(moved[1], "INBOX")] == [places["Junked"], places["Kept"]]
    assert (home.run_pass().corrections, home.places(junked), home.places(kept)) == ([], ["Junk"], ["INBOX"])
    assert (home.lessons(), len(home.command("--log").splitlines())) == ((22, 22), 1)


def test_the_page_finds_mail_that_was_moved_since_the_last_pass(home, remote):
    home.deliver(raw := ham("Kept"))
    home.run_pass()
    home.drag(raw, "INBOX", "Archive")
    assert remote.move_for_label(home.entries()["Kept"].place, "spam").folder == "Junk"
    home.days_later = 10
    assert (home.run_pass().corrections, home.places(raw), home.lessons()) == ([], ["Junk"], (22, 22))


def test_the_page_never_removes_mail_from_all_mail(home, remote):
    gmail = Gmail(home)
    home.client.create_folder("Receipts")
    gmail.deliver(raw := ham("Kept"))
    home.run_pass()
    gmail.archive(raw)
    home.run_pass()
    filed = remote.move(home.entries()["Kept"].place, "Receipts")
    assert home.places(raw) == ["Receipts", ALL_MAIL]
    assert remote.fetch(filed) == raw


def test_the_page_hears_at_once_what_is_wrong(home, remote):
    home.deliver(raw := spam("Junked"))
    home.run_pass()
    place = home.entries()["Junked"].place
    with pytest.raises(HamwiseError, match="no folder Nowhere"):
        remote.move(place, "Nowhere")
    with pytest.raises(HamwiseError, match="hamwise setup"):
        remote.fetch(replace(place, account="someone@else.invalid"))
    home.relay.refuse("UID MOVE", "NO [UNAVAILABLE] Try again later")
    with pytest.raises(HamwiseError, match="just now"):
        remote.move_for_label(place, "ham")
    assert home.places(raw) == ["Junk"]
    home.purge(raw, "Junk")
    with pytest.raises(GoneError):
        remote.fetch(place)
