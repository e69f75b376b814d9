"""Choices in Chromium, on an account at a real Dovecot."""

from contextlib import closing
from email.header import Header
from itertools import count

import pytest
from filed_mail import note
from imap.home import Home
from letters import ham, spam
from playwright.sync_api import expect
from review.running import notice, press, row, search

from hamwise import Filter


@pytest.fixture
def home(dovecot, tmp_path):
    """The account was given to `imap` by flags alone, and it has junked one message and kept another."""
    with closing(Home(dovecot, tmp_path)) as home:
        home.fill().deliver(junked := spam("Jackpot"), kept := ham("Soup"))
        home.junked, home.kept = junked, kept
        home.command("--once")
        assert home.places(junked) == ["Junk"]
        yield home


def test_a_choice_moves_the_message_and_no_pass_takes_that_or_its_undo_for_a_drag(home, visit):
    page = visit("--db", home.db)
    press(row(page, "Jackpot"), "Not spam")
    expect(notice(page)).to_contain_text("Moved to Inbox")
    assert home.run_pass().corrections == []
    assert (home.places(home.junked), home.label_of(home.junked)) == (["INBOX"], "ham")
    press(page, "Undo")
    expect(row(page, "Jackpot")).to_be_visible()
    assert home.run_pass().corrections == []
    assert (home.places(home.junked), home.label_of(home.junked)) == (["Junk"], None)


def test_undo_leaves_a_message_where_its_owner_had_put_it(home, visit):
    home.drag(home.junked, "Junk", "Archive")  # and no pass has seen that
    page = visit("--db", home.db)
    press(row(page, "Jackpot"), "Not spam")
    expect(notice(page).get_by_role("status")).to_have_text("Learned “Jackpot” as good mail.")
    press(page, "Undo")
    expect(notice(page)).to_contain_text("Undone")
    assert (home.places(home.junked), home.label_of(home.junked)) == (["Archive"], "ham")  # as the drag taught


def test_good_mail_is_fetched_unread_and_can_be_junked(home, visit):
    page = visit("--db", home.db)
    page.get_by_role("link", name="All 2").click()
    page.get_by_role("link", name="Soup").click()
    expect(page.locator(".text").nth(1)).to_contain_text(home.kept.decode().splitlines()[-1])
    press(page, "Spam")
    expect(page.get_by_text("Taught as spam")).to_be_visible()
    assert home.kept in home.contents("Junk", "UNSEEN")
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("img", name="Missed, week by week: " + "0, " * 11 + "1")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text=home.login)).to_contain_text("Working")


def test_a_message_that_has_gone_is_taught_only_if_asked_again(home, visit):
    home.deliver(other := spam("Pills"))
    home.command("--once")
    home.purge(home.junked, "Junk")
    page = visit("--db", home.db)
    page.get_by_role("checkbox", name="Tick all").check()
    press(page.get_by_role("group", name="2 ticked"), "Not spam")
    expect(page.get_by_role("alert")).to_contain_text("1 message was left alone: the message is no longer on")
    assert (home.label_of(home.junked), home.label_of(other), home.places(other)) == (None, "ham", ["INBOX"])
    press(page, "Teach without moving")
    expect(page.get_by_role("heading", name="Nothing needs a look")).to_be_visible()
    assert home.label_of(home.junked) == "ham"


def test_an_unreachable_server_leaves_nothing_half_done(home, visit):
    page = visit("--db", home.db)
    home.relay.close()
    press(row(page, "Jackpot"), "Always trust")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed")
    with Filter(home.db) as model:
        assert (model.senders.trusted(), model.label_of(home.junked)) == ([], None)
    page.goto(f"{page.site}/messages/{home.entries()['Soup'].number}")
    expect(page.get_by_role("alert")).to_contain_text("Its text cannot be shown")


def test_filed_mail_is_refiled_in_one_tap(home, visit):
    numbers = count()

    def mail(kind):
        return note(kind, next(numbers)).replace(b"\n", b"\r\n")

    for folder in ("Receipts", "Clients"):
        home.client.create_folder(folder)
        home.deliver(*[mail(folder) for _ in range(40)], to=folder, read=True, days_ago=20)
    home.command("--once", "--sort-folders", "Receipts", "Clients")
    home.deliver(bill := mail("Receipts"))
    home.command("--once", "--sort-folders", "Receipts", "Clients")
    page = visit("--db", home.db)
    expect(page.get_by_role("region", name="Filed")).to_contain_text("In Receipts")
    press(page, "File in Clients")
    expect(page.get_by_role("region", name="Filed")).to_contain_text("In Clients")
    with Filter(home.db) as model:
        assert (home.places(bill), model.sort(bill)[1].folder) == (["Clients"], "Clients")
        press(page, "Undo")
        expect(notice(page)).to_contain_text("Undone")
        assert (home.places(bill), model.sort(bill)[1].folder) == (["Receipts"], "Receipts")
    page.get_by_role("region", name="Filed").locator(".title").click()
    expect(page.get_by_text("chance that it belongs in Receipts")).to_be_visible()


def test_search_finds_what_the_provider_put_in_junk_and_not_spam_brings_it_back(home, visit_each):
    home.deliver(asked := spam(Header("Poptávka: Jan\u2019s  new roof", "utf-8").encode()), to="Junk")
    home.command("--once")
    home.deliver(ham("Your code, since the last pass"), to="Junk")
    page = visit_each("--db", home.db)
    for text, found in {"code": 1, "jackpot ja": 24, '"roof new"': 0, "“jan's new”": 1, "POPTAVKA": 1}.items():
        search(page, text)
        expect(page.locator(".row")).to_have_count(found)
    page.locator(".title").click()
    expect(page.get_by_text("last seen in Junk")).to_be_visible()
    press(page, "Not spam")
    expect(page.get_by_text("last seen in Inbox")).to_be_visible()
    assert (home.places(asked), home.label_of(asked)) == (["INBOX"], "ham")
    page.get_by_role("link", name="Back").click()
    expect(page.locator(".row")).to_contain_text("Taught as good")
    press(page, "Undo the last change")
    expect(notice(page)).to_contain_text("Undone")
    assert asked in home.contents("Junk", "UNSEEN") and home.label_of(asked) is None
    home.purge(asked, "Junk")
    search(page, "poptavka")
    expect(page.get_by_text("or in the latest 2,000 messages in Junk")).to_be_visible()


@pytest.mark.parametrize("route", [b"mx.example.org", b"backup.example.org"])
def test_not_spam_brings_back_both_copies_of_a_message(home, visit_each, route):
    copies = (twice := spam("Twice")), twice.replace(b"mx.example.org", route)
    home.deliver(*copies)
    home.command("--once")
    page = visit_each("--db", home.db)
    press(row(page, "Twice").first, "Not spam")
    expect(row(page, "Twice")).to_have_count(0)
    assert sum(b"Twice" in raw for raw in home.contents("INBOX", "ALL")) == 2
    press(page, "Undo")
    expect(notice(page).get_by_role("status")).to_contain_text("Undone. Learned")
    assert sum(b"Twice" in raw for raw in home.contents("Junk", "ALL")) == 2 and home.label_of(twice) is None


def test_a_deleted_message_is_not_said_to_be_anywhere(home, visit_each):
    home.purge(home.junked, "Junk")
    home.purge(home.kept, "INBOX")
    home.command("--once")
    page = visit_each("--db", home.db)
    for entry in home.entries().values():
        page.goto(f"{page.site}/messages/{entry.number}")
        expect(page.get_by_text("since deleted")).to_be_visible()


def test_a_dropped_connection_is_made_again_and_an_outage_is_told_plainly(home, visit_each):
    page = visit_each("--db", home.db)
    press(row(page, "Jackpot"), "Not spam")
    expect(notice(page)).to_contain_text("Moved to Inbox")
    home.relay.drop()
    press(page, "Undo")
    expect(notice(page)).to_contain_text("Undone")
    home.relay.close()
    press(row(page, "Jackpot"), "Not spam")
    expect(notice(page)).to_contain_text("cannot be reached; try again later")
    search(page, "zebra")
    expect(page.get_by_text("was not searched")).to_be_visible()
    expect(page.get_by_text("messages in Junk")).to_have_count(0)
    assert "--host" in home.command("--once", expect=75)
    page.get_by_role("link", name="Health", exact=True).click()
    expect(page.locator("h1 + p")).to_contain_text("cannot be reached; try again later")
    assert "--host" not in page.inner_text("main")
