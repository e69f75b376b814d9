"""Reaching a server and logging in."""

import re
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from imapclient import SocketTimeout, exceptions

from hamwise.accounts.account import Account, is_loopback
from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.tls import tls_context
from hamwise.errors import HamwiseError, InputError
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.connection import Backoff, Connection
from hamwise.imap.client.errors import (
    CertificateError,
    LaterError,
    LockedOutError,
    LoginError,
    UnclearLoginError,
    says_later,
    server_words,
)
from hamwise.imap.client.imapclient_fixes import Client
from hamwise.results import INBOX

_TIMEOUT = SocketTimeout(connect=20, read=180)  # a search of a large folder can be silent for minutes
_FITS_LOGIN = re.compile(r"[\w.@+/=#-]+\n[ -~]+", re.ASCII)  # imaplib quotes the password, but not the name
_NO_PASSWORDS = re.compile(r"basic ?auth\w* ?(is )?(disabled|blocked)", re.IGNORECASE)
_MICROSOFT = re.compile(r"(^|\.)(outlook|office365|office|hotmail)\.com$", re.IGNORECASE)
_BRIDGE = re.compile(r"no such user|(?P<locked>too many login attempts)", re.IGNORECASE)
_OAUTH = "it takes only OAuth; sign in with 'hamwise setup {}', or give --token-command"


@contextmanager
def connect(
    account: Account, secret: Callable[[], str], backoff: Backoff | None = None, timeout: SocketTimeout = _TIMEOUT
) -> Iterator[ImapSession]:
    """`secret` is called again if the connection has to be made again."""
    connection = Connection(account.host, lambda: _dial(account, secret(), timeout), backoff or Backoff())
    try:
        yield ImapSession(connection)
        connection.close(politely=True)
    finally:
        connection.close()


def check_login(account: Account, secret: str) -> None:
    """Log in and out, or raise the error that says why not. Microsoft tells of a useless sign-in only afterwards."""
    with connect(account, lambda: secret) as imap:
        imap.folders()
        imap.open(INBOX)


def _dial(account: Account, secret: str, timeout: SocketTimeout) -> Client:
    context = None if account.no_tls else tls_context(account.ca_file)
    tls_at_once = not (account.starttls or account.no_tls)
    port = account.actual_port
    with ExitStack() as on_failure, _reaching(account, port):
        client = Client(account.host, port, ssl=tls_at_once, ssl_context=context, timeout=timeout)
        on_failure.callback(client.hang_up)
        # IMAPClient sends a search in pieces, each of which would wait for the last to be acknowledged.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if account.starttls:
            client.starttls(context)
        _log_in(client, account, secret)
        if client.has_capability("ID"):  # NetEase opens no folder without it
            _introduce(client)
        on_failure.pop_all()
    client.normalise_times = False
    return client


def _introduce(client: Client) -> None:
    try:
        client.id_({"name": "hamwise"})
    except exceptions.IMAPClientError as error:
        if isinstance(error, exceptions.IMAPClientAbortError) or says_later(server_words(error)):
            raise


@contextmanager
def _reaching(account: Account, port: int) -> Iterator[None]:
    server = f"{account.host} port {port}"
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        cure = "that --ca-file holds its authority" if account.ca_file else "name a private authority with --ca-file"
        raise CertificateError(
            f"the certificate of {server} cannot be trusted ({error.verify_message.rstrip('.')}); "
            f"check --host, {'and' if account.ca_file else 'or'} {cure}"
        ) from error
    except exceptions.CapabilityError as error:
        raise InputError(f"{server} does not offer STARTTLS; leave out --starttls and use its TLS port") from error
    except (OSError, exceptions.IMAPClientError) as error:
        words = server_words(error)
        if isinstance(error, ssl.SSLError) and error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            raise TemporaryError(f"{server} does not begin with TLS; try --starttls or another --port") from error
        if says_later(words) and not isinstance(error, OSError):
            raise LaterError(f"{server} takes no connection just now ({words})") from error
        raise TemporaryError(f"{server} cannot be reached ({words}); check --host, --port and the network") from error


def _log_in(client: Client, account: Account, secret: str) -> None:
    try:
        if account.uses_token:
            client.oauth2_login(account.login, secret)
        elif _FITS_LOGIN.fullmatch(f"{account.login}\n{secret}") and not client.has_capability("LOGINDISABLED"):
            client.login(account.login, secret)
        elif client.has_capability("AUTH=PLAIN"):
            client.plain_login(account.login, secret)  # this carries any character
        elif client.has_capability("LOGINDISABLED") and client.has_capability("AUTH=XOAUTH2"):
            raise LoginError(f"{account.host} takes no password: {_OAUTH.format(account.login)}")
        else:
            raise LoginError(f"{account.host} cannot take this password; use an app password, or --token-command")
    except UnicodeError:
        raise LoginError("the login or password is not UTF-8; check where it comes from") from None
    except exceptions.LoginError as error:
        cut_off = isinstance(error.__context__, exceptions.IMAPClientAbortError)
        raise _refusal(account, server_words(error).replace(secret, "***"), cut_off=cut_off) from None


def _refusal(account: Account, words: str, *, cut_off: bool) -> HamwiseError:
    if is_loopback(account.host) and (bridge := _BRIDGE.search(words)):
        kind, wait = (LockedOutError, "wait a few minutes, ") if bridge["locked"] else (UnclearLoginError, "")
        return kind(
            f"{account.host} refused {account.login} ({words}): the password is wrong, or Proton Mail Bridge is still "
            f"starting; {wait}let it show the account as connected, and use the password under its Mailbox details"
        )
    later = "[AUTHENTICATIONFAILED]" not in words and (says_later(words) or "[SERVERBUG]" in words)
    if later or cut_off:
        return (LaterError if later else TemporaryError)(
            f"{account.host} takes no login just now ({words}); try again later"
        )
    if not account.uses_token and (_NO_PASSWORDS.search(words) or _MICROSOFT.search(account.host)):
        cure = _OAUTH.format(account.login)
    elif account.password_in or account.token_in:
        cure = f"run 'hamwise setup {account.login}' again"
    elif account.uses_token:
        cure = "check the login and the token command"
    else:
        cure = "check the login and the password, which may have to be an app password, and that IMAP is switched on"
    return LoginError(f"{account.host} refused {account.login} ({words}); {cure}")
