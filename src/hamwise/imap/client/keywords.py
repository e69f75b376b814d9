"""hamwise's own keywords, which are the only ones that it ever sets."""

from collections.abc import Collection

from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.fetch import Fetcher, flags_of
from hamwise.imap.client.uids import in_commands

PREFIX = "hamwise-"


def keywords_of(imap: ImapSession, uids: Collection[int]) -> dict[int, frozenset[str]]:
    """Of each message in the open folder that the server shows."""
    fetcher = Fetcher(imap.connection)
    shown = (pair for some in in_commands(uids) for pair in fetcher.fetch(some, ["FLAGS"]).items())
    return {uid: frozenset(flag for flag in flags_of(items) if flag.startswith(PREFIX)) for uid, items in shown}


def add_keyword(imap: ImapSession, uids: Collection[int], keyword: str) -> bool:
    """In a folder that is open for writing. False if the server does not keep it."""
    connection = imap.connection
    try:
        connection.ask("mark mail", lambda client: client.add_flags(sorted(uids), [keyword], silent=True))
    except RefusedError:
        return bool(set(uids) - imap.among(uids))  # some servers refuse the lot when one message has just vanished
    connection.recount()  # opening the folder again drops a keyword that was kept for the session only
    return all(keyword in found for found in keywords_of(imap, uids).values())
