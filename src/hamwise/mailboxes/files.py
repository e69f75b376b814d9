"""Read the messages in one file, whether it is a message, an Apple .emlx or an mbox."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import chain, islice

from hamwise.mailboxes.contents import Contents, explain
from hamwise.mailboxes.envelopes import LONGEST_MATCH, envelope_length, separator_pattern, starts_like_mail
from hamwise.mailboxes.mbox import BLOCK_BYTES, Splitter
from hamwise.mailboxes.records import Stored, Unreadable
from hamwise.mailboxes.status import is_deleted, is_folder_data
from hamwise.message.limits import MESSAGE_BYTES

STANDARD_INPUT = "-"
MESSAGE_SUFFIXES = (".eml", ".emlx", ".txt")
MBOX_SUFFIXES = (".mbox", ".mbx")
_BUFFER_BYTES = 8192  # naming a size saves open() a system call for each file

Wanted = Callable[[bytes], bool]


def read_file(path: str, *, wanted: Wanted | None = None, split: bool = True) -> Iterator[Stored | Unreadable]:
    """The messages in a file, then its fault if it has one. `wanted` chooses among the messages of an mbox."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb", _BUFFER_BYTES) as stream:
            contents = Contents(stream)
            yield from _messages(path, contents, wanted) if split else _whole(path, contents, _read_whole(contents))
    except OSError as error:
        yield Unreadable(path, explain(error))
    else:
        if contents.fault:
            yield Unreadable(path, contents.fault)


def is_maildir_part(folder: str) -> bool:
    """Whether `folder` is a Maildir's cur or new. "new" is an everyday name, so it needs company."""
    name = os.path.basename(folder)
    if name in ("", ".", ".."):
        name = os.path.basename(os.path.abspath(folder))
    return name == "cur" or (name == "new" and any(os.path.isdir(f"{folder or '.'}/../{n}") for n in ("cur", "tmp")))


def _messages(path: str, contents: Contents, wanted: Wanted | None) -> Iterator[Stored]:
    folder, name = os.path.split(path)
    name = name.lower().removesuffix(".gz")
    if is_maildir_part(folder):
        return _whole(path, contents, _read_whole(contents))
    if not contents.head.strip() and not name.endswith(MESSAGE_SUFFIXES):
        return _from_mbox(path, _after_blank_space(contents.blocks), contents, wanted)
    needed = _separators_needed(path, name, contents.head)
    if needed == 0:
        return _from_mbox(path, contents.blocks, contents, wanted)
    data = _read_whole(contents)
    if needed and _count_separators(data, most=needed) == needed:
        again = (data[start : start + BLOCK_BYTES] for start in range(0, len(data), BLOCK_BYTES))
        return _from_mbox(path, chain(again, contents.blocks), contents, wanted)
    return _whole(path, contents, data)


def _separators_needed(path: str, name: str, head: bytes) -> int | None:
    """How many separators after its first line make a file an mbox; None if it is one message whatever follows.

    Two outweigh a name that says "one message", as a message may well quote one other with its envelope.
    """
    if name.endswith(MBOX_SUFFIXES):
        return 0
    if not envelope_length(head):  # an mbox still, if its first line is damaged or a title
        return None if starts_like_mail(head) or name.endswith(MESSAGE_SUFFIXES) or head[:1].isdigit() else 2
    if name.endswith((".eml", ".emlx")):
        return 2
    if not name.isdigit() or os.access(path + ".msf", os.F_OK):  # Thunderbird names its archives by year
        return 0
    return 2 if os.access(path.removesuffix(name) + ".mh_sequences", os.F_OK) else 1


def _after_blank_space(blocks: Iterator[bytes]) -> Iterator[bytes]:
    for block in blocks:
        if block.strip():
            yield block.lstrip()
            yield from blocks


def _count_separators(data: bytes, most: int) -> int:
    first = data.find(b"\nFrom ")
    return 0 if first < 0 else len(list(islice(separator_pattern(data).finditer(data, first), most)))


def _read_whole(contents: Contents) -> bytes:
    return contents.read(MESSAGE_BYTES + 1 + LONGEST_MATCH)  # with room for an envelope


def _whole(path: str, contents: Contents, data: bytes) -> Iterator[Stored]:
    if path == STANDARD_INPUT:
        for _ in contents.blocks:  # whoever writes to the pipe must be able to finish
            pass
    if contents.fault:
        return iter(())
    start, end = _emlx_span(path, data) or (0, len(data))
    start += envelope_length(data[start : start + LONGEST_MATCH])
    return iter((Stored(path, data[start : min(end, start + MESSAGE_BYTES + 1)]),))


def _emlx_span(path: str, data: bytes) -> tuple[int, int] | None:
    """Apple Mail writes a byte count, the message and a property list."""
    count = re.match(rb"(\d{1,12}) {0,12}\r?\n", data) if data[:1].isdigit() else None
    if not count:
        return None
    end = count.end() + int(count[1])
    if data[end : end + 16].lstrip().startswith(b"<?xml"):
        return count.end(), end
    if not path.lower().endswith(".emlx"):
        return None
    property_list = data.rfind(b"<?xml")  # the count is stale if the line ends were converted
    is_apples = property_list > 0 and b"<plist" in data[property_list : property_list + 256]
    return count.end(), property_list if is_apples else len(data)


def _from_mbox(path: str, blocks: Iterator[bytes], contents: Contents, wanted: Wanted | None) -> Iterator[Stored]:
    for position, (raw, is_last) in enumerate(Splitter(blocks), 1):
        if is_last and contents.fault:
            return
        alone = is_last and position == 1
        if alone and path == STANDARD_INPUT:
            yield Stored(path, raw)  # a delivery: its sender must not be able to hide it with a header
        elif not (is_deleted(raw) or (position == 1 and is_folder_data(raw))) and (wanted is None or wanted(raw)):
            yield Stored(path if alone else f"{path}:{position}", raw)
