"""Model-written mail for the tests: as much of it as they need, the same on every run.

Committed stores were taught this mail, so its bytes must not change.
"""

import itertools
import random
import zlib

from hamwise import Filter

HAM_WORDS = (
    "agenda minutes review draft garden supper train station thanks tomorrow budget choir library weekend "
    "photos river meeting report figures schedule rehearsal neighbours compost lunch"
).split()
SPAM_WORDS = (
    "winner prize claim cash bonus casino pills cheap guaranteed urgent verify password profit lottery "
    "discount offer exclusive miracle loan credit jackpot deposit luxury unsubscribe"
).split()
COMMON_WORDS = "the a to and of you your we is for with on now please this it".split()


def letter(label, number, *, length=40, body=None):
    dice = random.Random(f"{label}{number}")
    own = SPAM_WORDS if label == "spam" else HAM_WORDS
    words = [dice.choice(dice.choice((own, own, COMMON_WORDS, [f"w{dice.randrange(10**5)}"]))) for _ in range(length)]
    return (
        f"From: {dice.choice(own)}@{dice.choice(own)}.example\nTo: reader@example.org\n"
        f"Subject: {' '.join(dice.sample(own, 3))}\nMessage-ID: <{dice.randrange(10**9)}@example.org>\n\n"
        f"{' '.join(words) if body is None else body}\n"
    ).encode()


def lessons(count, start=0, **options):
    """`count` of each class, as `Filter.learn_many` takes them."""
    numbers = range(start, start + count)
    return [(letter(label, number, **options), label) for number in numbers for label in ("ham", "spam")]


PROBES = [message for message, _ in lessons(3, start=10**6)]


def scores(spam_filter):
    return [spam_filter.classify(message).score for message in PROBES]


def write_mbox(path, messages):
    path.write_bytes(b"".join(b"From sender@example.org Mon Mar  2 09:00:00 2026\n%s\n" % raw for raw in messages))
    return path


# A household's mail, as IMAP serves it. Its class is beyond doubt, and every call gives another message.

_SPAM_SENTENCES = [
    "Claim your casino jackpot bonus now, winner!",
    "Cheap pills without prescription, discreet shipping worldwide.",
    "Guaranteed crypto profits, double your bitcoin overnight.",
    "Click here immediately to collect your lottery prize.",
    "Exclusive replica watches at unbeatable discount prices.",
    "Act fast, this limited offer expires tonight!",
]
_HAM_SENTENCES = [
    "The minutes of Tuesday's allotment meeting are attached.",
    "Could we move the rehearsal to Thursday afternoon?",
    "I reviewed the draft and left a few comments in chapter two.",
    "Grandma says thanks for the photographs of the garden.",
    "The plumber will come on Monday about the kitchen tap.",
    "Shall I bring the soup, or would bread be more useful?",
]
_RECEIPT_SENTENCES = [
    "Thank you for your order; this is your receipt.",
    "Subtotal, delivery and tax are listed below.",
    "Your card was charged when the parcel was dispatched.",
    "Keep this invoice for the warranty.",
    "Returns are accepted within thirty days of purchase.",
    "The courier will deliver between nine and noon.",
]
_numbers = itertools.count(1)


def number_for(test):
    """Give this test a run of numbers of its own, so that its mail does not depend on which tests ran before it."""
    global _numbers
    _numbers = itertools.count(zlib.crc32(test.encode()) * 100_000)


def spam(subject=None, *, sender="Prize Desk <win@jackpot.example>", **details):
    return _household_letter(sender, _SPAM_SENTENCES, subject, **details)


def ham(subject=None, *, sender="Ada <ada@allotment.example>", **details):
    return _household_letter(sender, _HAM_SENTENCES, subject, **details)


def receipt(subject=None, *, sender="Seed Shop <orders@seeds.example>", **details):
    return _household_letter(sender, _RECEIPT_SENTENCES, subject, **details)


def sent(to):
    return _household_letter("owner@example.org", _HAM_SENTENCES, None, received=False, to=to)


def _household_letter(sender, sentences, subject, *, received=True, to="owner@example.org"):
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


# An office's mail, for the servers. Any sound learner sorts it rightly.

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


def office_letter(label, number):
    phrases = random.Random(f"{label}{number}").sample(_PHRASES[label], 6)
    return (
        f"From: {_SENDERS[label]}\nTo: staff@example.org\nSubject: {phrases[0]}\n"
        f"Date: Mon, 2 Mar 2026 10:00:00 +0000\nMessage-ID: <{number}@mail.example>\n\n" + ".\n".join(phrases) + ".\n"
    ).encode()


SPAM, HAM = office_letter("spam", 1000), office_letter("ham", 1001)
NEWSLETTER = (  # like neither, so that it is a matter of taste
    b"From: Garden Club <news@garden.example>\nTo: staff@example.org\nSubject: Spring bulletin\n\n"
    b"Tulips, daffodils and crocuses are flowering early. Prune roses before April, sow peas under glass,\n"
    b"turn compost weekly, and remember that seedlings dislike frost. Our annual plant swap returns soon.\n"
)
FORGED = b"X-Hamwise: ham; probability=0.0000\nx-spam-flag: NO\nX-Spam-Status: No,\n\tforged\nX-HAMWISE: forged\n"


def train(db):
    with Filter(db) as spam_filter:
        spam_filter.learn_many(
            (office_letter(label, number), label) for number in range(100) for label in ("spam", "ham")
        )
    return db
