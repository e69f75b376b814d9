"""Failures of a mail server, by whether trying again can help."""

from hamwise.errors import HamwiseError


class TemporaryError(HamwiseError):
    """The server, or the secret for it, cannot be had just now."""


class RefusedError(TemporaryError):
    """The server said no to one command. The connection still works."""


class CertificateError(HamwiseError):
    """The server could not prove its name, so it was told nothing."""


class LoginError(HamwiseError):
    """The server rejected the credentials. Repeating them could get the account locked."""
