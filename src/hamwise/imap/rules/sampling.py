"""Choosing a few thousand messages that stand for a whole account. No server or file is touched here."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from more_itertools import map_reduce

from hamwise.imap.client.commands import download_size
from hamwise.imap.client.records import MessageInfo
from hamwise.message.mime.header import shown

CANDIDATE_FIELDS = ("FROM", "TO", "LIST-ID", "MESSAGE-ID", "DATE", "SUBJECT")

_SMALL_FOLDER = 225  # messages; folders up to this size get equal shares

# When ham is too narrow to trust. Taught 200 of the SpamAssassin corpus's ham from 1, 3, 12 and 20 senders or lists,
# a model junked 26%, 7%, 3% and 0.6% of the rest; taught 20 or 50 at random, up to 0.7% or 0.3%.
_FEW_MESSAGES = 50
_FEW_SOURCES = 20
_MOST_FROM_ONE = 0.8


class Candidate(NamedTuple):
    """As much of a message as choosing needs."""

    folder: str
    uid: int
    arrived: int
    size: int
    identity: bytes  # shared by its copies, even those that arrived by themselves
    source: str  # its mailing list, or else its sender


def as_candidate(folder: str, info: MessageInfo, header: bytes) -> Candidate:
    size = b"" if re.search(rb"(?im)^message-id:", header) else b"%d" % info.size
    identity = sha256(b"".join(header.split()) + size).digest()[:12]
    source = (shown(header, b"list-id") or shown(header, b"from")).rpartition("<")[2].strip("> ").lower()[:80]
    return Candidate(folder, info.uid, info.arrived, info.size, identity, source)


def spread(candidates: Iterable[Candidate]) -> list[Candidate]:
    """In an order of which any beginning is spread over folders, and within each over senders, newest first.

    A group's share goes by the square root of its size: a small one is heard, and a large one still counts for more.
    """
    by_sender = [
        candidate
        for mail in map_reduce(newest_first(candidates), lambda candidate: candidate.folder).values()
        for candidate in _in_turns(map_reduce(mail, lambda candidate: candidate.source), 1)
    ]
    return _in_turns(map_reduce(by_sender, lambda candidate: candidate.folder), _SMALL_FOLDER)


def newest_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (candidate.arrived, candidate.uid), reverse=True)


def within(chosen: Sequence[Candidate], budget: int) -> list[Candidate]:
    """As many as can be downloaded in `budget` bytes. Those that are large and late in the order are given up."""
    costs = sorted(enumerate(chosen, 1), key=lambda placed: download_size(placed[1].size) * math.sqrt(placed[0]))
    return [candidate for _, candidate in costs if (budget := budget - download_size(candidate.size)) >= 0]


def narrowness(ham: Sequence[Candidate]) -> str:
    """Why other good mail may look like spam beside this ham, if it may."""
    sources = Counter(candidate.source for candidate in ham if candidate.source)
    if len(ham) < _FEW_MESSAGES:
        return f"there are only {len(ham)} messages" if len(ham) > 1 else "there is next to none"
    source, most = sources.most_common(1)[0] if sources else ("", 0)
    if most > _MOST_FROM_ONE * len(ham):
        return f"{most} of the {len(ham)} messages are from {source}"
    if 0 < len(sources) < _FEW_SOURCES:
        return f"it is from only {len(sources)} senders or lists"
    return ""


def _in_turns(groups: Mapping[str, list[Candidate]], least_size: int) -> list[Candidate]:
    turns = [
        ((place + 0.5) / math.sqrt(max(len(group), least_size)), -candidate.arrived, -candidate.uid, candidate)
        for group in groups.values()
        for place, candidate in enumerate(group)
    ]
    return [turn[-1] for turn in sorted(turns)]
