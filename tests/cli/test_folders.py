"""Folders at the command line, and in Dovecot's Sieve."""

import json
import os
import pwd
import subprocess
import tempfile
from pathlib import Path

import pytest
from filed_mail import WORDS, filed, note, write_tree
from letters import lessons, letter, write_mbox
from support import ROOT, hamwise, program

from hamwise import Filter
from hamwise.mailboxes.filed import discover_filed

pytestmark = pytest.mark.slow


def status():
    return json.loads(hamwise("status", "--json").stdout)


def classified(message):
    return json.loads(hamwise("classify", "--json", "-", stdin=message).stdout)


def stamped_folders(message):
    header = hamwise("filter", stdin=message).stdout.partition(b"\n\n")[0]
    return [line for line in header.splitlines() if line.lower().startswith(b"x-hamwise-folder")]


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path / "mail", 10)


def test_a_tree_is_learned_as_ham_and_as_folders(tree):
    write_mbox(tree / "Junk", [letter("spam", number) for number in range(10)])
    for name in ("Sent", "Trash"):
        write_tree(tree, 2, [name])
    (tree / "loose.eml").write_bytes(note("Other", 0))
    assert b"51 new" in hamwise("train", "--folders", tree).stdout
    assert (status()["spam"], status()["ham"], status()["folders"]) == (10, 41, dict.fromkeys(WORDS, 10))
    assert b"     10  Receipts\n" in hamwise("status").stdout
    assert b"0 new, 51 already known" in hamwise("train", "--auto", tree).stdout
    assert status()["folders"] == dict.fromkeys(WORDS, 10)
    assert classified(letter("spam", 99))["folder"] in WORDS


def test_classify_names_a_folder_only_once_one_is_taught(tree):
    hamwise("train", "--ham", tree)
    assert "folder" not in classified(note("Clients", 99))
    assert b"only one folder" in hamwise("train", "--folder", "Work", tree / "Clients").stderr
    assert b"--folder INBOX" in hamwise("train", "--folder", "Tax", tree / "Receipts").stderr
    answer = classified(note("Clients", 99))
    assert (answer["verdict"], answer["folder"], answer["folder_probability"] >= 0.95) == ("unsure", "Work", True)
    assert b"  Work  " in hamwise("classify", "-", stdin=note("Clients", 99)).stdout


def test_a_correction_and_its_undoing(tree):
    hamwise("train", "--folders", tree)
    message = note("Receipts", 99)
    before = classified(message)
    hamwise("train", "--folder", "Clients", "-", stdin=message)
    assert stamped_folders(message) == [b"X-Hamwise-Folder: Clients"]
    hamwise("forget", "-", stdin=message)
    assert classified(message) == before
    assert hamwise("forget", "--folder", "Receipts").stdout.startswith(b"10 taken out")
    assert "Receipts" not in status()["folders"] and status()["ham"] == 40
    assert b"no lesson is in" in hamwise("forget", "--folder", "Receipts", expect=1).stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["train", "--folder", "Receipts"], b"a name and then the mail"),
        (["train", "--folder", " ", "-"], b"a name and then the mail"),
        (["train", "--folder", "Junk", "-"], b"use --spam"),
        (["evaluate", "--folders", ".", "--folds", "3"], b"--folds is for measuring spam"),
    ],
)
def test_misuse_is_explained(arguments, complaint):
    assert complaint in hamwise(*arguments, expect=2).stderr


LAYOUTS = {
    "cur/1:2,S": "INBOX",
    ".Clients.Acme/cur/1:2,S": "Clients/Acme",
    ".Re&AOc-us/new/1": "Reçus",
    "comp.graphics/cur/1:2,": "comp.graphics",
    "sci.space/1": "sci.space",
    "Receipts/first": "Receipts",
    "Inbox/1.eml": "INBOX",
    "Receipts.mbox": "Receipts",
    "Clients.sbd/Acme": "Clients/Acme",
    "1.eml": "",
}


@pytest.mark.parametrize(("path", "name"), LAYOUTS.items())
def test_folders_are_named_as_their_owner_knows_them(tmp_path, path, name):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    if (tmp_path / path).parent.name in ("cur", "new"):
        for part in ("cur", "new", "tmp"):
            ((tmp_path / path).parent.parent / part).mkdir(exist_ok=True)
    write_mbox(tmp_path / path, [note("Clients", 0)])
    assert [found.folder for found in discover_filed(str(tmp_path))] == [name]


def test_a_takeout_is_sorted_by_its_owners_labels(tmp_path):
    labels = {"Opened,Archived,Tax": "Tax", "Inbox,Category Updates": "INBOX", "Archived,Important": ""}
    messages = [b"X-Gmail-Labels: %s\n%s" % (label.encode(), note(label, 0)) for label in labels]
    path = write_mbox(tmp_path / "All mail Including Spam and Trash.mbox", messages)
    assert [found.folder for found in discover_filed(str(path))] == list(labels.values())


def test_only_good_mail_that_is_surely_to_move_gets_the_header():
    with Filter() as spam_filter:
        spam_filter.learn_many(filed(10))
        spam_filter.senders.block(["crook@example.net"])
    forged = b"x-hamwise-folder : Bank\n"
    assert stamped_folders(forged + note("Clients", 99)) == [b"X-Hamwise-Folder: Clients"]
    for message in (note("INBOX", 99), note("Other", 99), note("Clients", 99, sender="crook@example.net")):
        assert stamped_folders(forged + message) == []


@pytest.mark.outside
def test_sieve_files_into_a_folder_of_any_name():
    names = [
        "Receipts",
        "Clients/Acme & Co",
        'a "b" \\ c; *?',
        "Reçus",
        "請求書" * 20,
        "=?utf-8?q?Junk?=",
        "two  spaces",
    ]
    with Filter() as spam_filter:
        spam_filter.learn_many(filed(6, [*names, "x\r\nBcc: y"]) + lessons(10))
    assert len(stamped_folders(note("x\r\nBcc: y", 99))) == 1
    assert b"Bcc" not in hamwise("filter", stdin=note("x\r\nBcc: y", 99)).stdout
    owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())  # Dovecot will not be root
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        os.chown(home, owner.pw_uid, owner.pw_gid)
        (home / "dovecot.conf").write_text(f"mail_location = maildir:{home}/mail:LAYOUT=fs\n")
        (home / "file.sieve").write_bytes((ROOT / "contrib/dovecot/file-folders.sieve").read_bytes())
        for name in names:
            (home / "message").write_bytes(hamwise("filter", stdin=note(name, 99)).stdout)
            command = [program("sieve-test"), "-c", home / "dovecot.conf", home / "file.sieve", home / "message"]
            user = {"user": owner.pw_uid, "group": owner.pw_gid}
            done = subprocess.run(command, capture_output=True, env={"HOME": temporary, "USER": owner.pw_name}, **user)
            # It abbreviates a long name.
            assert f"store message in folder: {name[:20]}" in done.stdout.decode(), done.stderr


def test_evaluate_replays_in_time_order(tmp_path):
    root, scores, report = tmp_path / "mail", tmp_path / "scores", tmp_path / "report.html"
    names = ["Clients", "Receipts", "<b>News"]
    for turn, name in enumerate(names):
        (root / name).mkdir(parents=True)
        for number in range(20):
            date = f"{28 - number} Mar 2026 0{turn}:00:00 +0000"
            (root / name / f"{number}.eml").write_bytes(note(name, number, date=date))
    (root / "Receipts" / "copy.eml").write_bytes((root / "Receipts" / "0.eml").read_bytes())
    write_mbox(root / "Junk", [letter("spam", 0)])
    done = hamwise("evaluate", "--folders", root, "--json", "--scores", scores, "--report", report)
    measures, rows = json.loads(done.stdout), list(map(json.loads, scores.read_text().splitlines()))
    assert [row["source"] for row in rows] == [f"{root}/{name}/{19 - day}.eml" for day in range(20) for name in names]
    assert all(row["folder"] != row["true_folder"] for row in rows[:3])  # none was learned before it was filed
    assert measures["accuracy"] == sum(row["folder"] == row["true_folder"] for row in rows) / 60 > 0.8
    assert measures["filed"] == sum(row["folder_probability"] >= 0.95 for row in rows) / 60 > 0.5
    assert {name: sum(row.values()) for name, row in measures["confusion"].items()} == dict.fromkeys(names, 20)
    page = report.read_text()
    assert "Share filed against share right" in page and "image/svg+xml" in page and "<b>" not in page
    assert status()["ham"] == 0


def test_evaluate_takes_undated_folders_in_turns(tree):
    done = hamwise("evaluate", "--folders", tree)
    assert b"no date" in done.stderr and b"Confusion matrix" in done.stdout
    assert b"Accuracy in the later half      100.00%" in done.stdout
    assert b"at least two folders" in hamwise("evaluate", "--folders", tree / "Clients", expect=1).stderr


def test_a_wide_confusion_matrix_has_numbered_columns(tmp_path):
    lines = hamwise("evaluate", "--folders", write_tree(tmp_path / "mail", 3, "abcdefg")).stdout.decode().splitlines()
    heading, first = lines[lines.index("Confusion matrix") + 1 :][:2]
    assert heading.split()[3:10] == list("1234567") and first.split()[:2] == ["1", "a"]


def test_explain_says_why_that_folder(tree):
    hamwise("train", "--folders", tree)
    message = note("Receipts", 99)
    assert b"Folder Receipts: probability" in hamwise("explain", "-", stdin=message).stdout
    answer = json.loads(hamwise("explain", "--json", "-", stdin=message).stdout)
    assert answer["folder_probability"] == answer["folders"]["Receipts"] == classified(message)["folder_probability"]
    assert sum(clue["contribution"] for clue in answer["folder_clues"]) == pytest.approx(answer["folder_lead"])
