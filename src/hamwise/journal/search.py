"""What a search matches. Case, accents and the shape of a quotation mark make no difference."""

import re
import unicodedata

_MOST_TERMS = 10
_QUOTES = '"“”„«»'
_ACCENTS = re.compile("[\u0300-\u036f]")
_SPELLINGS = str.maketrans(
    dict(zip("æœøłđðþı\0", [*"ae oe o l d d th i".split(), " "], strict=True))
    | dict.fromkeys("\u2018\u2019\u201a\u02bc\u00b4`", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys(f"{_QUOTES}\xad\u200b", "")
)


def folded(text: str) -> str:
    """The form in which texts are compared."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_SPELLINGS))).casefold()
    return " ".join(unicodedata.normalize("NFC", bare).translate(_SPELLINGS).split())


def searched_text(sender: str, subject: str) -> str:
    return f"{folded(sender)}\n{folded(subject)}"


def terms_of(search: str) -> list[str]:
    """Its words and quoted phrases, folded. A message matches if its `searched_text` has them all."""
    pieces = re.findall(f"[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]|[^\\s{_QUOTES}]+", search)
    return list(filter(None, map(folded, pieces)))[:_MOST_TERMS]


def matches(terms: list[str], sender: str, subject: str) -> bool:
    return not terms or all(map(searched_text(sender, subject).__contains__, terms))
