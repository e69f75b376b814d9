"""hamwise and its peers behind one interface."""

import email
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from corpus import Letter, of_class, program
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB

from hamwise import Filter
from hamwise.reading.message import Mail
from hamwise.reading.tokens import Reading

_read_once = cache(Reading)


class _RememberingFilter(Filter):
    """The trials read the same messages over and over."""

    def _read(self, message: Mail) -> Reading:
        return _read_once(message)


class Hamwise:
    def __init__(self, **options: Any) -> None:
        self.filter: Filter = _RememberingFilter(":memory:", **options)

    def learn(self, letters: Sequence[Letter]) -> None:
        self.filter.learn_many((letter.raw, letter.label) for letter in letters)

    def score(self, letters: Sequence[Letter]) -> list[float]:
        return [self.filter.classify(letter.raw).score for letter in letters]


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
