"""Subscriptions in Chromium, on an account at a real Dovecot."""

from contextlib import closing
from dataclasses import replace

import pytest
from imap.dovecot import PASSWORD
from imap.home import Home
from imapclient import SEEN
from letters import ham, spam
from playwright.sync_api import expect
from review.running import notice, press


def bulk(name, link=None, *, write=ham, dmarc="pass", subject="Our news"):
    link = link or f"<mailto:leave@{name}.example>, <https://{name}.example/leave?who=1&list=2>"
    fields = f"Authentication-Results: mx.example.org; dmarc={dmarc}\r\nList-Unsubscribe: {link}\r\n"
    return fields.encode() + write(subject, sender=f"{name.title()} <hello@{name}.example>")


@pytest.fixture
def home(dovecot, tmp_path):
    with closing(Home(dovecot, tmp_path)) as home:
        home.account = replace(home.account, blocked_folder="Blocked", password_command=f"echo {PASSWORD}")
        yield home.fill()


def sender(page, name):
    return page.get_by_role("listitem").filter(has_text=f"hello@{name}.example")


def subscriptions(page):
    page.get_by_role("link", name="Subscriptions").click()
    expect(page.get_by_role("heading", name="Subscriptions")).to_be_visible()
    return page


def test_senders_are_ranked_by_unread_mail_and_can_be_blocked(home, visit_each):
    home.deliver(*(bulk("seeds") for _ in range(4)), read=True, days_ago=20)
    home.deliver(bulk("seeds"), days_ago=50)
    home.deliver(bulk("pots"), to="Trash", days_ago=20)
    home.deliver(opened := bulk("pots"), bulk("pots", subject="<b>Sale</b> " + "w" * 150), bulk("seeds"))
    home.deliver(bulk("pots", subject="Your receipt"))
    home.run_pass()
    home.flag(opened, SEEN)
    home.run_pass()
    page = subscriptions(visit_each("--db", home.db))
    expect(page.locator(".amount")).to_have_text(["3 messages 1 read", "5 messages 4 read"])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    link = sender(page, "pots").get_by_role("link", name="Unsubscribe")
    expect(link).to_have_attribute("href", "https://pots.example/leave?who=1&list=2")
    expect(link).to_have_attribute("rel", "noopener noreferrer")

    press(sender(page, "pots"), "Block")
    expect(notice(page)).to_contain_text("Blocked bulk mail from hello@pots.example")
    home.deliver(later := bulk("pots", subject="Later"))
    home.run_pass()
    assert (home.places(later), home.lessons()[0]) == (["Blocked"], 22)
    press(sender(page, "pots"), "Unblock")
    expect(sender(page, "pots").get_by_role("button", name="Block", exact=True)).to_be_visible()
    expect(link).to_be_visible()
    press(notice(page), "Undo")
    expect(sender(page, "pots").get_by_role("button", name="Unblock")).to_be_visible()

    page.goto(f"{page.site}/?show=blocked")
    press(page.get_by_role("listitem").filter(has_text="Later"), "Not spam")
    expect(notice(page)).to_contain_text("Moved to Inbox")


def test_a_link_is_shown_only_for_authenticated_good_mail(home, visit):
    home.deliver(bulk("good"), bulk("plain", "<http://plain.example/>"), read=True, days_ago=40)
    home.deliver(unjudged := bulk("soured"), read=True, days_ago=5)
    home.run_pass()
    home.deliver(bulk("good", "<mailto:leave@good.example?subject=stop&bcc=boss@example.org>"))
    home.deliver(bulk("unproven", dmarc="none"), bulk("forged", dmarc="fail"), bulk("soured"))
    home.deliver(bulk("plain", "<http://plain.example/>, <javascript:alert(1)>"), bulk("junked", write=spam))
    home.deliver(bulk("opened", write=spam), to="Trash", read=True)
    home.drag(unjudged, "INBOX", "Junk")
    for _ in range(2):
        home.run_pass()
    page = subscriptions(visit("--db", home.db))
    listed = {text.partition("@")[2].partition(".")[0] for text in page.locator(".address").all_inner_texts()}
    assert listed == {"good", "unproven", "soured", "plain", "opened"}
    expect(page.locator("main a")).to_have_attribute("href", "mailto:leave@good.example?subject=stop")


def test_the_digest_is_no_subscription(home, visit):
    home.account = replace(home.account, digest="daily")
    home.deliver(bulk("seeds"), spam())
    for _ in range(2):
        home.run_pass()
    assert any(b"hamwise digest" in raw for raw in home.contents())
    expect(subscriptions(visit("--db", home.db)).locator(".address")).to_have_text(["hello@seeds.example"])


def test_without_an_account_it_says_what_it_needs(trained, tmp_path, visit):
    expect(subscriptions(visit("--db", tmp_path / "model.db")).locator("main")).to_contain_text("hamwise setup")
