"""The part of the library's face that needs no model: what a front may know of a message, and how it stamps one."""

from hamwise.reading import limits
from hamwise.reading.header import header_end, shown
from hamwise.reading.stamp import VERDICT_FIELD, stamp, verdict_value

__all__ = ["VERDICT_FIELD", "header_end", "limits", "shown", "stamp", "tokens_of", "verdict_value"]


def tokens_of(message: bytes | str, subject_tags: tuple[str, ...] = ()) -> list[str]:
    """Every token of a message, as readable text."""
    from hamwise.reading.tokens import Reading  # stamping must work even if a parser is broken

    return Reading(message, subject_tags).spelled()
