"""Model-written mail whose class is beyond doubt. Every call gives another message."""

import random
from itertools import count

_SPAM = [
    "Claim your casino jackpot bonus now, winner!",
    "Cheap pills without prescription, discreet shipping worldwide.",
    "Guaranteed crypto profits, double your bitcoin overnight.",
    "Click here immediately to collect your lottery prize.",
    "Exclusive replica watches at unbeatable discount prices.",
    "Act fast, this limited offer expires tonight!",
]
_HAM = [
    "The minutes of Tuesday's allotment meeting are attached.",
    "Could we move the rehearsal to Thursday afternoon?",
    "I reviewed the draft and left a few comments in chapter two.",
    "Grandma says thanks for the photographs of the garden.",
    "The plumber will come on Monday about the kitchen tap.",
    "Shall I bring the soup, or would bread be more useful?",
]
_numbers = count(1)


def spam(subject=None, **details):
    return _letter("Prize Desk <win@jackpot.example>", _SPAM, subject, **details)


def ham(subject=None, **details):
    return _letter("Ada <ada@allotment.example>", _HAM, subject, **details)


def _letter(sender, sentences, subject, *, received=True):
    number = next(_numbers)
    chosen = random.Random(number).sample(sentences, 5)
    domain = sender.rstrip(">").partition("@")[2]
    header = [f"Received: from {domain} by mx.example.org id {number}"] * received + [
        f"From: {sender}",
        "To: owner@example.org",
        f"Subject: {subject or chosen[0]}",
        f"Message-ID: <{number}@{domain}>",
    ]
    return "\r\n".join([*header, "", *chosen[1:], ""]).encode()
