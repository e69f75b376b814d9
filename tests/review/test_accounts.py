"""Choices in Chromium, on an account at a real Dovecot."""

from contextlib import closing
from itertools import count

import pytest
from filed_mail import note
from imap.dovecot import Dovecot
from imap.home import Home
from letters import ham, spam
from playwright.sync_api import expect
from review.running import notice, press, row

from hamwise import Filter


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot() as server:
        yield server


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
