"""What the library answers about a message."""

from typing import Final, Literal, NamedTuple, TypeAlias

Label: TypeAlias = Literal["spam", "ham"]
Verdict: TypeAlias = Literal["spam", "ham", "unsure"]
Outcome: TypeAlias = Literal["new", "known", "relabelled", "corrected"]
Rule: TypeAlias = Literal[
    "trusted", "correspondent", "known", "answer", "blocked", "forged", "borrowed", "unverified", "gtube"
]

VOUCHING: Final = ("trusted", "correspondent", "known", "answer")  # the rules under which mail is ham
FAKE: Final = ("forged", "borrowed")  # those under which it is not from whom it seems, and is never ham

INBOX: Final = "INBOX"  # the folder of mail that is to stay where it arrives


class Result(NamedTuple):
    verdict: Verdict
    probability: float  # of spam
    score: float  # the same as log-odds; always finite
    reason: str = ""  # why a rule decided, why the model could not judge, or that a method met 0 against 0
    rule: Rule | None = None  # that decided, or had a say; such a verdict must not be fed back as a lesson


class Clue(NamedTuple):
    token: str
    spam: int  # lessons that have the token
    ham: int
    contribution: float


class Explanation(NamedTuple):
    """The baseline and the clues' contributions add up to the result's score."""

    result: Result
    baseline: float
    clues: list[Clue]  # strongest first
    notes: list[str]  # limits that the message went past, and how to read a classic method's figures


class Filing(NamedTuple):
    folder: str  # the likeliest
    probability: float  # that it is the right one
    sure: bool  # enough to act on

    @property
    def destination(self) -> str | None:
        """Where to move the message, unless it is spam."""
        return self.folder if self.sure and self.folder != INBOX else None


class FolderClue(NamedTuple):
    token: str
    lessons: int  # of the folder that have the token
    rival_lessons: int
    contribution: float


class FolderExplanation(NamedTuple):
    """The clues' contributions add up to the lead of the message's folder over its rival, the next likeliest."""

    filing: Filing
    ranking: list[tuple[str, float]]  # every folder with its probability, likeliest first
    rival: str | None
    lead: float
    clues: list[FolderClue]  # strongest first


Stretch: TypeAlias = tuple[str, float]  # text, and the evidence that lies on it


class Passage(NamedTuple):
    name: str  # of the header field; empty for the body
    stretches: list[Stretch]
