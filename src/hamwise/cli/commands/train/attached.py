"""What `train` and `forget` take beside whole messages: texts on the command line, and mail attached to reports."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from hamwise.cli import UsageError
from hamwise.cli.output import warn
from hamwise.message.attached import attached_messages
from hamwise.message.mime.header import shown
from hamwise.results import Label

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_LABELS: tuple[Label, ...] = ("spam", "ham")
_REPORTS_FROM_ONE_SENDER = 3
# A glance at the start of a message, which spares a batch of ordinary spam being parsed twice.
_GLANCE_BYTES = 256 << 10
_OF_A_REPORT = (b"/rfc822", b"/RFC822", b".eml")


def add_labelled(parser: "ArgumentParser") -> None:
    from argparse import Action

    class PathsOrLabel(Action):
        def __call__(
            self, parser: "ArgumentParser", given: "Namespace", values: Any, option: str | None = None
        ) -> None:
            setattr(given, self.dest, [*getattr(given, self.dest), *values])
            if not values:
                given.text_labels = {*given.text_labels, self.dest}

    for label in _LABELS:
        meaning = f"{label} to learn; with no PATH, the label of --text"
        parser.add_argument(f"--{label}", nargs="*", action=PathsOrLabel, default=[], metavar="PATH", help=meaning)
    parser.add_argument("--text", nargs="*", action="extend", help="short texts to learn: --spam --text 'You won'")
    parser.add_argument(
        "--attached", action="store_true", help="learn the messages attached to those of --spam and --ham instead"
    )
    parser.set_defaults(text_labels=set())


def take_texts(given: "Namespace") -> list[tuple[str, Label]]:
    """The labelled texts. After a bare --text, they are what --spam and --ham name, which are then left empty."""
    if given.text is None:
        if given.text_labels:
            raise UsageError(f"--{min(given.text_labels)} needs a PATH, or --text TEXT")
        return []
    if given.text:
        if len(given.text_labels) != 1:
            raise UsageError("give the texts one label: --spam --text TEXT, or --ham --text TEXT")
        found = [(text, label) for label in given.text_labels for text in given.text]
    else:
        found = [(text, label) for label in _LABELS for text in getattr(given, label)]
        given.spam, given.ham = [], []
        if path := next((text for text, _ in found if os.path.isfile(text)), None):
            raise UsageError(f"{path} is a file; to learn it as a text, pipe it to --spam --text - or --ham --text -")
    found = [(text_of(text), label) for text, label in found]
    if not found or not all(text.strip() for text, _ in found):
        raise UsageError("a text is empty; give --spam --text TEXT, or --ham --text TEXT")
    return found


def text_of(argument: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if argument == "-" else argument


def forms_of(text: str) -> Sequence[bytes | str]:
    """A text that was piped in is under another identity if format 1 stored it, or if it began like a header."""
    return text, text.encode(errors="surrogateescape")


class Reports:
    """Opens the messages that forward others, or else watches for them among spam."""

    def __init__(self, *, opening: bool) -> None:
        self._opening = opening
        self.given = 0  # messages, attached or not
        self._without = self._spam = 0
        self._reporters: Counter[str] = Counter()

    def messages(self, raw: bytes, label: Label | None = None) -> Iterator[bytes]:
        if self._opening:
            attached = attached_messages(raw)
            self._without += not attached
            self.given += len(attached)
            yield from attached
            return
        self.given += 1
        if label == "spam":
            self.watch(raw)
        yield raw

    def watch(self, spam: bytes) -> None:
        self._spam += 1
        if any(spam.find(mark, 0, _GLANCE_BYTES) >= 0 for mark in _OF_A_REPORT) and attached_messages(spam):
            self._reporters[shown(spam, b"from")] += 1

    def warn(self) -> None:
        if self._without:
            warn(f"passed over {self._without} with no attached message; give them without --attached to use them")
        reports = self._reporters.total()
        if reports and (2 * reports >= self._spam or max(self._reporters.values()) >= _REPORTS_FROM_ONE_SENDER):
            warn(
                f"{reports} of the {self._spam} spam forward a message as an attachment. If they are reports, this "
                "counts against those who reported: run 'hamwise forget --last', then train on them with --attached"
            )
