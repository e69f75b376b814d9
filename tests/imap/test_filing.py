"""Sorting good mail into the owner's own folders."""

from dataclasses import replace
from itertools import count

import pytest
from filed_mail import note
from imap.gmail import ALL_MAIL, Gmail
from letters import spam

from hamwise import Filter

_numbers = count()


def mail(kind):
    return note(kind, next(_numbers)).replace(b"\n", b"\r\n")


def furnish(home, deliver=None):
    deliver = deliver or home.deliver
    home.deliver(*[spam() for _ in range(22)], to="Junk", days_ago=20)
    for folder in ("Receipts", "Clients", "Newsletters"):
        home.client.create_folder(folder)
    for folder in ("INBOX", "Receipts", "Clients", "Newsletters"):
        deliver(*[mail(folder) for _ in range(40)], to=folder, read=True, days_ago=20)
    return home


def opt_in(home):
    home.account = replace(home.account, sort_folders=["receipts", "Clients"])
    home.run_pass()
    return home


@pytest.fixture
def home(new_home):
    return opt_in(furnish(new_home()))


def folders(home):
    with Filter(home.db) as model:
        return model.folders()


def filed(home, kind="Receipts", folder=None):
    home.deliver(raw := mail(kind))
    home.run_pass(thorough=False)
    assert home.places(raw) == [folder or kind]
    return raw


def test_only_unread_ham_goes_and_only_to_the_named_folders_and_that_teaches_nothing(home):
    new = [mail(kind) for kind in ("Receipts", "Clients", "Newsletters", "INBOX")]
    home.deliver(*new, junk := spam())
    home.deliver(read := mail("Receipts"), read=True)
    home.run_pass()
    assert [home.places(raw) for raw in (*new, junk, read)] == [
        [folder] for folder in ("Receipts", "Clients", "INBOX", "INBOX", "Junk", "INBOX")
    ]
    assert sorted(entry.filed for entry in home.entries().values() if entry.kind == "filed") == ["Clients", "Receipts"]
    home.days_later = 10
    home.run_pass()
    assert folders(home) == {"Clients": 40, "INBOX": 81, "Receipts": 40}


def test_nothing_is_filed_until_it_is_asked_for_which_can_be_later(new_home):
    home = furnish(new_home())
    filed(home, folder="INBOX")
    assert folders(home) == {}
    home.deliver(raw := mail("Receipts"))
    said = home.command("--dry-run", "--sort-folders", "Receipts", "Nowhere")
    assert "Would move to Receipts (filed)" in said
    assert "'Nowhere'" in said
    assert folders(opt_in(home)) == {"Clients": 40, "INBOX": 80, "Receipts": 40}
    assert home.places(raw) == ["Receipts"]
    home.account = replace(home.account, sort_folders=[])
    home.run_pass()
    filed(home, folder="INBOX")


def test_filing_can_be_undone_for_good(home):
    raw = filed(home)
    assert "Moved back to INBOX" in home.command("--undo", "--sort-folders", "receipts", "Clients")
    home.run_pass()
    assert (home.places(raw), home.label_of(raw)) == (["INBOX"], None)
    assert [entry.kind for entry in home.entries().values()] == ["kept"]


@pytest.mark.parametrize(
    ("target", "taught"), [("Clients", "Clients"), ("INBOX", "INBOX"), ("Newsletters", "INBOX"), ("Archive", None)]
)
def test_a_drag_corrects_at_once(home, target, taught):
    raw = filed(home)
    home.drag(raw, "Receipts", target)
    home.run_pass()
    with Filter(home.db) as model:
        assert list(model.folders_of([model.key_of(raw)]).values()) == [taught] * bool(taught)
    assert home.places(raw) == [target]


def test_a_renamed_folder_is_followed(home):
    earlier = filed(home)
    home.client.rename_folder("Receipts", "Money/Bills")
    filed(home, folder="Money/Bills")
    assert (home.heard.corrections, folders(home)) == ([], {"Clients": 40, "INBOX": 80, "Money/Bills": 40})
    assert {entry.filed for entry in home.entries().values()} == {"Money/Bills"}
    home.command("--undo", "all")
    assert home.places(earlier) == ["INBOX"]
    filed(home, folder="Money/Bills")


@pytest.mark.parametrize(
    ("steps", "receipts", "clients"),
    [
        ("Clients>Old Receipts>Clients", "Clients", "Old"),
        ("Clients>Old Receipts>Clients Old>Receipts", "Clients", "Receipts"),
    ],
    ids=["chain", "swap"],
)
def test_folders_that_take_each_others_names_keep_their_lessons(home, steps, receipts, clients):
    earlier = filed(home)
    for step in steps.split():
        home.client.rename_folder(*step.split(">"))
    assert (home.run_pass().corrections, folders(home)) == ([], {"INBOX": 80, receipts: 40, clients: 40})
    filed(home, "Receipts", folder=receipts)
    filed(home, "Clients", folder=clients)
    home.command("--undo", "1")
    assert home.places(earlier) == ["INBOX"]


def test_renaming_leaves_another_accounts_folder_of_that_name(home, new_home):
    other = furnish(new_home())
    other.db = home.db
    opt_in(other)
    home.client.rename_folder("Receipts", "Bills")
    home.run_pass()
    assert folders(home) == {"Bills": 40, "Clients": 80, "INBOX": 160, "Receipts": 40}


@pytest.mark.parametrize("how", ["at once", "by way of Trash"])
def test_mail_of_a_deleted_folders_kind_stays_in_the_inbox(home, how):
    if how == "at once":
        home.client.delete_folder("Receipts")
    else:
        home.client.rename_folder("Receipts", "Trash/Receipts")
    filed(home, folder="INBOX")
    assert folders(home) == {"Clients": 40, "INBOX": 120}
    filed(home, "Clients")


def test_labels_are_learned_before_all_mail(new_home):
    home = new_home()
    gmail = Gmail(home)
    assert folders(opt_in(furnish(home, gmail.deliver))) == {"Clients": 40, "INBOX": 80, "Receipts": 40}
    gmail.deliver(raw := mail("Receipts"))
    home.run_pass()
    home.run_pass(keep_days=0)
    assert (home.places(raw), home.label_of(raw)) == (["Receipts", ALL_MAIL], None)
