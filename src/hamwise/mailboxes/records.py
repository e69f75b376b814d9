"""What the mailbox readers hand back."""

from typing import NamedTuple

from hamwise.results import Label


class Stored(NamedTuple):
    """A message and where it is: a path, with `:N` added if the file holds several."""

    source: str
    raw: bytes


class Unreadable(NamedTuple):
    """A file that gave no mail, or not all of it. The reason names the cause and the cure."""

    source: str
    reason: str


class Found(NamedTuple):
    """A message with the label its folder implies. A folder that was left out has neither label nor message."""

    folder: str
    label: Label | None
    message: Stored | Unreadable | None
    is_guess: bool = False  # it is in the inbox, and nothing shows that anybody has read it
