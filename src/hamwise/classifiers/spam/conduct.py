"""What the traits of a sender's conduct say: Naive Bayes, with built-in rates that the user's lessons outweigh."""

import math
from collections.abc import Sequence
from functools import lru_cache

from hamwise.classifiers.spam import constants
from hamwise.kernel import kinds, native
from hamwise.message import traits

# In each row a message has one trait at most, with these rates in ham and in spam. They are round figures from the
# bulk mail of public corpora (docs/figures/accuracy.md). A lesson with no trait of a row is left out of its counts.
_RATES = (
    {traits.NAMED: (0.78, 0.1), traits.MENTIONED: (0.1, 0.05), traits.ANONYMOUS: (0.12, 0.85)},
    {traits.MANY_LINKS: (0.8, 0.1), traits.FEW_LINKS: (0.2, 0.9)},
    {traits.SIGNED: (0.7, 0.25), traits.UNSIGNED: (0.3, 0.75)},
    {traits.ENCRYPTED: (0.85, 0.4), traits.UNENCRYPTED: (0.15, 0.6)},
    {traits.ESTABLISHED: (0.96, 0.5), traits.DISPOSABLE: (0.04, 0.5)},
    {traits.PLAIN_SENDER: (0.97, 0.7), traits.ODD_SENDER: (0.03, 0.3)},
)


def _token(kind: int, name: bytes, text: str) -> bytes:
    return native.scan([(kind, kinds.WHOLE, name, text.encode())])


_BULK = _token(kinds.TRAIT, traits.FIELD, traits.BULK)
_ROWS = [{_token(kinds.TRAIT, traits.FIELD, trait): rates for trait, rates in row.items()} for row in _RATES]
# Lessons that were stored without traits show their bulk mail by its remote pictures.
_PICTURES = native.scan([(kinds.LINK, kinds.PIECES, b"image", b"png")])

COUNTED = (_BULK, _PICTURES, *(token for row in _ROWS for token in row))
_PLACES = {token: place for place, token in enumerate(COUNTED)}
_OF_LINKS = tuple(_token(kinds.TRAIT, traits.FIELD, trait) for trait in (traits.MANY_LINKS, traits.FEW_LINKS))


def is_bulk(tokens: bytes) -> bool:
    return native.find(tokens, _BULK) >= 0


def counted_in(tokens: bytes) -> list[int]:
    """The places in `COUNTED` of the tokens that a lesson has."""
    candidates = COUNTED if is_bulk(tokens) else (_PICTURES,)
    return [_PLACES[token] for token in candidates if native.find(tokens, token) >= 0]


def lessons_of_its_kind(tokens: bytes, counts: Sequence[float]) -> float:
    """For bulk mail, in a class that has these counts of `COUNTED`.

    Only mail that a program surely made has a trait of links. A friend at info@ must not make that seem familiar.
    """
    kind = _OF_LINKS if native.has_any(tokens, _OF_LINKS) else (_BULK,)
    return max(sum(counts[_PLACES[token]] for token in kind), counts[_PLACES[_PICTURES]])


def clues(tokens: bytes, ham: Sequence[float], spam: Sequence[float]) -> list[tuple[int, float]]:
    """For each trait of a message, its place among the tokens and its log-odds."""
    each, factor = _log_odds(tuple(ham), tuple(spam)), constants.CONDUCT_FACTOR
    return [(at // kinds.TOKEN_BYTES, factor * odds) for token, odds in each if (at := native.find(tokens, token)) >= 0]


@lru_cache(maxsize=16)
def _log_odds(*classes: tuple[float, ...]) -> list[tuple[bytes, float]]:
    prior, found = constants.PRIOR_LESSONS, []
    for row in _ROWS:
        totals = [sum(counts[_PLACES[token]] for token in row) + prior for counts in classes]
        for token, rates in row.items():
            in_ham, in_spam = ((classes[spam][_PLACES[token]] + prior * rates[spam]) / totals[spam] for spam in (0, 1))
            # Kept mail is mostly from a few large firms, which cannot show how rare a bad trait is in small ones.
            least = rates[False] if rates[True] > rates[False] else 0.0
            found.append((token, math.log(in_spam / max(in_ham, least))))
    return found
