"""The failure that trying again may mend."""

from hamwise.errors import HamwiseError


class TemporaryError(HamwiseError):
    """The server, or the secret for it, cannot be had just now."""
