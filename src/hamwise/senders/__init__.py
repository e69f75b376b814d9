"""Verdicts that go by rule and not by the model: people the user knows, senders they block, and the GTUBE test."""

from typing import TYPE_CHECKING

from hamwise.reading.stamp import REASON_FIELD
from hamwise.senders.gtube import GTUBE, GTUBE_TOKENS, is_gtube
from hamwise.senders.rulings import Rule, Ruling, overrule, overrule_explanation, reason_fields, rule_of

if TYPE_CHECKING:
    from hamwise.senders.addresses import parse_entry
    from hamwise.senders.book import ACCUSED, Book
    from hamwise.senders.people import Senders, sender_hash
    from hamwise.senders.sent import SentMail

__all__ = [
    "ACCUSED",
    "GTUBE",
    "GTUBE_TOKENS",
    "REASON_FIELD",
    "Book",
    "Rule",
    "Ruling",
    "Senders",
    "SentMail",
    "is_gtube",
    "overrule",
    "overrule_explanation",
    "parse_entry",
    "reason_fields",
    "rule_of",
    "sender_hash",
]


def __getattr__(name: str) -> object:
    """The rest is imported on first use: a verdict for someone who knows no senders needs none of it."""
    if name not in __all__:
        raise AttributeError(f"module 'hamwise.senders' has no attribute {name!r}")
    from hamwise.senders import people

    return globals().setdefault(name, getattr(people, name))
