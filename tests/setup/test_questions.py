"""The command as a person meets it, through a pseudo-terminal."""

import pytest
from imap.dovecot import PASSWORD

from setup.outside import autoconfig


@pytest.fixture
def announced(outside):
    """The owners' domain names its server."""
    outside.pages["own/example.org"] = autoconfig(("localhost", outside.dovecot.tls_port, "SSL", "%EMAILADDRESS%"))


def test_from_an_address_to_a_clean_inbox(machine, owner, waiting_spam, announced):
    before = owner.everything()
    with machine.terminal("setup", owner.login) as terminal:
        terminal.answer("Sign in at localhost")
        terminal.answer(f"Password for {owner.login} at localhost", PASSWORD)
        terminal.take_offers()
        terminal.wait_for("Save this account")
        assert all(words in terminal.shown for words in ("60 spam", "Junk", "Would move", "Prize Desk"))
        assert (owner.everything(), machine.files(), machine.calls()) == (before, {}, [])
        terminal.sendline("y")
    [secret] = machine.holding(PASSWORD)
    assert [path.stat().st_mode & 0o777 for path in (secret, *secret.parents[:2])] == [0o600, 0o700, 0o700]
    assert PASSWORD not in terminal.shown
    assert all(words in terminal.shown for words in (str(secret), "no keyring", "hamwise review", "setup --remove"))
    assert "systemctl --user restart hamwise-imap.service" in machine.calls()
    machine.run("imap", "--once")
    assert waiting_spam in owner.contents("Junk")


def test_a_provider_of_the_table_gets_its_steps_to_an_app_password(machine, owner, outside):
    with machine.terminal("setup", owner.login, **outside.as_provider("Gmail")) as terminal:
        terminal.answer("Sign in at localhost")
        terminal.wait_for("Password")
        assert "apppasswords" in terminal.shown
        terminal.sendline(PASSWORD)
        terminal.take_offers()
        terminal.answer("Save this account")
    assert not outside.asked


def test_an_unknown_domain_is_asked_about_and_a_typo_in_the_password_forgiven(machine, owner, outside):
    with machine.terminal("setup") as terminal:
        terminal.answer("Your mail address", "me@club.test")
        terminal.answer("IMAP server", "localhost")
        terminal.answer("Port", outside.dovecot.port)
        terminal.answer("STARTTLS", "y")
        terminal.answer("Login", owner.login)
        terminal.answer("Password", "mistyped")
        terminal.answer("Password", PASSWORD)
        terminal.take_offers("n")
        terminal.answer("Save this account", "perhaps")
        terminal.answer("Save this account", "YES")
    server = {"host": "localhost", "port": outside.dovecot.port, "starttls": True}
    assert machine.settings() == {"imap": {"me@club.test": server | {"login": owner.login, "password_in": "file"}}}


def test_a_server_that_only_dns_points_to_is_not_the_default(machine, outside):
    outside.exchangers["club.test."] = ["10 mx.hoster.test."]
    outside.pages["own/hoster.test"] = autoconfig(("localhost", outside.dovecot.tls_port, "SSL", "x"))
    with machine.terminal("setup", "me@club.test", expect=1) as terminal:
        terminal.answer("Sign in at localhost")
        terminal.answer("IMAP server")
    assert "--host localhost" in machine.run("setup", "me@club.test", "--yes", expect=1)


def test_three_wrong_passwords_leave_nothing(machine, owner):
    with machine.terminal(*owner.setup, expect=1) as terminal:
        for _ in range(3):
            terminal.answer("Password", "wrong-horse")
    assert (machine.files(), machine.calls()) == ({}, [])


@pytest.mark.parametrize("answered", range(5))
@pytest.mark.parametrize(("key", "status"), [("c", 130), ("d", 1)])
def test_leaving_at_any_question_leaves_nothing(machine, owner, announced, answered, key, status):
    script = [("Sign in at", ""), ("Password", PASSWORD), ("digest", ""), ("Blocked", ""), ("Save this account", "")]
    with machine.terminal("setup", owner.login, expect=status) as terminal:
        for question, answer in script[:answered]:
            terminal.answer(question, answer)
        terminal.wait_for(script[answered][0])
        terminal.press_control(key)
    assert (machine.files(), machine.calls()) == ({}, [])


def test_ctrl_c_during_the_dry_run_leaves_nothing(machine, owner, waiting_spam):
    before = owner.everything()
    with machine.terminal(*owner.setup, expect=130, HAMWISE_IMAP_PASSWORD=PASSWORD) as terminal:
        terminal.expect("First pass")
        terminal.sendcontrol("c")
    assert (owner.everything(), machine.files(), machine.calls()) == (before, {}, [])


def test_saying_no_leaves_nothing(machine, owner):
    with machine.terminal(*owner.setup, HAMWISE_IMAP_PASSWORD=PASSWORD) as terminal:
        terminal.take_offers()
        terminal.answer("Save this account", "n")
    assert (machine.files(), machine.calls()) == ({}, [])


@pytest.mark.parametrize("stored", ["since changed", ""])
def test_a_stored_password_that_no_longer_works_is_asked_for_again(machine, owner, stored):
    machine.run(*owner.setup, "--yes", HAMWISE_IMAP_PASSWORD=PASSWORD)
    machine.holding(PASSWORD)[0].write_text(stored)
    assert f"hamwise setup {owner.login}" in machine.run("imap", "--once", expect=1)
    assert "add --sign-in" in machine.run("setup", owner.login, "--yes", expect=1)
    with machine.terminal("setup", owner.login) as terminal:
        terminal.answer("Which")
        terminal.answer("Password for", PASSWORD)
        terminal.answer("Save this account")
    machine.run("imap", "--once")


def test_a_secret_can_leave_a_keyring_that_does_not_open(machine, owner, outside):
    server = f'host = "localhost"\nport = {outside.dovecot.tls_port}\n'
    machine.write_settings(f'[imap]\n{server}login = "{owner.login}"\npassword_in = "keyring"\n')
    assert "--secrets file" in machine.run("imap", "--once", expect=75)
    with machine.terminal("setup", owner.login, "--secrets", "file") as terminal:
        terminal.answer("Password for", PASSWORD)
        terminal.take_offers()
        terminal.answer("Save this account")
    machine.run("imap", "--once")


def test_running_it_again_changes_and_removes_an_account(machine, owner, outside):
    machine.run(*owner.setup, "--yes", HAMWISE_IMAP_PASSWORD=PASSWORD)
    [secret] = machine.holding(PASSWORD)
    with machine.terminal("setup", owner.login) as terminal:
        terminal.answer("Which", 2)
        terminal.answer("Password", PASSWORD)
        terminal.answer("Save this account")
    with machine.terminal("setup", owner.login) as terminal:
        terminal.answer("Which", 3)
        terminal.answer("IMAP server", "localhost")
        terminal.answer("Port", outside.dovecot.port)
        terminal.answer("STARTTLS", "y")
        terminal.answer("Login")
        terminal.answer("Save this account")
    assert machine.settings()["imap"][owner.login]["port"] == outside.dovecot.port
    machine.run("imap", "--once")
    for answer, left in (("", True), ("y", False)):
        with machine.terminal("setup", owner.login) as terminal:
            terminal.answer("Which", 4)
            terminal.answer("Remove", answer)
        assert bool(machine.settings()) == secret.exists() == machine.unit.exists() == left
    assert not outside.asked
