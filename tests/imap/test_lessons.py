"""Which changes to a mailbox teach, and which do not."""

from contextlib import closing

import pytest
from imapclient import SEEN
from letters import ham, spam

from hamwise.imap.client.commands import WHOLE_BYTES
from hamwise.imap.sync.state import State

BEGINNING = (22, 22)
every_server = pytest.mark.parametrize("home", ["modern", "without MOVE", "bare"], indirect=True)


@every_server
@pytest.mark.parametrize("received", [True, False])
def test_a_drag_either_way_is_a_lesson_and_our_own_move_is_none(home, received):
    rescued, missed = home.junked(received=received), home.kept(received=received)
    assert home.lessons() == BEGINNING
    home.drag(rescued, "Junk", "INBOX")
    home.drag(missed, "INBOX", "Junk")
    assert sorted(home.run_pass(thorough=False).corrections) == ["ham", "spam"]
    assert (home.label_of(rescued), home.label_of(missed)) == ("ham", "spam")
    assert home.run_pass().corrections == []
    assert home.places(rescued) == ["INBOX"]


def test_a_rescue_at_once_after_our_move_is_seen(home):
    raw = home.junked()
    home.drag(raw, "Junk", "INBOX")
    home.run_pass()
    assert (home.label_of(raw), home.places(raw)) == ("ham", ["INBOX"])


def test_rescued_mail_is_never_junked_again_even_if_the_lesson_is_forgotten(home):
    raw = home.junked()
    home.drag(raw, "Junk", "Archive")
    home.run_pass()
    assert "1 forgotten" in home.forget(f"imap:{home.account.name}/Archive")
    home.drag(raw, "Archive", "INBOX")
    home.run_pass()
    home.renumber("INBOX")
    home.run_pass()
    assert (home.label_of(raw), home.places(raw)) == (None, ["INBOX"])


def test_the_owner_can_change_their_mind(home):
    raw = home.old_ham[0]
    for source, target, label in [("INBOX", "Junk", "spam"), ("Junk", "INBOX", "ham"), ("INBOX", "Junk", "spam")]:
        home.drag(raw, source, target)
        home.run_pass()
        assert home.label_of(raw) == label


def test_many_moves_at_once_all_take_effect(home):
    for raw in home.old_spam[:12]:
        home.drag(raw, "Junk", "Archive")
    assert home.run_pass().corrections == ["ham"] * 12
    assert home.lessons() == (10, 34)


def test_junk_to_a_brand_new_folder_is_ham(home):
    home.client.create_folder("Projects/Garden")
    home.drag(home.old_spam[0], "Junk", "Projects/Garden")
    home.run_pass(thorough=False)
    assert home.label_of(home.old_spam[0]) == "ham"


def test_deleting_and_emptying_junk_teach_nothing(home):
    trashed, emptied, good = home.junked(), home.junked(), home.kept()
    home.drag(trashed, "Junk", "Trash")
    home.drag(good, "INBOX", "Trash")
    for raw in (emptied, *home.old_spam):
        home.purge(raw, "Junk")
    home.run_pass()
    home.days_later = 10
    home.run_pass()
    assert home.lessons() == BEGINNING


def test_a_trash_folder_with_a_name_of_its_own(home):
    home.client.create_folder("Compost")
    home.drag(home.old_spam[0], "Junk", "Compost")
    home.run_pass(trash_folder="Compost")
    assert home.lessons() == BEGINNING


def test_junk_is_remembered_for_as_long_as_it_is_there(home):
    home.days_later = 400
    home.run_pass()
    with closing(State(home.state_path)) as state:
        assert {placement.folder for placement in state.placements()} == {"Junk"}
    home.drag(home.old_spam[0], "Junk", "INBOX")
    home.drag(home.old_ham[0], "INBOX", "Junk")
    assert sorted(home.run_pass().corrections) == ["ham", "spam"]


def test_trash_is_only_a_stop_on_the_way(home):
    back, onward = home.junked(), home.junked()
    for raw in (back, onward):
        home.drag(raw, "Junk", "Trash")
    home.run_pass()
    home.drag(back, "Trash", "Junk")
    home.drag(onward, "Trash", "INBOX")
    home.run_pass()
    assert (home.label_of(back), home.label_of(onward), home.places(onward)) == (None, "ham", ["INBOX"])


def test_a_second_junk_folder_is_junk_too(home):
    home.client.create_folder("Spam")
    home.run_pass()
    raw = home.junked()
    home.drag(raw, "Junk", "Spam")
    home.drag(home.old_ham[0], "INBOX", "Spam")
    home.run_pass()
    assert (home.label_of(raw), home.label_of(home.old_ham[0])) == (None, "spam")


def test_the_providers_deliveries_teach_nothing_until_they_are_rescued(home):
    home.deliver(wrong := ham(), to="Junk")
    home.deliver(spam(), to="Junk", read=True)
    home.run_pass()
    assert home.lessons() == BEGINNING
    home.drag(wrong, "Junk", "INBOX")
    home.run_pass()
    assert home.label_of(wrong) == "ham"


def test_mail_that_is_read_and_kept_becomes_ham_after_the_delay(home):
    stays, archived, filed_unread, trashed, purged, unread, junk = mail = [ham() for _ in range(7)]
    home.deliver(*mail)
    home.run_pass()
    home.drag(filed_unread, "INBOX", "Archive")
    home.run_pass()
    home.days_later = 2.9
    home.run_pass()
    assert home.lessons() == BEGINNING
    home.days_later = 5  # the delay runs from the reading or the filing, not from the arrival
    home.run_pass()
    for raw in (stays, archived, trashed, purged, junk):
        home.flag(raw, SEEN)
    home.run_pass()
    home.drag(archived, "INBOX", "Archive")
    home.drag(trashed, "INBOX", "Trash")
    home.drag(junk, "INBOX", "Junk")
    home.purge(purged, "INBOX")
    home.days_later = 7.9
    home.run_pass()
    assert home.lessons() == (23, 23)
    home.days_later = 8.1
    home.run_pass()
    assert [home.label_of(raw) for raw in mail] == ["ham", "ham", "ham", None, None, None, "spam"]
    assert home.contents(criteria="UNSEEN") == [unread]


def test_old_mail_that_is_filed_later_is_kept_unless_the_folder_is_named_out(new_home):
    home = new_home().fill()
    home.deliver(filed := ham(), hidden := ham(), days_ago=100)
    home.client.create_folder("Private")
    home.run_pass(skip_folders=["Private"])
    home.client.create_folder("Garden")
    home.drag(filed, "INBOX", "Garden")
    home.drag(hidden, "INBOX", "Private")
    home.run_pass(keep_days=0, skip_folders=["Private"])
    assert (home.label_of(filed), home.label_of(hidden)) == ("ham", None)
    assert home.run_pass().lessons == {"Private": 1}


def test_renaming_trash_keeps_nothing(home):
    home.deliver(spam(), to="Trash", days_ago=100)
    home.run_pass()
    home.client.rename_folder("Trash", "Compost")
    home.run_pass(keep_days=0)
    assert home.lessons() == BEGINNING


def test_mail_that_was_read_stays_even_if_marked_unread(home):
    home.deliver(raw := spam(), read=True)
    home.run_pass()
    home.flag(raw, SEEN, on=False)
    home.run_pass()
    assert home.places(raw) == ["INBOX"]


@pytest.mark.parametrize("folders", [["INBOX"], ["Junk"], ["INBOX", "Junk", "Archive"]], ids=" ".join)
def test_renumbering_teaches_nothing_and_hides_nothing(home, folders):
    ours, rescued, good = home.junked(), home.junked(), home.kept()
    home.deliver(spam(), to="Junk", days_ago=5)
    home.drag(rescued, "Junk", "INBOX")
    home.deliver(new := spam())
    if "Junk" not in folders:
        home.purge(home.contents("Junk")[-1], "Junk")
    for folder in folders:
        home.renumber(folder)
    assert home.run_pass().corrections == ["ham"]
    assert home.lessons() == (22, 23)
    assert [home.places(raw) for raw in (ours, rescued, good)] == [["Junk"], ["INBOX"], ["INBOX"]]
    assert len(home.places(new)) == 1
    home.drag(ours, "Junk", "Archive")
    home.drag(good, "INBOX", "Junk")
    home.run_pass()
    assert (home.label_of(ours), home.label_of(good)) == ("ham", "spam")


def test_renaming_junk_is_no_rescue(home):
    home.client.rename_folder("Junk", "Old rubbish")
    home.run_pass()
    home.days_later = 10
    home.run_pass()
    assert home.lessons() == BEGINNING


def test_a_huge_message_is_fetched_in_part_and_stays_one_lesson(home):
    huge = ham() + b"and so on, and so forth\r\n" * (WHOLE_BYTES // 10)
    home.deliver(huge)
    before = home.relay.received
    home.run_pass()
    assert home.relay.received - before < WHOLE_BYTES
    home.drag(huge, "INBOX", "Junk")
    home.run_pass()
    assert home.lessons() == (23, 22)
    home.drag(huge, "Junk", "INBOX")
    home.run_pass()
    assert (home.lessons(), home.places(huge)) == ((22, 23), ["INBOX"])


def test_unsure_mail_stays_or_goes_to_its_folder_and_teaches_when_filed(home):
    undecided = {"spam_cutoff": 1, "ham_cutoff": 0}
    home.deliver(stays := spam())
    home.run_pass(cutoffs=undecided)
    home.deliver(good := spam(), bad := spam())
    home.run_pass(cutoffs=undecided, unsure_folder="Unsure")
    home.run_pass(cutoffs=undecided, unsure_folder="Unsure")
    assert (home.places(stays), home.contents("Unsure"), home.lessons()) == (["INBOX"], [good, bad], BEGINNING)
    home.drag(good, "Unsure", "INBOX")
    home.drag(bad, "Unsure", "Junk")
    home.run_pass(cutoffs=undecided, unsure_folder="Unsure")
    assert (home.label_of(good), home.label_of(bad), home.places(good)) == ("ham", "spam", ["INBOX"])
