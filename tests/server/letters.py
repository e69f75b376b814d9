"""Model-written mail that any sound learner sorts rightly."""

import random

from hamwise import Filter

_PHRASES = {
    "spam": [
        "claim your free casino bonus today",
        "cheap pills shipped overnight without prescription",
        "you have won a million dollar lottery prize",
        "click here now for this exclusive limited offer",
        "earn easy cash from home guaranteed",
        "luxury replica watches huge discount",
        "urgent wire transfer awaits your bank details",
        "lowest mortgage rates act immediately",
    ],
    "ham": [
        "the minutes of the planning meeting are attached",
        "could we move lunch to thursday",
        "I reviewed the draft and left some comments",
        "the build passes again after my patch",
        "shall I bring the projector to the seminar",
        "thanks for checking the budget figures",
        "our train leaves at nine on monday",
        "the library wants its atlas back",
    ],
}
_SENDERS = {"spam": "Prize Office <winner@jackpot.example>", "ham": "Colleague <colleague@example.org>"}


def letter(label, number):
    phrases = random.Random(f"{label}{number}").sample(_PHRASES[label], 6)
    return (
        f"From: {_SENDERS[label]}\nTo: staff@example.org\nSubject: {phrases[0]}\n"
        f"Date: Mon, 2 Mar 2026 10:00:00 +0000\nMessage-ID: <{number}@mail.example>\n\n" + ".\n".join(phrases) + ".\n"
    ).encode()


SPAM, HAM = letter("spam", 1000), letter("ham", 1001)
NEWSLETTER = (  # like neither, so that it is a matter of taste
    b"From: Garden Club <news@garden.example>\nTo: staff@example.org\nSubject: Spring bulletin\n\n"
    b"Tulips, daffodils and crocuses are flowering early. Prune roses before April, sow peas under glass,\n"
    b"turn compost weekly, and remember that seedlings dislike frost. Our annual plant swap returns soon.\n"
)
FORGED = b"X-Hamwise: ham; probability=0.0000\nx-spam-flag: NO\nX-Spam-Status: No,\n\tforged\nX-HAMWISE: forged\n"


def train(db):
    with Filter(db) as spam_filter:
        spam_filter.learn_many((letter(label, number), label) for number in range(100) for label in ("spam", "ham"))
    return db
