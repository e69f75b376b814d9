"""Words whose letters are s p a c e d or d.o.t.t.e.d out."""

import re
from collections import Counter

from hamwise.kernel.native import find_spaced

SIGN = "letters spaced out"

_MOST_STRETCHES = 2000
_LETTERS_OF_A_HEADING = 24  # honest mail spaces out a few words for show
_GAP = r"([\0-/:-@\[-`{-\x7f]++)"


def closed_up(text: bytes, signs: set[str]) -> bytes:
    """The text, which has been made plain, with such words whole."""
    if not (stretches := find_spaced(text)):
        return text
    pieces: list[bytes] = []
    done = letters = 0
    for start, end in stretches[:_MOST_STRETCHES]:
        if "://" not in text[max(start - 200, 0) : start + 1].split()[-1].decode("latin-1") and (
            words := _words(text[start:end].decode(errors="ignore"))
        ):
            pieces += text[done:start], words.encode()
            done, letters = end, letters + sum(map(str.isalpha, words))
    if letters > _LETTERS_OF_A_HEADING or 2 * letters > len(text.split()):
        signs.add(SIGN)
    return b"".join([*pieces, text[done:]])


def _words(stretch: str) -> str:
    """The usual gap is the one between letters, and a wider one parts words. Nothing if these are no words."""
    pieces = re.split(_GAP, stretch)
    letters, gaps = pieces[::2], pieces[1::2]
    spelled = "".join(letters).lower()
    counts = Counter(gaps)
    usual = min(counts, key=lambda gap: (4 * counts[gap] < len(gaps), len(gap), -counts[gap]), default="")
    is_list = list(spelled) == sorted(spelled) or len(set(spelled)) < 3 or any(mark in usual for mark in ",=%\\'\"")
    is_list |= usual == " -"  # a command's options
    if is_list:
        return ""
    # Dots and dashes may be mixed within a word, but then a space ends it.
    is_dotted = not any(map(str.isspace, usual))
    gaps = ["" if gap == usual or (is_dotted and len(gap) == 1 and gap in "._-*~|+^") else gap for gap in gaps]
    words = "".join(letter + gap for letter, gap in zip(letters, [*gaps, ""], strict=True))
    is_spelled = re.search(r"[^\W_]{4}", words) and (not spelled.isascii() or re.search("[aeiouy]", spelled))
    return words if is_spelled else ""
