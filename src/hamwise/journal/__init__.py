"""Recent verdicts, and what became of them. `Filter.journal` is the journal of that filter's store and user."""

from hamwise.journal.journal import OUR_SUMMARY, AccountJournal, Journal, heading
from hamwise.journal.records import (
    DOUBTFUL,
    KINDS,
    AccountHealth,
    Entry,
    Figures,
    GoneError,
    Judged,
    Kind,
    Page,
    Place,
    Summary,
)

__all__ = [
    "DOUBTFUL",
    "KINDS",
    "OUR_SUMMARY",
    "AccountHealth",
    "AccountJournal",
    "Entry",
    "Figures",
    "GoneError",
    "Journal",
    "Judged",
    "Kind",
    "Page",
    "Place",
    "Summary",
    "heading",
]
