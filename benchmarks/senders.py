"""What knowing thousands of senders adds to the CPU time of judging a message.

    python benchmarks/senders.py CORPUS

CORPUS is a folder with an `index` as `hamwise evaluate` reads it. The senders of the ham that is learned stand in for
the user's correspondents, beside 5,000 who never write.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from hamwise import Filter
from hamwise.evaluation.corpus import read_index
from hamwise.message.mime.header import shown

MESSAGES, ROUNDS = 800, 9


def main(corpus: str) -> None:
    mail = [(Path(path).read_bytes(), label) for label, path in read_index(f"{corpus}/index")[: 2 * MESSAGES]]
    learned, new = mail[: len(mail) // 2], [message for message, _ in mail[len(mail) // 2 :]]
    with tempfile.TemporaryDirectory() as folder, Filter(f"{folder}/a") as plain, Filter(f"{folder}/b") as knowing:
        knowing.senders.wrote_to(shown(message, b"from") for message, label in learned if label == "ham")
        knowing.senders.wrote_to(f"person{number}@host{number}.example" for number in range(5000))
        times: dict[Filter, list[float]] = {plain: [], knowing: []}
        for spam_filter in times:
            spam_filter.learn_many(learned)
        for _ in range(ROUNDS):
            for spam_filter, taken in times.items():
                began = time.process_time()
                list(spam_filter.classify_many(enumerate(new)))
                taken.append((time.process_time() - began) / len(new))
        without, with_senders = map(median, times.values())
        print(f"{sum(map(knowing.senders.knows, new))} of {len(new)} messages are from known senders")
        print(f"{without * 1e6:.0f} µs a message without, {with_senders * 1e6:.0f} with: {with_senders / without:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
