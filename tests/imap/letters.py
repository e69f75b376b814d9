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
_RECEIPT = [
    "Thank you for your order; this is your receipt.",
    "Subtotal, delivery and tax are listed below.",
    "Your card was charged when the parcel was dispatched.",
    "Keep this invoice for the warranty.",
    "Returns are accepted within thirty days of purchase.",
    "The courier will deliver between nine and noon.",
]
_numbers = count(1)


def spam(subject=None, *, sender="Prize Desk <win@jackpot.example>", **details):
    return _letter(sender, _SPAM, subject, **details)


def ham(subject=None, *, sender="Ada <ada@allotment.example>", **details):
    return _letter(sender, _HAM, subject, **details)


def receipt(subject=None, *, sender="Seed Shop <orders@seeds.example>", **details):
    return _letter(sender, _RECEIPT, subject, **details)


def sent(to):
    return _letter("owner@example.org", _HAM, None, received=False, to=to)


def _letter(sender, sentences, subject, *, received=True, to="owner@example.org"):
    number = next(_numbers)
    chosen = random.Random(number).sample(sentences, 5)
    domain = sender.rstrip(">").partition("@")[2]
    header = [f"Received: from {domain} by mx.example.org id {number}"] * received + [
        f"From: {sender}",
        f"To: {to}",
        f"Subject: {subject or chosen[0]}",
        f"Message-ID: <{number}@{domain}>",
    ]
    return "\r\n".join([*header, "", *chosen[1:], ""]).encode()
