"""Files that a mail client shows or opens with one click. A reader is imported only when its kind of file appears.

Each module's `read` takes a file's bytes and its charset label, and yields findings. Whatever it raises means that the
rest of the file is damaged.
"""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    kind: Literal["text", "html", "link", "file", "mail", "sign", "fault"]
    text: str  # of a file, its name; of a fault, a word such as "encrypted"
    data: bytes = b""  # of a file, or of mail
    size: int = 0  # of a file that is not all in `data`


UNREADABLE = Finding("fault", "unreadable on this system")
