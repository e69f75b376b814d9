"""Finding what a gateway, a scanner or a relay has begun to add to all mail, such as a warning banner.

Junk is young and an archive is old, so such text can be on all the spam and none of the ham. It is known by being on
nearly all recent spam, from many senders who otherwise say different things.
"""

from collections import Counter
from collections.abc import Sequence

from hamwise.classifiers.spam.holdout import by_arrival
from hamwise.classifiers.spam.model import Example, Model
from hamwise.kernel.kinds import KINDS, TOKEN_BYTES, WORD

_RECENT, _FEWEST = 30, 10  # spam lessons, each from another sender
_NEARLY_ALL = 0.9
_LARGEST_PART = 0.8  # of a usual message's words; with more in common, they are copies of one campaign


def boilerplate(model: Model, examples: Sequence[Example]) -> bytes:
    """Its tokens, but for those that most lessons of both classes have, which say little already."""
    latest: dict[bytes | int, bytes] = {}
    for place in reversed(by_arrival(examples, spam=True)):
        if len(latest) == _RECENT:
            break
        latest.setdefault(examples[place].sender or place, examples[place].tokens)
    if len(latest) < _FEWEST:
        return b""
    counts = Counter(
        tokens[at : at + TOKEN_BYTES] for tokens in latest.values() for at in range(0, len(tokens), TOKEN_BYTES)
    )
    common = sorted(token for token, count in counts.items() if count >= _NEARLY_ALL * len(latest))
    usual = sorted(map(_words_in, latest.values()))[len(latest) // 2]
    if _words_in(b"".join(common)) > _LARGEST_PART * usual:
        return b""
    all_ham, all_spam = model.lessons
    counted = zip(common, model.counts(b"".join(common)), strict=True)
    return b"".join(token for token, (ham, spam) in counted if min(ham / (all_ham or 1), spam / all_spam) < 0.5)


def _words_in(tokens: bytes) -> int:
    return sum(first % KINDS == WORD for first in tokens[::TOKEN_BYTES])
