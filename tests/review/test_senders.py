"""What the page says of trust and blocks is what then happens to the mail."""

import pytest
from letters import SPAM_WORDS
from playwright.sync_api import expect
from review.running import notice, press, row
from verdicts import judged, mail

from hamwise.filter import engine_of

GENUINE = b"Authentication-Results: mx.example.org; dmarc=pass header.from=example.org\n"
SCAM = GENUINE + mail("Another", body=" ".join(SPAM_WORDS))


@pytest.fixture
def page(trained, visit_each):
    trained.journal.record([judged(mail("Hello"))])
    return visit_each("--db", engine_of(trained).location)


def test_undo_in_lessons_ends_the_trust_that_came_with_the_lesson(trained, page):
    press(row(page, "Hello"), "Always trust")
    page.get_by_role("link", name="Lessons").click()
    assert trained.classify(SCAM).rule == "trusted"
    press(row(page, "Hello"), "Undo")
    expect(notice(page)).to_contain_text("You no longer trust ann@example.org")
    expect(page.get_by_role("button", name="Undo the last change")).to_have_count(0)
    assert trained.classify(SCAM).verdict == "spam"


@pytest.mark.parametrize(
    ("listing", "entry", "choice", "offer"),
    [("trust", "@example.org", "Spam", "Stop trusting"), ("block", "ann@example.org", "Not spam", "Unblock")],
)
def test_a_list_that_overrules_a_choice_is_named_and_can_be_ended(trained, page, listing, entry, choice, offer):
    getattr(trained.senders, listing)([entry])
    press(row(page, "Hello"), choice)
    expect(notice(page)).to_contain_text(f"You still {listing} all mail from {entry}")
    press(page, offer)
    expect(notice(page)).not_to_contain_text("still")
    assert trained.classify(SCAM).rule is None
    press(page, "Undo")
    expect(notice(page)).to_contain_text("Undone")
    assert trained.classify(SCAM).rule == f"{listing}ed"


def test_someone_who_was_written_to_is_said_to_stay_trusted(trained, page):
    trained.learn_many((GENUINE + mail(f"Lunch {number}"), "ham") for number in range(3))
    trained.senders.wrote_to(["ann@example.org"])
    trained.senders.trust(["ann@example.org"])
    page.get_by_role("link", name="Senders").click()
    press(page, "Remove ann@example.org")
    expect(notice(page)).to_contain_text("still trusted, because you have written to them")
    press(page, "Stop trusting")
    expect(notice(page)).to_contain_text("will not be junked until you mark some as spam")
    assert trained.classify(SCAM).rule == "known"
    press(page, "Undo")
    expect(notice(page)).to_contain_text("Undone")
    assert trained.classify(SCAM).rule == "correspondent"


def test_a_refused_sender_stays_in_the_field_and_a_name_may_come_with_an_address(trained, page):
    trained.senders.wrote_to([], own=["me@example.org"])
    page.get_by_role("link", name="Senders").click()
    for typed, said in {"bob@example": "neither an address nor", "Me <me@example.org>": "your own address"}.items():
        page.get_by_label("to trust").fill(typed)
        press(page, "Trust")
        expect(notice(page)).to_contain_text(said)
        expect(page.get_by_label("to trust")).to_have_value(typed)
        expect(page.get_by_label("to block")).to_have_value("")
    page.get_by_label("to trust").fill('Bob Ray <Bob@example.org>, "Li, Mo" <mo@example.org>; @club.example')
    press(page, "Trust")
    expect(notice(page)).to_contain_text("You now trust 3 senders")
    assert trained.senders.trusted() == ["@club.example", "bob@example.org", "mo@example.org"]
