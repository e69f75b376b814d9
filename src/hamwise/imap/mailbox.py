"""Everything that hamwise asks of a server. It has no way to upload, to mark as read, or to expunge wholesale."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from imapclient import DELETED, SEEN, IMAPClient, exceptions, imap_utf7
from imapclient.response_parser import parse_fetch_response

from hamwise.imap.errors import RefusedError, TemporaryError
from hamwise.imap.folders import Listed
from hamwise.imap.records import DAY, MARK_FIELDS, Cursor, Sighting, mark_of
from hamwise.mail import limits

WHOLE_BYTES = 2 * limits.PART_BYTES  # a larger message is mostly attachments, and only its beginning is fetched
UIDS_A_COMMAND = 500  # keeps a command within the 8,000 bytes that RFC 7162 asks of clients

_BATCH_BYTES = 8 << 20
_MOST_REFUSALS = 5  # in a row; more means trouble with the server, not with some messages
_SEARCH_SPAN = 50_000  # imaplib refuses an answer that is longer than a megabyte
_MARK_ITEM = f"BODY.PEEK[HEADER.FIELDS ({' '.join(MARK_FIELDS)})]<0.{limits.HEADER_BYTES}>"
# The body is cut by itself, so that a header added on the way does not shift the cut and change the lesson's identity.
_BEGINNING = (f"BODY.PEEK[HEADER]<0.{limits.PART_BYTES}>", f"BODY.PEEK[TEXT]<0.{limits.PART_BYTES}>")

Criteria = list[Any]


class Client(IMAPClient):  # type: ignore[misc]
    def _poll_socket(self, sock: object, timeout: float | None = None) -> Any:
        """Make `idle_check(0)` read: news in one packet with the start of IDLE lies in a buffer, unseen by poll."""
        return timeout == 0 or super()._poll_socket(sock, timeout)

    def fetched_before_refusal(self) -> Any:
        """What a FETCH gave before it ended in NO."""
        return parse_fetch_response(self._imap.untagged_responses.pop("FETCH", [None]), self.normalise_times)


class Mailbox:
    """A logged-in connection. UIDs refer to the folder that was opened last."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._folder = ""
        self._messages = self._validity = 0
        self._unreadable: dict[tuple[str, int], set[int]] = defaultdict(set)

    def can(self, capability: str) -> bool:
        with _asking("list its capabilities"):
            return bool(self._client.has_capability(capability))

    def folders(self) -> list[Listed]:
        """The owner's own: what other people do in shared folders is no lesson."""
        with _asking("list the folders"):
            spaces = self._client.namespace()[1:] if self.can("NAMESPACE") else ()
            foreign = tuple(prefix for space in spaces for prefix, _ in space or () if prefix)
            self._client.folder_encode = False  # or one badly encoded name would hide them all
            try:
                listing = self._client.list_folders()
            finally:
                self._client.folder_encode = True
        folders = []
        for flags, delimiter, name in listing:
            with suppress(UnicodeError):
                folders.append(Listed(imap_utf7.decode(name), (delimiter or b"").decode(), frozenset(_lower(flags))))
        return [folder for folder in folders if not folder.name.startswith(foreign)]

    def create(self, folder: str) -> None:
        with _asking(f"make the folder {folder}"):
            self._client.create_folder(folder)
            self._client.subscribe_folder(folder)

    def peek(self, folder: str) -> Cursor:
        with _asking(f"describe {folder}"):
            status = self._client.folder_status(folder, ("UIDVALIDITY", "UIDNEXT", "MESSAGES"))
        return Cursor(status.get(b"UIDVALIDITY", 0), status.get(b"UIDNEXT", 0), status.get(b"MESSAGES", 0))

    def open(self, folder: str, *, write: bool = False) -> Cursor:
        with _asking(f"open {folder}"):
            status = self._client.select_folder(folder, readonly=not write)
        self._folder, self._messages = folder, status.get(b"EXISTS", 0)
        self._validity = status.get(b"UIDVALIDITY", 0)
        next_uid = status.get(b"UIDNEXT") or max(self.search(["UID", "*"]), default=0) + 1
        return Cursor(self._validity, next_uid, self._messages)

    def search(self, criteria: Criteria) -> list[int]:
        """In ascending order."""
        starts = range(1, self._messages + 1, _SEARCH_SPAN)
        spans = [[f"{start}:{'*' if start == starts[-1] else start + _SEARCH_SPAN - 1}"] for start in starts]
        with _asking(f"search {self._folder}"):
            answers = [self._client.search(span + criteria if len(spans) > 1 else criteria) for span in spans]
        return sorted(set().union(*answers))

    def uids_from(self, first: int) -> list[int]:
        # N:* always includes the last message, whatever its UID.
        return [uid for uid in self.search(["UID", f"{first}:*"]) if uid >= first]

    def among(self, uids: Collection[int], *criteria: str) -> set[int]:
        with _asking(f"search {self._folder}"):
            answers = [self._client.search(["UID", ",".join(map(str, some)), *criteria]) for some in _chunks(uids)]
        return set().union(*answers) & set(uids)

    def arrivals(self, uids: Collection[int]) -> dict[int, int]:
        return {uid: _arrival(items) for some in _chunks(uids) for uid, items in self._fetch(some, ["INTERNALDATE"])}

    def sightings(self, uids: Collection[int]) -> list[Sighting]:
        found = []
        for some in _chunks(uids):
            for uid, items in self._fetch(some, ["FLAGS", "INTERNALDATE", "RFC822.SIZE", _MARK_ITEM]):
                if (size := items.get(b"RFC822.SIZE")) is not None:
                    flags, arrived = set(_lower(items.get(b"FLAGS", ()))), _arrival(items)
                    mark = mark_of(_section(items, b"BODY[HEADER.FIELDS"), arrived, size)
                    read, deleted = (flag in flags for flag in _lower((SEEN, DELETED)))
                    found.append(Sighting(uid, mark, arrived, size, read, deleted))
        return found

    def download(self, sizes: Mapping[int, int]) -> Iterator[tuple[int, bytes]]:
        """The messages with these UIDs and sizes, except any that have vanished."""
        for batch in _batches({uid: size for uid, size in sizes.items() if size <= WHOLE_BYTES}):
            for uid, items in self._fetch(batch, ["BODY.PEEK[]"]):
                if raw := _section(items, b"BODY[]"):
                    yield uid, raw
        for huge in (uid for uid, size in sizes.items() if size > WHOLE_BYTES):
            for uid, items in self._fetch([huge], list(_BEGINNING)):
                if raw := _section(items, b"BODY[HEADER]") + _section(items, b"BODY[TEXT]"):
                    yield uid, raw

    def transfer(self, uids: Collection[int], target: str) -> None:
        """Move the messages or, on a server without MOVE, copy them."""
        with _asking(f"move mail from {self._folder} to {target}"):
            (self._client.move if self.can("MOVE") else self._client.copy)(sorted(uids), target)

    def remove(self, uids: Collection[int]) -> None:
        """Remove messages whose copies have been seen. Without UIDPLUS they can only be flagged as deleted."""
        with _asking(f"remove copied mail from {self._folder}"):
            for some in _chunks(uids):
                self._client.add_flags(some, [DELETED], silent=True)
                if self.can("UIDPLUS"):
                    self._client.uid_expunge(some)

    def wait(self, seconds: float) -> None:
        """Return when the open folder changes, if the server can tell, and after `seconds` at the latest."""
        if not self.can("IDLE"):
            time.sleep(seconds)
            return
        with _asking("wait for news"):
            self._client.idle()
            if not self._client.idle_check(0):
                self._client.idle_check(seconds)
            self._client.idle_done()

    def _fetch(self, uids: list[int], items: list[str]) -> Iterable[tuple[int, dict[bytes, Any]]]:
        """One message that the server cannot give does not cost the others."""
        unreadable = self._unreadable[self._folder, self._validity]  # Dovecot hangs up if asked for one twice
        found: dict[int, dict[bytes, Any]] = {}
        fruitless = 0
        while wanted := sorted(set(uids) - unreadable - found.keys()):
            try:
                with _asking(f"read mail in {self._folder}"):
                    found |= self._client.fetch(wanted, items)
                break
            except RefusedError:
                with _asking(f"read mail in {self._folder}"):
                    partial = self._client.fetched_before_refusal()
                given = {uid: partial[uid] for uid in wanted if _section(partial.get(uid, {}), b"BODY[")}
                fruitless = 0 if given else fruitless + 1
                if fruitless > _MOST_REFUSALS:
                    raise
            found |= given
            missing = [uid for uid in wanted if uid not in given]
            # Some servers stop at the first failure, and others go on.
            unreadable.update([uid for uid in missing if uid < max(given, default=0)] or missing[:1])
        return found.items()


def since(moment: float) -> Criteria:
    """Matches at least what arrived since then: SINCE knows only dates, and in the server's time zone."""
    return ["SINCE", datetime.fromtimestamp(moment - DAY, UTC).date()] if moment > 2 * DAY else ["ALL"]


def server_words(error: Exception) -> str:
    """The cause, without the bytes' quotes that imaplib leaves on a server's answer."""
    words = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return re.sub(r"""^b(['"])(.*)\1$""", r"\2", re.sub(r"^\w+ failed: ", "", words)).rstrip(".")[:300]


@contextmanager
def _asking(what: str) -> Iterator[None]:
    try:
        yield
    except exceptions.IMAPClientReadOnlyError as error:
        raise RefusedError(f"the server would not {what} for writing; check the account's rights") from error
    except (OSError, exceptions.IMAPClientAbortError, exceptions.ProtocolError) as error:
        raise TemporaryError(f"the connection was lost ({server_words(error)})") from error
    except ValueError as error:
        raise TemporaryError(f"the server, asked to {what}, made no sense ({server_words(error)})") from error
    except exceptions.IMAPClientError as error:
        raise RefusedError(f"the server would not {what} ({server_words(error)})") from error


def _chunks(uids: Collection[int]) -> list[list[int]]:
    ordered = sorted(uids)
    return [ordered[start : start + UIDS_A_COMMAND] for start in range(0, len(ordered), UIDS_A_COMMAND)]


def _batches(sizes: Mapping[int, int]) -> Iterator[list[int]]:
    batch: list[int] = []
    total = 0
    for uid, size in sizes.items():
        batch.append(uid)
        total += size
        if total >= _BATCH_BYTES or len(batch) == UIDS_A_COMMAND:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _lower(flags: Iterable[object]) -> Iterator[str]:
    # IMAPClient gives a keyword such as 2024 as a number.
    return (flag.decode("latin-1").lower() for flag in flags if isinstance(flag, bytes))


def _arrival(items: Mapping[bytes, Any]) -> int:
    moment = items.get(b"INTERNALDATE")
    return int(moment.timestamp()) if moment else 0


def _section(items: Mapping[bytes, Any], name: bytes) -> bytes:
    """Servers differ in how they repeat a section's name after its beginning."""
    return next((value for key, value in items.items() if key.startswith(name) and isinstance(value, bytes)), b"")
