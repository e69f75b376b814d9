"""Which messages the open folder holds. SEARCH is asked first, and checked against the server's own count."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from more_itertools import chunked

from hamwise.imap.client.connection import Connection
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.imapclient_fixes import Client

Criteria = list[Any]

UIDS_A_COMMAND = 500  # keeps a command within the 8,000 bytes that RFC 7162 asks of clients

_SEARCH_SPAN = 50_000  # imaplib refuses an answer that is longer than a megabyte


class Lister:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @property
    def folder(self) -> str:
        return self._connection.folder

    def searched(self, criteria: Criteria, among: Collection[int] | None = None) -> set[int] | None:
        """What SEARCH says, unchecked, or None if it refuses."""
        if among is not None:
            searches = [["UID", ",".join(map(str, some)), *criteria] for some in in_commands(among)]
        else:
            starts = range(1, self._connection.messages + 1, _SEARCH_SPAN)
            spans = [f"{start}:{'*' if start == starts[-1] else start + _SEARCH_SPAN - 1}" for start in starts]
            searches = [[span, *criteria] if len(spans) > 1 else criteria for span in spans]
        found: set[int] = set()
        try:
            for search in searches:
                command = partial(Client.search, criteria=search)
                found.update(self._connection.read(f"search {self._connection.folder}", command))
        except RefusedError:
            return None
        return found if among is None else found.intersection(among)

    def fetched(self, span: str) -> set[int]:
        """The UIDs that FETCH shows in a span. Some servers refuse any span in a folder that has become empty."""
        connection = self._connection
        try:
            if connection.messages:
                return connection.read(f"list {connection.folder}", lambda client: client.uids_in(span))
        except RefusedError:
            if connection.recount():
                raise
        return set()

    def everything(self) -> set[int]:
        connection = self._connection
        found = self.searched(["ALL"]) or set()
        if len(found) >= connection.messages or len(found) >= connection.recount():
            return found
        if not (found := self.fetched("1:*") | found) and connection.recount():
            raise self.disagreement()
        if len(found) < connection.messages:
            connection.backoff.warn_once(("short", connection.folder), self._counts(len(found)))
        return found

    def present(self, uids: Collection[int]) -> set[int]:
        found = self.searched([], uids)
        return self.everything().intersection(uids) if found is None else found

    def last(self) -> int:
        """The highest UID, or 0 in an empty folder."""
        with suppress(RefusedError):
            if found := self.fetched("*"):
                return max(found)
        return max(self.everything(), default=0)

    def disagreement(self) -> RefusedError:
        """It also fails the pass at its end, so that a folder which is passed over does not go unnoticed."""
        self._connection.withheld = error = RefusedError(self._counts("none"))
        return error

    def _counts(self, shown: int | str) -> str:
        connection = self._connection
        return (
            f"{connection.host} says that {connection.folder} holds {connection.messages} messages, but shows {shown} "
            "of them; 'hamwise imap --check' tells more"
        )


def in_commands(uids: Collection[int]) -> Iterator[list[int]]:
    return chunked(sorted(uids), UIDS_A_COMMAND)
