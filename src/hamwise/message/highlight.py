"""Highlighting a message's clues in its text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from hamwise.kernel import kinds, native
from hamwise.message.tokens import TokenisedMessage
from hamwise.results import Clue, Passage, Stretch


def passages(message: TokenisedMessage, clues: Iterable[Clue]) -> list[Passage]:
    """The texts that were scanned, each once. Runs of letters are left out: they are cut from a copy of the text."""
    by_text = {clue.token: clue.contribution for clue in clues}
    pairs = zip(kinds.each_token(message.tokens), message.spelled(), strict=True)
    contributions = {token: by_text[spelled] for token, spelled in pairs if spelled in by_text}
    same_text: dict[bytes, list[kinds.Field]] = defaultdict(list)
    for field in message.fields:
        if field[3].strip() and field[1] and not field[1] & kinds.GRAMS:
            same_text[field[3]].append(field)
    found = []
    for text, fields in same_text.items():
        weights = [0.0] * len(text)
        for token, start, end in sorted({span for field in fields for span in _occurrences(field)}):
            if token in contributions:
                share = contributions[token] / max(len(text[start:end].split()), 1)  # a pair gives half to each word
                for at in range(start, end):
                    weights[at] += share
        found.append(Passage(fields[0][2].decode(errors="replace"), list(_stretches(text, weights))))
    return found


def _occurrences(field: kinds.Field) -> Iterator[tuple[bytes, int, int]]:
    """A scan finds only a token's first place, so each piece of the text is scanned with the next one alone."""
    kind, cut, name, text = field
    pieces = [(0, len(text))] if cut & kinds.WHOLE else [piece.span() for piece in re.finditer(rb"\S+", text)]
    for (start, _), (_, end) in zip(pieces, pieces[1:] + pieces[-1:], strict=True):
        tokens, spans = native.scan_with_spans([(kind, cut, name, text[start:end])])
        for token, (_, first, last) in zip(kinds.each_token(tokens), spans, strict=True):
            yield token, start + first, start + last


def _stretches(text: bytes, weights: list[float]) -> Iterator[Stretch]:
    at = 0

    def evidence(char: str) -> float:
        nonlocal at
        start, at = at, at + len(char.encode(errors="surrogateescape"))
        return 0.0 if char.isspace() else weights[start]

    for value, chars in groupby(text.decode(errors="surrogateescape"), evidence):
        yield re.sub(r"\n\s+", "\n", "".join(chars)), value
