"""Twenty answers to Teach's questions, against twenty on random messages. docs/figures/review.md has the figures."""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from corpus import read_corpus

from hamwise import Filter
from hamwise.evaluation.measures import roc_error
from hamwise.filter import Digest
from hamwise.results import Label
from hamwise.review.active_learning import Questions, clear_cases
from hamwise.review.teach import GOAL
from hamwise.util.paths import MEMORY

Mail = list[tuple[Digest, Label]]

WINDOW = 500  # messages in the unsorted mailbox; as many later ones are the exam
WINDOWS = 5
DRAWS = 5  # of random answers in each
THIN = 0.05  # spam for each ham, as behind a provider's filter
WAYS = ("random", "Teach", "Teach and clear cases")


def taught(mailbox: Mail, dice: random.Random) -> Iterator[tuple[str, Filter]]:
    """Filters for each of WAYS in turn. Nobody unticks a wrong clear case."""
    for _ in range(DRAWS):
        by_chance = Filter(MEMORY)
        for digest, label in dice.sample(mailbox, GOAL):
            by_chance.learn(digest, label)
        yield WAYS[0], by_chance
    asking = Filter(MEMORY)
    questions, labels = Questions(dict(enumerate(digest for digest, _ in mailbox))), {}
    for answers in range(GOAL + 1):
        results = {number: asking.classify(digest) for number, digest in questions.pool.items()}
        if answers < GOAL:
            number = questions.next(labels, results)
            labels[number] = mailbox[number][1]
            asking.learn(*mailbox[number])
    yield WAYS[1], asking
    spam, ham = clear_cases(labels, results)
    asking.learn_many([(mailbox[n][0], "ham") for n in ham] + [(mailbox[n][0], "spam") for n in spam])
    yield WAYS[2], asking


def examine(spam_filter: Filter, exam: Mail) -> tuple[float, float, float]:
    spam, ham = (
        [spam_filter.classify(message) for message, label in exam if label == side] for side in ("spam", "ham")
    )
    caught, lost = (100 * mean(result.verdict == "spam" for result in side) for side in (spam, ham))
    return roc_error([result.score for result in spam], [result.score for result in ham]), caught, lost


def trials(mail: Mail, *, thin: bool) -> Iterator[tuple[str, tuple[float, float, float]]]:
    for window in range(WINDOWS):
        start, dice = window * (len(mail) - 2 * WINDOW) // (WINDOWS - 1), random.Random(window)
        mailbox, exam = mail[start : start + WINDOW], mail[start + WINDOW : start + 2 * WINDOW]
        spam = [place for place, (_, label) in enumerate(mailbox) if label == "spam"]
        if len(spam) < 5 or len({label for _, label in exam}) < 2:
            continue
        dropped = set(dice.sample(spam, max(len(spam) - int(THIN * (WINDOW - len(spam))), 0) if thin else 0))
        mailbox = [message for place, message in enumerate(mailbox) if place not in dropped]
        for way, spam_filter in taught(mailbox, dice):
            yield way, examine(spam_filter, exam)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="folders with an index")
    reader, rows = Filter(MEMORY), defaultdict(lambda: defaultdict(list))
    for folder in parser.parse_args().corpora:
        mail = [(reader.digest(letter.raw), letter.label) for letter in read_corpus(folder.resolve())]
        for thin in (False, True):
            for way, figures in trials(mail, thin=thin):
                rows[thin, 0, folder.name][way].append(figures)
                rows[thin, 1, "all"][way].append(figures)
    print("Each cell: (1-ROCA)%, % of spam caught, % of ham lost\n")
    print("| Mailbox |", " | ".join(WAYS), "|\n|---|---|---|---|")
    for (thin, _, name), ways in sorted(rows.items()):
        cells = ("{:.1f}, {:.0f}, {:.2f}".format(*map(mean, zip(*ways[way], strict=True))) for way in WAYS)
        print(f"| {name}{', thinned' * thin} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
