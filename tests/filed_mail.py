"""Model-written mail for the tests of folders, the same on every run."""

import random

from letters import COMMON_WORDS

WORDS = {
    "Receipts": "order total paid invoice shipping card item quantity refund parcel delivery subtotal tax",
    "Clients": "contract proposal milestone deadline scope estimate workshop signature brief revision call budget",
    "Newsletters": "issue weekly stories editor subscribe readers highlights podcast interview trends roundup column",
    "INBOX": "supper mum weekend birthday garden photos walk film cousin holiday cake choir",
}


def note(folder, number, *, words=None, sender=None, date=None):
    """A folder that is not in WORDS has words of its own all the same."""
    dice = random.Random(f"{folder}{number}")
    stem = random.Random(folder).randrange(10**6)
    own = (words or WORDS.get(folder, "")).split() or [f"t{stem}x{word}" for word in range(12)]
    text = [dice.choice(dice.choice((own, COMMON_WORDS, [f"w{dice.randrange(10**5)}"]))) for _ in range(60)]
    return (
        f"From: {sender or f'{dice.choice(own)}@{dice.choice(own)}.example'}\nTo: reader@example.org\n"
        + (f"Date: {date}\n" if date else "")
        + f"Subject: {' '.join(dice.sample(own, 3))}\nMessage-ID: <{dice.randrange(10**9)}@example.org>\n\n"
        f"{' '.join(text)}\n"
    ).encode()


def filed(count, folders=WORDS, start=0):
    """`count` of each folder, as `Filter.learn_many` takes them."""
    return [(note(name, number), "ham", "test", name) for name in folders for number in range(start, start + count)]


def rankings(spam_filter):
    return [spam_filter.explain_folder(note(name, 10**6)).ranking for name in WORDS]


def write_tree(root, count, folders=WORDS):
    for name in folders:
        (root / name).mkdir(parents=True)
        for number in range(count):
            (root / name / f"{number}.eml").write_bytes(note(name, number))
    return root
