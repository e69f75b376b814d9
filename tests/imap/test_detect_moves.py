"""What a message that turns up in a folder means, given where it was before. No server is needed."""

import pytest

from hamwise.imap.client.records import DAY, MessageInfo
from hamwise.imap.sync.detect_moves import FolderDiff, detect_moves
from hamwise.imap.sync.records import Placement

NOW = 1000 * DAY
ROLES = {"INBOX": "inbox", "Junk": "junk", "Trash": "ignored", "Work": "other", "Sent": "sent", "All": "all"}


def info(uid=9, fingerprint=b"a", arrived=NOW - 30, **flags):
    return MessageInfo(uid, fingerprint, arrived, 100, **flags)


def diff(folder, *messages, kind="later", **counts):
    return FolderDiff(folder, ROLES[folder], kind, list(messages), previous=NOW - 60, **counts)


def known(folder, stage, uid=1, arrived=NOW - 30):
    return Placement(folder, uid, b"a", arrived, 100, NOW - 60, "junk" if folder == "Junk" else "kept", stage, id=1)


def outcome(findings):
    return [(placement.folder, placement.side, placement.stage) for placement in findings.added]


@pytest.mark.parametrize(
    ("folder", "kind", "read", "stage"),
    [
        ("INBOX", "later", False, "new"),
        ("INBOX", "later", True, "kept"),
        ("INBOX", "first", True, "idle"),
        ("Junk", "later", False, "delivered"),
        ("Junk", "first", False, "idle"),
        ("Work", "later", False, "kept"),
        ("Work", "renamed", False, "idle"),
        ("Trash", "later", True, "idle"),
        ("Sent", "later", True, "sent"),
    ],
)
def test_a_message_with_no_past(folder, kind, read, stage):
    [placement], replaced = detect_moves([diff(folder, info(read=read), kind=kind)], [], [], NOW)
    assert (placement.stage, replaced) == (stage, [])


@pytest.mark.parametrize(
    ("source", "was", "target", "side", "stage"),
    [
        ("INBOX", "unread", "Junk", "junk", "corrected"),
        ("Junk", "settled", "INBOX", "kept", "corrected"),
        ("Junk", "left", "Work", "kept", "corrected"),
        ("Junk", "left", "Trash", "junk", "idle"),
        ("INBOX", "kept", "Trash", "kept", "idle"),
        ("INBOX", "unread", "Work", "kept", "kept"),
        ("INBOX", "settled", "Work", "kept", "settled"),
        ("INBOX", "corrected", "Work", "kept", "corrected"),
    ],
)
def test_a_move_teaches_when_it_changes_sides(source, was, target, side, stage):
    findings = detect_moves([diff(target, info())], [before := known(source, was)], [], NOW)
    assert (outcome(findings), findings.replaced) == ([(target, side, stage)], [before])


def test_filing_into_a_folder_that_is_sorted_into_is_a_correction():
    findings = detect_moves([diff("Work", info())], [known("INBOX", "settled")], [], NOW, classes=["Work"])
    assert outcome(findings) == [("Work", "kept", "corrected")]


@pytest.mark.parametrize(("arrived", "stage"), [(NOW - 30, "held"), (NOW - DAY, "new")], ids=["copied", "sent again"])
def test_nothing_is_taught_while_the_twin_stays(arrived, stage):
    findings = detect_moves([diff("INBOX", info())], [known("Junk", "settled", arrived=arrived)], [1], NOW)
    assert (outcome(findings), findings.replaced) == ([("INBOX", "kept", stage)], [])


def test_a_renumbered_folder_keeps_its_stages():
    findings = detect_moves([diff("INBOX", info(), kind="renumbered")], [known("INBOX", "new", uid=None)], [], NOW)
    assert outcome(findings) == [("INBOX", "kept", "new")]


def test_an_original_that_is_flagged_as_deleted_shows_where_unseen_mail_came_from():
    findings = detect_moves([diff("INBOX", info(deleted=True)), diff("Junk", info())], [], [], NOW)
    assert outcome(findings) == [("Junk", "junk", "corrected")]


@pytest.mark.parametrize(("lost", "filed", "stage"), [(0, 0, "delivered"), (1, 0, "corrected"), (1, 1, "delivered")])
def test_old_mail_in_junk_is_the_owners_if_as_much_is_missing_elsewhere(lost, filed, stage):
    old = NOW - 100 * DAY
    diffs = [diff("INBOX", lost=lost), diff("Junk", info(arrived=old)), diff("Work", *[info(3, b"b", old)] * filed)]
    assert outcome(detect_moves(diffs, [], [], NOW))[0] == ("Junk", "junk", stage)
