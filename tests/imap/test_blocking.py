"""The Blocked folder, and the owner's ordinary habits around it."""

import copy
from dataclasses import replace
from email import message_from_bytes, policy

import pytest
from imap.gmail import ALL_MAIL, Gmail
from imapclient import DELETED, SEEN
from letters import ham, receipt, sent, spam

from hamwise import Filter
from hamwise.imap.sync.state import state_path

SHOP, BANK = "Seed Shop <hello@seeds.example>", "Harbour Bank <alerts@harbourbank.example>"
OFFERS = "bulk:hello@seeds.example"
BULK = "List-Unsubscribe: <https://seeds.example/leave>"


def headed(raw, *fields, dmarc="pass"):
    results = f"Authentication-Results: mx.example.org; dmarc={dmarc}"
    return "\r\n".join([results, *fields, ""]).encode() + raw


def offer(subject="Spring bulbs"):
    return headed(ham(subject, sender=SHOP), BULK)


def blocked(home):
    with Filter(home.db) as model:
        return model.senders.blocked()


def with_folder(home):
    home.account = replace(home.account, blocked_folder="Blocked")
    home.run_pass()
    return home


@pytest.fixture
def home(home):
    return with_folder(home)


def arrives(home, raw, **details):
    home.deliver(raw, **details)
    home.run_pass(thorough=False)
    return raw


def block(home, raw=None, source="INBOX", folder="Blocked"):
    raw = arrives(home, raw or offer(), to=source)
    home.drag(raw, source, folder)
    home.run_pass(thorough=False)
    return raw


def weeks_pass(home):
    for home.days_later in (0, 4, 9):
        home.run_pass()


def digests(home):
    mail = [message_from_bytes(raw, policy=policy.default) for raw in home.contents() if b"X-Hamwise-Digest" in raw]
    return [" ".join(one.get_body(["plain"]).get_content().split()) for one in mail]


def test_a_drag_in_blocks_the_offers_and_a_drag_out_lifts_that_and_neither_teaches(home):
    first = block(home)
    assert blocked(home) == [OFFERS]
    later, bill = arrives(home, offer("Later")), arrives(home, headed(receipt(sender=SHOP)))
    code = arrives(home, offer("Your sign-in code"))
    assert [home.places(raw) for raw in (later, bill, code)] == [["Blocked"], ["INBOX"], ["INBOX"]]
    weeks_pass(home)
    assert home.lessons() == (22, 22)
    assert (home.entries()["Later"].kind, home.entries()["Spring bulbs"].kind) == ("blocked", "blocked")
    home.drag(later, "Blocked", "INBOX")
    last = arrives(home, offer())
    assert (blocked(home), home.lessons(), home.entries()["Later"].kind) == ([], (22, 22), "kept")
    assert [home.places(raw) for raw in (first, later, last)] == [["Blocked"], ["INBOX"], ["INBOX"]]
    home.drag(later, "INBOX", "Blocked")
    home.run_pass()
    assert blocked(home) == [OFFERS]


def test_it_blocks_before_the_model_is_ready(new_home):
    block(home := with_folder(new_home()))
    assert home.places(arrives(home, offer())) == ["Blocked"]


@pytest.mark.parametrize("home", ["modern", "bare"], indirect=True)
def test_deleting_from_it_lifts_nothing_and_teaches_nothing(home):
    first = block(home)
    mail = [arrives(home, offer(), days_ago=days) for days in (0, 0, 0, 0)]
    for raw in (first, *mail[:2]):
        home.flag(raw, SEEN, "Blocked")
        home.drag(raw, "Blocked", "Trash")
    home.purge(mail[2], "Blocked")
    home.flag(mail[3], DELETED, "Blocked")
    weeks_pass(home)
    assert (blocked(home), home.lessons()) == ([OFFERS], (22, 22))
    home.drag(first, "Trash", "INBOX")
    home.run_pass()
    assert blocked(home) == []


def test_from_junk_it_is_no_ham_and_to_junk_it_is_spam_and_still_blocked(home):
    junked = home.junked()
    home.drag(junked, "Junk", "Blocked")
    weeks_pass(home)
    assert (blocked(home), home.label_of(junked)) == (["win@jackpot.example"], None)
    home.drag(junked, "Blocked", "Junk")
    home.run_pass()
    assert (blocked(home), home.label_of(junked)) == (["win@jackpot.example"], "spam")
    home.drag(junked, "Junk", "Blocked")
    home.run_pass()
    home.drag(junked, "Blocked", "Archive")
    home.run_pass()
    assert (blocked(home), home.label_of(junked)) == ([], "ham")


def test_old_mail_blocks_too_and_its_lesson_stands(home):
    home.drag(old := home.old_ham[0], "INBOX", "Blocked")
    home.deliver(unlisted := offer(), to="Blocked", days_ago=400)
    weeks_pass(home)
    assert (blocked(home), home.label_of(old), home.label_of(unlisted)) == (
        ["ada@allotment.example", OFFERS],
        "ham",
        None,
    )


def test_the_senders_other_mail_is_neither_learned_nor_asked_about(home):
    arrives(home, offer("Read"), read=True)
    block(home)
    arrives(home, offer("Junked by the provider"), to="Junk")
    weeks_pass(home)
    assert home.lessons() == (22, 22)
    assert {entry.kind for entry in home.entries().values()} == {"blocked"}


def test_undo_brings_a_message_back_and_leaves_the_block(home):
    block(home)
    later = arrives(home, offer("Later"))
    home.command("--undo", "--blocked-folder", "Blocked")
    home.run_pass()
    assert (home.places(later), blocked(home), home.entries()["Later"].kind) == (["INBOX"], [OFFERS], "kept")


def test_a_client_that_moves_by_copying(home):
    raw = arrives(home, offer())
    for source, target, entries in [("INBOX", "Blocked", [OFFERS]), ("Blocked", "INBOX", [])]:
        home.copy(raw, source, target)
        home.run_pass()
        home.purge(raw, source)
        home.run_pass()
        assert blocked(home) == entries
    assert home.lessons() == (22, 22)


def test_an_answer_from_the_shop_is_spared(home):
    home.client.create_folder("Sent")
    block(home)
    home.deliver(question := sent("hello@seeds.example"), to="Sent")
    cited = message_from_bytes(question)["Message-ID"]
    answer = arrives(home, headed(ham("About your bulbs", sender=SHOP), BULK, f"In-Reply-To: {cited}"))
    assert (home.places(answer), home.places(arrives(home, offer()))) == (["INBOX"], ["Blocked"])


def test_the_digest_says_what_came_of_each_drag(home):
    home.deliver(*(headed(receipt(sender=BANK)) for _ in range(3)), read=True)
    home.run_pass(keep_days=0)
    home.account = replace(home.account, digest="daily")
    forged, own = headed(ham(sender=BANK), dmarc="fail"), ham(sender=home.login)
    home.run_pass()
    home.deliver(forged, own, offer(), headed(ham(sender="Pots <noreply@pots.example>")), to="Blocked")
    home.run_pass()
    assert (blocked(home), digests(home)) == ([OFFERS, "noreply@pots.example"], [])
    home.days_later = 1.05
    home.run_pass()
    [said] = digests(home)
    assert "only pretend to be from alerts@harbourbank" in said and "is your own address" in said
    assert "Blocked bulk mail from hello@seeds" in said and "cannot be told from its receipts" in said

    # Blocked mail is no news, unless it may be wanted.
    arrives(home, offer())
    home.days_later = 2.1
    home.run_pass()
    assert len(digests(home)) == 1
    arrives(home, headed(ham("Your security code", sender="Pots <noreply@pots.example>")))
    home.days_later = 3.15
    home.run_pass()
    assert "Your security code" in digests(home)[1] and "Nobody was blocked" not in digests(home)[1]
    home.drag(home.contents()[-1], "INBOX", "Blocked")
    assert "cannot be blocked" in home.run_pass().notes[0] and len(blocked(home)) == 2


@pytest.mark.parametrize("known", [False, True], ids=["at the first pass", "later"])
def test_mail_that_lay_there_before_blocks_nobody_and_is_no_ham(new_home, known):
    home = new_home().fill()
    home.client.create_folder("Blocked")
    home.deliver(ham(), offer(), to="Blocked", read=True, days_ago=5)
    home.deliver(ham(), to="Blocked", read=True, days_ago=50)
    if known:
        home.run_pass()
    with_folder(home).renumber("Blocked")
    weeks_pass(home)
    assert (blocked(home), home.lessons()) == ([], (22, 22))


@pytest.mark.parametrize("name", [None, "Trash/Blocked", "Tiresome"], ids=["deleted", "put in Trash", "renamed"])
def test_a_folder_that_is_gone_is_made_again_and_the_blocks_stand(home, name):
    block(home)
    home.client.select_folder("INBOX")
    home.client.rename_folder("Blocked", name) if name else home.client.delete_folder("Blocked")
    assert home.places(arrives(home, offer())) == ["Blocked"]
    weeks_pass(home)
    assert (blocked(home), home.lessons()) == ([OFFERS], (22, 22))


def test_a_folder_that_cannot_be_made_stops_nothing(new_home):
    home = new_home().fill()
    home.relay.refuse("CREATE", "NO Too many folders")
    assert "goes to Junk for now" in with_folder(home).heard.warnings[0]
    home.junked()


@pytest.mark.parametrize("name", ["INBOX", "Junk", "Trash", "Archive", "Sent"])
def test_a_folder_with_another_use_is_refused(home, name):
    assert "a folder of its own" in home.command("--once", "--blocked-folder", name, expect=1)


def test_it_is_made_below_the_inbox_where_folders_must_be(new_home):
    home = new_home("no special use")
    home.client.create_folder("INBOX.Spam")
    block(with_folder(home), folder="INBOX.Blocked")
    assert home.places(arrives(home, offer())) == ["INBOX.Blocked"]


def test_gmails_labels(new_home):
    home = new_home().fill()
    gmail = Gmail(home)
    gmail.deliver(archived := offer(), to=ALL_MAIL)
    with_folder(home)
    lessons = home.lessons()
    gmail.drag(archived, ALL_MAIL, "Blocked")
    gmail.deliver(later := offer(), unlabelled := offer())
    home.run_pass(thorough=False)
    assert home.places(later) == ["Blocked", ALL_MAIL]
    gmail.deliver(unseen := offer())
    home.run_pass(thorough=False)
    for raw in (unlabelled, unseen):
        gmail.archive(raw, "Blocked")  # which is what some clients do in place of deleting
    weeks_pass(home)
    assert (blocked(home), home.lessons()) == ([OFFERS], lessons)
    gmail.drag(later, "Blocked", "INBOX")
    home.run_pass()
    assert blocked(home) == []


@pytest.mark.parametrize("folder", ["Blocked", None], ids=["with the folder", "without it"])
def test_a_second_computer_takes_only_the_owners_drags_for_blocks(home, folder):
    other = copy.copy(home)
    other.db, other.account = home.db.with_name("other.db"), replace(home.account, blocked_folder=folder)
    other.state_path = state_path(str(other.db), home.account, None)
    other.run_pass()
    with Filter(home.db) as model:
        model.senders.block(["@jackpot.example"])
    moved = arrives(home, spam())
    block(home)
    weeks_pass(other)
    assert (home.places(moved), blocked(other), other.lessons()) == (["Blocked"], [OFFERS] * bool(folder), (22, 22))
