"""Reaching a server and logging in."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from imapclient import SocketTimeout, exceptions

from hamwise.errors import InputError
from hamwise.imap.account import Account
from hamwise.imap.errors import CertificateError, LoginError, TemporaryError
from hamwise.imap.mailbox import Client, Mailbox, server_words

_TIMEOUT = SocketTimeout(connect=20, read=180)  # a search of a large folder can be silent for minutes
_FITS_LOGIN = re.compile(r"[\w.@+/=#-]+\n[ -~]+", re.ASCII)  # imaplib quotes the password, but not the name
_NOT_THE_PASSWORD = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]|too many simultaneous", re.IGNORECASE)


@contextmanager
def connect(account: Account, secret: str) -> Iterator[Mailbox]:
    context = None if account.no_tls else _tls_context(account)
    tls_at_once = not (account.starttls or account.no_tls)
    port = account.port or (993 if tls_at_once else 143)
    with _reaching(account, port):
        client = Client(account.host, port, ssl=tls_at_once, ssl_context=context, timeout=_TIMEOUT)
    try:
        with _reaching(account, port):
            # IMAPClient sends a search in pieces, each of which would wait for the last to be acknowledged.
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if account.starttls:
                client.starttls(context)
            _log_in(client, account, secret)
        client.normalise_times = False
        yield Mailbox(client)
        # Never CLOSE, which would expunge whatever the owner has flagged as deleted.
        with suppress(OSError, exceptions.IMAPClientError):
            client.logout()
    finally:
        with suppress(OSError):
            client.shutdown()


def check_login(account: Account, secret: str) -> None:
    """Log in and out, or raise the error that says why not."""
    with connect(account, secret):
        pass


def _tls_context(account: Account) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=account.ca_file)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"{account.ca_file} cannot be used ({why}); check --ca-file") from error


@contextmanager
def _reaching(account: Account, port: int) -> Iterator[None]:
    server = f"{account.host} port {port}"
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise CertificateError(
            f"the certificate of {server} cannot be trusted ({error.verify_message.rstrip('.')}); "
            "check --host, or name a private authority with --ca-file"
        ) from error
    except exceptions.CapabilityError as error:
        raise InputError(f"{server} does not offer STARTTLS; leave out --starttls and use its TLS port") from error
    except (OSError, exceptions.IMAPClientError) as error:
        if isinstance(error, ssl.SSLError) and error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            raise TemporaryError(f"{server} does not begin with TLS; try --starttls or another --port") from error
        raise TemporaryError(
            f"{server} cannot be reached ({server_words(error)}); check --host, --port and the network"
        ) from error


def _log_in(client: Client, account: Account, secret: str) -> None:
    try:
        if account.uses_token:
            client.oauth2_login(account.login, secret)
        elif _FITS_LOGIN.fullmatch(f"{account.login}\n{secret}") and not client.has_capability("LOGINDISABLED"):
            client.login(account.login, secret)
        elif client.has_capability("AUTH=PLAIN"):
            client.plain_login(account.login, secret)  # this carries any character
        else:
            raise LoginError(f"{account.host} cannot take this password; use an app password, or --token-command")
    except UnicodeError:
        raise LoginError("the login or password is not UTF-8; check where it comes from") from None
    except exceptions.LoginError as error:
        words = server_words(error).replace(secret, "***")
        if isinstance(error.__context__, exceptions.IMAPClientAbortError) or _NOT_THE_PASSWORD.search(words):
            raise TemporaryError(f"{account.host} takes no login just now ({words}); try again later") from None
        cure = "the token command" if account.token_command else "the password, which may have to be an app password"
        raise LoginError(f"{account.host} refused {account.login} ({words}); check the login and {cure}") from None
