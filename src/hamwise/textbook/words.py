"""The words of a text column. Saved models hold these, so a change here needs a new format version."""

import unicodedata
from functools import lru_cache


def words(text: str) -> list[str]:
    """Runs of letters, marks and digits, in lower case."""
    return "".join(map(_spaced, unicodedata.normalize("NFKC", text).casefold())).split()


@lru_cache(maxsize=8192)
def _spaced(char: str) -> str:
    category = unicodedata.category(char)
    if category[0] not in "LMN":
        return " "
    # Chinese and Japanese put no spaces between words, so each character stands for one.
    return f" {char} " if "\u3040" <= char <= "\u9fff" else char
