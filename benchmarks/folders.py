"""Measure sorting into folders, beside scikit-learn. docs/figures/folders.md has the method and figures."""

import argparse
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from binascii import crc32
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import ComplementNB
from sklearn.svm import LinearSVC

from hamwise import Filter
from hamwise.mailboxes import Stored
from hamwise.mailboxes.filed import discover_filed
from hamwise.message.mime.header import shown

Tree = dict[str, list[bytes]]
Answers = list[tuple[str, float]]  # a folder, and the confidence in it

HAMWISE = Path(sys.executable).with_name("hamwise")


def read_tree(path: Path) -> Tree:
    tree: Tree = defaultdict(list)
    for folder, label, message, _ in discover_filed(str(path)):
        if folder and label == "ham" and isinstance(message, Stored):
            tree[folder].append(message.raw)
    return tree


def thread_of(raw: bytes) -> int:
    return crc32(re.sub(r"^(re: *)+", "", shown(raw, b"subject").lower())[:20].encode())


def split(tree: Tree, tenth: Callable[[bytes, float], float]) -> tuple[Tree, Tree]:
    """Six tenths are learned and three are filed. In time, the tenth between keeps most threads from spanning both."""
    places = {
        name: [(tenth(raw, rank / len(mail)), raw) for rank, raw in enumerate(mail)] for name, mail in tree.items()
    }
    return (
        {name: [raw for place, raw in mail if place < 6] for name, mail in places.items()},
        {name: [raw for place, raw in mail if place >= 7] for name, mail in places.items()},
    )


def subdivided(tree: Tree) -> Tree:
    """Ten folders of each: two of three messages, and the rest by thread."""
    parts: Tree = defaultdict(list)
    for name, mail in tree.items():
        for rank, raw in enumerate(mail):
            parts[f"{name} {rank // 3 if rank < 6 else 2 + thread_of(raw) % 8}"].append(raw)
    return parts


def by_hamwise(lessons: Tree, exam: Sequence[bytes]) -> Answers:
    with Filter(":memory:") as spam_filter:
        spam_filter.learn_many((raw, "ham", "", name) for name, mail in lessons.items() for raw in mail)
        return [filing[:2] for _, _, filing in spam_filter.sort_many(enumerate(exam))]


def by_scikit_learn(lessons: Tree, exam: Sequence[bytes]) -> dict[str, Answers]:
    """On tf-idf of the whole message. The confidence is the lead over the second folder."""
    vectorizer, answers = TfidfVectorizer(sublinear_tf=True, encoding="latin-1"), {}
    rows = vectorizer.fit_transform(raw for mail in lessons.values() for raw in mail)
    labels, questions = [name for name, mail in lessons.items() for _ in mail], vectorizer.transform(exam)
    for model in (ComplementNB(alpha=0.3), LinearSVC(random_state=0)):
        model.fit(rows, labels)
        scores = getattr(model, "decision_function", None) or model.predict_log_proba
        leads = np.diff(np.sort(np.column_stack([-one, one]) if (one := scores(questions)).ndim == 1 else one))[:, -1]
        answers[type(model).__name__] = list(zip(model.predict(questions), leads, strict=True))
    return answers


def accuracy(title: str, lessons: Tree, later: Tree) -> None:
    exam = [raw for mail in later.values() for raw in mail]
    truth = [name for name, mail in later.items() for _ in mail]
    print(f"\n{title}: {sum(map(len, lessons.values()))} learned, {len(exam)} filed, {len(lessons)} folders")
    print(f"{'':14}{'right':>8}{'filed at 97% right':>20}{'given 0.95':>12}{'right of those':>16}{'mean given':>12}")
    for name, answers in {"hamwise": by_hamwise(lessons, exam), **by_scikit_learn(lessons, exam)}.items():
        right = np.array([folder == true for (folder, _), true in zip(answers, truth, strict=True)])
        confidence = np.array([confidence for _, confidence in answers])
        filed = np.arange(1, len(exam) + 1)
        most = filed[np.cumsum(right[np.argsort(-confidence)]) >= 0.97 * filed].max(initial=0) / len(exam)
        line = f"{name:14}{right.mean():8.1%}{most:20.1%}"
        if name == "hamwise":
            sure = confidence >= 0.95
            line += f"{sure.mean():12.1%}{right[sure].sum() / max(sure.sum(), 1):16.1%}{confidence.mean():12.1%}"
        print(line)


def seconds(*arguments: object, stdin: bytes = b"") -> tuple[float, float]:
    """Of processor time, workers included, and by the clock."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([HAMWISE, *map(str, arguments)], input=stdin, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - start


def costs(tree: Tree, runs: int) -> None:
    """The same messages as two classes, as they are, and in ten times as many folders. The runs take turns."""
    names = list(tree)
    halves = {half: [raw for name in names[at::2] for raw in tree[name]] for at, half in enumerate(("ham", "spam"))}
    times: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary:
        root, sortings = Path(temporary), {f"{len(one)} folders": one for one in (tree, subdivided(tree))}
        for title, folders in {"two classes": halves, **sortings}.items():
            for name, mail in folders.items():
                (root / title / name).mkdir(parents=True)
                for number, raw in enumerate(mail):
                    (root / title / name / f"{number}.eml").write_bytes(raw)
        teaching = {"two classes": ["--ham", root / "two classes/ham", "--spam", root / "two classes/spam"]}
        teaching |= {title: ["--folders", root / title] for title in sortings}
        for run in range(runs):
            for title, arguments in teaching.items():
                db = root / f"{title}{run}.db"
                times[title, "train"].append(seconds("train", "--db", db, *arguments))
                times[title, "classify"].append(seconds("classify", "--json", "--db", db, root / "two classes"))
                times[title, "filter one"] += [seconds("filter", "--db", db, stdin=raw) for raw in halves["ham"][:5]]
    print(f"\n{'':26}{'CPU seconds':>12}{'ratio':>7}{'clock':>9}{'ratio':>7}")
    medians = {key: list(map(statistics.median, zip(*taken, strict=True))) for key, taken in times.items()}
    for (title, job), (processor, clock) in medians.items():
        base = medians["two classes", job]
        print(f"{title:14}{job:12}{processor:12.3f}{processor / base[0]:7.2f}{clock:9.3f}{clock / base[1]:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="subfolders of mail, whose files are numbered in the order of time")
    parser.add_argument("--later", type=Path, help="a tree of later mail to file, in place of parts of the first")
    parser.add_argument("--only", choices=["accuracy", "costs"])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    tree = read_tree(options.tree)
    if options.only != "costs" and options.later:
        accuracy("Later mail", tree, read_tree(options.later))
    elif options.only != "costs":
        lessons, later = split(tree, lambda _, share: 10 * share)
        accuracy("Split in time", lessons, later)
        accuracy("Split by thread", *split(tree, lambda raw, _: thread_of(raw) % 10))
        shares = {name: rank**-1.5 for rank, name in enumerate(sorted(tree, key=lambda name: crc32(name.encode())), 1)}
        uneven = (
            {name: mail[-max(round(shares[name] * len(mail)), 3) :] for name, mail in part.items()}
            for part in (lessons, later)
        )
        accuracy("Uneven sizes, split in time", *uneven)
    if options.only != "accuracy":
        costs(tree, options.runs)


if __name__ == "__main__":
    main()
