"""What the page needs of the accounts that its mail is on."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from hamwise.errors import HamwiseError, StoreError
from hamwise.filter import Digest
from hamwise.journal import Place
from hamwise.results import Label
from hamwise.util.text import printable

JUNK_SEARCHED = 2000  # of the latest messages in an account's Junk


class Request(NamedTuple):
    """Spam goes to Junk. Ham goes to `folder`, or else from Junk or the unsure folder to the inbox."""

    place: Place
    digest: Digest
    label: Label
    origin: str
    folder: str | None = None


@dataclass
class Outcome:
    """What came of a request, or of taking one back."""

    request: Request
    error: HamwiseError | None = None  # unless `recorded`, nothing was changed
    recorded: bool = False  # it could not be finished, and the next pass will do that
    batch: int = 0  # of its lesson, or 0 if that was known
    source: str = ""  # the folder that the message was found in, if it was looked for
    target: str = ""  # the same, if it stayed
    side: str = ""  # that its account had it on before
    overtaken: bool = False  # the owner had moved the message on before an undo, which left it there


class Remote(Protocol):
    """A call is about one account. If it raises a HamwiseError, none of the request was carried out."""

    def fetch(self, place: Place) -> bytes: ...

    def junk(self, account: str) -> list[tuple[Place, bytes]]:
        """The place and some header fields of each message in Junk that the journal lacks."""

    def last_seen(self, place: Place) -> Place:
        """Where a pass or a choice last saw the message. The server is not asked."""

    def choose(self, requests: Sequence[Request]) -> list[Outcome]:
        """Teach and move. Each request is done whole, is recorded to be, or is left alone."""

    def undo(self, choices: Sequence[Outcome]) -> list[Outcome]:
        """Forget their lessons, and move their messages back, except any that the owner has moved since."""

    def teach(self, request: Request) -> Outcome:
        """Without moving the message, or asking its server."""


def in_plain_words(error: HamwiseError) -> str:
    """For the page. The server's own words go to the terminal."""
    if isinstance(error, StoreError):
        return str(error)
    if (plain := without_asides(str(error))) != str(error):
        logging.getLogger("hamwise.review").warning("hamwise: %s", printable(str(error)))
    return without_flags(plain)


def without_asides(error: str) -> str:
    """In brackets, an error quotes the server or the system."""
    return re.sub(r" \((?!')(?:[^()]|\([^()]*\))*\)", "", error)


def without_flags(error: str) -> str:
    """A cure may name flags of `imap`, which the page's user cannot give and may never have seen."""
    cause, _, cure = error.rpartition("; ")
    if cause and re.search("(?<!setup) --[a-z]", cure):
        return f"{cause}; try again later, and if that lasts, run 'hamwise setup' again"
    return error
