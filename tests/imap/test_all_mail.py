"""Accounts whose archive is All Mail."""

import pytest
from imap.gmail import ALL_MAIL, Gmail
from letters import ham, receipt, sent, spam


@pytest.fixture
def gmail(home):
    gmail = Gmail(home)
    home.run_pass()
    return gmail


def test_the_first_pass_takes_all_mail_less_what_was_not_kept(new_home):
    home = new_home()
    gmail = Gmail(home)
    for folder in ("Sent", "Drafts", "Receipts"):
        home.client.create_folder(folder)
    gmail.deliver(*[ham() for _ in range(30)], to=ALL_MAIL, days_ago=60)
    gmail.deliver(ham(), read=True)
    gmail.deliver(receipt(), receipt(), to="Receipts", days_ago=60)
    gmail.deliver(new := spam())
    home.copy(new, "INBOX", "Receipts")  # a filter's label
    gmail.deliver(spam(), days_ago=60)
    for folder in ("Sent", "Drafts"):
        gmail.deliver(sent("bob@example.com"), to=folder, read=True, days_ago=60)
    for folder, mail in (("Junk", [spam() for _ in range(22)]), ("Trash", [spam()])):
        for place in (folder, ALL_MAIL):  # as some servers' All Mail shows these too
            home.deliver(*mail, to=place, days_ago=60)
    assert home.run_pass().lessons == {ALL_MAIL: 30, "INBOX": 1, "Receipts": 2, "Junk": 22}
    assert new in home.contents("Junk")
    home.days_later = 10
    home.run_pass()
    assert home.lessons() == (22, 33)


@pytest.mark.parametrize("prompt", [True, False], ids=["as Gmail", "All Mail shows Junk and Trash"])
def test_archiving_is_keeping_and_nothing_else_in_all_mail_is(home, gmail, prompt):
    archived, unseen, unread, trashed, caught, own = mail = [ham(), ham(), ham(), ham(), spam(), sent("b@example.com")]
    home.client.create_folder("Sent")
    gmail.deliver(archived, unread, trashed, caught)
    gmail.deliver(own, to="Sent", read=True)
    home.run_pass(keep_days=0)
    assert home.lessons() == (22, 22)
    gmail.deliver(unseen)
    gmail.archive(unseen)
    gmail.archive(archived)
    home.drag(trashed, "INBOX", "Trash")
    if prompt:
        gmail.catch_up()
    home.run_pass()
    assert home.lessons() == (22, 22)
    home.days_later = 3.1
    home.run_pass()
    assert [home.label_of(raw) for raw in mail] == ["ham", "ham", None, None, None, None]


def test_archiving_mail_that_was_old_and_unread_at_the_first_pass_is_keeping_it(new_home):
    home = new_home().fill()
    gmail = Gmail(home)
    gmail.deliver(archived := ham(), left := ham(), days_ago=200)
    home.run_pass()
    gmail.archive(archived)
    home.run_pass(keep_days=0)
    assert (home.label_of(archived), home.label_of(left)) == ("ham", None)


@pytest.mark.parametrize("target", ["INBOX", ALL_MAIL])
def test_a_rescue_teaches_once_wherever_it_goes(home, gmail, target):
    gmail.deliver(raw := spam())
    home.run_pass()
    gmail.catch_up()
    home.run_pass()
    gmail.archive(raw, "Junk") if target == ALL_MAIL else gmail.drag(raw, "Junk", target)
    assert home.run_pass(thorough=False).corrections == ["ham"]
    assert (home.run_pass().corrections, home.label_of(raw)) == ([], "ham")
    assert "Junk" not in home.places(raw)


@pytest.mark.parametrize("source", ["INBOX", ALL_MAIL])
def test_junking_teaches_from_the_inbox_or_the_archive(home, gmail, source):
    gmail.deliver(raw := ham())
    home.run_pass()
    if source == ALL_MAIL:
        gmail.archive(raw)
        home.run_pass()
    gmail.drag(raw, source, "Junk")
    assert home.run_pass(thorough=False).corrections == ["spam"]
    home.days_later = 10
    home.run_pass()
    assert home.label_of(raw) == "spam"
