"""Folder trees and their labels, on model-written mail."""

import os
from pathlib import Path

import pytest

from hamwise.mailboxes import Stored, Unreadable, discover, folder_role, is_inbox, read_mail
from hamwise.mailboxes.languages import NAMES

ENVELOPE = b"From - Thu Jan 04 09:30:00 2024\n"
MESSAGE = b"Subject: lunch\n\nNoon?\n"
APPLE_STORE = "0A1B2C3D-0000-4000-8000-00000000000F/Data/1"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names, data=MESSAGE):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def sources(path, **options):
    return [message.source for message in read_mail(path, **options)]


def labels(path):
    return [(found.folder, found.label) for found in discover(path)]


@pytest.fixture
def maildir():
    write("m/cur/1.host.dat:2,S", "m/cur/2:2,ST", "m/new/3", "m/tmp/4", "m/dovecot.index", "m/subscriptions")
    write("m/.Ind&AOk-sirables/cur/5", "m/.Trash/cur/6", "m/.Trash.Old/cur/7", "m/.Sent/cur/8", "m/.Work.Plans/cur/9")
    write("m/.notmuch/xapian/flintlock")


@pytest.fixture
def takeout():
    values = [b"Opened,Inbox", b"Spam,Unread", b"Trash", b"Sent", b"=?UTF-8?Q?Ge=C3=B6ffnet,Gel=C3=B6scht?="]
    values.append(b'"Eggs,Trash",\n Archived')
    data = b"".join(b"%bX-Gmail-Labels: %b\n%b\n" % (ENVELOPE, value, MESSAGE) for value in values)
    write("all.mbox", data=data)


@pytest.mark.usefixtures("maildir")
class TestMaildir:
    def test_without_a_label_every_live_message_is_read(self):
        assert [Path(source).name[0] for source in sources("m")] == list("1358679")

    def test_ham_leaves_out_junk_and_trash(self):
        left_out = []
        taken = sources("m", label="ham", skipped=lambda path, why: left_out.append(path))
        assert taken == ["m/cur/1.host.dat:2,S", "m/new/3", "m/.Sent/cur/8", "m/.Work.Plans/cur/9"]
        assert left_out == ["m/.Ind&AOk-sirables", "m/.Trash", "m/.Trash.Old"]

    def test_a_folder_named_by_itself_is_read(self):
        assert sources("m/.Trash/", label="ham") == ["m/.Trash/cur/6"]

    def test_spam_takes_only_junk_from_an_account(self):
        assert sources("m", label="spam") == ["m/.Ind&AOk-sirables/cur/5"]

    def test_discover(self):
        assert labels("m") == [
            ("INBOX", "ham"),
            ("INBOX", "ham"),
            ("Indésirables", "spam"),
            ("Sent", None),
            ("Trash", None),
            ("Trash/Old", None),
            ("Work/Plans", "ham"),
        ]

    def test_discover_heeds_the_name_of_the_path_itself(self):
        assert labels("m/.Ind&AOk-sirables/cur") == [("Indésirables", "spam")]

    def test_a_link_does_not_disguise_junk(self):
        os.symlink(".Ind&AOk-sirables", "m/.Alias")
        assert len(sources("m", label="ham")) == 4


@pytest.mark.usefixtures("takeout")
class TestTakeout:
    def test_ham(self):
        assert sources("all.mbox", label="ham") == ["all.mbox:1", "all.mbox:4", "all.mbox:6"]

    def test_spam(self):
        assert sources("all.mbox", label="spam") == ["all.mbox:2"]

    def test_the_export_of_one_label_is_that_folder(self):
        os.rename("all.mbox", "Inbox.mbox")
        assert "Inbox.mbox:1" in sources("Inbox.mbox", label="spam")
        os.rename("Inbox.mbox", "Spam.mbox")
        assert "Spam.mbox:2" in sources("Spam.mbox", label="ham")

    def test_discover(self):
        assert labels("all.mbox") == [
            ("Inbox", "ham"),
            ("Spam", "spam"),
            ("Trash", None),
            ("Sent", None),
            ("Gelöscht", None),
            ("Archived", "ham"),
        ]


@pytest.mark.parametrize("name", ["Phishing", "Old spam", "Quarantine"])
def test_a_folder_or_label_that_may_hold_spam_is_no_ham_unless_it_is_named_by_itself(name):
    takeout = "spam-lessons/All mail Including Spam and Trash.mbox"
    write(f"spam-lessons/{name}/2024/1.eml", "spam-lessons/Not spam/1.eml")
    labelled = (b"%bX-Gmail-Labels: %b\n%b\n" % (ENVELOPE, one.encode(), MESSAGE) for one in ("Inbox", name))
    write(takeout, data=b"".join(labelled))
    assert set(labels("spam-lessons")) == {("Inbox", "ham"), ("Not spam", "ham"), (name, None), (f"{name}/2024", None)}
    left_out = []
    taken = sources("spam-lessons", label="ham", skipped=lambda path, why: left_out.append(path))
    assert taken == [f"{takeout}:1", "spam-lessons/Not spam/1.eml"]
    assert left_out == [f"{takeout} ({name})", f"spam-lessons/{name}/2024"]
    assert len(sources(f"spam-lessons/{name}", label="ham")) == 1


def test_inbox_mail_is_a_guess_unless_it_is_marked_as_read():
    write("m/new/1", "m/cur/2:2,", "m/cur/3:2,FS", "m/.Work/new/4", "m/.Work/cur/5:2,", data=b"Status: RO\n" + MESSAGE)
    assert [found.message.source for found in discover("m") if found.is_guess] == ["m/cur/2:2,", "m/new/1"]
    read = [b"Status: RO", b"X-Mozilla-Status: 0003", b"X-Gmail-Labels: Inbox,Opened", b"X-Gmail-Labels: Archived"]
    unread = [b"To: me", b"Status: O", b"X-Mozilla-Status: 0000\nStatus: R", b"X-Gmail-Labels: Work,Inbox,Unread"]
    write("Inbox", data=b"".join(b"%b%b\n%b\n" % (ENVELOPE, mark, MESSAGE) for mark in read + unread))
    assert [found.is_guess for found in discover("Inbox")] == [False] * 4 + [True] * 4


def test_thunderbird_profile():
    write("p/prefs.js", "p/logins.json", "p/cache2/entries/AB", "p/Mail/x/Inbox.msf", "p/Mail/x/popstate.dat")
    boxes = ["ImapMail/x/[Gmail].sbd/Spam", "Mail/x/Inbox", "Mail/x/Unsent Messages", "Mail/x/Trash.sbd/Junk"]
    write(*(f"p/{box}" for box in boxes), data=ENVELOPE + MESSAGE)
    assert labels("p") == [
        ("ImapMail/x/[Gmail]/Spam", "spam"),
        ("Mail/x/Inbox", "ham"),
        ("Mail/x/Unsent Messages", None),
        ("Mail/x/Trash/Junk", None),
    ]
    assert sources("p", label="ham") == ["p/Mail/x/Inbox", "p/Mail/x/Unsent Messages"]


def test_apple_mail():
    for box in ("INBOX", "Junk"):
        write(f"v/{box}.mbox/{APPLE_STORE}/Messages/1.emlx", data=b"%d\n%b" % (len(MESSAGE), MESSAGE))
        write(f"v/{box}.mbox/Info.plist", f"v/{box}.mbox/{APPLE_STORE}/Attachments/1/2/notes.txt")
    write("v/MailData/Envelope Index", "v/Spam.mbox/table_of_contents", "v/Spam.mbox/mbox", data=ENVELOPE + MESSAGE)
    assert labels("v") == [("INBOX", "ham"), ("Junk", "spam"), ("Spam", "spam")]
    assert {message.raw for message in read_mail("v")} == {MESSAGE}


def test_mh_is_read_in_natural_order():
    write("mh/10", "mh/9", "mh/,3", "mh/.mh_sequences", "mh/sub/1")
    assert sources("mh") == ["mh/9", "mh/10", "mh/sub/1"]


def test_a_message_file_is_not_a_folder():
    write("d/spam.eml", "d/junk.txt")
    assert sources("d", label="ham") == ["d/junk.txt", "d/spam.eml"]


def test_a_spam_collection_is_taken_whole_except_for_ones_own_mail():
    write("d/a.eml", "d/junk/b.eml", "d/phish/c.eml", "d/Sent/d.eml")
    assert sources("d", label="spam") == ["d/a.eml", "d/junk/b.eml", "d/phish/c.eml"]


def test_loops_fifos_and_bad_files_do_not_stop_a_batch():
    write("d/1.eml", "d/2.eml", "d/5.eml")
    write("d/3.eml", data=b"PK\3\4")
    os.symlink("4.eml", "d/4.eml")
    os.symlink("..", "d/up")
    os.mkfifo("d/pipe")
    reader = read_mail("d")
    first = next(reader)
    os.remove("d/2.eml")
    assert [type(result) for result in (first, *reader)] == [Stored, Unreadable, Unreadable, Unreadable, Stored]


def test_a_folder_that_may_not_be_listed_is_reported(monkeypatch):
    def refuse(path):
        raise PermissionError

    write("d/1.eml")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)  # file modes do not bind root
        (result,) = read_mail("d")
    assert result.reason.startswith("permission denied")


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("JUNK E-mail", "junk"),
        ("Junk-1", "junk"),
        ("Courrier inde\u0301sirable", "junk"),
        ("СПАМ", "junk"),
        ("迷惑メール", "junk"),
        ("Deleted Items", "trash"),
        ("Outbox", "drafts"),
        ("Gesendet", "sent"),
        ("All Mail", "archive"),
        ("Not spam", None),
        ("INBOX", None),
        ("2024", None),
        ("", None),
    ],
)
def test_folder_role(name, role):
    assert folder_role(name) == role


@pytest.mark.parametrize(
    "values",
    [
        ["Inbox", "Archived,Sent", "Draft", "Trash", "Spam"],
        ["Boîte de réception", "Archivés,Envoyé", "Brouillon", "Corbeille", "Spam"],
        ["Doručené", "Archivováno,Odesláno", "Koncept", "Koš", "Spam"],
        ["Gelen Kutusu", "Arşivlendi,Gönderildi", "Taslak", "Çöp Kutusu", "Spam"],
    ],
)
def test_takeout_in_any_language_teaches_the_same_and_hands_over_its_sent_mail(values):
    write(
        "all.mbox",
        data=b"".join(b"%bX-Gmail-Labels: %b\n%b\n" % (ENVELOPE, value.encode(), MESSAGE) for value in values),
    )
    sent = []
    found = list(discover("all.mbox", sent=sent.append))
    assert [entry.label for entry in found] == ["ham", None, None, None, "spam"]
    assert found[0].folder == "Inbox"
    assert [message.source for message in sent] == ["all.mbox:2"]


@pytest.mark.usefixtures("maildir")
def test_a_sent_folder_is_handed_over():
    sent = []
    list(discover("m", sent=sent.append))
    assert [message.source for message in sent] == ["m/.Sent/cur/8"]


def test_an_account_is_known_by_its_inbox_in_any_language():
    write("pst/Posteingang/mbox", "pst/Junk-E-Mail/mbox", data=ENVELOPE + MESSAGE)
    assert sources("pst", label="spam") == ["pst/Junk-E-Mail/mbox"]


@pytest.mark.parametrize("language", NAMES)
def test_every_language_has_every_role_and_no_name_has_two(language):
    lines = [line.strip().split(": ") for line in NAMES[language].strip().splitlines()]
    ours = {"blocked"} if language == "English" else set()  # hamwise makes that folder, under one name
    assert {role for role, _ in lines} == {"inbox", "junk", "trash", "drafts", "sent", "archive", *ours}
    for role, names in lines:
        assert {"inbox" if is_inbox(name) else folder_role(name) for name in names.split(",")} == {role}
