"""A Proton Mail export, with model-written mail."""

import json

import pytest

from hamwise.mailboxes import Stored, Unreadable, discover, read_mail
from hamwise.mailboxes.filed import discover_filed

LABELS = {
    "inbox": "0 5 t=",
    "junk": "4 5",
    "kept": "5 6 15",
    "bill": "5 f=",
    "sent": "2 7",
    "draft": "1",
    "gone": "3 2",
}


@pytest.fixture
def export(tmp_path):
    (folder := tmp_path / "mail_20260302").mkdir()
    own = [{"ID": "f=", "Name": "Bills", "Path": "Home/Bills", "Type": 3}, {"ID": "t=", "Name": "Spam", "Type": 1}]
    (folder / "labels.json").write_text(json.dumps({"Version": 1, "Payload": own}))
    for name, labels in LABELS.items():
        (folder / f"{name}.eml").write_text(f"Subject: {name}")
        (folder / f"{name}.metadata.json").write_text(json.dumps({"Payload": {"LabelIDs": labels.split()}}))
    return folder


def name(message):
    return message.raw.decode().split()[1]


def labels(path, **options):
    return {name(one.message): one.label for one in discover(str(path), **options) if isinstance(one.message, Stored)}


def test_labels_are_folders(export):
    sent = []
    wanted = {"inbox": "ham", "junk": "spam", "kept": "ham", "bill": "ham"}
    assert labels(export, sent=sent.append) == labels(export.parent) == wanted
    assert list(map(name, sent)) == ["sent"]
    assert labels(export / "junk.eml") == {"junk": "spam"}
    assert {"INBOX", "Home/Bills"} <= {one.folder for one in discover_filed(str(export.parent))}
    (export / "labels.json").unlink()
    assert labels(export) == wanted


def test_a_given_label_takes_only_what_fits_it(export):
    (export / "inbox.eml").unlink()
    assert list(map(name, read_mail(str(export), label="spam"))) == ["junk"]
    assert set(map(name, read_mail(str(export), label="ham"))) == {"kept", "bill", "sent", "draft"}


@pytest.mark.parametrize("damage", [None, "{", "[]", '{"Payload": {"LabelIDs": 4}}'])
def test_a_message_without_its_labels_is_reported_and_not_learned(export, damage):
    metadata = export / "junk.metadata.json"
    metadata.write_text(damage) if damage else metadata.unlink()
    assert "junk" not in labels(export)
    (fault,) = [one.message for one in discover(str(export)) if isinstance(one.message, Unreadable)]
    assert "Proton Mail" in fault.reason
