"""A labelled corpus, and the conditions under which filters are compared on it."""

import random
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from hamwise.evaluation.corpus import read_index
from hamwise.evaluation.measures import roc_error
from hamwise.results import Label

NEWEST = {"thin15": (1000, 15), "thin50": (1000, 50), "narrow": (100, 500)}  # lessons of ham and of spam
CONDITIONS = ("online", "folders", "noisy", "few", *NEWEST)
FEW = 20


class Letter(NamedTuple):
    label: Label
    path: Path
    raw: bytes


Scores: TypeAlias = list[tuple[Label, float]]


class Learner(Protocol):
    def learn(self, letters: Sequence[Letter]) -> None: ...
    def score(self, letters: Sequence[Letter]) -> list[float]: ...


def read_corpus(folder: Path) -> list[Letter]:
    """A corpus is a folder with an `index` of lines such as `spam data/NAME`."""
    return [Letter(label, Path(path), Path(path).read_bytes()) for label, path in read_index(str(folder / "index"))]


def of_class(letters: Iterable[Letter], label: Label) -> list[Letter]:
    return [letter for letter in letters if letter.label == label]


def halves(mail: Sequence[Letter]) -> tuple[list[Letter], list[Letter]]:
    return list(mail[: len(mail) // 2]), list(mail[len(mail) // 2 :])


def newest(letters: Sequence[Letter], ham: int, spam: int) -> list[Letter]:
    return of_class(letters, "ham")[-ham:] + of_class(letters, "spam")[-spam:]


def trial(make: Callable[[], Learner], mail: Sequence[Letter], condition: str) -> Scores:
    """Online, each message is scored and then learned. Otherwise the second half is scored after learning the first:
    all of it, with 3% of its labels wrong, only 20 messages of each class, or only the newest of each."""
    learner = make()
    if condition == "online":
        scored = []
        for letter in mail:
            scored.append((letter.label, learner.score([letter])[0]))
            learner.learn([letter])
        return scored
    lessons, exam = halves(mail)
    if condition == "noisy":
        dice = random.Random(0)
        for place in [place for place in range(len(lessons)) if dice.random() < 0.03]:
            lessons[place] = lessons[place]._replace(label="ham" if lessons[place].label == "spam" else "spam")
    elif condition == "few":
        lessons = of_class(lessons, "ham")[:FEW] + of_class(lessons, "spam")[:FEW]
    elif condition in NEWEST:
        lessons = newest(lessons, *NEWEST[condition])
    learner.learn(lessons)
    return examine(learner, exam)


def examine(learner: Learner, exam: Sequence[Letter]) -> Scores:
    return list(zip((letter.label for letter in exam), learner.score(exam), strict=True))


def error_of(scored: Sequence[tuple[Label, float]]) -> float:
    spam, ham = ([score for label, score in scored if label == wanted] for wanted in ("spam", "ham"))
    return roc_error(spam, ham)


def write_mbox(path: Path, messages: Iterable[bytes]) -> Path:
    with path.open("wb") as mbox:
        for raw in messages:
            quoted = re.sub(rb"(?m)^(?=>*From )", b">", re.sub(rb"\AFrom .*\n", b"", raw))
            mbox.write(b"From sender@example.org Mon Mar  2 09:00:00 2026\n%s\n\n" % quoted.rstrip(b"\n"))
    return path


def program(name: str) -> str:
    found = shutil.which(name, path=str(Path(sys.executable).parent)) or shutil.which(name)
    return found or shutil.which(name, path="/usr/sbin") or sys.exit(f"this benchmark needs {name}; install it")
