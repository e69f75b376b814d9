"""Telling the owner's moves from deliveries, copies and duplicates, when IMAP does not say which is which."""

import pytest
from imapclient import DELETED
from letters import ham, spam

BEGINNING = (22, 22)
every_server = pytest.mark.parametrize("home", ["modern", "without MOVE", "bare"], indirect=True)


def test_old_mail_that_was_never_listed_is_known_by_its_age(new_home):
    home = new_home().fill()
    home.deliver(old := spam(), days_ago=400)
    home.run_pass()
    home.drag(old, "INBOX", "Junk")
    home.run_pass()
    assert home.label_of(old) == "spam"


def test_old_mail_that_is_archived_does_not_make_old_mail_in_junk_look_dragged(new_home):
    home = new_home().fill()
    home.deliver(old := ham(), days_ago=400)
    home.run_pass()
    home.drag(old, "INBOX", "Archive")
    home.deliver(ham(), to="Junk", days_ago=40)
    assert home.run_pass().corrections == []


def test_mail_that_a_rule_filed_elsewhere_can_be_dragged_to_junk(home):
    home.client.create_folder("Lists")
    home.deliver(raw := spam(), to="Lists")
    home.run_pass()
    assert home.places(raw) == ["Lists"]
    home.drag(raw, "Lists", "Junk")
    home.run_pass(thorough=False)
    assert home.label_of(raw) == "spam"


@pytest.mark.parametrize("read", [False, True])
def test_a_gap_in_the_inbox_does_not_make_a_delivery_to_junk_look_dragged(home, read):
    home.deliver(skipped := spam())
    home.purge(skipped, "INBOX")  # which a client cannot tell from a server that skips a number
    home.deliver(ham(), to="Junk", read=read)
    assert (home.run_pass().corrections, home.lessons()) == ([], BEGINNING)


def test_mail_that_is_junked_before_it_was_seen_is_learned_with_the_providers(home):
    home.deliver(raw := spam())
    home.drag(raw, "INBOX", "Junk")
    home.run_pass()
    home.days_later = 7.1
    home.run_pass()
    assert home.label_of(raw) == "spam"


def test_an_old_date_alone_does_not_make_mail_in_junk_look_dragged(home):
    home.junked()
    home.deliver(raw := ham(), to="Junk", days_ago=40)
    assert (home.run_pass().corrections, home.label_of(raw)) == ([], None)


def test_mail_that_came_to_junk_and_went_unseen_keeps_no_new_spam_from_being_judged(home):
    home.deliver(unseen := spam(), to="Junk")
    home.purge(unseen, "Junk")
    home.junked()


@pytest.mark.parametrize("read", [False, True])
def test_mail_that_leaves_junk_unseen_passes_for_a_delivery_until_it_is_read_or_rescued_again(home, read):
    home.deliver(raw := spam(), to="Junk", read=read)
    home.drag(raw, "Junk", "INBOX")
    home.run_pass()
    if not read:
        assert home.places(raw) == ["Junk"]
        home.drag(raw, "Junk", "INBOX")
        assert home.run_pass().corrections == ["ham"]
    assert home.places(raw) == ["INBOX"]


def test_mail_that_is_dragged_between_two_folders_scans_is_one_message(home):
    home.deliver(raw := ham())
    home.relay.once_before('EXAMINE "Junk"', lambda: home.drag(raw, "INBOX", "Junk"))
    assert home.run_pass().corrections == ["spam"]
    home.drag(raw, "Junk", "Archive")
    assert home.run_pass().corrections == ["ham"]


def test_emptying_junk_does_not_make_new_spam_look_rescued(home):
    home.deliver(unseen := spam(), to="Junk")
    for raw in (unseen, *home.old_spam):
        home.purge(raw, "Junk")
    home.junked()
    assert home.lessons() == BEGINNING


@pytest.mark.parametrize("pass_between", [False, True])
def test_a_client_that_copies_and_flags_as_deleted(home, pass_between):
    rescued, missed = home.junked(), home.kept()
    home.copy(rescued, "Junk", "INBOX")
    home.copy(missed, "INBOX", "Junk")
    if pass_between:
        home.run_pass()
        assert (home.lessons(), home.places(rescued)) == (BEGINNING, ["INBOX", "Junk"])
    home.flag(rescued, DELETED, "Junk")
    home.flag(missed, DELETED)
    home.run_pass(thorough=False)
    assert (home.label_of(rescued), home.label_of(missed), home.places(rescued)) == ("ham", "spam", ["INBOX"])


def test_delivered_copied_and_flagged_between_two_passes(home):
    home.deliver(dragged := ham())
    home.deliver(delivered := spam(), rescued := spam(), to="Junk")
    for raw, source, target in [(dragged, "INBOX", "Junk"), (rescued, "Junk", "INBOX")]:
        home.copy(raw, source, target)
        home.flag(raw, DELETED, source)
    home.run_pass()
    assert [home.label_of(raw) for raw in (dragged, delivered, rescued)] == ["spam", None, "ham"]


def test_a_client_that_moves_by_uploading(home):
    raw = home.old_spam[0]
    uploaded = raw.replace(b"\r\n\r\n", b"\r\nX-TUID: abcdefghijkl\r\n\r\n", 1)
    home.deliver(uploaded)
    home.run_pass()
    home.purge(raw, "Junk")
    home.run_pass()
    assert (home.label_of(raw), home.places(uploaded)) == ("ham", ["INBOX"])


@every_server
def test_duplicates_are_each_moved_and_one_can_be_rescued(home):
    home.deliver(raw := spam(), raw)
    home.run_pass()
    assert (home.places(raw), home.lessons()) == (["Junk", "Junk"], BEGINNING)
    home.drag(raw, "Junk", "INBOX")
    home.run_pass()
    assert (home.places(raw), home.label_of(raw)) == (["INBOX", "Junk"], "ham")


@pytest.mark.parametrize("emptied", [False, True])
def test_spam_that_is_sent_again_is_no_rescue(home, emptied):
    raw = home.old_spam[0]
    if emptied:
        home.purge(raw, "Junk")
        home.run_pass()
    home.deliver(raw)
    home.run_pass()
    assert "INBOX" not in home.places(raw)
    assert home.label_of(raw) == "spam"


def test_a_borrowed_message_id_protects_nothing(home):
    borrowed = home.old_ham[0].partition(b"Message-ID:")[2].partition(b"\r\n")[0]
    raw = spam()
    home.deliver(forged := raw.replace(raw.partition(b"Message-ID:")[2].partition(b"\r\n")[0], borrowed))
    home.run_pass()
    assert (home.places(forged), home.lessons()) == (["Junk"], BEGINNING)
