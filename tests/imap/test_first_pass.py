"""What a first pass learns, and what it sorts."""

import sqlite3
from contextlib import closing

import pytest
from imap.gmail import ALL_MAIL, Gmail
from imapclient import ANSWERED, DELETED, FLAGGED
from letters import ham, receipt, sent, spam

from hamwise import Filter, InputError
from hamwise.accounts.errors import TemporaryError
from hamwise.imap.rules import first_pass, teaching

TO_FORMAT_1 = """
    CREATE TABLE old AS SELECT id, folder, uid, mark, arrived, size, noticed, side, stage = 'new' AS sortable,
        stage IN ('new', 'unread', 'kept') AS ripens, kept_since AS read_at, NULL AS lesson, 0 AS corrects,
        stage = 'held' AS held, stage = 'gone' AS gone FROM copies;
    DROP TABLE copies; ALTER TABLE old RENAME TO copies; DROP TABLE facts;
    ALTER TABLE moves DROP kind; ALTER TABLE moves DROP number; ALTER TABLE moves DROP entry;
    PRAGMA user_version = 1;
"""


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
    assert "3 of each at most" in home.run_pass(learn_limit=3).notes[0]
    home.days_later = 10
    home.run_pass()
    assert home.lessons() == (3, 3)
    for days in (1, 3, 50):
        assert [home.label_of(raw) for raw in mail[days]] == ["spam", "ham"]


def test_mail_waits_until_the_learner_can_vouch_and_fifteen_spam_are_enough(new_home):
    home = new_home()
    home.deliver(spam(), to="Junk")
    home.deliver(*[ham() for _ in range(60)], read=True)
    home.deliver(waiting := spam(), *(more := [spam() for _ in range(14)]))
    assert "15 messages are waiting to be sorted: with 1 spam and 60 ham" in home.run_pass().notes[-1]
    assert home.places(waiting) == ["INBOX"]
    for raw in more:
        home.drag(raw, "INBOX", "Junk")
    home.run_pass()
    assert home.places(waiting) == ["Junk"]


def test_blocked_senders_mail_does_not_wait_for_the_learner(new_home):
    home = new_home()
    with Filter(home.db) as model:
        model.senders.block(["@pest.example"])
    home.deliver(pest := ham(sender="Pest <news@pest.example>"), waiting := spam())
    assert any(note.startswith("1 message is waiting") for note in home.run_pass().notes)
    assert (home.places(pest), home.places(waiting), home.lessons()) == (["Junk"], ["INBOX"], (0, 0))


def test_every_folder_gives_ham_read_or_not_and_each_message_once(new_home):
    home = new_home().fill()
    for folder in ("Receipts", "Lists/Garden", "Drafts", "Sent"):
        home.client.create_folder(folder)
    home.deliver(*[receipt() for _ in range(5)], home.old_ham[0], to="Receipts", read=True, days_ago=300)
    home.deliver(ham(), ham(), to="Lists/Garden")
    for folder in ("Drafts", "Sent", "Trash"):
        home.deliver(sent("bob@example.com"), to=folder, read=True)
    assert home.run_pass().lessons == {"Junk": 22, "INBOX": 21, "Receipts": 6, "Lists/Garden": 2}
    assert home.lessons() == (22, 29)


def test_a_small_folder_and_a_rare_sender_are_not_crowded_out(new_home):
    home = new_home()
    home.client.create_folder("Receipts")
    home.deliver(*[ham() for _ in range(300)], to="Archive", read=True)
    home.deliver(rare := ham(sender="bob@example.com"), to="Archive", read=True, days_ago=200)
    home.deliver(*[receipt() for _ in range(10)], to="Receipts", read=True, days_ago=300)
    assert home.run_pass(learn_limit=40).lessons == {"Archive": 30, "Receipts": 10}
    assert home.label_of(rare) == "ham"


def test_downloads_are_bounded_by_giving_up_the_largest(new_home, monkeypatch):
    monkeypatch.setattr(first_pass, "_HAM_BYTES", 10)
    home = new_home().fill()
    home.deliver(ham() + b"and so on\r\n" * 2000, read=True)
    home.run_pass()
    assert home.lessons() == (22, 22)


@pytest.mark.parametrize(("senders", "count", "narrow"), [(1, 60, True), (30, 30, True), (30, 60, False)])
def test_a_dry_run_shows_each_folder_and_warns_of_narrow_ham(new_home, senders, count, narrow):
    home = new_home()
    home.deliver(spam(), to="Junk")
    home.deliver(*[ham(sender=f"friend{number % senders}@example.com") for number in range(count)], to="Archive")
    said = home.command("--dry-run")
    assert f"  Archive: {count} ham\n  Junk: 1 spam\n" in said
    assert ("too narrow to trust" in said) == narrow


def test_a_folder_whose_name_speaks_of_spam_gives_no_ham_unless_it_is_named_in(new_home):
    home = new_home().fill()
    for folder in ("Old spam", "Phishing", "Not spam"):
        home.client.create_folder(folder)
        home.deliver(ham(), to=folder, days_ago=100)
    heard = home.run_pass()
    assert heard.lessons.keys() == {"INBOX", "Junk", "Not spam"}
    assert any("Old spam" in note and "--learn-folders" in note for note in heard.notes)
    assert home.run_pass(learn_folders=["Phishing"]).lessons == {"Phishing": 1}


@pytest.mark.parametrize("thorough", [True, False])
def test_sent_gives_correspondents_at_first_and_from_then_on(new_home, thorough):
    home = new_home().fill()
    home.client.create_folder("Sent")
    home.deliver(sent("bob@example.com"), to="Sent", days_ago=300)
    home.deliver(first := spam(sender="bob@example.com"))
    home.run_pass()
    home.deliver(sent("cy@example.com"), to="Sent")
    home.deliver(later := spam(sender="cy@example.com"), stranger := spam())
    home.run_pass(keep_days=0, thorough=thorough)
    assert [home.places(raw) for raw in (first, later, stranger)] == [["INBOX"], ["INBOX"], ["Junk"]]
    assert home.lessons() == (22, 22)


def test_an_account_in_the_first_format_catches_up_but_not_on_its_own_moves(new_home):
    home = new_home().fill()
    for folder in ("Receipts", "Sent"):
        home.client.create_folder(folder)
    gmail = Gmail(home)
    gmail.deliver(receipt(), receipt(), to="Receipts", days_ago=100)
    gmail.deliver(ham(), to=ALL_MAIL, days_ago=100)
    gmail.deliver(sent("bob@example.com"), to="Sent", days_ago=100)
    unheard = {"skip_folders": ["*", "Sent"]}
    gmail.deliver(junked := spam())
    home.run_pass(**unheard)
    gmail.deliver(unsure := ham())
    home.deliver(providers := spam(), to="Junk")
    home.run_pass(cutoffs={"spam_cutoff": 1, "ham_cutoff": 0}, unsure_folder="Unsure", **unheard)
    with closing(sqlite3.connect(home.state_path)) as database:
        database.executescript(TO_FORMAT_1)
    home.days_later = 8
    home.deliver(known := spam(sender="bob@example.com"))
    assert home.run_pass().lessons.items() >= {("Receipts", 2), (ALL_MAIL, 1)}
    assert [home.label_of(raw) for raw in (junked, unsure, providers)] == [None, None, "spam"]
    assert (home.lessons(), home.places(known)) == ((23, 25), ["INBOX"])
    assert home.run_pass().lessons == {}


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
    monkeypatch.setattr(teaching, "BATCH", 10)
    home = new_home().fill()
    home.relay.before = lambda _: len(home.relay.sent("BODY.PEEK[]")) == 4
    with pytest.raises(TemporaryError):
        home.run_pass()
    assert home.lessons() == (10, 10)
    home.relay.before = lambda command: None
    home.run_pass()
    assert home.lessons() == (22, 22)
    assert len(home.relay.sent("BODY.PEEK[]")) == 11  # two a batch, and the first run's suspects again


def test_a_large_folder_is_searched_in_spans(new_home, monkeypatch):
    monkeypatch.setattr("hamwise.imap.client.uids._SEARCH_SPAN", 7)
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
    for folder in (junk, "2024", "007", "NIL"):
        home.client.create_folder(folder)
    home.fill(junk).deliver(new := spam(), flags=["$Forwarded", "2024", "a+b:c"])
    home.run_pass(junk_folder=junk)
    _, flags, raw = home.everything()[junk][-1]
    assert ({flag for flag in flags if "hamwise-junked" not in str(flag)}, raw) == (
        {b"$Forwarded", 2024, b"a+b:c"},
        new,
    )
    home.drag(new, junk, "2024")
    assert home.run_pass(junk_folder=junk).corrections == ["ham"]


@pytest.mark.parametrize("days_ago", [0, 300])
def test_the_first_pass_says_what_sent_gave(new_home, days_ago):
    home = new_home().fill()
    home.client.create_folder("Sent")
    home.deliver(sent("bob@example.com"), sent("cy@example.com"), to="Sent", days_ago=days_ago)
    assert any("written to 2 people" in note for note in home.run_pass().notes)
