"""Getting a password or a grant that the server accepts. Nothing is stored here."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import urlencode

from hamwise.accounts.account import Account
from hamwise.accounts.credentials import PASSWORD_VARIABLE, LostSecretError, secret_source
from hamwise.accounts.oauth import Authority, DeniedError, Grant, OwnClient
from hamwise.accounts.secrets import secret_store_of
from hamwise.errors import HamwiseError, InputError
from hamwise.imap.client.errors import LockedOutError, LoginError, UnclearLoginError
from hamwise.imap.client.login import check_login
from hamwise.setup.oauth_flows import authority_at, by_browser, by_device_code
from hamwise.setup.prompts import Prompter, numbered
from hamwise.setup.providers import AUTHORITIES, CLIENT_STEPS, Provider, provider_of_server

CLIENT_SECRET_VARIABLE = "HAMWISE_OAUTH_CLIENT_SECRET"

_TRIES = 3  # more could get the account locked
_UNCLEAR_TRIES = 2  # the third shuts every client out of Proton's bridge
# Microsoft's codes for a flow that a policy blocks, and for a permission that is an administrator's to grant.
_BLOCKED = re.compile(r"AADSTS(530035|53003)\b|no refresh token")
_NEEDS_CONSENT = re.compile(r"AADSTS(65001|65004|9009[345]|900941)\b|consent_required")


class OAuthChoice(NamedTuple):
    authority: str | None = None  # google, microsoft or an issuer's URL
    client_id: str | None = None
    scope: str | None = None
    flow: str | None = None  # browser or device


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
    refused = 0
    if account.has_own_secret:
        try:
            return _checked(SignIn(account))
        except (LoginError, LostSecretError) as refusal:
            if not secret_store_of(account) or isinstance(refusal, LockedOutError):
                raise
            refused = isinstance(refusal, UnclearLoginError)
            # Its own advice is to run this very command.
            problem = f"the stored secret no longer works: {str(refusal).rpartition('; ')[0]}"
            if not prompter.interactive:
                raise InputError(f"{problem}; add --sign-in") from None
            prompter.say(f"You must sign in again, as {problem}.")
            account = replace(account, password_in=None, token_in=None)
    provider = provider_of_server(account.host, account.port)
    old_grant = _grant_of(earlier)
    if old_grant or any(oauth) or (provider and not provider.password_steps):
        grant = _authorise(account, oauth, provider, old_grant, prompter)
        try:
            # Where it goes is settled when it is stored.
            return _checked(SignIn(replace(account, token_in="file"), grant))
        except DeniedError as denial:
            raise _failed(denial, grant.authority, grant.client) from None
    try:
        if password := os.environ.get(PASSWORD_VARIABLE):
            return _checked(SignIn(account, password))
        return _ask_password(account, provider, prompter, refused)
    except LoginError as refusal:
        if provider and provider.switch_on:
            raise LoginError(f"{refusal}. {provider.switch_on}") from refusal
        raise


def _checked(signed: SignIn) -> SignIn:
    check_login(signed.account, signed.secret())
    return signed


def _ask_password(account: Account, provider: Provider | None, prompter: Prompter, refused: int) -> SignIn:
    if provider and provider.switch_on:
        prompter.say(f"{provider.name} refuses even the right password until IMAP is switched on:")
        prompter.say(*numbered([provider.switch_on, *provider.password_steps]))
    elif provider:
        prompter.say(f"{provider.name} does not take your usual password here. To get one that it takes:")
        prompter.say(*numbered(provider.password_steps))
    else:
        prompter.say("If the account has two-step sign-in, make an app password in its security settings.")

    question = f"Password for {account.login} at {account.host}"
    instead = f"set {PASSWORD_VARIABLE} or give --password-command"
    while True:
        try:
            return _checked(SignIn(account, prompter.ask(question, instead=instead, hidden=True)))
        except LoginError as refusal:
            refused += 1
            most = _UNCLEAR_TRIES if isinstance(refusal, UnclearLoginError) else _TRIES
            if refused >= most or isinstance(refusal, LockedOutError):
                raise
            prompter.say(str(refusal))
            if not provider:
                prompter.say("If the login is not your address, press Ctrl-C, and run this again with --login NAME.")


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
    # A stored one may be older than hamwise's knowledge of its flows.
    authority = AUTHORITIES.get(authority.name, authority)._replace(scope=oauth.scope or authority.scope)
    flows = [flow for flow, url in (("browser", authority.authorisation_url), ("device", authority.device_url)) if url]
    if oauth.flow and oauth.flow not in flows:
        raise InputError(f"{authority.name} does not offer that flow; leave out --flow")
    flow = oauth.flow or flows[0 if prompter.has_browser else -1]
    client = old.client if old and not (oauth.authority or oauth.client_id) else _own_client(oauth, authority, prompter)
    if authority.is_microsoft:
        # Neither of these pages comes back to tell us.
        prompter.say(f"If Microsoft says 'Need admin approval', {_consent(client)}")
        if flow == "device":
            prompter.say("If it blocks this way of signing in, as workplaces often do, run this with --flow browser.")
        else:
            prompter.say("If it faults the redirect URI, add http://localhost to your client, for desktop apps.")

    def show_code(page: str, code: str) -> None:
        prompter.say(f"On any device, open {page} and enter the code {code}", "Waiting for you to sign in...")

    def show_page(page: str) -> None:
        prompter.say(f"Sign in as {account.login} at:", "", page, "")
        prompter.say("A browser on another machine ends at a page that does not load: paste that page's address here.")
        prompter.open(page)

    try:
        if flow == "device":
            try:
                return by_device_code(authority, client, account.ca_file, show_code)
            except DeniedError as denial:
                if not ("browser" in flows and prompter.interactive and _BLOCKED.search(str(denial))):
                    raise
                prompter.say("Your organisation blocks signing in by a code, so a browser is needed.")
        return by_browser(authority, client, account.login, account.ca_file, show_page)
    except DeniedError as denial:
        raise _failed(denial, authority, client, by_code=flow == "device") from None


def _failed(denial: DeniedError, authority: Authority, client: OwnClient, *, by_code: bool = False) -> InputError:
    cure = "run this again, after checking the client's set-up or with another --client-id"
    if authority.is_microsoft and _NEEDS_CONSENT.search(str(denial)):
        cure = f"at work or school, {_consent(client)}"
    elif by_code and authority.authorisation_url and _BLOCKED.search(str(denial)):
        cure = "your organisation may block signing in by a code, so run this again with --flow browser"
    return InputError(f"the sign-in failed ({denial}); {cure}")


def _consent(client: OwnClient) -> str:
    page = f"https://login.microsoftonline.com/organizations/adminconsent?{urlencode({'client_id': client.id})}"
    return f"an administrator must consent, at {page}"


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
