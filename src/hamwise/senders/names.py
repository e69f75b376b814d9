"""The names and domains that a reader would take for each other. The spellings here are part of the store's format."""

import re
from collections.abc import Iterator
from functools import lru_cache

# Words that any sender may add to its name, its domain or its address, and that tell nobody apart.
GENERIC = frozenset(
    """account accounts admin ag alert alerts and app auto automated billing bv care center centre click co com confirm
    confirmation contact corp customer customers department dept desk do donotreply email emails gmbh hello help
    helpdesk hq inc info invoice invoices kontakt kundenservice limited llc login ltd mail mailer mailing mails
    marketing member members message messages my net news newsletter newsletters no noreply not notice notices
    notification notifications notify of offers office official online order orders org payment payments plc portal
    postmaster receipt receipts reply sales secure security service services shop signin staff statement statements
    store support system team the uk update updates us verification verify web webmaster www""".split()
)

_SHORTEST_STEM = 3
_SHORTEST_FOR_TYPOS = 7  # shorter stems are often one letter apart by chance
_SHORTEST_ANYWHERE = 8  # a shorter stem inside another domain is often just a word
_MOST_PIECES = 8
_LONGEST_AFFIX = 14
_WORD = re.compile(r"[^\W_]+")
_AFFIXES = frozenset(word for word in GENERIC if len(word) > 3 or word == "my")


def words_of(name: str) -> list[str]:
    """Without case, accents, disguises and generic words. "Lee, Ann" is Ann Lee."""
    if not name.isascii():
        from unicodedata import combining, normalize

        from hamwise.message.text.unicode import plain

        name = "".join(char for char in normalize("NFKD", plain(name, set()).decode()) if not combining(char))
    last, comma, first = name.partition(",")
    if comma and len(last.split()) == 1:
        name = f"{first} {last}"
    return [word for word in _WORD.findall(name.casefold()) if word not in GENERIC][:_MOST_PIECES]


def skeleton(*words: str) -> str:
    """One spelling for all that look alike."""
    plain = "".join(words).replace("0", "o").replace("1", "l").replace("i", "l").replace("5", "s")
    return plain.replace("rn", "m").replace("vv", "w")


def pieces_of(label: str) -> list[str]:
    """The words of one label of a domain."""
    if label.startswith("xn--"):
        try:
            return words_of(label[4:].encode().decode("punycode"))
        except UnicodeError:
            return []
    return [piece for piece in label.split("-") if piece and piece not in GENERIC][:_MOST_PIECES]


@lru_cache(maxsize=2048)
def stem_of(site: str) -> str:
    """What is distinctive in a registered domain, as a skeleton. Empty if nothing is."""
    stem = skeleton(*pieces_of(site.partition(".")[0]))
    return stem if len(stem) >= _SHORTEST_STEM else ""


def is_named_after(words: list[str], stem: str) -> bool:
    whole = skeleton(*words)
    return bool(stem and whole) and (
        whole == stem
        or (len(stem) > 3 and stem in whole)
        or any(skeleton(word) == stem or (len(word) > 3 and skeleton(word) in stem) for word in words)
        or skeleton(*(word[0] for word in words)) == stem
    )


def stems_within(host: str, site: str) -> Iterator[str]:
    """Other sites' stems that a host may be showing off, as in bank-login.test or bank.example.evil.test."""
    label = site.partition(".")[0]
    if len(pieces := pieces_of(label)) > 1:
        runs = (pieces[start:end] for start in range(len(pieces)) for end in range(start + 1, len(pieces) + 1))
        yield from (stem for run in runs if len(stem := skeleton(*run)) >= _SHORTEST_ANYWHERE)
    else:
        cuts = range(2, min(len(label) - 4, _LONGEST_AFFIX))
        yield from [skeleton(label[cut:]) for cut in cuts if label[:cut] in _AFFIXES]
        yield from [skeleton(label[:-cut]) for cut in cuts if label[-cut:] in _AFFIXES]
    if host == site:
        return
    labels = host.removesuffix(site).split(".")[:_MOST_PIECES]
    for label, following in zip(labels, [*labels[1:], ""], strict=True):
        if len(stem := stem_of(label)) >= _SHORTEST_ANYWHERE or (stem and following in ("com", "co", "org")):
            yield stem


def masks(stem: str, length: int) -> list[str]:
    """A stem of that length, with each third left out in turn. Two stems that are one slip apart share a mask."""
    if length < _SHORTEST_FOR_TYPOS:
        return []
    third, size = length // 3, len(stem)
    kept = (0, length - third - 1), (third, length - 2 * third - 1), (2 * third, 0)
    return [f"{stem[:start]}*{stem[size - end :]}*{length}" for start, end in kept]


def is_one_slip_apart(one: str, other: str) -> bool:
    """By a letter added, dropped, changed, or swapped with the next."""
    same = next((at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        return abs(len(one) - len(other)) <= 1
    one, other = one[same:], other[same:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one == other[1::-1] + other[2:]
