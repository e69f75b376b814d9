"""The Generic Test for Unsolicited Bulk Email: a string that filters call spam, so that a set-up can be checked."""

from hamwise.kernel import kinds, native

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"

_WORDS = [native.scan([(kinds.WORD, kinds.WORDS, b"", word)]) for word in GTUBE.encode().split(b"*")]

# All that a test message teaches. The rest of it is the tester's own name, server and signature.
GTUBE_TOKENS = b"".join(_WORDS)


def is_gtube(tokens: bytes) -> bool:
    """Going by tokens finds it under any encoding, with no second pass over the text."""
    return native.find(tokens, _WORDS[0]) >= 0 and all(word in tokens for word in _WORDS)
