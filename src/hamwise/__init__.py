"""A Naive Bayes spam filter that learns one person's mail.

The names below and `hamwise.sklearn` are the public interface; every other module may change.
"""

from typing import TYPE_CHECKING

from hamwise.errors import HamwiseError, InputError, StoreError
from hamwise.results import INBOX, Clue, Explanation, Filing, FolderClue, FolderExplanation, Result

if TYPE_CHECKING:
    from hamwise.filter import Digest, Filter
    from hamwise.senders import SentMail
    from hamwise.tallies import Batch, Status, Tally, Totals
    from hamwise.textbook.naive_bayes import NaiveBayes

__all__ = [
    "INBOX",
    "Batch",
    "Clue",
    "Digest",
    "Explanation",
    "Filing",
    "Filter",
    "FolderClue",
    "FolderExplanation",
    "HamwiseError",
    "InputError",
    "NaiveBayes",
    "Result",
    "SentMail",
    "Status",
    "StoreError",
    "Tally",
    "Totals",
]

# Imported on first use: `hamwise filter` must pass mail on even if a dependency is broken.
_MODULES = {
    "Digest": "hamwise.filter",
    "Filter": "hamwise.filter",
    "NaiveBayes": "hamwise.textbook.naive_bayes",
    "SentMail": "hamwise.senders",
    **dict.fromkeys(("Batch", "Status", "Tally", "Totals"), "hamwise.tallies"),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'hamwise' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_MODULES[name]), name)
