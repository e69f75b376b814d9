"""Finding what a gateway, a scanner or a relay has begun to add to all mail, such as a warning banner.

Junk is young and an archive is old, so such text can be on all the spam and none of the ham. It is known by being on
nearly all recent spam, from many senders who otherwise say different things.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from hamwise.classifiers.spam.holdout import by_arrival
from hamwise.classifiers.spam.model import Example, Model
from hamwise.kernel.kinds import GRAM, KINDS, PAIR, WORD, each_token

_RECENT, _FEWEST, _FEWEST_WITH_A_BLOCK = 30, 10, 5  # spam lessons, each from another sender
_NEARLY_ALL, _RARE = 0.9, 0.1
_LARGEST_PART = 0.8  # of a usual message's words; with more in common, they are copies of one campaign
_LEAST_OWN = 10  # words; with fewer beside those in common, so are short messages
_SMALLEST_BLOCK = 10  # tokens


def boilerplate(model: Model, examples: Sequence[Example]) -> bytes:
    """Its tokens, but for those that most lessons of both classes have, which say little already."""
    latest = _latest_spam(examples)
    found = _in_common(latest) if len(latest) >= _FEWEST else set()
    common = sorted(found.union(*_blocks(model, latest)))
    all_ham, all_spam = model.lessons
    counted = zip(common, model.counts(b"".join(common)), strict=True)
    return b"".join(token for token, (ham, spam) in counted if min(ham / (all_ham or 1), spam / all_spam) < 0.5)


def _latest_spam(examples: Sequence[Example]) -> list[set[bytes]]:
    """The tokens of each recent sender's last lesson, newest first."""
    latest: dict[bytes | int, bytes] = {}
    for place in reversed(by_arrival(examples, spam=True)):
        if len(latest) == _RECENT:
            break
        sender = examples[place].sender
        latest.setdefault(sender if any(sender) else place, examples[place].tokens)  # zeros if there is no From
    return [set(each_token(tokens)) for tokens in latest.values()]


def _blocks(model: Model, latest: list[set[bytes]]) -> Iterator[set[bytes]]:
    """Boilerplate that is too new to be on nearly all, or that some mail is spared.

    It shows as a piece of text, rare in ham, that is on just the newest lessons, or on two in three.
    """
    places: defaultdict[bytes, list[int]] = defaultdict(list)
    for place, tokens in enumerate(latest):
        for token in tokens:
            places[token].append(place)
    shared = [
        token
        for token, on in places.items()
        if token[0] % KINDS in (PAIR, GRAM)  # a campaign shares its links and header, and a language its words
        and len(on) >= max(_FEWEST_WITH_A_BLOCK, min(_NEARLY_ALL * (on[-1] + 1), 2 * len(latest) / 3))
    ]
    counted = zip(shared, model.counts(b"".join(shared)), strict=True)
    sizes = Counter(tuple(places[token]) for token, (ham, _) in counted if ham <= _RARE * model.lessons[False])
    for on in (on for on, size in sizes.items() if size >= _SMALLEST_BLOCK):
        common = _in_common([latest[place] for place in on])
        # What most of the other lessons have too is a mark of spam, not of the block.
        yield {token for token in common if len(places[token]) <= (len(on) + len(latest)) / 2}


def _in_common(lessons: list[set[bytes]]) -> set[bytes]:
    common = {token for token, count in Counter(chain(*lessons)).items() if count >= _NEARLY_ALL * len(lessons)}
    usual = sorted(map(_words_in, lessons))[len(lessons) // 2]
    return common if _words_in(common) <= min(_LARGEST_PART * usual, usual - _LEAST_OWN) else set()


def _words_in(tokens: set[bytes]) -> int:
    return sum(token[0] % KINDS == WORD for token in tokens)
