"""Getting a password or a grant that the server accepts. Nothing is stored here."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from hamwise.accounts.account import Account
from hamwise.accounts.credentials import PASSWORD_VARIABLE, LostSecretError, secret_source
from hamwise.accounts.oauth import Authority, DeniedError, Grant, OwnClient
from hamwise.accounts.secrets import secret_store_of
from hamwise.errors import HamwiseError, InputError
from hamwise.imap.client.errors import LoginError
from hamwise.imap.client.login import check_login
from hamwise.setup.oauth_flows import authority_at, by_device_code, by_loopback
from hamwise.setup.prompts import Prompter, numbered
from hamwise.setup.providers import AUTHORITIES, CLIENT_STEPS, Provider, provider_of_server

CLIENT_SECRET_VARIABLE = "HAMWISE_OAUTH_CLIENT_SECRET"

_TRIES = 3  # more could get the account locked


class OAuthChoice(NamedTuple):
    authority: str | None = None  # google, microsoft or an issuer's URL
    client_id: str | None = None
    scope: str | None = None


@dataclass
class SignIn:
    account: Account
    fresh: str | Grant | None = None  # a password or grant that is yet to be stored

    def secret(self) -> str:
        """For one connection."""
        if isinstance(self.fresh, Grant):
            token, self.fresh = self.fresh.refresh(self.account.ca_file)
            return token
        return self.fresh or secret_source(self.account)()


def sign_in(account: Account, oauth: OAuthChoice, prompter: Prompter, earlier: Account | None = None) -> SignIn:
    """A secret that the account has already is used if it works. `earlier` is the account that this one replaces."""
    if account.has_own_secret:
        try:
            return _checked(SignIn(account))
        except (LoginError, LostSecretError) as refusal:
            if not secret_store_of(account):
                raise
            # Its own advice is to run this very command.
            problem = f"the stored secret no longer works: {str(refusal).rpartition('; ')[0]}"
            if not prompter.interactive:
                raise InputError(f"{problem}; add --sign-in") from None
            prompter.say(f"You must sign in again, as {problem}.")
            account = replace(account, password_in=None, token_in=None)
    provider = provider_of_server(account.host, account.port)
    old_grant = _grant_of(earlier)
    if old_grant or any(oauth) or (provider and not provider.password_steps):
        try:
            grant = _authorise(account, oauth, provider, old_grant, prompter)
            # Where it goes is settled when it is stored.
            return _checked(SignIn(replace(account, token_in="file"), grant))
        except DeniedError as denial:
            cure = "run this again, after checking the client's set-up or with another --client-id"
            raise InputError(f"the sign-in failed ({denial}); {cure}") from None
    if password := os.environ.get(PASSWORD_VARIABLE):
        return _checked(SignIn(account, password))
    return _ask_password(account, provider, prompter)


def _checked(signed: SignIn) -> SignIn:
    check_login(signed.account, signed.secret())
    return signed


def _ask_password(account: Account, provider: Provider | None, prompter: Prompter) -> SignIn:
    if provider:
        prompter.say(f"{provider.name} does not take your usual password here. To get one that it takes:")
        prompter.say(*numbered(provider.password_steps))
    else:
        prompter.say("If the account has two-step sign-in, make an app password in its security settings.")

    def attempt() -> SignIn:
        question = f"Password for {account.login} at {account.host}"
        instead = f"set {PASSWORD_VARIABLE} or give --password-command"
        return _checked(SignIn(account, prompter.ask(question, instead=instead, hidden=True)))

    for _ in range(_TRIES - 1):
        try:
            return attempt()
        except LoginError as refusal:
            prompter.say(str(refusal))
    return attempt()


def _grant_of(account: Account | None) -> Grant | None:
    """Even a revoked one remembers the user's client, and where to sign in."""
    if account and account.token_in and (store := secret_store_of(account)):
        with suppress(HamwiseError):
            return Grant.unpack(store.load() or "")
    return None


def _authorise(
    account: Account, oauth: OAuthChoice, provider: Provider | None, old: Grant | None, prompter: Prompter
) -> Grant:
    authority = old.authority if old and not oauth.authority else _authority(account, oauth, provider)
    authority = authority._replace(scope=oauth.scope or authority.scope)
    client = old.client if old and not (oauth.authority or oauth.client_id) else _own_client(oauth, authority, prompter)
    if authority.device_url:

        def show_code(page: str, code: str) -> None:
            prompter.say(f"On any device, open {page} and enter the code {code}", "Waiting for you to sign in...")

        return by_device_code(authority, client, account.ca_file, show_code)

    def show_page(page: str) -> None:
        prompter.say(f"Sign in as {account.login} at:", "", page, "")
        prompter.say("A browser on another machine ends at a page that does not load: paste that page's address here.")
        prompter.open(page)

    return by_loopback(authority, client, account.login, account.ca_file, show_page)


def _authority(account: Account, oauth: OAuthChoice, provider: Provider | None) -> Authority:
    usual = AUTHORITIES.get(provider.oauth or "") if provider else None
    if oauth.authority and oauth.authority not in AUTHORITIES:
        return authority_at(oauth.authority, usual.scope if usual else "offline_access", account.ca_file)
    if not (authority := AUTHORITIES.get(oauth.authority or "", usual)):
        raise InputError(f"it is not known who gives tokens for {account.host}; say so with --oauth")
    return authority


def _own_client(oauth: OAuthChoice, authority: Authority, prompter: Prompter) -> OwnClient:
    steps = CLIENT_STEPS.get(authority.name, ())
    if not oauth.client_id and steps:
        prompter.say("hamwise has no OAuth client ID, and borrows nobody's. To register your own, once:")
        prompter.say(*numbered(steps))
    client_id = oauth.client_id or prompter.ask("Client ID", instead="give --client-id")
    secret = os.environ.get(CLIENT_SECRET_VARIABLE)
    if not secret and authority.name == "google":
        secret = prompter.ask("Client secret", instead=f"set {CLIENT_SECRET_VARIABLE}", hidden=True)
    return OwnClient(client_id, secret or None)
