"""Play a month of corpus mail through `hamwise imap` and a throw-away Dovecot, on three kinds of account.

    .venv/bin/python benchmarks/imap_month.py CORPUS...

The first 40% of a corpus is the account's past, and the next 25% lies unread in the inbox on the first day. The rest
arrives over four weeks, in which the provider puts a third of the spam and one ham in 200 straight into Junk. Each
evening the owner puts right what is in the wrong place, and reads and files the good mail. The figures are of the mail
that reached the inbox, pooled over the corpora.
"""

import argparse
import random
import re
import sys
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from imap.dovecot import Dovecot
from imap.gmail import ALL_MAIL
from imap.home import Home
from imap_pass import as_sent
from imapclient import DELETED, SEEN

from hamwise.evaluation.corpus import read_index
from hamwise.imap.client.commands import since
from hamwise.message.mime.header import shown

SHAPES = {"gmail": "Gmail-shaped", "folders": "Many folders", "thin": "15 in Junk"}
PERIODS = ("First day", "Week 1", "Week 2", "Week 3", "Week 4")
DAY = 86400
AGO = 29  # days; the month lies in the past, as Dovecot takes no date in the future
FOLDERS = 20


class Account:
    """Messages go by their number in the corpus. Each arrives at a second of its own, by which it is found again."""

    def __init__(self, home, shape, mail):
        self.home, self.client, self.shape, self.mail = home, home.client, shape, mail
        self.start, self.numbers = int(time.time()) - AGO * DAY, {}
        for folder in {"gmail": [ALL_MAIL], "folders": map(self.folder, range(FOLDERS)), "thin": []}[shape]:
            self.client.create_folder(folder)

    def folder(self, number):
        return f"Folder {number % FOLDERS}"

    def shelf(self, number):
        """Where the owner keeps this ham. With many folders, one list or domain always goes to the same."""
        if self.shape != "folders":
            return ALL_MAIL if self.shape == "gmail" else "Archive"
        raw = self.mail[number][1]
        source = shown(raw, b"list-id") or shown(raw, b"from").rpartition("@")[2] or shown(raw, b"subject")[:3]
        return self.folder(zlib.crc32(source.encode(errors="replace")))

    def deliver(self, numbers, folder, day, *, read=False):
        """`day` gives each message's, counted from the first pass."""
        letters = []
        for number in numbers:
            arrived = int(self.start + day(number) * DAY)
            while arrived in self.numbers:
                arrived -= 1
            self.numbers[arrived] = number
            when = datetime.fromtimestamp(arrived, UTC)
            letters.append({"msg": self.mail[number][1], "flags": [SEEN] * read, "date": when})
        for place in [folder, *[ALL_MAIL] * (self.shape == "gmail" and folder == "INBOX")]:
            for start in range(0, len(letters), 250):
                self.client.multiappend(place, letters[start : start + 250])

    def uids(self, folder):
        """Open the folder, and give the UID of each recent message in it."""
        self.client.select_folder(folder)
        self.client.normalise_times = False
        fetched = self.client.fetch(self.client.search(since(self.today)), ["INTERNALDATE"])
        return {self.numbers[int(items[b"INTERNALDATE"].timestamp())]: uid for uid, items in fetched.items()}

    def move(self, numbers, source, target=None):
        """Without a target, they are erased."""
        uids = [uid for number, uid in self.uids(source).items() if number in numbers]
        if uids and target:
            self.client.move(uids, target)
        elif uids:
            self.client.add_flags(uids, [DELETED])
            self.client.uid_expunge(uids)

    def furnish(self, past):
        ham, spam = ([number for number in past if self.mail[number][0] == label] for label in ("ham", "spam"))

        def day(number):
            return -15 - 150 * (1 - number / len(past))

        self.deliver(spam[-15:] if self.shape == "thin" else spam[-300:], "Junk", day)
        self.deliver(ham[-30:], "INBOX", day, read=True)
        for shelf, numbers in self.shelved(ham[:-30]).items():
            self.deliver(numbers, shelf, day, read=True)

    def shelved(self, numbers):
        shelves = defaultdict(list)
        for number in numbers:
            shelves[self.shelf(number)].append(number)
        return shelves

    def play(self, day, numbers, dice):
        """One day. Counts the mail that reached the inbox, by its label and whether it was junked."""
        self.today = self.start + day * DAY
        chances = {"spam": 1 / 3, "ham": 1 / 200}
        stopped = [number for number in numbers if day and dice.random() < chances[self.mail[number][0]]]
        passed = sorted(set(numbers) - set(stopped))
        self.deliver(stopped, "Junk", lambda _: day - 0.01)
        self.deliver(passed, "INBOX", lambda _: day - 0.01)
        self.home.days_later = day - AGO
        self.home.run_pass()
        junk = self.uids("Junk").keys() & set(numbers)
        ham = {number for number in numbers if self.mail[number][0] == "ham"}
        self.move(set(numbers) - ham - junk, "INBOX", "Junk")
        self.move(ham & junk, "Junk", "INBOX")
        if unread := [uid for number, uid in self.uids("INBOX").items() if number in ham]:
            self.client.add_flags(unread, [SEEN])
        if self.shape == "gmail":
            self.move(set(numbers) - ham | junk, ALL_MAIL)
            self.move(ham - junk, "INBOX")
        for shelf, some in self.shelved(ham & junk if self.shape == "gmail" else ham).items():
            self.move(set(some), "INBOX", shelf)
        self.home.days_later = day + 0.5 - AGO
        self.home.run_pass()
        return Counter((self.mail[number][0], number in junk) for number in passed)


def month(server, shape, mail, weeks):
    past, backlog = len(mail) * 40 // 100, len(mail) * 65 // 100
    dice, each = random.Random(0), (len(mail) - backlog) // 28
    with tempfile.TemporaryDirectory() as folder, closing(Home(server, Path(folder))) as home:
        home.journalled = False  # it changes no verdict, and would double the time
        account = Account(home, shape, mail)
        account.furnish(range(past))
        yield PERIODS[0], account.play(0, range(past, backlog), dice)
        for day in range(7 * weeks):
            first = backlog + day * each
            yield PERIODS[1 + day // 7], account.play(day + 1, range(first, first + each), dice)


def table(counts, weeks):
    print(f"| Account | {' | '.join(PERIODS[: weeks + 1])} |\n|---|{'---|' * (weeks + 1)}")
    for shape, periods in counts.items():
        cells = []
        for fates in periods.values():
            spam, ham = (fates[label, True] + fates[label, False] for label in ("spam", "ham"))
            lost = fates["ham", True]
            cells.append(f"{fates['spam', True] / max(spam, 1):.1%}, {lost}/{ham} ({lost / max(ham, 1):.2%})")
        print(f"| {SHAPES[shape]} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--weeks", type=int, choices=range(5), default=4)
    parser.add_argument("--accounts", nargs="+", choices=SHAPES, default=list(SHAPES))
    given = parser.parse_args()
    pooled = defaultdict(lambda: defaultdict(Counter))
    with Dovecot() as server:
        for corpus in given.corpora:
            mail = [(label, as_sent(path)) for label, path in read_index(str(corpus / "index"))]
            mail = [(label, raw) for label, raw in mail if re.search(rb"\S", raw)]
            counts = defaultdict(lambda: defaultdict(Counter))
            for shape in given.accounts:
                for period, outcomes in month(server, shape, mail, given.weeks):
                    counts[shape][period] += outcomes
                    pooled[shape][period] += outcomes
            print(f"\n{corpus.name}: spam caught, ham lost\n")
            table(counts, given.weeks)
    if len(given.corpora) > 1:
        print("\nPooled: spam caught, ham lost\n")
        table(pooled, given.weeks)


if __name__ == "__main__":
    main()
