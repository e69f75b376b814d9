"""Fetching many messages so that one which the server cannot give does not cost the others.

What is not fetched is simply left out, and nothing may be concluded from that: the caller asks again in a later pass.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client.connection import RETRIES, Connection
from hamwise.imap.client.errors import HangUpError, LaterError, RefusedError
from hamwise.imap.client.imapclient_fixes import Client
from hamwise.imap.client.uids import Lister

Items = dict[bytes, Any]

# Failures in a row. Halving 500 UIDs down to one takes ten, so more means trouble with the server, not with a message.
_MOST_FRUITLESS = 16


class Fetcher:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.fruitless = 0

    def fetch(self, uids: Sequence[int], items: Sequence[str]) -> dict[int, Items]:
        assert self._connection.opened
        folder, _, validity = self._connection.opened
        backoff = self._connection.backoff
        wanted = [uid for uid in uids if not backoff.is_deferred((folder, validity, uid))]
        found: dict[int, Items] = {}
        failure: TemporaryError
        groups, suspects, retries = [wanted] if wanted else [], set(), RETRIES
        while groups:
            group = groups.pop()
            try:
                command = partial(Client.fetch, messages=group, data=list(items))
                given = self._connection.ask(f"read mail in {folder}", command, retries=retries)
                found |= given
                if not (group := self._still_there([uid for uid in group if uid not in given])):
                    self.fruitless = 0
                    continue
                failure = RefusedError(f"the server left mail in {folder} out of its answer")
            except LaterError as error:
                # Yahoo says "later" of a single message for ever, while it serves the rest.
                if error.seconds or (retries and not self._may_be_one_message(items)):
                    raise
                failure, retries = error, 0
            except RefusedError as error:
                failure = error
            except HangUpError as error:  # Dovecot refuses a damaged message in either way
                failure = HangUpError(f"the server would not read mail in {folder}, and {error}")
            answered = self._connection.client.fetched_before_failure()
            given = {uid: answered[uid] for uid in group if section(answered.get(uid, {}), b"BODY[")}
            found |= given
            missing = [uid for uid in group if uid not in given]
            self.fruitless = 0 if given else self.fruitless + 1
            if self.fruitless > 2 * _MOST_FRUITLESS:
                raise TemporaryError(str(failure)) from failure
            if self.fruitless > _MOST_FRUITLESS:
                self._connection.withheld = failure
                break
            if len(missing) > 1:
                # A server stops at the culprit, if it gives anything. Newer mail goes first, as old culprits linger.
                cut = 1 if given else len(missing) // 2
                groups += missing[:cut], missing[cut:]
            elif missing and missing[0] not in suspects:
                suspects.add(missing[0])
                groups.append(missing)
            elif missing:
                if isinstance(failure, LaterError):
                    self._connection.withheld = failure
                warning = f"message {missing[0]} in {folder} is passed over for now, because {failure}"
                backoff.defer((folder, validity, missing[0]), warning)
        return found

    def _still_there(self, uids: list[int]) -> list[int]:
        """A server says OK to the fetch of a message that has gone, and some do when they are throttling."""
        return sorted(Lister(self._connection).present(uids))

    def _may_be_one_message(self, items: Sequence[str]) -> bool:
        """Whether the folder's first or last message is served, or it has only one."""

        def tried(command: Callable[[Client], Any]) -> Any:
            self._connection.client.fetched_before_failure()
            with suppress(TemporaryError):
                return self._connection.ask("read mail", command, retries=0)
            return ()

        ends = set(tried(lambda client: client.search("1") + list(client.uids_in("*"))))
        return len(ends) == 1 or any(tried(partial(Client.fetch, messages=[uid], data=list(items))) for uid in ends)


def flags_of(items: Items) -> set[str]:
    """In lower case. IMAPClient gives a keyword such as 2024 as a number."""
    return {flag.decode("latin-1").lower() for flag in items.get(b"FLAGS") or () if isinstance(flag, bytes)}


def section(items: Mapping[bytes, Any], name: bytes) -> bytes:
    """Servers differ in how they repeat a section's name after its beginning."""
    return next((value for key, value in items.items() if key.startswith(name) and isinstance(value, bytes)), b"")
