"""Finding an address's IMAP server: in the table of providers, then by autoconfiguration, then by asking."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit
from xml.etree import ElementTree

import dns.exception
import dns.resolver
from publicsuffixlist import PublicSuffixList

from hamwise.accounts.account import Account
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.https import fetch
from hamwise.errors import InputError
from hamwise.setup.prompts import Prompter
from hamwise.setup.providers import Server, login_wanted, provider_of_domain, provider_of_exchanger, provider_of_server

# The order is that of draft-ietf-mailmaint-autoconfig, less its step without TLS.
OWN_HOST = "https://autoconfig.{domain}/mail/config-v1.1.xml"
WELL_KNOWN = "https://{domain}/.well-known/autoconfig/mail/config-v1.1.xml"
DATABASE = "https://autoconfig.thunderbird.net/v1.1/{domain}"

_LOOKUP_TIMEOUT = 6  # for each place: many a domain's web server never answers, and someone is waiting
_DOMAIN = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*")
_SOCKET_TYPES = ("SSL", "STARTTLS", "PLAIN")  # the best first


class Found(NamedTuple):
    server: Server
    login: str
    source: str
    vouched: bool = True  # false if only DNS, which can be forged, ties this server to the address


def locate(address: str, flags: Mapping[str, Any], prompter: Prompter) -> dict[str, Any]:
    """Settings for the flags to be laid over."""
    domain = domain_of(address)
    ca_file = flags.get("ca_file") and os.path.expanduser(flags["ca_file"])
    found = discover(address, ca_file=ca_file, asking=lambda host: prompter.say(f"Asking {host}..."))
    if found is None:
        prompter.say(f"No IMAP server with TLS was found for {domain}. Your provider's help pages name it.")
        return ask_server(address, flags, prompter)
    host = found.server.host
    if not (found.vouched or prompter.interactive):
        raise InputError(f"only DNS, which can be forged, ties {host} to {domain}; if it is right, give --host {host}")
    prompter.say(f"The mail server for {domain} is {host}, according to {found.source}.")
    if not prompter.confirm(f"Sign in at {host}?", default=found.vouched):
        return ask_server(address, flags, prompter)
    return found.server._asdict() | {"login": flags.get("login") or ask_login(found.server, found.login, prompter)}


def ask_login(server: Server, address: str, prompter: Prompter) -> str:
    """Only where the address is known not to be the login."""
    if wanted := login_wanted(provider_of_server(server.host, server.port), address):
        return prompter.ask(f"Login ({wanted})", instead="give --login")
    return address


def ask_server(login: str, flags: Mapping[str, Any], prompter: Prompter) -> dict[str, Any]:
    host = prompter.ask("IMAP server", instead="give --host")
    Account(host, login)  # a wrong name is refused before more is asked
    plain_first = flags.get("starttls") or flags.get("no_tls")
    port = str(flags.get("port") or prompter.ask("Port", default="143" if plain_first else "993"))
    if not (port.isascii() and port.isdigit() and len(port) <= 5):
        raise InputError(f"{port!r} is no port; it is a number, most often 993")
    starttls = port == "143"
    if not plain_first and port not in ("143", "993") and prompter.interactive:
        starttls = prompter.confirm("Does it use STARTTLS, and not TLS from the start?", default=False)
    server = Server(host, int(port), starttls)
    if login_wanted(provider_of_server(host, server.port), login) and not flags.get("login"):
        return server._asdict() | {"login": ask_login(server, login, prompter)}
    return server._asdict() | {"login": flags.get("login") or prompter.ask("Login", default=login)}


def domain_of(address: str) -> str:
    """In ASCII and lower case."""
    name, _, domain = address.rpartition("@")
    try:
        domain = domain.encode("idna").decode().lower()
    except UnicodeError:
        domain = ""
    if not (name and name.isprintable() and _DOMAIN.fullmatch(domain)):
        raise InputError(f"{address!r} is no mail address; give one like you@example.org")
    return domain


def discover(
    address: str, *, ca_file: str | None = None, asking: Callable[[str], None] = lambda _: None
) -> Found | None:
    """`asking` is told each host before it is asked."""
    domain = domain_of(address)
    if provider := provider_of_domain(domain):
        return Found(provider.server, address, f"hamwise's table, under {provider.name}")

    def first(*urls: str, vouched: bool) -> Found | None:
        for url in urls:
            asking(host := str(urlsplit(url).hostname))
            if offers := sorted(_offers(_download(url, ca_file), address)):
                return Found(*offers[0][1:], host, vouched)
        return None

    # Only the domain's own server is told the address.
    own = f"{OWN_HOST.format(domain=domain)}?{urlencode({'emailaddress': address})}"
    if found := first(own, WELL_KNOWN.format(domain=domain), DATABASE.format(domain=domain), vouched=True):
        return found
    if not (exchanger := _exchanger(domain)):
        return None
    if provider := provider_of_exchanger(exchanger):
        return Found(provider.server, address, f"its MX record, which points to {provider.name}")
    # Merely dropping a label could leave co.uk, and autoconfig.co.uk is anybody's.
    if (hoster := PublicSuffixList().privatesuffix(exchanger)) in (None, domain):
        return None
    return first(OWN_HOST.format(domain=hoster), DATABASE.format(domain=hoster), vouched=False)


def _download(url: str, ca_file: str | None) -> bytes:
    try:
        status, body = fetch(url, ca_file=ca_file, timeout=_LOOKUP_TIMEOUT)
    except TemporaryError:
        return b""
    return body if status == 200 else b""


def _offers(document: bytes, address: str) -> Iterator[tuple[tuple[int, int], Server, str]]:
    """The usable IMAP servers, each with its rank and login."""
    try:
        servers = ElementTree.fromstring(document.strip()).findall("emailProvider/incomingServer[@type='imap']")
    except (ElementTree.ParseError, LookupError, ValueError):
        return
    fillings = {"ADDRESS": address, "LOCALPART": address.rpartition("@")[0], "DOMAIN": domain_of(address)}
    for place, element in enumerate(servers):
        host, port, security, login = (
            re.sub("%EMAIL(ADDRESS|LOCALPART|DOMAIN)%", lambda gap: fillings[gap[1]], element.findtext(tag, "").strip())
            for tag in ("hostname", "port", "socketType", "username")
        )
        try:
            rank = _SOCKET_TYPES.index(security.upper())
            # In ASCII, a look-alike of a known name shows itself.
            server = Server(host.encode("idna").decode().lower(), int(port), starttls=rank == 1, no_tls=rank == 2)
            Account(login=login, **server._asdict())  # refuses a plain connection beyond loopback
        except ValueError:
            continue
        if host:
            yield (rank, place), server, login or address


def _exchanger(domain: str) -> str | None:
    try:
        records = dns.resolver.resolve(f"{domain}.", "MX", lifetime=_LOOKUP_TIMEOUT)
    except (dns.exception.DNSException, OSError):
        return None
    host = str(min(records, key=lambda record: record.preference).exchange).rstrip(".").lower()
    return host if _DOMAIN.fullmatch(host) else None
