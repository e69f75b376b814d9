"""Providers whose refusal does not say what is wrong."""

from contextlib import closing

import pytest
from imap.dovecot import PASSWORD
from imap.relay import Relay

pytestmark = pytest.mark.slow


@pytest.fixture
def relay(owner, outside):
    with closing(Relay(outside.dovecot.port)) as relay:
        relay.setup = ["setup", owner.login, "--host", "127.0.0.1", "--port", relay.port, "--no-tls"]
        yield relay


def test_a_sign_in_that_opens_no_mailbox_is_no_sign_in(machine, relay):
    relay.refuse("NAMESPACE|LIST|EXAMINE", "BAD User is authenticated but not connected.")
    said = machine.run(*relay.setup, "--yes", expect=1, HAMWISE_IMAP_PASSWORD=PASSWORD)
    assert "Signed in" not in said and "this very account" in said and "IMAP is switched on" in said
    assert not machine.files()


def test_protons_bridge_is_not_given_a_third_wrong_password(machine, relay):
    relay.refuse("LOGIN", "NO no such user")
    with machine.terminal(*relay.setup, expect=1) as terminal:
        terminal.answer("Password for", "wrong")
        terminal.answer("Password for", "wrong again")
    assert "the password is wrong" in terminal.shown.splitlines()[-1]
    relay.refuse("LOGIN", "NO too many login attempts")
    with machine.terminal(*relay.setup, expect=1) as terminal:
        terminal.answer("Password for", PASSWORD)
    assert "wait a few minutes" in terminal.shown


def test_icloud_is_asked_for_its_own_address_as_the_login(machine, owner, outside):
    flags = ("setup", "me@club.test", "--host", "localhost", "--port", outside.dovecot.tls_port)
    icloud = outside.as_provider("iCloud") | {"HAMWISE_IMAP_PASSWORD": PASSWORD}
    assert "give --login" in machine.run(*flags, "--yes", expect=1, **icloud)
    outside.exchangers["club.test."] = ["10 mx01.mail.icloud.com."]
    with machine.terminal("setup", "me@club.test", **icloud) as terminal:
        terminal.answer("Sign in at localhost")
        terminal.answer("Login .your iCloud address", owner.login)
        terminal.take_offers()
        terminal.answer("Save this account")
    assert machine.settings()["imap"]["me@club.test"]["login"] == owner.login


def test_a_provider_that_begins_with_imap_off_says_how_to_switch_it_on(machine, owner, outside):
    said = machine.run("setup", owner.login, "--yes", expect=1, HAMWISE_IMAP_PASSWORD="x", **outside.as_provider("GMX"))
    assert "POP3 & IMAP" in said


def test_setup_checks_the_server(machine, relay):
    relay.refuse("IDLE", "NO Not here")
    said = machine.run(*relay.setup, "--yes", "--no-service", HAMWISE_IMAP_PASSWORD=PASSWORD)
    assert "without  IDLE" in said
