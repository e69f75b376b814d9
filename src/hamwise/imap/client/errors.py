"""Failures of a mail server, by whether trying again can help."""

import re

from hamwise.accounts.errors import TemporaryError
from hamwise.errors import HamwiseError

# The response codes of RFC 5530, and the words of Yahoo, Microsoft 365 and Gmail.
_LATER = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|THROTTLED)\]|try (again )?later|please try again|throttl|back.?off|temporar"
    r"|(bandwidth|rate) limit|too many (simultaneous|connections|requests|commands)|server (is )?(busy|unavailable)",
    re.IGNORECASE,
)
_BACK_OFF = re.compile(r"(?:back.?off time|again in|retry after):? *(\d{1,9}) *(millisecond|ms\b|second|minute)", re.I)
_SECONDS_IN = {"millisecond": 0.001, "ms": 0.001, "second": 1, "minute": 60}
_LONGEST_BACK_OFF = 86400


class HangUpError(TemporaryError):
    """The connection broke, or its answers can no longer be followed."""


class RefusedError(TemporaryError):
    """The server will not do one command, and gives no hope that waiting helps. Other commands still work."""


class LaterError(TemporaryError):
    """The server asks for patience. That says nothing about a message, a folder or a password."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        stated = _BACK_OFF.search(text)
        self.seconds = min(int(stated[1]) * _SECONDS_IN[stated[2].lower()], _LONGEST_BACK_OFF) if stated else 0
        self.repeated = False  # whether the command has had its retries already


class CertificateError(HamwiseError):
    """The server could not prove its name, so it was told nothing."""


class LoginError(HamwiseError):
    """The server rejected the credentials. Repeating them could get the account locked."""


class UnclearLoginError(LoginError):
    """The server answers alike to wrong credentials and to a passing trouble of its own. Only a watcher tries again."""


class LockedOutError(UnclearLoginError):
    """For a while the server takes no login at all."""


def says_later(words: str) -> bool:
    return bool(_LATER.search(words))


def server_words(error: Exception) -> str:
    """The cause, without the bytes' quotes that imaplib leaves on a server's answer."""
    words = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return re.sub(r"""^b(['"])(.*)\1$""", r"\2", re.sub(r"^\w+ failed: ", "", words)).rstrip(".")[:300]
