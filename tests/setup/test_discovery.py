"""Finding a server, with autoconfiguration and name servers on loopback."""

import os
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hamwise import InputError
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.https import fetch
from hamwise.setup import discovery
from hamwise.setup.providers import PROVIDERS, Server, provider_of_server
from setup.confined import confine
from setup.outside import autoconfig, serving

GOOD = ("imap.club.test", 993, "SSL", "%EMAILADDRESS%")


@pytest.fixture
def discover(outside, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)  # reading the system's authorities is most of a request's time
    confine(monkeypatch.setattr, **outside.places)
    return lambda address="ada@club.test", ca_file=outside.ca_file: discovery.discover(address, ca_file=ca_file)


def test_the_table_answers_without_asking_anyone(discover, outside):
    for provider in PROVIDERS:
        for domain in provider.domains.split():
            assert discover(f"Ada@{domain.upper()}").server == provider.server
    assert not outside.asked


def test_a_provider_is_known_by_its_servers_other_names():
    assert provider_of_server("IMAP-mail.outlook.com", None).oauth == "microsoft"
    assert provider_of_server("imap.not-outlook.com", None) is provider_of_server("127.0.0.1", 143) is None


def test_the_places_are_asked_in_order_and_only_the_first_learns_the_address(discover, outside):
    outside.exchangers["club.test."] = ["20 spare.other.test.", "10 mx.eu.hoster.test."]
    assert discover() is None
    assert [asked.replace("%40", "@") for asked in outside.asked] == [
        "own/club.test?emailaddress=ada@club.test",
        "well-known/club.test",
        "database/club.test",
        "MX club.test.",
        "own/hoster.test",
        "database/hoster.test",
    ]


@pytest.mark.parametrize("place", ["own/club.test", "well-known/club.test", "database/club.test", "own/hoster.test"])
def test_each_place_can_answer_and_dns_alone_does_not_vouch(discover, outside, place):
    outside.exchangers["club.test."] = ["10 mx.hoster.test."]
    outside.pages[place] = autoconfig(GOOD)
    found = discover()
    assert (found.server, found.login, found.vouched) == (Server("imap.club.test"), "ada@club.test", "club" in place)


def test_an_own_domain_at_a_big_provider_is_known_by_its_exchanger(discover, outside):
    for provider in PROVIDERS:
        for ending in provider.exchangers.split():
            outside.exchangers["club.test."] = [f"1 mx.{ending}."]
            assert discover().server == provider.server
    outside.exchangers["club.test."] = [f"1 mx.{PROVIDERS[0].exchangers.split()[0]}.test."]
    assert discover() is None


@pytest.mark.parametrize("record", ["0 .", "10 co.uk.", "10 mx.club.test."])
def test_an_exchanger_that_names_no_other_owner_is_not_followed(discover, outside, record):
    outside.exchangers["club.test."] = [record]
    assert discover() is None
    assert outside.asked[-1] == "MX club.test."


def test_tls_from_the_start_is_preferred_and_gaps_are_filled(discover, outside):
    plain, starttls = ("a.test", 143, "plain", "x"), ("mail.%EMAILDOMAIN%", 143, "STARTTLS", "%EMAILLOCALPART%")
    outside.pages["own/club.test"] = autoconfig(plain, starttls, GOOD, ("later.test", 993, "SSL", "x"))
    assert discover().server == Server("imap.club.test")
    outside.pages["own/club.test"] = autoconfig(plain, starttls)
    assert discover()[:2] == (Server("mail.club.test", 143, starttls=True), "ada")


def test_a_look_alike_host_is_spelt_out(discover, outside):
    outside.pages["own/club.test"] = autoconfig(("imap.\N{CYRILLIC SMALL LETTER ES}lub.test", 993, "SSL", "x"))
    assert discover().server.host.startswith("imap.xn--")


@pytest.mark.parametrize(
    "page",
    [
        autoconfig(("imap.club.test", 143, "plain", "x")),
        autoconfig(("imap.club.test", "many", "SSL", "x")),
        autoconfig(("imap.club.test", 70000, "SSL", "x")),
        autoconfig(("", 993, "SSL", "x")),
        autoconfig(("a b", 993, "SSL", "x")),
        autoconfig(("imap.club.test", 993, "SSL", "x&#10;y")),
        autoconfig(GOOD) + " " * 300_000,
        '<?xml version="1.0" encoding="unheard-of"?><a/>',
        "<html><p>Welcome to my home page",
        (autoconfig(GOOD), 500),
    ],
    ids=range(10),
)
def test_an_unusable_answer_is_passed_over(discover, outside, page):
    outside.pages |= {"own/club.test": page, "well-known/club.test": autoconfig(("next.test", 993, "SSL", ""))}
    assert discover()[:2] == (Server("next.test"), "ada@club.test")


def test_an_answer_under_an_unknown_certificate_is_not_heard(discover, outside):
    outside.pages["own/club.test"] = autoconfig(GOOD)
    assert discover(ca_file=None) is None
    assert outside.asked == ["MX club.test."]


def test_an_unusable_file_of_authorities_is_no_mere_silence(discover):
    with pytest.raises(InputError, match="no PEM certificate"):
        discover(ca_file=__file__)


def test_a_redirection_is_followed_unless_it_leaves_tls(outside, monkeypatch):
    outside.pages |= {"own/a": ("", 302, {"Location": "/own/b"}), "own/b": "here"}
    assert fetch(f"{outside.web}/own/a", ca_file=outside.ca_file) == (200, b"here")
    monkeypatch.setattr("hamwise.accounts.https.is_loopback", lambda _: False)  # as if the plain server were far away
    outside.pages["own/a"] = ("", 302, {"Location": f"{outside.plain_web}/own/b"})
    with pytest.raises(TemporaryError, match="without TLS"):
        fetch(f"{outside.web}/own/a", ca_file=outside.ca_file)


def test_endless_redirection_is_given_up(outside):
    outside.pages["own/a"] = ("", 302, {"Location": "/own/a"})
    with pytest.raises(TemporaryError, match="without end"):
        fetch(f"{outside.web}/own/a", ca_file=outside.ca_file)


def test_the_proxy_is_asked_for_a_tunnel_unless_the_host_is_exempt(outside, monkeypatch):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            asked.append((self.path, self.headers["Proxy-Authorization"]))
            self.send_error(403)

    outside.pages["own/a"] = "here"
    with serving(HTTPServer(("127.0.0.1", 0), Refusing)) as port:
        monkeypatch.setenv("https_proxy", f"http://ada:hush%21@127.0.0.1:{port}")
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(TemporaryError, match="403") as refusal:
            fetch(f"{outside.web}/own/a", ca_file=outside.ca_file)
        assert "hush" not in str(refusal.value)
        assert fetch(f"{outside.plain_web}/own/a") == (200, b"here")
        monkeypatch.setenv("no_proxy", "localhost")
        assert fetch(f"{outside.web}/own/a", ca_file=outside.ca_file) == (200, b"here")
    assert asked == [(outside.web.removeprefix("https://"), f"Basic {b64encode(b'ada:hush!').decode()}")]


@pytest.mark.parametrize("address", ["ada", "@club.test", "ada@", "ada@club.test/x", "ada@a..test", "a\nb@club.test"])
def test_what_is_no_address_is_refused(discover, outside, address):
    with pytest.raises(InputError, match="no mail address"):
        discover(address)
    assert not outside.asked
