"""The mail that a command was pointed at, with what cannot be read reported on the way."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from hamwise.cli.output import warn
from hamwise.errors import InputError
from hamwise.mailboxes import Stored, Unreadable, read_mail
from hamwise.results import Label


class Inputs:
    def __init__(self) -> None:
        self.read = self.unreadable = 0

    def mail(self, paths: Sequence[str], label: Label | None = None) -> Iterator[Stored]:
        # Every path is checked before any is read.
        return self.readable(chain(*[read_mail(path, label=label, skipped=_skipped) for path in paths]))

    def labelled(self, spam: Sequence[str], ham: Sequence[str]) -> Iterator[tuple[Stored, Label, str]]:
        """Each message with its label and its origin."""
        read_once([*spam, *ham])
        if table := next(filter(is_table, [*spam, *ham]), None):
            raise InputError(f"{table} is a table, not mail; give it a column of spam and ham, and use --table")
        classes: tuple[tuple[Label, Sequence[str]], ...] = (("ham", ham), ("spam", spam))
        streams = [(self.mail([path], label), label, origin_of(path)) for label, paths in classes for path in paths]
        return ((message, label, origin) for stream, label, origin in streams for message in stream)

    def readable(self, items: Iterable[Stored | Unreadable]) -> Iterator[Stored]:
        for item in items:
            if isinstance(item, Unreadable):
                self.unreadable += 1
                warn(f"{item.source}: {item.reason}")
            else:
                self.read += 1
                yield item

    @property
    def exit_code(self) -> int:
        """A bad file among good ones is reported and passed over; nothing but bad files is a failure."""
        return 1 if self.unreadable and not self.read else 0


def one_message(path: str) -> Stored:
    """The message at `path`, which may be a source as `classify` prints it, such as inbox.mbox:3."""
    mailbox, _, position = path.rpartition(":")
    if not os.path.lexists(path) and position.isdecimal() and os.path.exists(mailbox):
        found = list(islice((item for item in read_mail(mailbox) if item.source == path), 1))
    else:
        found = list(islice(read_mail(path), 2))
    if not found:
        raise InputError(f"{path} holds no message")
    if len(found) > 1:
        raise InputError(f"{path} holds several messages; name one, such as {found[0].source}")
    if isinstance(found[0], Unreadable):
        raise InputError(f"{found[0].source}: {found[0].reason}")
    return found[0]


def read_once(paths: Sequence[str]) -> None:
    if paths.count("-") > 1:
        raise InputError("standard input can be read only once; give - for one path")


def is_table(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv")) and not os.path.isdir(path)


def origin_of(path: str) -> str:
    return "stdin" if path == "-" else os.path.abspath(path)


def _skipped(path: str, why: str) -> None:
    warn(f"skipped {path}: {why}")


def text_of(argument: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if argument == "-" else argument
