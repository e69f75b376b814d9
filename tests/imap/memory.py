"""A mail server in memory, behind the methods of hamwise's IMAP client. `test_simulation` holds it to Dovecot."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count

from imapclient import DELETED, exceptions

from hamwise.imap.client.records import FolderInfo, FolderStatus

_USES = {"INBOX": None, "Junk": "\\junk", "Trash": "\\trash", "Archive": "\\archive"}


@dataclass
class Message:
    raw: bytes
    arrived: datetime
    flags: frozenset


@dataclass
class Folder:
    validity: int
    next_uid: int = 1
    messages: dict = field(default_factory=dict)

    def add(self, message):
        self.messages[self.next_uid] = replace(message)
        self.next_uid += 1


class MemoryServer:
    """It has one account."""

    def __init__(self, capabilities, more=()):
        self.capabilities, self._validities = capabilities, count(1)
        self.folders = {name: Folder(next(self._validities)) for name in (*_USES, *more)}

    def renumber(self, name):
        old, self.folders[name] = self.folders[name], Folder(next(self._validities))
        for message in reversed(old.messages.values()):
            self.folders[name].add(message)

    def everything(self):
        return {
            name: [(uid, message.flags, message.raw) for uid, message in folder.messages.items()]
            for name, folder in self.folders.items()
        }


class MemoryClient:
    def __init__(self, server):
        self._server, self._open, self._writable = server, None, False

    def has_capability(self, name):
        return name in self._server.capabilities

    def namespace(self):
        return (("", "/"),), None, None

    def listing(self):
        return [FolderInfo(name, "/", frozenset(filter(None, [_USES.get(name)]))) for name in self._server.folders]

    def status_of(self, name):
        folder = self._server.folders[name]
        return FolderStatus(folder.validity, folder.next_uid, len(folder.messages))

    def select_folder(self, name, readonly=False):
        self._open, self._writable = self._server.folders[name], not readonly
        return dict(zip((b"UIDVALIDITY", b"UIDNEXT", b"EXISTS"), self.status_of(name), strict=True))

    def uids_in(self, span):
        return _within(span, self._open.messages)

    def search(self, criteria):
        found, words = dict(self._open.messages), iter(criteria)
        for key in words:
            if key == "UID":
                kept = self.uids_in(next(words))
            elif key in ("SINCE", "BEFORE"):
                day = next(words)
                kept = {uid for uid, one in found.items() if (one.arrived.date() >= day) == (key == "SINCE")}
            elif key in ("KEYWORD", "UNKEYWORD"):
                word = next(words).lower().encode()
                kept = {
                    uid for uid, one in found.items() if (word in map(bytes.lower, one.flags)) == (key == "KEYWORD")
                }
            elif key == "ALL":
                continue
            else:
                flag = b"\\" + key.removeprefix("UN").title().encode()
                assert flag in (b"\\Seen", b"\\Deleted", b"\\Flagged", b"\\Answered", b"\\Draft"), key
                kept = {uid for uid, one in found.items() if (flag in one.flags) != key.startswith("UN")}
            found = {uid: one for uid, one in found.items() if uid in kept}
        return list(found)

    def fetch(self, messages, data):
        return {uid: dict(_item(message, name) for name in data) for uid, message in self._among(messages)}

    def fetched_before_failure(self):
        return {}

    def append(self, folder, msg, flags=(), msg_time=None):
        self._server.folders[folder].add(Message(msg, msg_time or datetime.now().astimezone(), _as_bytes(flags)))

    def copy(self, messages, folder):
        for _, message in self._among(messages):
            self._server.folders[folder].add(message)

    def move(self, messages, folder):
        for uid, message in self._to_change(messages):
            self._server.folders[folder].add(message)
            del self._open.messages[uid]

    def add_flags(self, messages, flags, silent=False):
        for _, message in self._to_change(messages):
            message.flags |= _as_bytes(flags)

    def uid_expunge(self, messages):
        for uid, message in self._to_change(messages):
            if DELETED in message.flags:
                del self._open.messages[uid]

    def logout(self):
        self._open = None

    hang_up = logout

    def _among(self, uids):
        return [(uid, self._open.messages[uid]) for uid in sorted(uids) if uid in self._open.messages]

    def _to_change(self, uids):
        if not self._writable:
            raise exceptions.IMAPClientError("the mailbox is read-only")
        return self._among(uids)


def _as_bytes(flags):
    return frozenset(flag if isinstance(flag, bytes) else flag.encode() for flag in flags)


def _within(spans, uids):
    found, last = set(), str(max(uids, default=0))
    for span in spans.replace("*", last).split(","):
        ends = sorted(map(int, span.split(":")))
        found.update(uid for uid in uids if ends[0] <= uid <= ends[-1])
    return found


def _item(message, name):
    if name == "FLAGS":
        return b"FLAGS", tuple(message.flags)
    if name == "INTERNALDATE":
        return b"INTERNALDATE", message.arrived
    if name == "RFC822.SIZE":
        return b"RFC822.SIZE", len(message.raw)
    if name == "BODY.PEEK[]":
        return b"BODY[]", message.raw
    fields = re.match(r"BODY.PEEK\[HEADER.FIELDS \((.*)\)\]", name)[1].encode().split()
    lines = message.raw.partition(b"\r\n\r\n")[0].split(b"\r\n")
    return b"BODY[HEADER.FIELDS]", b"\r\n".join(
        [line for line in lines if line.split(b":")[0].upper() in fields] + [b""] * 2
    )
