"""hamwise and its peers behind one interface."""

import email
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from corpus import Letter, of_class, program
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB

from hamwise import Filter
from hamwise.classifiers.spam import training
from hamwise.classifiers.spam.model import Model, Schedule
from hamwise.classifiers.spam.scoring import Scorer

_digest = cache(Filter(":memory:").digest)  # the trials meet the same messages over and over


class Hamwise:
    def __init__(self, **options: Any) -> None:
        self.filter = Filter(":memory:", **options)

    def learn(self, letters: Sequence[Letter]) -> None:
        self.filter.learn_many((_digest(letter.raw), letter.label) for letter in letters)

    def score(self, letters: Sequence[Letter]) -> list[float]:
        return [self.filter.classify(_digest(letter.raw)).score for letter in letters]


class _Lesson(NamedTuple):
    tokens: bytes
    spam: bool
    arrived: float
    sender: bytes
    is_correction: bool = False
    least_weight: int = 0


class BareLearner:
    """hamwise with no store, and so quicker, for trials that are run many times. A message keeps its first label."""

    def __init__(self) -> None:
        self._lessons: dict[bytes, _Lesson] = {}
        self._model, self._schedule = Model(), Schedule()

    def learn(self, letters: Sequence[Letter]) -> None:
        batch = []
        for letter in letters:
            if (digest := _digest(letter.raw)).key not in self._lessons:
                batch.append(_Lesson(digest.tokens, letter.label == "spam", digest.arrived, digest.sender))
                self._lessons[digest.key] = batch[-1]
        self._schedule = self._schedule.after([lesson.spam for lesson in batch])
        if self._schedule.is_due:
            self._schedule = self._schedule._replace(fitted=self._schedule.taught)
            self._model, _ = training.fit(list(self._lessons.values()))
            return
        for lesson, weight in zip(batch, training.weigh_batch(self._model, batch), strict=True):
            self._model.add(lesson.tokens, lesson.spam, 1, weight)

    def score(self, letters: Sequence[Letter]) -> list[float]:
        scorer = Scorer(self._model)
        return [scorer.log_odds(_digest(letter.raw).tokens) if all(scorer.lessons) else 0.0 for letter in letters]


class Bogofilter:
    """With its defaults, trained on everything."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory()

    def learn(self, letters: Sequence[Letter]) -> None:
        self._run("-n", of_class(letters, "ham"))
        self._run("-s", of_class(letters, "spam"))

    def score(self, letters: Sequence[Letter]) -> list[float]:
        # It reports each "From " line of a file as another message; the first report counts.
        reports = dict(line.rsplit(maxsplit=1) for line in reversed(self._run("-TT", letters).splitlines()))
        return [float(reports.get(str(letter.path), 0.52)) for letter in letters]

    def _run(self, flag: str, letters: Sequence[Letter]) -> str:
        command = [program("bogofilter"), "-C", "--db-transaction=no", "-d", self._folder.name, "-b", flag]
        paths = "".join(f"{letter.path}\n" for letter in letters)
        return subprocess.run(command, input=paths, capture_output=True, text=True).stdout if paths else ""


class ScikitLearn:
    """The usual recipe: the email module, hashed word counts, and MultinomialNB with its defaults."""

    def __init__(self) -> None:
        self._vectorizer = HashingVectorizer(n_features=1 << 16, alternate_sign=False, norm=None)
        self._model = MultinomialNB()

    def learn(self, letters: Sequence[Letter]) -> None:
        with np.errstate(divide="ignore"):
            self._model.partial_fit(self._rows(letters), [one.label for one in letters], classes=["ham", "spam"])

    def score(self, letters: Sequence[Letter]) -> list[float]:
        if not hasattr(self._model, "class_count_") or not self._model.class_count_.all():
            return [0.0] * len(letters)
        return [float(spam - ham) for ham, spam in self._model.predict_joint_log_proba(self._rows(letters))]

    def _rows(self, letters: Sequence[Letter]) -> Any:
        return self._vectorizer.transform(_text_of(letter.raw) for letter in letters)


def _text_of(raw: bytes) -> str:
    message = email.message_from_bytes(raw)
    bodies = (part.get_payload(decode=True) for part in message.walk() if part.get_content_maintype() == "text")
    return " ".join([str(message["subject"]), *(body.decode("latin-1") for body in bodies if isinstance(body, bytes))])
