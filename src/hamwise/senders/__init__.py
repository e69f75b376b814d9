"""Verdicts that go by rule and not by the model: people the user knows, senders they block, and the GTUBE test."""

from typing import TYPE_CHECKING

from hamwise.message.stamp import REASON_FIELD
from hamwise.senders.gtube import GTUBE, GTUBE_TOKENS, is_gtube
from hamwise.senders.rules import RuleMatch, overrule, overrule_explanation, reason_fields

if TYPE_CHECKING:
    from hamwise.message.addresses import parse_entry
    from hamwise.senders.lists import Senders, sender_hash
    from hamwise.senders.records import ACCUSED, SenderRecords
    from hamwise.senders.sent import SentMail

__all__ = [
    "ACCUSED",
    "GTUBE",
    "GTUBE_TOKENS",
    "REASON_FIELD",
    "RuleMatch",
    "SenderRecords",
    "Senders",
    "SentMail",
    "is_gtube",
    "overrule",
    "overrule_explanation",
    "parse_entry",
    "reason_fields",
    "sender_hash",
]


def __getattr__(name: str) -> object:
    """The rest is imported on first use: a verdict for someone who knows no senders needs none of it."""
    if name not in __all__:
        raise AttributeError(f"module 'hamwise.senders' has no attribute {name!r}")
    from hamwise.senders import lists

    return globals().setdefault(name, getattr(lists, name))
