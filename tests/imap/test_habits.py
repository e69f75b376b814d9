"""What people ordinarily do with their mail must not spoil the lessons."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from imap.gmail import Gmail
from imapclient import DELETED, SEEN
from letters import ham, receipt, sent, spam
from support import hamwise

from hamwise import Filter
from hamwise.imap.sync.state import State
from hamwise.senders.gtube import GTUBE


def strangers_spam(count):
    return [spam(f"Opened {number}", sender=f"win@lucky{number}.example") for number in range(count)]


def authenticated(raw, result="pass"):
    domain = raw.partition(b"Received: from ")[2].split()[0]
    return b"Authentication-Results: mx.example.org; dmarc=%s header.from=%s\r\n%s" % (result.encode(), domain, raw)


def confirmation(number):
    return authenticated(receipt(f"Confirm your address, {number}", sender=f"Site {number} <hi@site{number}.example>"))


def asked(home):
    return {subject for subject, entry in home.entries().items() if entry.kind == "perhaps_spam" and not entry.label}


def status(home, *options):
    return hamwise("status", "--db", home.db, *options).stdout.decode()


@pytest.fixture
def home(new_home):
    home = new_home().fill()
    home.deliver(*(spam(sender=f"win@prize{number}.example") for number in range(30)), to="Junk", days_ago=20)
    home.deliver(*(ham(sender=f"friend{number}@allotment.example") for number in range(40)), read=True, days_ago=20)
    return home


@pytest.mark.parametrize(("folder", "read"), [("INBOX", True), ("Archive", False)])
def test_spam_that_merely_lay_among_good_mail_is_asked_about_and_not_learned(home, folder, read):
    home.run_pass()
    opened, good, forged = strangers_spam(3), ham(), authenticated(ham("Forged"), "fail")
    home.deliver(*opened, good, forged, to=folder, read=read)
    heard = home.run_pass(keep_days=0)
    assert [home.label_of(raw) for raw in (*opened, forged, good)] == [None] * 4 + ["ham"]
    assert asked(home) == {"Opened 0", "Opened 1", "Opened 2", "Forged"} and "like spam" in " ".join(heard.notes)
    assert home.places(opened[0]) == [folder] and not home.run_pass(keep_days=0).notes
    home.drag(opened[0], folder, "Junk")
    home.run_pass()
    assert home.label_of(opened[0]) == "spam" and "Opened 0" not in asked(home)


def test_spam_that_was_opened_before_the_first_pass_is_no_lesson(home):
    home.deliver(*(opened := strangers_spam(5)), read=True, days_ago=30)
    assert home.run_pass().lessons["INBOX"] == 62
    assert [home.label_of(raw) for raw in opened] == [None] * 5 and len(asked(home)) == 5


def test_a_fake_of_the_bank_that_was_opened_is_no_lesson_before_the_first_pass_or_after(home):
    def notice(domain):
        return authenticated(ham("Your statement", sender=f"Harbour Savings <alerts@{domain}>"))

    home.deliver(
        *(real := [notice("harboursavings.com") for _ in range(4)]), early := notice("secure-msg.net"), read=True
    )
    home.run_pass()
    home.deliver(late := notice("login-help.net"), read=True)
    home.run_pass(keep_days=0)
    assert [home.label_of(raw) for raw in (real[0], early, late)] == ["ham", None, None]


def test_a_firms_other_domain_is_believed_once_its_mail_has_been_moved_to_junk_and_back_as_the_digest_advises(home):
    def notice(domain):
        return authenticated(ham("Your statement", sender=f"Harbour Savings <alerts@{domain}>"))

    home.deliver(*(notice("harboursavings.com") for _ in range(4)), read=True)
    home.run_pass()
    home.deliver(first := notice("harboursavings.de"), read=True)
    home.run_pass(keep_days=0)
    assert home.label_of(first) is None
    for source, target in [("INBOX", "Junk"), ("Junk", "INBOX")]:
        home.drag(first, source, target)
        home.run_pass()
    home.deliver(second := notice("harboursavings.de"), read=True)
    home.run_pass(keep_days=0)
    assert [home.label_of(raw) for raw in (first, second)] == ["ham", "ham"]


def test_a_regular_senders_past_does_not_make_a_lesson_of_spam_that_only_bears_its_address(home):
    bank = "Harbour Savings <alerts@harboursavings.com>"
    for days_ago in (40, 30, 20):
        home.deliver(authenticated(ham(sender=bank)), read=True, days_ago=days_ago)
    home.run_pass()
    home.deliver(fake := authenticated(spam("Fake", sender=bank), "none"), read=True)
    home.run_pass(keep_days=0)
    assert home.label_of(fake) is None and asked(home) == {"Fake"}


def test_a_forwarder_that_breaks_dmarc_for_much_kept_mail_is_no_forger(home):
    def through(host, raw):
        results = b"Authentication-Results: mx.example.org; spf=pass smtp.mailfrom=%s; dmarc=fail\r\n" % host
        return results + raw

    friend, college = "Bea <bea@quarry.example>", b"college.example"
    home.client.create_folder("Sent")
    home.deliver(sent(friend), to="Sent", read=True)
    kept = [through(college, ham(sender=f"pal@place{number}.example")) for number in range(6)]
    home.deliver(*kept, opened := through(b"evil.example", ham("Forged", sender=friend)), read=True, days_ago=20)
    home.deliver(ham("Test") + GTUBE.encode(), read=True, days_ago=20)  # it has no fingerprint
    home.run_pass()
    home.deliver(real := through(college, ham(sender=friend)), fake := through(b"evil.example", ham(sender=friend)))
    home.deliver(later := through(college, ham(sender="new@stranger.example")), read=True)
    home.run_pass(keep_days=0)
    assert (home.places(real), home.places(fake)) == (["INBOX"], ["Junk"])
    assert {home.label_of(raw) for raw in (*kept, later)} == {"ham"}
    assert home.label_of(opened) is None and asked(home) == {"Forged", "Test"}


def test_guesses_that_have_spoiled_an_account_are_taken_back_and_the_owners_word_is_not(home):
    home.run_pass()
    rescued = [spam(sender=f"odd{number}@club.example") for number in range(11)]  # too many to be taught singly
    opened, trained = strangers_spam(3), spam(sender="odd@hand.example")
    home.deliver(*rescued, to="Junk")
    home.deliver(*opened, read=True)
    home.run_pass()
    for raw in rescued:
        home.drag(raw, "Junk", "INBOX")
    home.run_pass()
    home.days_later = 8
    home.run_pass(keep_days=30)
    assert {home.label_of(raw) for raw in rescued} == {"ham"}
    home.forget(home.account.origin("INBOX"))
    with Filter(home.db) as model, closing(State(home.state_path)) as state:  # as an earlier version left it
        model.learn_many(((raw, "ham") for raw in (*home.old_ham, *opened)), origin=home.account.origin("INBOX"))
        model.learn_many((raw, "ham") for raw in (trained, *(ham() for _ in range(40))))
        state.apply("taught", state.placements("kept"))
        state.audited = None
    assert "Took back 3 lessons" in " ".join(home.run_pass().notes)
    assert [home.label_of(raw) for raw in (*opened, trained)] == [None, None, None, "ham"] and len(asked(home)) == 3


@pytest.mark.parametrize(("junk", "not_junk"), [("$Junk", "$NotJunk"), ("Junk", "NonJunk"), ("JUNK", "NotJunk")])
def test_a_junk_keyword_is_the_owners_word_until_they_say_otherwise(home, junk, not_junk):
    home.deliver(early := receipt(), flags=[junk], read=True, days_ago=40)
    home.run_pass()
    marked, caught = home.kept(), home.junked()
    home.flag(marked, junk)
    home.flag(caught, not_junk, "Junk")
    home.run_pass(thorough=False)
    assert [home.label_of(raw) for raw in (early, marked, caught)] == ["spam", "spam", "ham"]
    home.flag(marked, junk, on=False)
    home.flag(marked, not_junk)
    home.drag(caught, "Junk", "INBOX")
    home.run_pass()
    home.drag(caught, "INBOX", "Junk")  # its keyword is still there
    for _ in range(2):
        home.run_pass(keep_days=0)
    assert [home.label_of(raw) for raw in (early, marked, caught)] == ["spam", "ham", "spam"]


def test_mail_that_is_marked_as_junk_and_deleted_before_the_next_pass_is_spam(home):
    home.run_pass()
    marked, deleted, caught = home.kept(), home.kept(), home.junked()
    home.deliver(unseen := ham(), to="Trash", flags=["$Junk"], read=True)  # perhaps by way of the provider's Junk
    for raw, folder, keyword in [(marked, "INBOX", "$Junk"), (deleted, "INBOX", "$NotJunk"), (caught, "Junk", "$Junk")]:
        home.flag(raw, keyword, folder)
        home.drag(raw, folder, "Trash")
    home.run_pass()
    assert [home.label_of(raw) for raw in (marked, deleted, caught, unseen)] == ["spam", None, None, None]


def test_keywords_that_a_program_puts_on_all_mail_are_nobodys_word(home):
    home.run_pass()
    caught = home.junked()
    home.flag(caught, "$Junk", "Junk")
    home.deliver(delivered := ham(), to="Junk", flags=["$Junk"])
    home.deliver(*(ham() for _ in range(45)), missed := spam(), flags=["$NotJunk"])
    for _ in range(2):
        home.run_pass()
    assert [home.label_of(raw) for raw in (caught, delivered, missed)] == [None] * 3 and home.places(missed) == ["Junk"]


def test_a_shop_that_is_read_and_deleted_time_after_time_is_learned_and_deleted_spam_is_not(home):
    home.run_pass()
    mail = {"shop": [], "unread": [], "forged": [], "spam": [], "once": [authenticated(ham(sender="a@once.example"))]}
    home.deliver(*mail["once"], to="Trash", read=True)
    for days_ago in (15, 8, 1):
        for kind in ("shop", "unread", "forged", "spam"):
            raw = (spam if kind == "spam" else ham)(sender=f"orders@{kind}.example")
            mail[kind].append(authenticated(raw, "fail" if kind == "forged" else "pass"))
            home.deliver(mail[kind][-1], to="Trash", read=kind != "unread", days_ago=days_ago)
    home.run_pass(skip_folders=("Trash",))
    assert home.label_of(mail["shop"][0]) is None
    home.run_pass()
    labels = {kind: {home.label_of(raw) for raw in some} for kind, some in mail.items()}
    assert labels == {kind: {None} for kind in mail} | {"shop": {"ham"}}


def test_a_firm_whose_deleted_mail_leans_to_spam_becomes_known_without_a_lesson(home):
    home.run_pass()
    senders = {"Seedling <orders@seedling.example>": (15, 8, 1), "Brief <orders@brief.example>": (5, 1)}
    senders["Pat Quill <pat@quiet.example>"] = 15, 8, 1
    mail = []
    for sender, days in senders.items():
        for days_ago in days:
            mail.append(authenticated(spam(sender=sender)))
            home.deliver(mail[-1], to="Trash", read=True, days_ago=days_ago)

    def known():
        with Filter(home.db) as model:
            return [model.senders.knows(authenticated(receipt(sender=sender))) for sender in senders]

    home.run_pass(cutoffs={"spam_cutoff": 1})  # so that it only leans to spam
    assert known() == [True, False, False] and {home.label_of(raw) for raw in mail} == {None}
    hamwise("forget", "--origin", home.account.origin("Trash"), "--db", home.db)
    assert known() == [False] * 3


def test_on_gmail_a_strangers_mail_that_was_flagged_as_deleted_is_not_taken_for_kept(home):
    gmail = Gmail(home)
    home.run_pass()
    unopened, known = ham(sender="new@stranger.example"), ham()
    gmail.deliver(opened := strangers_spam(1)[0], read=True)
    gmail.deliver(unopened, known)
    home.run_pass()
    for raw in (opened, unopened, known):
        home.flag(raw, DELETED)
    home.run_pass(keep_days=0)
    assert [home.label_of(raw) for raw in (opened, unopened, known)] == [None, None, "ham"]


@pytest.mark.parametrize("fate", ["dragged", "kept", "put in Junk by the provider"])
def test_a_flood_of_sign_ups_teaches_nothing_and_the_owner_is_told_once(home, fate):
    home.run_pass()
    flood, real, warnings = [confirmation(number) for number in range(24)], spam(), []
    for start in range(0, 24, 4):  # as a watcher sees it
        home.deliver(*flood[start : start + 4], to="Junk" if "Junk" in fate else "INBOX")
        warnings += home.run_pass(cutoffs={"spam_cutoff": 1}).warnings
    home.deliver(real, read=True)
    home.run_pass()
    home.drag(real, "INBOX", "Junk")
    uids = home.client.select_folder("INBOX") and home.client.search("UNSEEN")
    if fate != "put in Junk by the provider":
        home.client.move(uids, "Junk") if fate == "dragged" else home.client.add_flags(uids, [SEEN])
    warnings += home.run_pass().warnings
    assert "hides a real alert" in status(home) and "hides a real" in hamwise("digest", "--db", home.db).stdout.decode()
    home.days_later = 8
    warnings += home.run_pass().warnings
    assert {home.label_of(raw) for raw in flood} == {None} and home.label_of(real) == "spam"
    assert len(warnings) == 1 and "hides a real alert" in warnings[0]


@pytest.mark.parametrize("how", ["together", "one by one", "by keyword", "after it was learned as ham"])
def test_a_small_slow_flood_teaches_nothing_once_the_owner_has_junked_three_sites(home, how):
    home.run_pass()
    flood = [
        authenticated(ham("Confirm your address", sender=f"{name} <hi@{name.lower()}.example>"))
        for name in ("Tickety", "Fitpal", "Yarnbarn", "Parkly")
    ]
    for raw, days_ago in zip(flood, (6, 4, 2, 0), strict=True):
        home.deliver(raw, to="Archive", read=True, days_ago=days_ago)
    home.run_pass(keep_days=0 if "ham" in how else 3)
    assert home.label_of(flood[0]) == ("ham" if "ham" in how else None)
    for count, raw in enumerate(flood, 1):
        home.flag(raw, "$Junk", "Archive") if how == "by keyword" else home.drag(raw, "Archive", "Junk")
        if how != "together":
            home.run_pass()
            assert [home.label_of(one) for one in flood[:count]] == ["spam" if count < 3 else None] * count
    home.days_later = 1
    home.run_pass()
    assert {home.label_of(raw) for raw in flood} == {None} and "hides a real alert" in " ".join(status(home).split())


def test_junked_phishing_about_accounts_is_no_small_flood(home):
    home.run_pass()
    senders = ["Security Team <support@check{}.example>", "Parcelwing <hi@lucky{}.example>"]
    mail = [authenticated(spam("Verify your account", sender=one.format(n))) for one in senders for n in range(4)]
    home.deliver(*mail, read=True)
    home.run_pass()
    for raw in mail:
        home.drag(raw, "INBOX", "Junk")
    home.run_pass()
    assert {home.label_of(raw) for raw in mail} == {"spam"} and "flood" not in status(home)


def test_a_few_sign_ups_and_a_burst_of_spam_are_no_flood(home):
    home.run_pass()
    mail = [*map(confirmation, range(5)), *strangers_spam(20)]
    home.deliver(*mail, read=True)
    home.run_pass()
    home.client.move(home.client.select_folder("INBOX") and home.client.search()[-25:], "Junk")
    assert not home.run_pass().warnings and {home.label_of(raw) for raw in mail} == {"spam"}


@pytest.mark.parametrize("upgraded", [False, True])
def test_after_a_holiday_all_that_came_since_the_last_pass_is_sorted(home, upgraded):
    home.deliver(before := spam(), days_ago=70)
    home.days_later = -50
    home.run_pass()
    if upgraded:
        with closing(State(home.state_path)) as state:
            state.sorted_until = None
    home.deliver(meanwhile := spam(), days_ago=45)
    home.days_later = 0
    home.run_pass()
    assert (home.places(before), home.places(meanwhile)) == (["INBOX"], ["Junk"])


def test_the_digest_comes_once_and_is_not_judged_though_the_journal_cannot_be_written(home):
    home.run_pass()
    with closing(sqlite3.connect(f"{home.db}.verdicts", isolation_level=None)) as journal:
        journal.execute("DROP TABLE words")
        journal.execute("CREATE TRIGGER broken BEFORE DELETE ON entries BEGIN DELETE FROM words; END")
    for _ in range(3):
        home.run_pass(digest="daily", cutoffs={"spam_cutoff": 0, "ham_cutoff": 0})
    [digest] = home.contents(criteria="UNSEEN")
    assert b"cannot be written" in digest and home.places(digest) == ["INBOX"]


@pytest.mark.parametrize("how", ["forget --all", "time"])
def test_the_log_gives_up_its_senders_and_subjects_and_can_still_undo(home, how):
    home.run_pass()
    caught = home.junked(subject="Secret prize")
    hamwise("forget", "--all", "--user", "someone else", "--db", home.db)
    assert "Secret prize" in home.command("--log")
    if how == "time":
        home.days_later = 31
        home.run_pass()
    else:
        hamwise("forget", "--all", "--db", home.db)
    assert not any(word in Path(home.state_path).read_bytes() for word in (b"Secret", b"jackpot"))
    home.command("--undo", str(json.loads(home.command("--log", "--json"))["number"]))
    assert home.places(caught) == ["INBOX"]
