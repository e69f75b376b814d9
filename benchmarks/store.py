"""What a store takes on disk, and what changing a lesson costs as a whole process."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from corpus import Letter, of_class, program
from speed import multiplied

from hamwise import Filter

ROUNDS = 15


def costs(mail: Sequence[Letter]) -> None:
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model")
            with Filter(model) as spam_filter:
                classes = ((label, multiplied(of_class(mail, label), copies)) for label in ("ham", "spam"))
                taught = spam_filter.learn_many(((raw, label) for label, raws in classes for raw in raws), cores=2).new
            print(f"{taught:,} lessons: {model.stat().st_size / 1e6:.1f} MB")
            _changes(model, [letter.raw for letter in of_class(mail, "ham")[:ROUNDS]])


def _changes(model: Path, ham: Sequence[bytes]) -> None:
    def timed(raw: bytes, *arguments: str) -> float:
        start = time.perf_counter()
        subprocess.run([program("hamwise"), *arguments, "-", "--db", model], input=raw, capture_output=True, check=True)
        return time.perf_counter() - start

    rounds = [(timed(raw + b"\nnew\n", "train", "--ham"), timed(raw, "train", "--spam")) for raw in ham]
    new, relabelled = map(statistics.median, zip(*rounds, strict=True))
    forgotten = statistics.median(timed(raw, "forget") for raw in ham[:3])
    print(f"  a new lesson {1000 * new:.0f} ms, a relabelling {1000 * relabelled:.0f} ms", end=" ")
    print(f"({relabelled / new:.2f} times), forgetting {forgotten:.2f} s")
