"""Going from page to page loses neither one's place, nor one's ticks, nor Undo."""

import pytest
from playwright.sync_api import expect
from review.running import notice, press, row
from support import free_port
from verdicts import judged, mail

from hamwise.filter import engine_of


@pytest.fixture
def offers(trained):
    messages = [mail(f"Offer {number}") for number in range(40)]
    trained.journal.record(judged(message, score=5 + number) for number, message in enumerate(messages))
    return messages


@pytest.fixture
def page(trained, offers, visit_each):
    page = visit_each("--db", engine_of(trained).location)
    page.get_by_role("link", name="Junked 40").click()
    return page


def test_back_returns_to_the_same_row_with_the_same_ticks(page):
    row(page, "Offer 29").get_by_role("checkbox").check()
    for go_back in (page.get_by_role("link", name="Back").click, page.go_back):
        (title := page.get_by_role("link", name="Offer 30")).click()
        expect(page.get_by_role("heading", name="Offer 30")).to_be_visible()
        go_back()
        expect(title).to_be_in_viewport()
        expect(row(page, "Offer 29").get_by_role("checkbox")).to_be_checked()
    title.click()
    press(page, "Spam")
    page.get_by_role("link", name="Back").click()
    expect(page.get_by_role("link", name="Offer 31")).to_be_focused()
    expect(page.get_by_role("link", name="Offer 31")).to_be_in_viewport()


def test_a_rows_button_keeps_the_other_ticks_and_shows_its_notice(trained, offers, page):
    for number in range(3):
        row(page, f"Offer {number}").get_by_role("checkbox").check()
    press(row(page, "Offer 1"), "Not spam")
    press(notice(page), "Undo")
    expect(notice(page)).to_contain_text("Undone")
    press(page.get_by_role("group", name="2 ticked"), "Spam")
    expect(notice(page)).to_contain_text("Learned 2 messages")
    assert [trained.label_of(message) for message in offers[:3]] == ["spam", None, "spam"]


def test_every_page_can_undo_the_changes_one_by_one(trained, offers, page):
    press(row(page, "Offer 0"), "Not spam")
    press(row(page, "Offer 1"), "Spam")
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("banner")).to_contain_text("Learned “Offer 1” as spam")
    press(page, "Undo the last change")
    expect(page.get_by_role("banner")).to_contain_text("Learned “Offer 0” as good mail")
    assert [trained.label_of(message) for message in offers[:2]] == ["ham", None]
    page.wait_for_load_state()
    page.keyboard.type("u")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert trained.label_of(offers[0]) is None


def test_an_old_tabs_undo_undoes_nothing_after_a_restart(trained, offers, visit_each, start):
    arguments = "--db", engine_of(trained).location, "--listen", f"127.0.0.1:{free_port()}"
    old = visit_each(*arguments)
    press(row(old, "Offer 0"), "Not spam")
    expect(notice(old)).to_be_visible()
    old.review.close()
    (new := old.context.new_page()).goto(start(*arguments).link)
    press(row(new, "Offer 1"), "Spam")
    expect(notice(new)).to_be_visible()
    press(old, "Undo")
    expect(old.get_by_text("It changes each time")).to_be_visible()
    assert [trained.label_of(message) for message in offers[:2]] == ["ham", "spam"]


def test_in_teach_k_skips_and_the_notice_covers_no_button(page):
    page.set_viewport_size(page.viewport_size | {"height": 600})
    page.get_by_role("link", name="Teach").click()
    first = page.locator("#about").inner_text()
    page.wait_for_load_state()
    page.keyboard.type("k")
    expect(notice(page)).to_contain_text("Skipped")
    assert page.locator("#about").inner_text() != first
    above, buttons = notice(page).bounding_box(), page.locator(".choices").bounding_box()
    assert above["y"] + above["height"] < buttons["y"]
    expect(page.get_by_role("button", name="Skip")).to_be_in_viewport(ratio=1)
