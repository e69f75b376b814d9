"""What the mailbox readers hand back."""

from typing import Literal, NamedTuple

Label = Literal["spam", "ham"]

# Above what the large providers accept (about 50 MB encoded). A longer message is kept to this length plus one byte,
# so that whoever reads it next can tell that it was cut.
MAX_MESSAGE_BYTES = 64 << 20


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
