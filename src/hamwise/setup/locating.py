"""Settling an account's server and login: by discovery, else by asking."""

import os
from collections.abc import Mapping
from typing import Any

from hamwise.accounts.account import Account
from hamwise.errors import InputError
from hamwise.setup.discovery import discover, domain_of
from hamwise.setup.prompts import Dialogue
from hamwise.setup.providers import Server


def locate(address: str, flags: Mapping[str, Any], dialogue: Dialogue) -> dict[str, Any]:
    """Settings for the flags to be laid over."""
    domain = domain_of(address)
    ca_file = flags.get("ca_file") and os.path.expanduser(flags["ca_file"])
    found = discover(address, ca_file=ca_file, asking=lambda host: dialogue.say(f"Asking {host}..."))
    if found is None:
        dialogue.say(f"No IMAP server with TLS was found for {domain}. Your provider's help pages name it.")
        return ask_server(address, flags, dialogue)
    host = found.server.host
    if not (found.vouched or dialogue.interactive):
        raise InputError(f"only DNS, which can be forged, ties {host} to {domain}; if it is right, give --host {host}")
    dialogue.say(f"The mail server for {domain} is {host}, according to {found.source}.")
    if not dialogue.confirm(f"Sign in at {host}?", default=found.vouched):
        return ask_server(address, flags, dialogue)
    return found.server._asdict() | {"login": found.login}


def ask_server(login: str, flags: Mapping[str, Any], dialogue: Dialogue) -> dict[str, Any]:
    host = dialogue.ask("IMAP server", instead="give --host")
    Account(host, login)  # a wrong name is refused before more is asked
    plain_first = flags.get("starttls") or flags.get("no_tls")
    port = str(flags.get("port") or dialogue.ask("Port", default="143" if plain_first else "993"))
    if not (port.isascii() and port.isdigit() and len(port) <= 5):
        raise InputError(f"{port!r} is no port; it is a number, most often 993")
    starttls = port == "143"
    if not plain_first and port not in ("143", "993") and dialogue.interactive:
        starttls = dialogue.confirm("Does it use STARTTLS, and not TLS from the start?", default=False)
    login = flags.get("login") or dialogue.ask("Login", default=login)
    return Server(host, int(port), starttls)._asdict() | {"login": login}


def describe(account: Account) -> str:
    security = "unencrypted, on this machine" if account.no_tls else "STARTTLS" if account.starttls else "TLS"
    return f"{account.login} at {account.host} port {account.actual_port} ({security})"
