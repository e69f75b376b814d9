"""Model-written mail that is hard to tell apart, the same on every run.

Both classes draw on one vocabulary, and differ only in how they favour its topics. As in real mail, many words come
in blocks that are repeated whole, such as a list's footer, and some of those blocks are found in both classes.
"""

import random
from itertools import accumulate

_WORDS = [f"w{number}" for number in range(3000)]
_FREQUENCIES = list(accumulate(1 / (rank + 10) for rank in range(len(_WORDS))))
_maker = random.Random("vocabulary")
_TOPICS = [_maker.sample(_WORDS[500:], 30) for _ in range(40)]  # the first half lean to ham
_FOOTERS = [[f"f{footer}x{word}" for word in range(30)] for footer in range(4)]


def text(label, number):
    dice, spam = random.Random(f"{label}{number}"), label == "spam"
    own, other = (_TOPICS[20:], _TOPICS[:20]) if spam else (_TOPICS[:20], _TOPICS[20:])
    words = dice.choices(_WORDS, cum_weights=_FREQUENCIES, k=dice.randrange(20, 60))
    words += dice.sample(dice.choice(own), 20) + dice.sample(dice.choice(other), 2)
    dice.shuffle(words)
    if dice.random() < 0.7:
        words += _FOOTERS[2 * (spam != (dice.random() < 0.3)) + dice.randrange(2)]
    return f"Subject: {' '.join(words[:3])}\n\n{' '.join(words[3:])}\n".encode()


def lessons(ham, spam, *, start=0, wrong=0.0):
    """As `Filter.learn_many` takes them. About the share `wrong` of the labels are."""
    dice, other = random.Random(start), {"ham": "spam", "spam": "ham"}
    return [
        (text(label, number), other[label] if dice.random() < wrong else label)
        for label, count in (("ham", ham), ("spam", spam))
        for number in range(start, start + count)
    ]
