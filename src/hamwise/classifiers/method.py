"""The methods of scoring. The default learner and the classic methods all sit behind the two protocols here."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hamwise.models.user_model import UserModel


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


class Method(Protocol):
    @property
    def needs_lessons(self) -> bool: ...

    def cutoffs(self, spam: float | None, ham: float | None) -> tuple[float | None, float | None]:
        """The cut-offs to use, from those that the user gave. None is the filter's default."""

    def judge(self, user_models: Sequence[UserModel], tokens: bytes | None) -> Judge:
        """`user_models` has the shared one first. Given `tokens`, the judge need only know those."""
