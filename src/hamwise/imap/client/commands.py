"""Everything that hamwise asks of a server. It has no way to edit, to mark as read, or to expunge wholesale."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from imapclient import DELETED
from more_itertools import constrained_batches

from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client.connection import Answer, Connection
from hamwise.imap.client.errors import LaterError, RefusedError
from hamwise.imap.client.fetch import Fetcher, Items, flags_of, section
from hamwise.imap.client.imapclient_fixes import Client
from hamwise.imap.client.records import (
    DAY,
    FINGERPRINT_FIELDS,
    FolderInfo,
    FolderStatus,
    MessageInfo,
    addresses_in,
    fingerprint_of,
    is_mail,
)
from hamwise.imap.client.search import Searcher
from hamwise.imap.client.uids import UIDS_A_COMMAND as UIDS_A_COMMAND
from hamwise.imap.client.uids import Criteria as Criteria
from hamwise.imap.client.uids import Lister, in_commands
from hamwise.message import limits
from hamwise.results import INBOX

WHOLE_BYTES = 2 * limits.PART_BYTES  # a larger message is mostly attachments, and only its beginning is fetched

_BATCH_BYTES = 8 << 20
# The body is cut by itself, so that a header added on the way does not shift the cut and change the lesson's identity.
_BEGINNING = (f"BODY.PEEK[HEADER]<0.{limits.PART_BYTES}>", f"BODY.PEEK[TEXT]<0.{limits.PART_BYTES}>")


class ImapSession:
    """A logged-in connection. UIDs refer to the folder that was opened last."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lister, self._fetcher = connection, Lister(connection), Fetcher(connection)
        self._searcher = Searcher(self._lister, self._fetcher)
        self.backoff = connection.backoff
        self.asks_status = False  # for the UIDNEXT that SELECT leaves out
        self._next_uid, self._status_tells, self._idle_refused = 1, True, False

    @property
    def connection(self) -> Connection:
        """For `check`, which has to see the server's answers before they are mended."""
        return self._connection

    def can(self, capability: str) -> bool:
        return bool(self._connection.ask("list its capabilities", lambda client: client.has_capability(capability)))

    def folders(self) -> list[FolderInfo]:
        """The owner's own: what other people do in shared folders is no lesson."""
        spaces = self._connection.ask("list the folders", Client.namespace)[1:] if self.can("NAMESPACE") else ()
        foreign = tuple(prefix for space in spaces for prefix, _ in space or () if prefix)
        return [
            folder
            for folder in self._connection.ask("list the folders", Client.listing)
            if not folder.name.startswith(foreign)
        ]

    def create(self, folder: str) -> None:
        self._connection.ask(f"make the folder {folder}", lambda client: client.create_folder(folder), retries=0)
        self._connection.ask(f"subscribe to {folder}", lambda client: client.subscribe_folder(folder))

    def peek(self, folder: str) -> FolderStatus:
        return self._about(folder, "describe", Client.status_of)

    def open(self, folder: str, *, write: bool = False) -> FolderStatus:
        connection = self._connection
        connection.opened, told = None, 0
        if self.asks_status and self._status_tells:  # afterwards it could count mail that we are not yet shown
            told = self.peek(folder).next_uid
            self._status_tells = bool(told)
        status = self._about(folder, "open", lambda client, name: client.select_folder(name, readonly=not write))
        messages, validity = status.get(b"EXISTS", 0), status.get(b"UIDVALIDITY", 0)
        connection.opened, connection.messages = (folder, write, validity), messages
        self._next_uid = status.get(b"UIDNEXT", 0)
        if self._next_uid <= messages:  # it is missing, or cannot be right
            if not self.asks_status:
                self.asks_status = True
                return self.open(folder, write=write)
            self._next_uid = max(told, self._lister.last() + 1)
        return FolderStatus(validity, self._next_uid, messages)

    def search(self, criteria: Criteria) -> list[int]:
        """In ascending order. `Query` says which keys there are."""
        return sorted(self._searcher.find(criteria, self._next_uid))

    def uids_from(self, first: int) -> list[int]:
        return self.search(["UID", f"{first}:*"])

    def among(self, uids: Collection[int], *criteria: str) -> set[int]:
        return self._searcher.find(list(criteria), self._next_uid, uids) if uids else set()

    def headers(self, uids: Collection[int], fields: Sequence[str]) -> Iterator[tuple[MessageInfo, bytes]]:
        """Of each message that the server gives: its description, fingerprinted by these fields, and the fields."""
        item = f"BODY.PEEK[HEADER.FIELDS ({' '.join(fields)})]<0.{limits.HEADER_BYTES}>"
        for some in in_commands(uids):
            for uid, items in sorted(self._fetcher.fetch(some, ["FLAGS", "INTERNALDATE", "RFC822.SIZE", item]).items()):
                if (size := items.get(b"RFC822.SIZE")) is not None:
                    flags, arrived = flags_of(items), _arrival(items)
                    header = section(items, b"BODY[HEADER.FIELDS")
                    read, deleted = "\\seen" in flags, "\\deleted" in flags
                    yield MessageInfo(uid, fingerprint_of(header, arrived, size), arrived, size, read, deleted), header

    def flags(self, uids: Collection[int]) -> dict[int, set[str]]:
        """Of each message that the server shows, with its keywords, in lower case."""
        shown = (pair for some in in_commands(uids) for pair in self._fetcher.fetch(some, ["FLAGS"]).items())
        return {uid: flags_of(items) for uid, items in shown}

    def not_mail(self, headers: Mapping[int, bytes]) -> set[int]:
        """Those that are calendar entries, notes or the like. Their From and To fields clear most of the others."""
        doubtful = [uid for uid, header in headers.items() if not (is_mail(header) and addresses_in(header, b"to"))]
        whole = (pair for some in in_commands(doubtful) for pair in self._fetcher.fetch(some, _BEGINNING[:1]).items())
        return {uid for uid, items in whole if not is_mail(section(items, b"BODY[HEADER]"))}

    def describe(self, uids: Collection[int]) -> list[MessageInfo]:
        return [info for info, _ in self.headers(uids, FINGERPRINT_FIELDS)]

    def download(self, sizes: Mapping[int, int]) -> Iterator[tuple[int, bytes]]:
        """The messages with these UIDs and sizes, except any that have vanished or that the server withholds."""
        whole = sorted(uid for uid, size in sizes.items() if size <= WHOLE_BYTES)
        for batch in constrained_batches(whole, _BATCH_BYTES, UIDS_A_COMMAND, sizes.__getitem__, strict=False):
            for uid, items in sorted(self._fetcher.fetch(batch, ["BODY.PEEK[]"]).items()):
                if raw := section(items, b"BODY[]"):
                    yield uid, raw
        for huge in (uid for uid, size in sizes.items() if size > WHOLE_BYTES):
            for uid, items in self._fetcher.fetch([huge], _BEGINNING).items():
                if raw := section(items, b"BODY[HEADER]") + section(items, b"BODY[TEXT]"):
                    yield uid, raw

    @property
    def has_deferred_error(self) -> bool:
        """Whether the server has withheld more than a damaged message here and there."""
        return self._connection.withheld is not None

    def defer_error(self, error: TemporaryError) -> None:
        self._connection.withheld = error

    def raise_deferred_error(self) -> None:
        """Fail, now that all else is done."""
        failure, self._connection.withheld, self._fetcher.fruitless = self._connection.withheld, None, 0
        if failure:
            raise failure

    def transfer(self, uids: Collection[int], target: str, *, copy: bool = False) -> None:
        """Move the messages or, on a server without MOVE, copy them."""
        verb = Client.move if self.can("MOVE") and not copy else Client.copy
        what = f"move mail from {self._connection.folder} to {target}"
        self._connection.ask(what, lambda client: verb(client, sorted(uids), target), retries=0)

    def remove(self, uids: Collection[int]) -> None:
        """Remove messages whose copies have been seen. Without UIDPLUS they can only be flagged as deleted."""

        def remove(client: Client) -> None:
            for some in in_commands(uids):
                client.add_flags(some, [DELETED], silent=True)
                if client.has_capability("UIDPLUS"):
                    client.uid_expunge(some)

        self._connection.ask(f"remove copied mail from {self._connection.folder}", remove)

    def add(self, folder: str, message: bytes) -> None:
        self._connection.ask(f"put a message in {folder}", lambda client: client.append(folder, message), retries=0)

    @property
    def idles(self) -> bool:
        return not self._idle_refused and self.can("IDLE")

    def wait(self, seconds: float) -> None:
        """Return when the open folder changes, if the server can tell, and after `seconds` at the latest."""
        if not self.idles:
            time.sleep(seconds)
            return
        try:
            self._connection.ask("wait for news", lambda client: client.idle_until_news(seconds), retries=0)
        except RefusedError:  # it is announced, but not served
            self._idle_refused = True

    def _about(self, folder: str, verb: str, command: Callable[[Client, str], Answer]) -> Answer:
        """A folder that is put off again and again, while the inbox is served, counts as refused."""
        try:
            return self._connection.read(f"{verb} {folder}", lambda client: command(client, folder))
        except LaterError as error:
            if error.seconds or folder == INBOX:
                raise
            try:
                self._connection.ask(f"{verb} {INBOX}", lambda client: command(client, INBOX), retries=0)
            except TemporaryError:
                raise error from None
            self.defer_error(error)
            raise RefusedError(str(error)) from error


def since(moment: float) -> Criteria:
    """Matches at least what arrived since then: SINCE knows only dates, and in the server's time zone."""
    return ["SINCE", datetime.fromtimestamp(moment - DAY, UTC).date()] if moment > 2 * DAY else ["ALL"]


def around(moment: float) -> Criteria:
    return [*since(moment), "BEFORE", datetime.fromtimestamp(moment + 2 * DAY, UTC).date()] if moment > 0 else ["ALL"]


def download_size(size: int) -> int:
    return size if size <= WHOLE_BYTES else limits.PART_BYTES


def _arrival(items: Items) -> int:
    moment = items.get(b"INTERNALDATE")
    return int(moment.timestamp()) if moment else 0
