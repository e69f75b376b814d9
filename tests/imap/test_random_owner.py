"""A seeded owner who does anything at any time, while connections are cut at random."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from imapclient import DELETED
from letters import ham, spam

from hamwise.accounts.errors import TemporaryError

FOLDERS = ("INBOX", "Junk", "Archive", "Trash")


def census(home):
    return {
        folder: [raw for _, flags, raw in messages if DELETED not in flags]
        for folder, messages in home.everything().items()
    }


@pytest.mark.parametrize(("kind", "seed"), [("modern", 1), ("without MOVE", 2), ("bare", 3)])
def test_every_message_stays_single_and_the_owners_last_word_stands(new_home, kind, seed):
    chance = random.Random(seed)
    home = new_home(kind).fill()
    home.run_pass()
    labels = {}  # of all new mail
    in_junk = {}  # not counting Trash
    for _ in range(15):
        placed = {raw: folder for folder, messages in census(home).items() for raw in messages if raw in labels}
        for raw in chance.sample(list(labels), min(3, len(labels))):
            source, target = placed[raw], chance.choice([folder for folder in FOLDERS if folder != placed[raw]])
            if chance.random() < 0.5:
                home.drag(raw, source, target)
            else:
                home.copy(raw, source, target)
                home.flag(raw, DELETED, source)
            placed[raw] = target
            if target != "Trash" and in_junk[raw] != (target == "Junk"):
                in_junk[raw] = target == "Junk"
                labels[raw] = "spam" if in_junk[raw] else "ham"
        new = [chance.choice([spam, ham])(received=chance.random() < 0.7) for _ in range(2)]
        home.deliver(new[0])
        home.deliver(new[1], to=chance.choice(["INBOX", "Junk"]))

        home.relay.commands.clear()
        cut = chance.randrange(60)
        home.relay.before = lambda _, cut=cut: len(home.relay.commands) == cut
        with suppress(TemporaryError):
            home.run_pass()
        home.relay.before = lambda _: None
        if chance.random() < 0.3:
            home.renumber(chance.choice(FOLDERS))
        home.run_pass()

        found = census(home)
        labels |= dict.fromkeys(new)
        in_junk |= {raw: raw in found["Junk"] for raw in new}
        counts = Counter(raw for messages in found.values() for raw in messages)
        assert counts == Counter([*labels, *home.old_spam, *home.old_ham])
        assert all(raw in found[folder] for raw, folder in placed.items())
        assert {raw: home.label_of(raw) for raw in labels} == labels
