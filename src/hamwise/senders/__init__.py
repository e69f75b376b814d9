"""Verdicts that go by who is writing and not by the model, and the GTUBE test."""

from importlib import import_module
from typing import TYPE_CHECKING

from hamwise.message.stamp import REASON_FIELD
from hamwise.senders.gtube import GTUBE, GTUBE_TOKENS, is_gtube
from hamwise.senders.rules import RuleMatch, explained, header_reason, overrule, reason_fields

if TYPE_CHECKING:
    from hamwise.message.addresses import parse_entry
    from hamwise.senders.author import fingerprint
    from hamwise.senders.lists import SENDER_FIELDS, History, Senders
    from hamwise.senders.sent import SENT_FIELDS, SentMail

__all__ = [
    "GTUBE",
    "GTUBE_TOKENS",
    "REASON_FIELD",
    "SENDER_FIELDS",
    "SENT_FIELDS",
    "History",
    "RuleMatch",
    "Senders",
    "SentMail",
    "explained",
    "fingerprint",
    "header_reason",
    "is_gtube",
    "overrule",
    "parse_entry",
    "reason_fields",
]

_MODULES = {"fingerprint": "author", "SENT_FIELDS": "sent", "SentMail": "sent"}


def __getattr__(name: str) -> object:
    """The rest is imported on first use, as a verdict needs only part of it."""
    if name not in __all__:
        raise AttributeError(f"module 'hamwise.senders' has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"hamwise.senders.{_MODULES.get(name, 'lists')}"), name))
