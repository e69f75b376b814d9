"""What a pass enters in the journal, and the digest."""

import json

from imapclient import SEEN
from letters import ham, spam

from hamwise import Filter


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
    for home.days_later, mail, unread in [(1.05, ham(), 1), (2.1, spam(), 2)]:  # good mail alone makes a quiet day
        home.deliver(mail)
        home.run_pass(digest="daily")
        assert len(home.contents(criteria="UNSEEN")) == unread


def test_another_computers_digest_is_not_judged_but_a_delivered_imitation_is(home):
    uploaded, delivered = (b"X-Hamwise-Digest: yes\r\n" + spam(received=came) for came in (False, True))
    home.deliver(uploaded, delivered)
    home.run_pass()
    assert (home.places(uploaded), home.places(delivered)) == (["INBOX"], ["Junk"])
