"""The command with --yes."""

import os

import pytest
from imap.dovecot import ODD_LOGIN, ODD_PASSWORD, PASSWORD
from support import free_port

QUIETLY = ("--yes", "--no-service")
KNOWING = {"HAMWISE_IMAP_PASSWORD": PASSWORD}


def test_given_a_host_it_looks_nothing_up_and_then_imap_alone_works(machine, owner, outside, waiting_spam):
    ca_file = os.path.relpath(outside.ca_file, machine.home)
    del machine.environment["SSL_CERT_FILE"]
    machine.run(*owner.setup, *QUIETLY, "--ca-file", ca_file, "--db", "mine.db", "--sort-days", 3, **KNOWING)
    assert (outside.asked, machine.calls(), machine.unit.exists()) == ([], [], False)
    settings = machine.settings()
    assert settings["db"] == str(machine.home / "mine.db")
    assert (settings["imap"][owner.login]["ca_file"], settings["imap"][owner.login]["sort_days"]) == (
        outside.ca_file,
        3,
    )
    machine.run("imap", "--once")
    assert waiting_spam in owner.contents("Junk")


def test_a_password_command_is_kept_in_place_of_a_secret(machine, owner):
    (source := machine.bin / "password").write_text(PASSWORD)
    machine.run(*owner.setup, *QUIETLY, "--password-command", f"cat {source}", "--config", "new/mine.toml")
    assert list(machine.files()) == [machine.home / "new/mine.toml"] and not machine.holding(PASSWORD)
    machine.run("imap", "--once", "--config", "new/mine.toml")
    moving = ("setup", owner.login, *QUIETLY, "--config", "new/mine.toml", "--secrets", "file")
    assert "add --sign-in" in machine.run(*moving, expect=1)


def test_another_port_is_spoken_to_with_tls_unless_a_flag_says_otherwise(machine, owner, outside):
    plain = ("setup", owner.login, "--host", "localhost", "--port", outside.dovecot.port, *QUIETLY)
    machine.run(*plain, "--starttls", **KNOWING)
    assert "(STARTTLS)" in machine.run(*plain)
    assert "(TLS)" in machine.run(*owner.setup, *QUIETLY)


def test_any_password_and_login_are_kept_as_they_are(machine, outside):
    server = ("--host", "127.0.0.1", "--port", outside.dovecot.port, "--no-tls", "--login", ODD_LOGIN)
    machine.run("setup", "odd@club.test", *server, *QUIETLY, HAMWISE_IMAP_PASSWORD=ODD_PASSWORD)
    before = machine.files()
    machine.run("setup", "odd@club.test", *QUIETLY)
    assert machine.files() == before
    machine.run("imap", "--once", "--account", "odd@club.test", HAMWISE_IMAP_PASSWORD="another account's")


@pytest.mark.parametrize(
    ("flags", "variables", "status", "words"),
    [
        ((), {"HAMWISE_IMAP_PASSWORD": "wrong-horse"}, 1, "refused"),
        ((), {}, 1, "HAMWISE_IMAP_PASSWORD"),
        ((), KNOWING | {"SSL_CERT_FILE": os.devnull}, 1, "cannot be trusted"),
        (("--port", free_port()), KNOWING, 75, "cannot be reached"),
        (("--host", "imap.club.test", "--no-tls"), KNOWING, 1, "only for localhost"),
        (("--host", ""), KNOWING, 1, "--host is empty"),
        (("--login", ""), KNOWING, 1, "--login is empty"),
        (("--junk-folder", "Nowhere"), KNOWING, 1, "Nowhere"),
        (("--spam-cutoff", 7), KNOWING, 1, "cut"),
        (("--secrets", "keyring", "--port", free_port()), KNOWING, 75, "--secrets file"),  # before it connects
        (("--db", f"{os.devnull}/model.db"), KNOWING, 1, "cannot be written"),
        (("--password", "wrong-horse"), {}, 2, "other users"),
    ],
)
def test_a_failure_names_its_cause_and_writes_nothing(machine, owner, flags, variables, status, words):
    machine.write_settings("# mine\n")
    before = machine.files()
    output = machine.run(*owner.setup, "--yes", *flags, expect=status, **variables)
    assert words in output and "-horse" not in output
    assert (machine.files(), machine.calls()) == (before, [])


def test_an_unknown_domain_and_a_missing_yes_are_errors(machine, owner):
    assert "--host" in machine.run("setup", "me@club.test", "--yes", expect=1)
    assert "--yes" in machine.run(*owner.setup, expect=1, **KNOWING)
    assert not machine.files()


def test_the_secret_is_taken_back_if_the_settings_cannot_be_written(machine, owner):
    (machine.home / "folder").touch()
    machine.run(*owner.setup, "--yes", "--config", "folder/config.toml", expect=1, **KNOWING)
    assert not machine.holding(PASSWORD) and not machine.calls()


def test_a_wrong_new_password_leaves_the_old_one(machine, owner):
    machine.run(*owner.setup, *QUIETLY, **KNOWING)
    before = machine.files()
    machine.run(*owner.setup, *QUIETLY, expect=1, HAMWISE_IMAP_PASSWORD="wrong-horse")
    assert machine.files() == before


def test_a_secret_goes_to_no_other_host_and_is_erased_when_replaced(machine, owner, outside):
    machine.run(*owner.setup, *QUIETLY, **KNOWING)
    elsewhere = ("--host", "127.0.0.1", "--port", outside.dovecot.port, "--no-tls")
    assert "no secret" in machine.run("imap", "--once", "--account", owner.login, *elsewhere, expect=1)
    assert "no terminal" in machine.run("setup", owner.login, *elsewhere, *QUIETLY, expect=1)
    machine.run("setup", owner.login, *elsewhere, *QUIETLY, "--password-command", f"echo {PASSWORD}")
    assert machine.holding(PASSWORD) == [machine.settings_path]
    assert list(machine.settings()["imap"]) == [owner.login]


def test_a_mailbox_keeps_its_one_table_and_its_own_lines_under_any_address(machine, owner, outside):
    mine = f'[imap.home]\nhost = "localhost"\nlogin = "{owner.login}"\nsort_days = 2  # mine\n'
    machine.write_settings(mine)
    alias = ("setup", "alias@club.test", *owner.setup[2:], "--login", owner.login, *QUIETLY)
    assert "another name" in machine.run(*alias, "--account", "second", expect=1)
    machine.run(*alias, **KNOWING)
    added = f'port = {outside.dovecot.tls_port}\nblocked_folder = "Blocked"\npassword_in = "file"\ndigest = "daily"\n'
    assert machine.settings_path.read_text() == mine + added
    machine.run("setup", "--account", "home", *QUIETLY, "--skip-folders", "Old", "Lists/*")
    assert machine.settings()["imap"]["home"]["skip_folders"] == ["Old", "Lists/*"]


def test_a_secret_that_others_can_read_is_refused(machine, owner):
    machine.run(*owner.setup, *QUIETLY, **KNOWING)
    machine.holding(PASSWORD)[0].chmod(0o644)
    assert "chmod 600" in machine.run("imap", "--once", expect=1)


def test_a_second_account_joins_one_written_by_hand_and_each_can_be_removed(machine, new_owner, outside):
    first, second = new_owner(), new_owner()
    server = f'host = "127.0.0.1"\nport = {outside.dovecot.port}\nno_tls = true  # a tunnel\n'
    machine.write_settings(f'# mine\n[imap]\n{server}login = "{first.login}"\npassword_command = "echo {PASSWORD}"\n')
    machine.run(*second.setup, "--yes", **KNOWING)
    assert list(machine.settings()["imap"]) == [first.login, second.login]
    assert server in machine.settings_path.read_text()
    for owner in (first, second):
        machine.run("imap", "--once", "--account", owner.login)
    assert first.login in machine.run("setup", "nobody@club.test", "--remove", "--yes", expect=1)
    machine.run("setup", "--remove", expect=1)
    machine.run("setup", "", "--remove", "--yes", expect=2)

    machine.run("setup", second.login, "--remove", "--yes")
    assert not list(machine.home.glob(".local/share/hamwise/secrets/*")) and machine.unit.exists()
    assert machine.calls()[-1] == "systemctl --user restart hamwise-imap.service"
    output = machine.run("setup", "--remove", "--yes")
    assert machine.settings_path.read_text().strip() == "# mine\n# a tunnel" and not machine.unit.exists()
    assert "systemctl --user disable --now hamwise-imap.service" in machine.calls()
    assert "model.db" in output and (machine.home / ".local/share/hamwise/model.db").exists()
