"""What the record of senders changes in the verdicts, and what it costs.

    python benchmarks/senders.py [CORPUS...]

CORPUS is a folder with an `index` as `hamwise evaluate` reads it. It is taught a fifth at a time, and each fifth but
the first is judged beforehand, with the rules and without. Last, look-ups are timed among 100 and 100,000 senders.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

from more_itertools import chunked

from hamwise import Filter
from hamwise.evaluation.corpus import read_index
from hamwise.filter import engine_of

PARTS, CHUNK, LOOK_UPS, ROUNDS = 5, 50, 200, 15


def verdicts(corpus: str) -> None:
    mail = [(Path(path).read_bytes(), label) for label, path in read_index(f"{corpus}/index")]
    mine, size = Filter(":memory:"), len(mail) // PARTS + 1
    tallies, seconds = [Counter[tuple[str, str]](), Counter[tuple[str, str]]()], [0.0, 0.0]
    for start in range(size, len(mail), size):
        mine.learn_many(mail[start - size : start])
        engine = engine_of(mine)
        unruled, ruled = engine.classifier(None), engine.classifier(None)
        unruled.senders, ruled.senders = None, ruled.senders and ruled.senders.snapshot()
        for chunk in chunked(mail[start : start + size], CHUNK):  # as a batch is judged
            began = time.process_time()
            samples = [(engine.read(raw), label) for raw, label in chunk]
            reading = time.process_time() - began
            for side, classifier in enumerate((unruled, ruled)):
                began = time.process_time()
                tallies[side].update((label, classifier.classify(sample).verdict) for sample, label in samples)
                seconds[side] += reading + time.process_time() - began
    for name, tally, taken in zip(("without", "with"), tallies, seconds, strict=True):
        counts = "; ".join(f"{label} as {verdict} {count}" for (label, verdict), count in sorted(tally.items()))
        print(f"{Path(corpus).name}, {name}: {counts}; {taken / tally.total() * 1e6:.0f} µs a message")


def header(number: int) -> bytes:
    name = bytes(random.Random(number).choices(b"abcdefghijklmnopqrstuvwxyz", k=10))
    return b"Authentication-Results: mx.test; dmarc=pass\nFrom: %b <orders@%b.test>\n\n" % (name, name)


def look_ups(folder: str) -> None:
    """The sizes take turns, as the machine's speed varies."""
    books = {}
    for count in (100, 100_000):
        mine = Filter(f"{folder}/{count}.db")
        mine.learn_many((header(number), "ham") for number in range(count))
        books |= {(count, "on SQLite"): mine.senders, (count, "in memory"): mine.senders.snapshot()}
    probes = [header(number % 100 + 10**7 * (number % 2)) for number in range(LOOK_UPS)]  # half are strangers
    times: dict[tuple[int, str], list[float]] = {name: [] for name in books}
    for _ in range(ROUNDS):
        for name, senders in books.items():
            began = time.process_time()
            assert sum(map(senders.knows, probes)) == LOOK_UPS // 2
            times[name].append((time.process_time() - began) / LOOK_UPS)
    for (count, where), taken in times.items():
        print(f"{count:,} senders, {where}: {median(taken) * 1e6:.0f} µs a look-up")


if __name__ == "__main__":
    for one in sys.argv[1:]:
        verdicts(one)
    with tempfile.TemporaryDirectory() as scratch:
        look_ups(scratch)
