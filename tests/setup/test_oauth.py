"""Both flows, with Dovecot checking each token against the authorisation server."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from support import eventually

from hamwise.accounts.account import Account
from hamwise.accounts.credentials import secret_source
from hamwise.imap.client.login import check_login
from setup.authority import CLIENT_SECRET, DESKTOP_CLIENT, PUBLIC_CLIENT


def enter_code(terminal, outside, user, *, agreed=True):
    terminal.expect(r"/activate and enter the code (\S+)\s")
    polls = outside.authority.polls
    eventually(lambda: outside.authority.polls > polls + 1)  # it has been told to wait at least once
    outside.authority.decisions[terminal.match[1]] = (user, agreed)


def where_the_browser_is_sent(terminal, outside, extra=""):
    terminal.expect(r"(https://localhost:\d+/authorise\S+)\s")
    page = terminal.match[1]
    assert parse_qs(urlsplit(page).query)["code_challenge_method"] == ["S256"]
    terminal.expect("paste")
    return requests.get(page + extra, verify=outside.ca_file, allow_redirects=False).headers["Location"]


@pytest.fixture
def signed_in(machine, owner, outside):
    """With an issuer that is in no table."""
    flags = ("--oauth", outside.web, "--client-id", PUBLIC_CLIENT, "--scope", "mail", "--yes", "--no-service")
    with machine.terminal(*owner.setup, *flags) as terminal:
        enter_code(terminal, outside, owner.login)


def test_without_a_browser_microsofts_flow_is_by_device_code(machine, owner, outside, waiting_spam):
    with machine.terminal("setup", owner.login, **outside.as_provider("Outlook")) as terminal:
        terminal.answer("Sign in at localhost")
        terminal.answer("Client ID", PUBLIC_CLIENT)
        enter_code(terminal, outside, owner.login)
        terminal.take_offers()
        terminal.answer("Save this account")
    assert "Allow public client flows" in terminal.shown
    grant = outside.authority.grant_of(owner.login)
    assert grant.scope.endswith("IMAP.AccessAsUser.All offline_access")
    [stored] = machine.holding(grant.token)
    assert stored.stat().st_mode & 0o777 == 0o600 and grant.token not in terminal.shown
    outside.authority.access.clear()
    machine.run("imap", "--once")
    assert waiting_spam in owner.contents("Junk")


def test_with_a_browser_microsofts_flow_is_by_that_and_does_not_ask_for_consent_again(machine, owner, outside):
    flags = (*owner.setup, "--oauth", "microsoft", "--client-id", PUBLIC_CLIENT, "--yes", "--no-service")
    with machine.terminal(*flags, BROWSER="true") as terminal:
        landing = where_the_browser_is_sent(terminal, outside)
        assert landing.startswith("http://localhost:")
        requests.get(landing)
    assert "prompt=consent" not in terminal.shown and f"adminconsent?client_id={PUBLIC_CLIENT}" in terminal.shown
    machine.run("imap", "--once")
    with machine.terminal(*flags, "--flow", "device", BROWSER="true") as terminal:
        enter_code(terminal, outside, owner.login)


def test_a_blocked_device_code_gives_way_to_the_browser(machine, owner, outside):
    outside.authority.denials["device_code"] = "AADSTS530035: Access has been blocked by security defaults."
    flags = (*owner.setup, "--oauth", "microsoft", "--client-id", PUBLIC_CLIENT, "--no-service")
    assert "--flow browser" in machine.run(*flags, "--yes", expect=1).splitlines()[-1]
    with machine.terminal(*flags) as terminal:
        terminal.sendline(where_the_browser_is_sent(terminal, outside))
        terminal.take_offers()
        terminal.answer("Save this account")
    machine.run("imap", "--once")


def test_a_want_of_consent_names_the_administrator(machine, owner, outside):
    outside.authority.denials["device_code"] = "AADSTS90094: Admin consent is required."
    said = machine.run(*owner.setup, "--oauth", "microsoft", "--client-id", PUBLIC_CLIENT, "--yes", expect=1)
    assert "an administrator must consent" in said.splitlines()[-1]
    assert not machine.files()


@pytest.mark.parametrize("browser", ["here", "elsewhere"])
def test_googles_flow_is_by_loopback(machine, owner, outside, browser):
    with machine.terminal(*owner.setup, "--oauth", "google") as terminal:
        terminal.answer("Client ID", DESKTOP_CLIENT)
        terminal.answer("Client secret", CLIENT_SECRET)
        landing = where_the_browser_is_sent(terminal, outside)
        assert requests.get(landing.replace("state=", "state=stale")).status_code == 404
        if browser == "here":
            assert "close this page" in requests.get(landing).text
        else:
            terminal.sendline(landing)
        terminal.take_offers()
        terminal.answer("Save this account")
    assert "Desktop app" in terminal.shown and CLIENT_SECRET not in terminal.shown
    assert CLIENT_SECRET not in machine.settings_path.read_text()
    machine.run("imap", "--once")


def test_a_refusal_a_wrong_client_or_another_users_token_leaves_nothing(machine, owner, outside):
    microsoft = (*owner.setup, "--yes", "--oauth", "microsoft", "--client-id")
    assert "invalid_client" in machine.run(*microsoft, "unregistered", expect=1)
    for user, agreed, words in ((owner.login, False, "access_denied"), ("other@example.org", True, "refused")):
        with machine.terminal(*microsoft, PUBLIC_CLIENT, expect=1) as terminal:
            enter_code(terminal, outside, user, agreed=agreed)
        assert words in terminal.shown
    google = (*owner.setup, "--yes", "--oauth", "google", "--client-id", DESKTOP_CLIENT)
    with machine.terminal(*google, expect=1, HAMWISE_OAUTH_CLIENT_SECRET=CLIENT_SECRET) as terminal:
        requests.get(where_the_browser_is_sent(terminal, outside, "&refuse=1"))
    assert "access_denied" in terminal.shown
    assert not machine.files()


def test_a_replaced_refresh_token_is_saved_however_many_ask_at_once(machine, owner, outside, signed_in, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(machine.home / ".local/share"))
    first = outside.authority.grant_of(owner.login).token
    account = Account(**machine.settings()["imap"][owner.login], ca_file=outside.ca_file)
    with ThreadPoolExecutor(4) as pool:
        tokens = set(pool.map(lambda _: secret_source(account)(), range(8)))
    assert len(tokens) == 8 and not machine.holding(first)
    assert machine.holding(outside.authority.grant_of(owner.login).token)
    check_login(account, tokens.pop())


def test_an_outage_passes_and_a_revoked_sign_in_says_what_to_do(machine, owner, outside, signed_in):
    outside.authority.away = True
    assert "try again later" in machine.run("imap", "--once", expect=75)
    outside.authority.away = False
    machine.run("imap", "--once")
    outside.authority.revoke(owner.login)
    output = machine.run("imap", "--once", expect=1)
    assert "revoked" in output and f"hamwise setup {owner.login}" in output
    with machine.terminal("setup", owner.login, "--sign-in", "--yes") as terminal:  # the client is remembered
        enter_code(terminal, outside, owner.login)
    outside.authority.revoke(owner.login)
    with machine.terminal("setup", owner.login) as terminal:
        terminal.answer("Which")
        enter_code(terminal, outside, owner.login)
        terminal.answer("Save this account")
    machine.run("imap", "--once")
    another = ("setup", owner.login, "--yes", "--client-id", "unregistered")  # the issuer is remembered
    assert "invalid_client" in machine.run(*another, expect=1)
    machine.run("setup", "--remove", "--yes")
    assert not list(machine.home.glob(".local/share/hamwise/secrets/*"))


def test_a_token_command_still_works(machine, owner, outside):
    outside.authority.access["from-elsewhere"] = owner.login
    machine.run(*owner.setup, "--yes", "--token-command", "echo from-elsewhere")
    machine.run("imap", "--once")
    outside.authority.access.clear()
    machine.run("imap", "--once", expect=1)
