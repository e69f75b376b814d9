"""Labelled mail in the order in which to replay it."""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.message.mime.header import shown
from hamwise.results import Label
from hamwise.util.sampling import interleaved

_BURSTINESS = 20  # real spam comes in bursts, which leave fewer runs than chance would, but not this many times fewer


class Labelled(NamedTuple):
    source: str
    label: Label
    message: bytes | str


def read_index(path: str) -> list[tuple[Label, str]]:
    """An index has a line a message: `spam` or `ham`, then its path relative to the index."""
    entries: list[tuple[Label, str]] = []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as index:
        for number, line in enumerate(index, 1):
            if not line.strip():
                continue
            label, *name = line.strip().split(maxsplit=1)
            if label.lower() not in ("spam", "ham") or not name:
                raise InputError(
                    f"{path}, line {number}: expected 'spam PATH' or 'ham PATH', not {line.strip()[:60]!r}"
                )
            file = os.path.join(os.path.dirname(path), name[0])
            if not os.path.isfile(file):
                raise InputError(f"{path}, line {number}: there is no file {file}; paths are relative to the index")
            entries.append(("spam" if label.lower() == "spam" else "ham", file))
    return entries


def is_sorted(labels: Sequence[Label]) -> bool:
    """Whether the classes come in blocks, as when folders are listed one after another."""
    runs, spam = sum(1 for _ in groupby(labels)), labels.count("spam")
    if runs < 2 or runs == len(labels):
        return False
    if_shuffled = 1 + 2 * spam * (len(labels) - spam) / len(labels)
    return runs == 2 or runs < if_shuffled / _BURSTINESS


def interleave(mail: Iterable[Labelled]) -> list[Labelled]:
    """Mix the classes evenly, each in its own order, as they would have arrived."""
    mail = list(mail)
    return [mail[place] for place in interleaved([item.label == "spam" for item in mail])]


def caption(message: bytes | str) -> str:
    """A line by which its owner can recognise a message."""
    if isinstance(message, str):
        return message if len(message) <= 200 else f"{message[:200]}…"
    subject, sender = shown(message, b"subject").strip()[:140] or "(no subject)", shown(message, b"from").strip()[:80]
    return f"{subject} — {sender}" if sender else subject
