"""What the digest opens with."""

import time

from verdicts import judged, mail

from hamwise import Result
from hamwise.journal import Judged, Place
from hamwise.reports.summary import has_news, summary_json, summary_of, summary_text


def fake(subject, verdict, rule, folder):
    return Judged(mail(subject), Result(verdict, 0.5, 0.0, "fake", rule), Place("ann", folder, subject.encode()))


def test_trouble_good_mail_and_fakes_come_first_and_each_says_how_to_put_it_right(trained):
    journal, now = trained.journal, time.time()
    journal.record(
        [
            judged(mail("Pills")),
            judged(mail("Maybe"), "unsure"),
            fake("Forged", "spam", "forged", "Junk"),
            fake("Borrowed", "unsure", "borrowed", "INBOX"),
            judged(mail("Code"), "ham", kind="perhaps_good"),
        ]
    )
    journal.alert("ann", "flood", "A flood has come.", now)
    summary = summary_of(journal, now - 60, now + 60)
    text = summary_text(summary)
    assert text.startswith("1 warning, 1 perhaps good, 2 with a borrowed name, 1 junked, 1 unsure")
    order = [
        "A flood",
        "to the inbox",
        "Code",
        "Move a fake to Junk",
        "Borrowed\n",
        "Forged",
        "In Junk",
        "Pills",
        "Maybe",
    ]
    assert sorted(order, key=text.index) == order and text.count("Forged") == 1
    assert summary_json(summary)["fakes"] == [4, 3]

    trained.learn(mail("Borrowed"), "spam")
    assert "Borrowed\n" not in summary_text(summary_of(journal, now - 60, now + 60))


def test_good_mail_alone_is_no_news(trained):
    trained.journal.record([judged(mail("Lunch"), "ham"), judged(mail("Sale"), kind="blocked")])
    assert not has_news(summary_of(trained.journal, 0, time.time()))
    trained.journal.record([judged(mail("Pills"))])
    assert has_news(summary_of(trained.journal, 0, time.time()))


def test_a_blocked_code_is_news_and_comes_first_however_much_else_was_blocked(trained):
    subjects = [*(f"Sale {number}" for number in range(30)), "Your sign-in code", "Last sale"]
    trained.journal.record([judged(mail(subject), kind="blocked") for subject in subjects])
    summary = summary_of(trained.journal, 0, time.time())
    text = summary_text(summary)
    assert has_news(summary) and "and 7 more" in text
    assert text.index("Your sign-in code") < text.index("It may be a receipt or a code") < text.index("Sale")
