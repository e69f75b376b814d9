"""What the record of senders changes in the verdicts, and what it costs.

    python benchmarks/senders.py [CORPUS...]

CORPUS is a folder with an `index` as `hamwise evaluate` reads it. It is taught a fifth at a time, and each fifth but
the first is judged beforehand, with the rules and without. Last, look-ups are timed among 100 and 100,000 senders.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from hamwise import Filter
from hamwise.evaluation.corpus import read_index
from hamwise.filter import engine_of

PARTS, LOOK_UPS = 5, 2000


def verdicts(corpus: str) -> None:
    mail = [(Path(path).read_bytes(), label) for label, path in read_index(f"{corpus}/index")]
    mine, size = Filter(":memory:"), len(mail) // PARTS + 1
    tallies, seconds = [Counter[tuple[str, str]](), Counter[tuple[str, str]]()], [0.0, 0.0]
    for start in range(size, len(mail), size):
        mine.learn_many(mail[start - size : start])
        engine = engine_of(mine)
        ruled = engine.classifier(None)
        ruled = ruled._replace(senders=ruled.senders and ruled.senders.snapshot())
        for side, classifier in enumerate((ruled._replace(senders=None), ruled)):
            began = time.process_time()
            for raw, label in mail[start : start + size]:
                tallies[side][label, classifier.classify(engine.read(raw)).verdict] += 1
            seconds[side] += time.process_time() - began
    for name, tally, taken in zip(("without", "with"), tallies, seconds, strict=True):
        counts = "; ".join(f"{label} as {verdict} {count}" for (label, verdict), count in sorted(tally.items()))
        print(f"{Path(corpus).name}, {name}: {counts}; {taken / tally.total() * 1e6:.0f} µs a message")


def header(number: int) -> bytes:
    name = str(number).translate(str.maketrans("0123456789", "abcdefghjk")).encode()
    return b"Authentication-Results: mx.test; dmarc=pass\nFrom: Shop %b <orders@shop%b.test>\n\n" % (name, name)


def look_ups(senders: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Filter(f"{folder}/model.db") as mine:
        mine.learn_many((header(number), "ham") for number in range(senders))
        probes = [header(number % 100 + 10**7 * (number % 2)) for number in range(LOOK_UPS)]  # half are strangers
        for name, known in (("on SQLite", mine.senders), ("in memory", mine.senders.snapshot())):
            began = time.process_time()
            assert sum(map(known.knows, probes)) == LOOK_UPS // 2
            print(f"{senders:,} senders, {name}: {(time.process_time() - began) / LOOK_UPS * 1e6:.0f} µs a look-up")


if __name__ == "__main__":
    for one in sys.argv[1:]:
        verdicts(one)
    for count in (100, 100_000):
        look_ups(count)
