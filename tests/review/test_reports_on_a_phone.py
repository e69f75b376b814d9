"""The saved pages, which share the review page's style, at 375 pixels."""

import pytest
from filed_mail import note
from letters import letter, write_mbox
from review.running import PHONE
from support import hamwise

# The words in tables that lie on two lines, and the tables that do not fit.
FAULTS = """() => {
  const faults = [...document.querySelectorAll(".scroll")].filter(box => box.scrollWidth > box.clientWidth)
    .map(box => box.ariaLabel);
  for (const cell of document.querySelectorAll("td, th, td > bdi"))
    for (const text of [...cell.childNodes].filter(node => node.data))
      for (const word of text.data.matchAll(/\\b\\w{2,16}\\b/g)) {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        if (range.getClientRects().length > 1) faults.push(word[0]);
      }
  return faults;
}"""


@pytest.fixture
def opened(chromium, tmp_path):
    def open_page(*arguments):
        hamwise(*arguments, saved := tmp_path / "page.html")
        page.goto(saved.as_uri())
        assert page.locator("table").count() and page.evaluate(FAULTS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        return page

    with chromium.new_context(**PHONE) as browser:
        page = browser.new_page()
        yield open_page


@pytest.fixture
def sorted_mail(tmp_path):
    spam, ham = (write_mbox(tmp_path / label, [letter(label, n) for n in range(30)]) for label in ("spam", "ham"))
    return "--spam", spam, "--ham", ham


def test_an_evaluation_fits(opened, sorted_mail):
    opened("evaluate", *sorted_mail, "--method", "default", "bernoulli", "graham", "--report")


def test_an_evaluation_of_folders_fits(opened, tmp_path):
    (tree := tmp_path / "mail").mkdir()
    for folder in ("Receipts", "Clients"):
        write_mbox(tree / folder, [note(folder, number) for number in range(30)])
    opened("evaluate", "--folders", tree, "--report")


def test_a_report_on_a_table_fits(opened, tmp_path):
    rows = (
        f"{n},{'yellow' if n % 3 else 'green'},{('watermelon', 'pineapple', 'grapefruit')[n % 3]}" for n in range(30)
    )
    (table := tmp_path / "fruit.csv").write_text("\n".join(["circumference,colour,kind", *rows]))
    opened("table", table, "--label", "kind", "--report")


def test_an_explanation_begins_with_why(opened, sorted_mail):
    hamwise("train", *sorted_mail)
    page = opened("explain", f"{sorted_mail[1]}:1", "--html")
    assert page.locator("h2").first.inner_text() == "Why" and page.locator("h2").first.bounding_box()["y"] < 300
