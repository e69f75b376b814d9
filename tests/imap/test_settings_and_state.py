"""Accounts, folder roles and the state file. No server is needed."""

import os
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from hamwise import InputError, StoreError
from hamwise.accounts.account import Account, accounts, choose_account, choose_accounts
from hamwise.imap.client.records import FolderInfo, fingerprint_of
from hamwise.imap.sync.folders import assign_roles
from hamwise.imap.sync.state import State, state_path

ACCOUNTS = {
    "sort_days": 3,
    "home": {"host": "home.invalid", "login": "ada", "password_command": "home-secret"},
    "work": {"host": "work.invalid", "login": "ada", "token_command": "work-token", "sort_days": 5},
}
VERSION_1 = Path(__file__).with_name("state-v1.db")


def test_flags_win_over_an_account_and_that_over_the_common_settings():
    assert choose_account(ACCOUNTS, "home", {}).sort_days == 3
    assert choose_account(ACCOUNTS, None, {"host": "WORK.invalid"}).sort_days == 5
    chosen = choose_account(ACCOUNTS, "work", {"sort_days": 7, "password_command": "other"})
    assert (chosen.sort_days, chosen.password_command, chosen.token_command) == (7, "other", None)


def test_a_stored_password_is_not_lent_to_another_host():
    assert choose_account(ACCOUNTS["home"], None, {"host": "else.invalid", "login": "ada"}).password_command is None


@pytest.mark.parametrize("table", [ACCOUNTS["home"] | {"port": 7}, {"port": 7, "home": ACCOUNTS["home"]}])
def test_another_login_takes_the_server_from_the_settings_but_not_the_password(table):
    chosen = choose_account(table, None, {"login": "bob"})
    assert (chosen.name, chosen.port, chosen.password_command) == ("bob@home.invalid", 7, None)


def test_all_accounts_are_chosen_unless_one_is_pointed_to():
    assert [chosen.keep_days for chosen in choose_accounts(ACCOUNTS, None, {"keep_days": 1})[0]] == [1, 1]
    assert choose_accounts(ACCOUNTS, "work", {}) == ([accounts(ACCOUNTS)["work"]], [])
    assert choose_accounts(ACCOUNTS, None, {"host": "home.invalid"}) == ([accounts(ACCOUNTS)["home"]], [])
    assert accounts({"sort_days": 3}) == {}
    with pytest.raises(InputError, match="give its --host"):
        choose_accounts(ACCOUNTS, None, {"login": "bob"})


@pytest.mark.parametrize(
    ("table", "name", "words"),
    [
        ({}, None, "no host is set"),
        (ACCOUNTS, None, "--account: home, work"),
        (ACCOUNTS, "club", r"no \[imap.club\]"),
        ({"password": "x"}, None, "'password' is not a setting"),
        ({"home": {"port": "993"}}, None, "port must be a whole number"),
        (ACCOUNTS["home"] | {"port": 70000}, None, "between 1 and 65535"),
        (ACCOUNTS["home"] | {"keep_days": float("nan")}, None, "keep_days is nan; set it between"),
        (ACCOUNTS["home"] | {"token_command": "x"}, None, "exclude each other"),
        (ACCOUNTS["home"] | {"host": "home.invalid:993"}, None, "with --port"),
        (ACCOUNTS["home"] | {"host": "localhost.invalid", "no_tls": True}, None, "only for localhost"),
        (ACCOUNTS["home"] | {"host": "127.0.0.1.invalid", "no_tls": True}, None, "only for localhost"),
    ],
)
def test_a_wrong_account_is_refused(table, name, words):
    with pytest.raises(InputError, match=words):
        choose_account(table, name, {})


def account(**settings):
    return Account("home.invalid", "ada", **settings)


def flagged(name, *flags):
    return FolderInfo(name, "/", frozenset(flags))


def test_junk_is_the_named_folder_else_the_flagged_one_else_the_plainest_name():
    names = [FolderInfo(name) for name in ("Bulk", "Spam 2024", "Spam", "Work/Junk", "Rubbish")]
    assert assign_roles(names, account()).junk == "Spam"
    assert assign_roles([*names, flagged("Muck", "\\junk")], account()).junk == "Muck"
    assert assign_roles([*names, flagged("Muck", "\\junk")], account(junk_folder="rubbish")).junk == "Rubbish"


def test_roles_are_inherited_and_views_are_left_out():
    listing = [
        flagged("[Gmail]", "\\noselect"),
        flagged("[Gmail]/Spam", "\\junk"),
        flagged("[Gmail]/All Mail"),
        flagged("[Gmail]/Starred", "\\flagged"),
        flagged("Poubelle", "\\trash"),
        *map(
            FolderInfo, ("inbox", "Poubelle/Archive", "Archives/2024", "Archives/Spam", "Werbung", "EXPUNGED", "Work")
        ),
    ]
    assert assign_roles(listing, account()).roles == {
        "INBOX": "inbox",
        "[Gmail]/Spam": "junk",
        "Poubelle": "ignored",
        "Poubelle/Archive": "ignored",
        "Archives/2024": "archive",
        "Archives/Spam": "junk",
        "Werbung": "ignored",
        "EXPUNGED": "ignored",
        "Work": "other",
        "[Gmail]/All Mail": "all",
    }


def test_folders_are_named_out_with_those_below_them_and_named_in_again():
    listing = [FolderInfo(name) for name in ("Junk", "Sent", "Werbung", "Work", "Work/Old", "Work/[New]", "Workshop")]

    def teaching(**settings):
        layout = assign_roles(listing, account(**settings))
        return layout.having("other", "sent"), layout.unmatched

    assert teaching(skip_folders=["work", "Sent", "Wrok"]) == (["Workshop"], ["Wrok"])
    assert teaching(skip_folders=["*"], learn_folders=["Work/[New]", "Werbung", "Junk"]) == (
        ["Sent", "Werbung", "Work/[New]"],
        ["Junk"],
    )


def test_the_state_of_a_model_on_a_server_is_in_the_state_folder():
    sly = Account("home.invalid", "../ada")
    paths = {Path(state_path(f"redis://models.invalid/{number}", sly, None)) for number in (0, 1)}
    assert len(paths) == 2
    assert {path.parent for path in paths} == {Path(os.environ["XDG_STATE_HOME"], "hamwise")}


def test_format_1_is_still_found_and_read(tmp_path):
    path = state_path(str(tmp_path / "model.db"), account(), None)
    assert Path(path).name == "model.db.imap-ada@home.invalid-c798dac0"
    shutil.copy(VERSION_1, path)
    with closing(State(path)) as state:
        [move] = state.log()
        [placement] = state.placements(
            mark=fingerprint_of(b"Received: by mx.example.org\r\nSubject: Jackpot\r\n\r\n", 0, 0)
        )
        assert state.last_scans()["Junk"].status.next_uid == 2
    assert (move.source, move.target, move.subject, move.stage) == ("INBOX", "Junk", "Jackpot", "done")
    assert (move.number, move.kind) == (1, "junked")
    assert (placement.folder, placement.uid, placement.side, placement.mark, placement.stage) == (
        "Junk",
        1,
        "junk",
        move.mark,
        "settled",
    )


def test_format_2_is_still_read(tmp_path):
    with closing(State(str(shutil.copy(VERSION_1.with_name("state-v2.db"), tmp_path)))) as state:
        [move] = state.log()
        assert (move.number, move.entry, move.kind, move.subject) == (1, 1, "junked", "Jackpot")
        assert Counter(placement.stage for placement in state.placements()) == {"settled": 48, "unread": 1, "left": 1}
        assert state.sort_folders == {"Receipts": ["Receipts", "Receipts"]}


@pytest.mark.parametrize("scratch", [False, True])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("PRAGMA user_version = 3", "newer hamwise"),
        ("PRAGMA application_id = 0", "not hamwise's"),
        ("", "not hamwise's"),
    ],
)
def test_a_newer_or_foreign_state_is_refused_and_left_alone(tmp_path, change, words, scratch):
    path = tmp_path / "state"
    path.write_bytes(VERSION_1.read_bytes() if change else b"a shopping list\n" * 50)
    if change:
        with closing(sqlite3.connect(path)) as database:
            database.execute(change)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=words):
        State(str(path), scratch=scratch)
    assert path.read_bytes() == before
