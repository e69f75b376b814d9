"""The command as a user meets it: logging in, dry runs, the log and undo."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from imap.dovecot import ODD_LOGIN, ODD_PASSWORD, PASSWORD
from letters import ham, spam
from support import HAMWISE, eventually, free_port, hamwise


def secure(home, *arguments, password=PASSWORD, expect=0):
    account = ["--host", "localhost", "--port", home.server.tls_port, "--login", home.login, "--db", home.db]
    done = hamwise("imap", *account, "--once", *arguments, expect=expect, env={"HAMWISE_IMAP_PASSWORD": password})
    return (done.stdout + done.stderr).decode()


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("starttls", [False, True])
def test_tls_with_a_private_authority(new_home, starttls):
    home = new_home().fill()
    home.deliver(raw := spam())
    way = ["--starttls", "--port", home.server.port] if starttls else []
    said = secure(home, "--ca-file", home.server.certificate, *way)
    assert "Learned 22 spam and 22 ham." in said
    assert "New mail: 1 spam, 0 unsure, 0 ham; 1 moved." in said
    assert home.places(raw) == ["Junk"]
    assert {path.stat().st_mode & 0o777 for path in home.db.parent.iterdir()} == {0o600}
    assert PASSWORD.encode() not in b"".join(files_in(home.db.parent).values())


def test_an_untrusted_or_misnamed_certificate_is_refused_before_any_login(new_home):
    home = new_home()
    for way in (
        [],
        ["--starttls", "--port", home.server.port],
        ["--host", "127.0.0.1", "--ca-file", home.server.certificate],
    ):
        [line] = secure(home, *way, expect=1).splitlines()
        assert "cannot be trusted" in line
        assert "--ca-file" in line
    assert home.server.log().count(f"Login: user=<{home.login}>") == 1  # the owner's own client


def test_starttls_is_never_skipped(new_home):
    home = new_home("bare")
    assert "does not offer STARTTLS" in secure(home, "--starttls", "--port", home.relay.port, expect=1)
    assert not home.relay.sent("LOGIN")


def test_a_wrong_password_is_tried_once_even_by_a_watcher(new_home):
    home = new_home()
    [line] = home.command("--password-command", "echo wrong-guess", expect=1).splitlines()
    assert "refused" in line
    assert "wrong-guess" not in line
    assert len(home.relay.sent("LOGIN")) == 1
    assert files_in(home.db.parent) == {}


def test_a_password_may_hold_any_character(new_home):
    home = new_home()
    said = secure(home, "--login", ODD_LOGIN, "--ca-file", home.server.certificate, password=ODD_PASSWORD)
    assert "with 0 spam and 0 ham learned" in said


def test_the_password_is_asked_for_on_a_terminal_which_also_shows_progress(new_home):
    home = new_home().fill()
    home.deliver(*(spam() for _ in range(25)))
    arguments = [word for word in home.arguments() if word not in ("--password-command", f"echo {PASSWORD}")]
    ours, theirs = pty.openpty()
    shown = bytearray()

    def has_shown(words):
        if select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 1 << 16))
        return words in shown

    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    environment = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen([HAMWISE, *arguments, "--once"], **terminal, env=environment, start_new_session=True)
    try:
        eventually(lambda: has_shown(b"Password for"))
        os.write(ours, f"{PASSWORD}\n".encode())
        eventually(lambda: has_shown(b"New mail"))
        assert process.wait(30) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert b"/44" in shown and b"/25" in shown and b"Moved to Junk" in shown
    assert not re.search(rb"/25[^\r\n]*Moved", shown)  # on the bar's line
    assert PASSWORD.encode() not in shown


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--host", "mail.invalid"], 1, "only for localhost"),
        (["--password", "hunter2"], 2, "--password-command"),
        (["--password=hunter2"], 2, "--password-command"),
        (["--password-command", "echo hunter2; exit 3"], 75, "failed with status 3"),
        (["--password-command", "true"], 1, "gave no password"),
        (["--junk-folder", "Jnuk"], 1, "found: Archive, Junk, Trash"),
        (["--unsure-folder", "Trash"], 1, "a folder of its own"),
        (["--trash-folder", "Junk"], 1, "check --trash-folder"),
        (["--undo"], 1, "no such move"),
        (["--undo", "last"], 2, "3-9"),
    ],
)
def test_a_mistake_gets_one_line(new_home, arguments, status, words):
    [line] = new_home().command(*arguments, expect=status).splitlines()
    assert words in line
    assert "hunter2" not in line


def test_a_wrong_port_or_no_password_gets_one_line(new_home):
    home = new_home()
    assert "cannot be reached" in home.command("--port", free_port(), expect=75)
    assert "--starttls" in secure(home, "--port", home.server.port, expect=75)
    assert "HAMWISE_IMAP_PASSWORD" in secure(home, password="", expect=1)
    assert "check --ca-file" in secure(home, "--ca-file", home.db, expect=1)


def test_an_account_in_the_settings_file(new_home):
    home = new_home().fill()
    settings = Path(os.environ["XDG_CONFIG_HOME"], "hamwise", "config.toml")
    settings.parent.mkdir(parents=True)
    settings.write_text(
        f"[imap.home]\nhost = 'localhost'\nport = {home.server.tls_port}\nlogin = '{home.login}'\n"
        f"ca_file = '{home.server.certificate}'\npassword_command = 'echo {PASSWORD}; echo more'\nlearn_limit = 21\n"
    )
    assert b"Learned 21 spam and 21 ham." in hamwise("imap", "--once").stdout
    assert b"no mail has been moved" in hamwise("imap", "--account", "home", "--log").stderr


def test_a_dry_run_of_a_new_set_up_shows_the_real_run_and_changes_nothing(new_home):
    home = new_home().fill()
    home.deliver(spam("Free \x1b[2J casino"), ham())
    before = home.everything()
    said = home.command("--dry-run", "--unsure-folder", "Unsure")
    assert "Would learn 22 spam and 22 ham." in said
    assert "\x1b" not in said
    assert (home.everything(), files_in(home.db.parent)) == (before, {})
    assert not home.relay.sent("SELECT")
    [foretold] = [line for line in said.splitlines() if line.startswith("Would move to Junk")]
    assert foretold.replace("Would move", "Moved") in home.command("--once")
    assert "\x1b" not in home.command("--log")


def test_a_later_dry_run_changes_nothing(home):
    home.drag(home.old_ham[0], "INBOX", "Junk")
    home.deliver(spam())
    before = home.everything(), files_in(home.db.parent)
    said = home.command("--dry-run")
    assert "Would learn as spam" in said
    assert "1 would be moved" in said
    assert (home.everything(), files_in(home.db.parent)) == before


@pytest.mark.parametrize("home", ["modern", "bare"], indirect=True)
def test_undo_puts_mail_back_for_good_and_teaches_nothing(home):
    home.deliver(first := spam("First"), second := spam("Second"), lost := spam("Third"))
    home.run_pass()
    home.deliver(latest := spam("Latest"))
    home.run_pass()
    home.purge(lost, "Junk")
    home.renumber("Junk")
    assert "Would move back to INBOX" in home.command("--undo", "--dry-run")
    assert home.places(latest) == ["Junk"]
    assert "Latest" in home.command("--undo")
    assert (home.places(latest), home.places(first)) == (["INBOX"], ["Junk"])
    assert "move 3 cannot be undone" in home.command("--undo", "2-3")
    home.command("--undo", "3", expect=1)
    home.run_pass()
    home.renumber("INBOX")
    home.run_pass()
    assert sorted(home.contents(criteria=["UNSEEN", "UNDELETED"])) == sorted([latest, second])
    assert home.lessons() == (22, 22)
    log = [line.split() for line in home.command("--log").splitlines()]
    assert [(line[0], line[3], line[-1]) for line in log] == [
        ("1", "Junk", "First"),
        ("2", "undone", "Second"),
        ("3", "Junk", "Third"),
        ("4", "undone", "Latest"),
    ]


@pytest.mark.parametrize("home", ["without MOVE"], indirect=True)
def test_an_undo_that_loses_its_connection_is_finished(home):
    home.deliver(raw := spam())
    home.run_pass()
    home.relay.once_before("(\\Deleted)", lambda: True)
    assert "connecting again" in home.command("--undo", "all")
    home.run_pass()
    assert (home.places(raw), home.lessons()) == (["INBOX"], (22, 22))


def test_another_model_or_user_begins_afresh(home, tmp_path):
    assert "Learned 22 spam" in home.command("--once", "--db", tmp_path / "other.db")
    assert "Learned 22 spam" in home.command("--once", "--user", "ada")


def test_an_emptied_model_says_how_to_begin_again(home):
    assert "44 forgotten" in home.forget(f"imap:{home.account.name}")
    home.deliver(spam())
    assert f"Delete {home.state_path} to repeat" in home.run_pass().notes[-1]
