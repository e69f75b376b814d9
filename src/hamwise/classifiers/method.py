"""The methods of scoring. The default learner and the classic methods all sit behind the interfaces here."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hamwise.classifiers.spam.model import Model

Addition = tuple[bytes, bool]  # a lesson's tokens, and whether it is spam


class LiveModel(Protocol):
    """A model that follows one user's lessons."""

    def current(self, tokens: bytes | None = None) -> Model:
        """With at least the counts of `tokens`; with all counts if none are given."""

    def added_since(self, model: Model, changes: int) -> Sequence[Addition]:
        """The lessons that `model` has gained since its table had this many changes. Empty if they are not at hand."""


class Breakdown(NamedTuple):
    """The baseline and the parts add up to the score."""

    baseline: float
    parts: Sequence[float]  # one for each token
    notes: Sequence[str] = ()


class Judge(Protocol):
    """A method on the models as they are now."""

    @property
    def lessons(self) -> Sequence[int]:
        """Of ham and of spam."""

    def counts(self, tokens: bytes) -> Sequence[tuple[int, int]]:
        """For each token, the ham and the spam lessons that have it."""

    def score(self, tokens: bytes) -> tuple[float, str]:
        """The log-odds of spam, and any caveat that the user should hear."""

    def break_down(self, tokens: bytes) -> Breakdown: ...


class Method:
    needs_lessons = True

    def cutoffs(self, spam: float | None, ham: float | None) -> tuple[float | None, float | None]:
        """The cut-offs to use, from those that the user gave. None is the filter's default."""
        return spam, ham

    def judge(self, models: Sequence[LiveModel], tokens: bytes | None) -> Judge:
        """`models` has the shared one first. Given `tokens`, the judge need only know those."""
        raise NotImplementedError
