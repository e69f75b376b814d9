"""The --spam and --ham of `train`, which name paths, or else label the texts of --text."""

import os
from argparse import Action, ArgumentParser, Namespace
from typing import Any

from hamwise.cli import UsageError
from hamwise.cli.inputs import text_of
from hamwise.results import Label

_LABELS: tuple[Label, ...] = ("spam", "ham")


class _PathsOrLabel(Action):
    def __call__(self, parser: ArgumentParser, given: Namespace, values: Any, option: str | None = None) -> None:
        setattr(given, self.dest, [*getattr(given, self.dest), *values])
        if not values:
            given.text_labels = {*given.text_labels, self.dest}


def add_labelled(parser: ArgumentParser) -> None:
    for label in _LABELS:
        meaning = f"{label} to learn; with no PATH, the label of --text"
        parser.add_argument(f"--{label}", nargs="*", action=_PathsOrLabel, default=[], metavar="PATH", help=meaning)
    parser.add_argument("--text", nargs="*", action="extend", help="short texts to learn: --spam --text 'You won'")
    parser.add_argument(
        "--attached", action="store_true", help="learn the messages attached to those of --spam and --ham instead"
    )
    parser.set_defaults(text_labels=set())


def take_texts(given: Namespace) -> list[tuple[str, Label]]:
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
