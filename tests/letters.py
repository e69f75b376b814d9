"""Model-written mail for the tests: as much of it as they need, the same on every run."""

import random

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
