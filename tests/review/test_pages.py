"""The pages in Chromium, found by what a screen reader would call them."""

import re
from email import message_from_bytes
from email.policy import default

import pytest
from letters import scores
from playwright.sync_api import expect
from review.running import PHONE, notice, press, row
from support import hamwise
from verdicts import judged, mail

from hamwise import Filter
from hamwise.filter import engine_of
from hamwise.journal import Judged, Place

HOSTILE = "\"></a><img src=/loaded><script>document.title='ran'</script>\u202e" + "W" * 90


@pytest.fixture
def three(trained):
    maybe = mail("Maybe", "Bob <bob@example.net>")
    cheap, club = mail("Cheap", "sales@unheard.invalid", body="casino pills for the choir"), mail("Club news")
    trained.journal.record([judged(maybe, "unsure"), judged(cheap, score=9), judged(club, score=5)])
    return club, cheap, maybe


def test_a_choice_teaches_at_once_and_undo_is_exact(trained, three, visit):
    before, page = scores(trained), visit("--db", engine_of(trained).location, java_script_enabled=False)
    expect(page.locator(".title")).to_have_text(["Club news", "Cheap", "Maybe"])
    press(row(page, "Club news"), "Not spam")
    expect(notice(page)).to_contain_text("Learned “Club news” as good mail")
    expect(page.get_by_role("heading", level=1)).to_have_text("2 messages need a look")
    assert trained.label_of(three[0]) == "ham"
    press(page, "Undo")
    expect(row(page, "Club news")).to_be_visible()
    assert trained.label_of(three[0]) is None and scores(trained) == pytest.approx(before)


def test_trust_is_undone_to_what_it_replaced(trained, three, visit):
    trained.senders.block(["bob@example.net"])
    page = visit("--db", engine_of(trained).location)
    press(row(page, "Maybe"), "Always trust")
    expect(notice(page)).to_contain_text("You now trust bob@example.net")
    assert (trained.senders.trusted(), trained.label_of(three[2])) == (["bob@example.net"], "ham")
    press(page, "Undo")
    expect(notice(page)).to_contain_text("Undone")
    assert (trained.senders.trusted(), trained.senders.blocked()) == ([], ["bob@example.net"])


def test_keys_work_through_the_list_from_the_moment_that_it_shows(trained, three, visit):
    page = visit("--db", engine_of(trained).location)
    page.route("**/review.js", lambda route: (page.wait_for_timeout(300), route.continue_()))
    page.keyboard.type("jjs")
    expect(page.get_by_role("link", name="Maybe")).to_be_focused()  # it took the answered one's place
    page.keyboard.type("xkxn")
    expect(page.get_by_role("heading", name="Nothing needs a look")).to_be_visible()
    assert [trained.label_of(message) for message in three] == ["ham", "spam", "ham"]
    page.keyboard.type("u")
    expect(page.locator(".title")).to_have_count(2)
    page.wait_for_load_state()
    page.keyboard.type("/news\n")
    expect(page.locator(".title")).to_have_text(["Club news"])
    assert [trained.label_of(message) for message in three] == [None, "spam", None]


def test_paging_skips_nothing_while_many_are_chosen(trained, visit):
    trained.journal.record(judged(mail(f"Offer {number}"), score=5 + number) for number in range(70))
    page = visit("--db", engine_of(trained).location)
    page.get_by_role("checkbox", name="Tick all").check()
    press(page.get_by_role("group", name="15 ticked"), "Spam")
    expect(notice(page)).to_contain_text("Learned 15 messages as spam")
    page.get_by_role("link", name="Junked 55").click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".title")).to_have_text([f"Offer {number}" for number in range(65, 70)])


def test_a_message_is_shaded_and_its_clues_are_folded_away(trained, three, visit):
    page = visit("--db", engine_of(trained).location)
    page.get_by_role("link", name="Cheap").click()
    expect(page.locator(".text span", has_text="casino")).to_have_class(re.compile("spam"))
    expect(page.locator(".text span", has_text="choir")).to_have_class(re.compile("ham"))
    expect(page.locator("p.lead", has_text="has been learned yet")).to_be_visible()
    expect(page.get_by_role("cell", name="(score)")).to_be_hidden()
    page.get_by_text("Every clue").click()
    expect(page.get_by_role("cell", name="(score)")).to_be_visible()


def test_senders_lessons_and_health(trained, three, visit_each):
    trained.learn_many([(three[0], "ham"), (three[2], "ham")], origin="old archive")
    page = visit_each("--db", engine_of(trained).location)
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("img", name=re.compile("Wrongly junked.*0, 1$"))).to_be_visible()
    page.get_by_role("link", name="Senders").click()
    page.get_by_label("to block").fill("@Bad.example, eve@example.org")
    press(page, "Block")
    press(page, "Remove eve@example.org")
    expect(notice(page)).to_contain_text("Took eve@example.org off the list")
    assert trained.senders.blocked() == ["@bad.example"]
    page.get_by_role("link", name="Lessons").click()
    page.get_by_role("listitem").filter(has_text="old archive").get_by_text("Undo…").click()
    expect(page.get_by_text("This cannot be undone").first).to_be_visible()
    press(page, "Forget all 2")
    expect(notice(page)).to_contain_text("Forgot 2 lessons")
    assert trained.label_of(three[0]) is None and trained.totals()[:2] == (40, 40)


def test_older_lessons_are_on_a_further_page(trained, visit):
    for number in range(50):
        trained.learn(mail(f"Rota {number}"), "ham")
    page = visit("--db", engine_of(trained).location)
    page.get_by_role("link", name="Lessons").click()
    turns = page.get_by_role("navigation", name="Pages of lessons").get_by_role("link")
    for turn, batches in (("Older", 50), ("Newer", 1), ("Older", 50)):
        expect(page.get_by_role("main").get_by_role("listitem")).to_have_count(batches)
        expect(turns).to_contain_text([turn])
        turns.click()


def test_health_warns_of_junked_good_mail_and_names_the_lessons_at_fault(trained, visit):
    good = [mail(f"Rota {number}", body="The bell ringers meet at the tower.") for number in range(6)]
    trained.learn_many(((raw, "spam") for raw in good[:3]), origin="a slip")
    trained.journal.record([judged(raw) for raw in good[3:]])
    page = visit("--db", engine_of(trained).location)
    for number in range(3, 6):
        press(row(page, f"Rota {number}"), "Not spam")
        expect(notice(page)).to_contain_text(f"Rota {number}")
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_text("Good mail is being junked: 3 messages in the last week")).to_be_visible()
    expect(page.get_by_text("The verdicts are worse than they should be")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text="a slip")).to_contain_text("3 messages learned as spam")


def test_the_page_and_the_digest_say_whose_name_a_message_has_borrowed(trained, visit):
    trained.learn_many((mail(f"Statement {n}", "Harbour Bank <alerts@harbourbank.example>"), "ham") for n in range(3))
    fake = mail("Your account", "Harbour Bank <info@dentist.example>")
    trained.journal.record([Judged(fake, trained.classify(fake), Place("filter"))])
    said = "This says it is from Harbour Bank, whose mail always comes from harbourbank.example. This one does not"
    page = visit("--db", db := engine_of(trained).location)
    expect(row(page, "Your account")).to_contain_text(said)
    page.get_by_role("link", name="Your account").click()
    expect(page.get_by_text(f"{said}.", exact=True)).to_be_visible()
    digest = message_from_bytes(hamwise("digest", "--mail", "--db", db).stdout, policy=default)
    for form in ("plain", "html"):
        assert said.replace(".example", "[.]example") in " ".join(digest.get_body([form]).get_content().split())


def test_lessons_name_their_message_or_their_folders(trained, three, visit):
    trained.learn_many((mail(name), "ham", f"imap:ann@example.org/{name}") for name in ["INBOX", *"ABCDEF"])
    trained.learn(three[0], "ham", origin="review")
    page = visit("--db", engine_of(trained).location)
    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_role("listitem").nth(1)).to_contain_text("Inbox, A, B, C, D and 2 more")
    press(row(page, "Club news"), "Undo")
    expect(notice(page)).to_contain_text("Forgot 1 lesson")
    assert trained.label_of(three[0]) is None


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_hostile_mail_stays_text_and_every_page_fits_a_phone(trained, visit, scheme):
    html = f"Content-Type: text/html\n\n<img src=/loaded><iframe src=/loaded></iframe>&lt;i&gt;{'W' * 300}"
    trained.journal.record(
        [judged(mail(HOSTILE, f"{HOSTILE} <{'w' * 60}@example.org>").replace(b"\n\n", b"\n" + html.encode(), 1))]
    )
    trained.journal.failed(HOSTILE, HOSTILE)
    trained.learn(mail("Lesson"), "ham", origin=HOSTILE)
    trained.senders.trust([f"{'v' * 60}@example.org"])
    page = visit("--db", engine_of(trained).location, color_scheme=scheme, **PHONE)
    for path in ("/", f"/?q={HOSTILE}", "/messages/1", "/teach", "/senders", "/lessons", "/health", "/nowhere"):
        page.goto(page.site + path)
        assert page.title().endswith("hamwise") and "\u202e" not in page.inner_text("body"), path
        assert page.locator("body script, iframe, [src='/loaded'], body i").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert page.locator(".scroll").evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)"), path
        assert page.get_by_role("heading", level=1).count() == 1, path
        unnamed = re.findall(
            r"(?m)- (?:button|link|checkbox|textbox|searchbox|img):?$", page.locator("body").aria_snapshot()
        )
        assert unnamed == [], path
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(re.search(r"\d+", paper)[0]) < 128) == (scheme == "dark")


def test_a_long_name_does_not_hide_the_address_on_a_phone(trained, visit):
    trained.journal.record([judged(mail("Alert", f"{'Your Own Bank ' * 9}<{'own.bank.' * 6}alerts@bad.example>"))])
    address = visit("--db", engine_of(trained).location, **PHONE).get_by_text("alerts@bad.example", exact=False).first
    expect(address).to_be_in_viewport(ratio=0.99)
    assert address.evaluate("address => address.scrollWidth <= address.clientWidth")


def test_an_account_whose_mail_is_waiting_is_told_why(tmp_path, visit):
    with Filter(tmp_path / "new.db") as untaught:
        untaught.journal.passed("ann")
    expect(visit("--db", tmp_path / "new.db").get_by_text("Move spam to Junk as it comes")).to_be_visible()


def test_a_new_user_is_told_what_to_do_on_every_page(tmp_path, visit):
    page = visit("--db", tmp_path / "new.db")
    for name, advice in [("Review", "imap"), ("Teach", "review PATH"), ("Lessons", "train"), ("Health", "setup")]:
        page.get_by_role("navigation").get_by_role("link", name=name).click()
        expect(page.get_by_text(f"hamwise {advice}")).to_be_visible()
