"""Teach in Chromium, on an unsorted mailbox."""

from letters import letter, write_mbox
from playwright.sync_api import expect
from review.running import notice, press

from hamwise import Filter


def test_twenty_answers_make_a_filter_and_leave_the_mailbox_alone(tmp_path, visit_each):
    labels = ["spam" if number % 5 == 4 else "ham" for number in range(150)]
    marked = (letter(label, n).replace(b"Subject:", b"Subject: %d" % n) for n, label in enumerate(labels))
    inbox, db = write_mbox(tmp_path / "inbox.mbox", marked), tmp_path / "new.db"
    before, page = (inbox.read_bytes(), inbox.stat().st_mtime_ns), visit_each(inbox, "--db", db)
    page.get_by_role("link", name="Start teaching").click()

    def answer(answered):
        expect(page.get_by_role("progressbar", name=f"{answered} of")).to_be_visible()
        label = labels[int(page.locator("#about").inner_text().split()[0])]
        press(page, "Spam" if label == "spam" else "Not spam")

    for answered in range(20):
        answer(answered)
    expect(page.get_by_role("heading", name="That is 20 answers. One step is left")).to_be_visible()

    # The offer outlasts a restart, and one more answer.
    page.review.close()
    page = visit_each(inbox, "--db", db)
    page.goto(f"{page.site}/teach")
    expect(page.get_by_role("button", name="Learn the clear cases")).to_be_visible()
    page.get_by_role("link", name="Answer more").click()
    answer(20)
    page.get_by_role("link", name="learn the clear cases").click()
    page.get_by_role("checkbox").first.uncheck()
    page.locator(".title").nth(1).click()
    page.get_by_role("link", name="Back").click()
    expect(page.get_by_role("checkbox").first).not_to_be_checked()
    still_ticked = page.get_by_role("checkbox").count() - 2
    unticked = page.get_by_role("checkbox").first.get_attribute("value")
    meanwhile = page.get_by_role("checkbox").last.get_attribute("value")
    page.review.post(f"/messages/{meanwhile}/ham")
    press(page, "Learn the clear cases")
    expect(notice(page)).to_contain_text("clear cases")
    assert "Taught as good" in page.review.ask("GET", f"/messages/{meanwhile}").text
    page.review.post(f"/messages/{meanwhile}/spam")
    page.goto(f"{page.site}/messages/{unticked}")
    expect(page.get_by_text("Taught as good")).to_be_visible()
    page.goto(f"{page.site}/teach")
    expect(page.get_by_text("learn the clear cases")).to_have_count(0)
    press(page, "Skip")
    expect(notice(page)).to_contain_text("Skipped")
    expect(page.get_by_role("progressbar", name="21 of")).to_be_visible()
    expect(page.get_by_role("button", name="Skip")).to_be_visible()
    with Filter(db) as taught:
        assert taught.outlook().ready and taught.batches()[1].spam == still_ticked
        spam, ham = ([taught.classify(letter(label, 900 + n)) for n in range(20)] for label in ("spam", "ham"))
    assert min(result.score for result in spam) > max(result.score for result in ham)
    assert "spam" not in {result.verdict for result in ham}
    assert (inbox.read_bytes(), inbox.stat().st_mtime_ns) == before
