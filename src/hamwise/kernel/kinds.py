"""The kinds of token. A token carries its kind, and each kind has its own weight in the score."""

from typing import Final

TOKEN_BYTES: Final = 5
KINDS: Final = 16

# Where a field is also cut into pairs, they take the number after its kind.
WORD: Final = 0
PAIR: Final = 1
SUBJECT: Final = 2
SUBJECT_PAIR: Final = 3
SENDER: Final = 4
ROUTE: Final = 5
HEADER: Final = 6
SHAPE: Final = 7
SHAPE_PAIR: Final = 8
LINK: Final = 9
TRAIT: Final = 10
GRAM: Final = 11
SIGN: Final = 12
ATTACHMENT: Final = 13
ALTERNATIVE: Final = 14

# How the scanner cuts a field; a field may ask for several.
WORDS: Final = 1  # runs of letters and digits, with any of '-._@ inside them
PAIRS: Final = 2  # each two neighbours
PIECES: Final = 4  # words, cut at every mark
GRAMS: Final = 8  # every four characters
WHOLE: Final = 16  # the field as one token
MARKS: Final = 32  # runs of one punctuation mark stand beside the words
UNDATED: Final = 64  # up to the last semicolon, after which a Received field has its date
LINKS: Final = 128  # of each URL in the text, the host and the pieces
UNNUMBERED: Final = 256  # without words and pieces that are only digits

# Kind, cut, the name that sets its tokens apart from the same words elsewhere, and plain UTF-8 text.
Field = tuple[int, int, bytes, bytes]


def each_token(tokens: bytes) -> list[bytes]:
    return [tokens[at : at + TOKEN_BYTES] for at in range(0, len(tokens), TOKEN_BYTES)]
