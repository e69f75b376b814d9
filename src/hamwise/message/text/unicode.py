"""Normalising text: one spelling for each word, however it was disguised, and a sign for the disguise."""

import os
import re
import unicodedata
from functools import cache, lru_cache

from hamwise.kernel import native
from hamwise.message.text.backwards import BACKWARDS, LINE_ENDS, as_shown

_MOST_LOOK_ALIKE_WORDS = 2000  # each costs a few microseconds in Python
# Invisible, though Unicode files them as letters or marks.
_FILLERS = ("VARIATION SELECTOR", "FILLER", "GRAPHEME JOINER", "INHERENT A")
# Whole alphabets in another typeface. Ligatures and ordinals are mere typography.
_STYLED = ("MATHEMATICAL", "SMALL CAPITAL", "FULLWIDTH LATIN", "CIRCLED LATIN", "SQUARED LATIN", "PARENTHESIZED LATIN")
_LOOK_ALIKE_SCRIPTS = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "COPTIC", "LISU")
_SAME_AS = {"\u2018": "'", "\u2019": "'", "\u02bc": "'", "\u2010": "-", "\u2011": "-", "İ": "i"}

_ORDINARY, _INVISIBLE, _STYLE, _OTHER_SCRIPT, _ACCENT = range(5)


def plain(text: str, signs: set[str], paragraph_ends: str = "") -> bytes:
    """The text as the scanner wants it. Any disguise that was taken off is added to `signs`.

    With `paragraph_ends`, what is written backwards is turned. Addresses and files' names are wanted as written.
    """
    if text.isascii():
        return text.encode()
    if BACKWARDS in text:
        shown = as_shown(text, signs, paragraph_ends or LINE_ENDS)
        text = shown if paragraph_ends else text
    by_role: dict[int, list[str]] = {}
    changes = {}
    for char in native.beyond_ascii(text):
        role, replacement = _read(char)
        by_role.setdefault(role, []).append(char)
        if replacement != char:
            changes[char] = replacement
    if _INVISIBLE in by_role and re.search(f"[A-Za-z]{_any_of(by_role[_INVISIBLE])}++[A-Za-z]", text):
        signs.add("invisible characters inside a word")
    if _STYLE in by_role and _is_in_a_word(by_role[_STYLE], text):
        signs.add("styled letters")
    if _OTHER_SCRIPT in by_role:
        invisible = dict.fromkeys(map(ord, by_role.get(_INVISIBLE, ())))
        text = _unmask_look_alikes(text.translate(invisible) if invisible else text, signs)
    if len(changes) > 16:
        text = text.translate(str.maketrans(changes))
    else:
        for char, replacement in sorted(changes.items()):
            text = text.replace(char, replacement)
    if "Σ" in changes:
        text = re.sub(r"(?<=\w)σ\b", "ς", text)
    if _ACCENT in by_role:
        # Composing is quadratic in the length of a run of accents, and no language has long ones.
        text = unicodedata.normalize("NFC", re.sub(f"{_any_of(by_role[_ACCENT])}{{9,}}", "", text))
    return text.encode(errors="ignore")


def _is_in_a_word(styled: list[str], text: str) -> bool:
    """One alone is an emoji or a variable, and full-width letters are ordinary among Chinese or Japanese."""
    if re.search("[\u3040-\u9fff]", text):
        styled = [char for char in styled if not "\uff21" <= char <= "\uff5a"]
    return (
        bool(styled)
        and re.search(f"[A-Za-z]{_any_of(styled)}|{_any_of(styled)}{_any_of([*styled, 'A-Za-z'])}", text) is not None
    )


def _any_of(chars: list[str]) -> str:
    return f"[{''.join(sorted(chars))}]"


@lru_cache(maxsize=1 << 14)
def _read(char: str) -> tuple[int, str]:
    """A non-ASCII character's role, and what stands for it."""
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if category == "Cf" or (category in ("Mn", "Lo") and any(filler in name for filler in _FILLERS)):
        return _INVISIBLE, ""
    if char in _SAME_AS:
        return _ORDINARY, _SAME_AS[char]
    folded = unicodedata.normalize("NFKC", char).lower()[:4]
    if any(style in name for style in _STYLED) and len(letter := name.rpartition(" ")[2]) == 1:
        return _STYLE, folded if folded.isascii() and folded.isalpha() else letter.lower()
    if "\u0250" <= char <= "\u02af" and (homoglyph := _homoglyph(char, "LATIN")):  # the phonetic alphabet
        return _STYLE, homoglyph
    if category[0] == "M":
        # Strokes and lines drawn over each letter, and enclosing marks, decorate; they spell nothing.
        decorates = category == "Me" or "OVERLAY" in name or name.endswith(("LOW LINE", "OVERLINE"))
        return (_STYLE if category == "Mn" else _INVISIBLE, "") if decorates else (_ACCENT, folded)
    if category[0] in "LN":
        if "VOICED SOUND MARK" in name:
            return _ACCENT, folded
        return (_OTHER_SCRIPT if name.startswith(_LOOK_ALIKE_SCRIPTS) else _ORDINARY), folded
    if category[0] == "P" and folded.isascii():
        return _ORDINARY, folded
    # A currency sign or an emoji is a word of its own; other marks only separate words.
    return _ORDINARY, f" {char} " if category[0] == "S" and char != "\ufffd" else " "


def _unmask_look_alikes(text: str, signs: set[str]) -> str:
    """Respell each word that mixes Latin with another alphabet in the one alphabet that it passes for."""
    other = r"[^\W\d_\x00-\u036f]"
    if not re.search(f"[A-Za-z](?:{other}|(?<={other}.))", text):
        return text

    def unmask(found: re.Match[str]) -> str:
        word = _respell(found[0])
        if word != found[0]:
            signs.add("look-alike letters")
        return word

    mixed = rf"(?<![^\W\d_])(?=[^\W\d_]{{0,40}}?(?:[A-Za-z]{other}|{other}[A-Za-z]))[^\W\d_]{{2,40}}"
    return re.sub(mixed, unmask, text, count=_MOST_LOOK_ALIKE_WORDS)


def _respell(word: str) -> str:
    scripts = [unicodedata.name(char, "").partition(" ")[0] for char in word]
    others = [script for script in scripts if script in _LOOK_ALIKE_SCRIPTS]
    if not others or len(others) + scripts.count("LATIN") < len(word):
        return word
    # Small letters that only look like capitals (т, к) pass when they are few; SMSки and 10μm are no disguise.
    loosely = 4 * len(others) <= len(word)
    for target in (others[0], "LATIN") if 2 * len(others) > len(word) else ("LATIN",):
        letters = [
            char
            if script == target
            else _homoglyph(char, target) or (_homoglyph(char.upper(), target) if loosely else "")
            for char, script in zip(word, scripts, strict=True)
        ]
        if all(letters):
            return "".join(letters)
    return word


@cache
def _homoglyph(char: str, script: str) -> str:
    """The letter of `script` that looks like this one, by Unicode's confusables (UTS #39); else nothing."""
    for homoglyph in sorted(entry["c"] for entry in _confusables().get(char, ()) if len(entry["c"]) == 1):
        if (
            homoglyph.isalpha()
            and unicodedata.name(homoglyph, "").startswith(script)
            and (script != "LATIN" or homoglyph.isascii())
        ):
            # Unicode lets l stand for every upright stroke.
            return "i" if homoglyph == "l" and char.isupper() else homoglyph
    return ""


@cache
def _confusables() -> dict[str, list[dict[str, str]]]:
    """Each character's look-alikes. Parsing them takes as long as reading fifty messages."""
    import json
    from importlib.util import find_spec  # the package's own loader would also import urllib

    spec = find_spec("confusable_homoglyphs")
    if not (spec and spec.origin):
        raise ImportError("confusable-homoglyphs is missing; install hamwise again")
    with open(os.path.join(os.path.dirname(spec.origin), "confusables.json"), "rb") as file:
        listed: dict[str, list[dict[str, str]]] = json.load(file)
    return listed
