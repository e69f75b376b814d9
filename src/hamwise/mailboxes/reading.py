"""Read whatever a path holds, keeping each folder to the label that it can be trusted for."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from hamwise.errors import InputError
from hamwise.mailboxes import proton
from hamwise.mailboxes.contents import explain
from hamwise.mailboxes.files import STANDARD_INPUT, Wanted, is_maildir_part, read_file
from hamwise.mailboxes.records import Found, Stored, Unreadable
from hamwise.mailboxes.roles import Role, deciding_name, folder_names, is_inbox, may_hold_spam, role_of
from hamwise.mailboxes.status import gmail_labels, is_marked_as_read
from hamwise.mailboxes.trees import MailFile, labelled, walk
from hamwise.results import Label

Skipped = Callable[[str, str], None]
Sent = Callable[[Stored], None]

_LABELS: dict[Role | None, Label] = {"junk": "spam", "archive": "ham", None: "ham"}
_NEVER: dict[Label, tuple[Role, ...]] = {"ham": ("junk", "trash", "blocked"), "spam": ("sent", "drafts")}


def read_mail(
    path: str, *, label: Label | None = None, skipped: Skipped | None = None
) -> Iterator[Stored | Unreadable]:
    """Stream the messages in a file, a directory tree or standard input ("-").

    With a `label`, subfolders and Gmail labels that contradict it are left out, and `skipped(path, why)` is called
    once for each. Raises InputError at once if there is no such path.
    """
    files = _files(path)
    if label is None:
        return (message for file in files for message in _read(file))
    return _read_as(label, path, files, skipped)


def read_message(path: str) -> bytes:
    """A file that is known to be one message, never split. Raises InputError if it is not readable mail."""
    _require(path)
    if path != STANDARD_INPUT and os.path.isdir(path):
        raise InputError(f"{path}: a folder, not a message; name one file in it")
    (message,) = read_file(path, split=False)
    if isinstance(message, Unreadable):
        raise InputError(f"{path}: {message.reason}")
    return message.raw


def discover(path: str, *, sent: Sent | None = None) -> Iterator[Found]:
    """Label mail by its folder or its labels: Junk is spam, Trash, Drafts and Sent are left out, the rest is ham.

    `sent` is called with each message that is left out as sent mail, when the stream reaches it.
    """
    return _discover(_own_names(path), _files_to_label(path), sent)


def discover_by_file(path: str, *, sent: Sent | None = None) -> Iterator[tuple[MailFile, Found]]:
    """As `discover`, with the file that each is from. A folder that is left out comes once for each of its files."""
    own_names, files = _own_names(path), _files_to_label(path)
    return ((file, found) for file in files for found in _discover(own_names, [file], sent))


def _require(path: str) -> None:
    try:
        if path != STANDARD_INPUT:
            os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"{path}: no such file or folder; check the path") from None
    except OSError as error:
        if not isinstance(error, PermissionError):  # that one is reported in its place in the batch
            raise InputError(f"{path}: {explain(error)}") from None


def _files(path: str) -> Iterable[MailFile]:
    _require(path)
    return walk(path) if path != STANDARD_INPUT and os.path.isdir(path) else [MailFile(path, path, ())]


def _files_to_label(path: str) -> Iterable[MailFile]:
    """A message that is named by itself, as by a shell's `*.eml`, still has the labels beside it."""
    return [labelled(path)] if os.path.isfile(path) and proton.folders_of(path) else _files(path)


def _read(file: MailFile, wanted: Wanted | None = None) -> Iterable[Stored | Unreadable]:
    return [Unreadable(file.path, file.fault)] if file.fault else read_file(file.path, wanted=wanted)


def _own_names(path: str) -> tuple[str, ...]:
    """The name of the folder that `path` itself is."""
    if path == STANDARD_INPUT:
        return (path,)
    path = os.path.abspath(path)
    if is_maildir_part(os.path.dirname(path)):
        path = os.path.dirname(path)
    if is_maildir_part(path) or (os.path.basename(path) == "mbox" and os.path.dirname(path).endswith(".mbox")):
        path = os.path.dirname(path)
    return folder_names(os.path.basename(path))


def _read_as(
    label: Label, path: str, files: Iterable[MailFile], skipped: Skipped | None
) -> Iterator[Stored | Unreadable]:
    own_names = _own_names(path)
    own_role = role_of(own_names)
    only_junk = False
    if label == "spam" and own_role != "junk":
        files = list(files)
        only_junk = _is_whole_account(files)
    reported: set[str] = set()

    def leave_out(place: str, why: str) -> None:
        if skipped and place not in reported:
            reported.add(place)
            skipped(place, why)

    def wanted(raw: bytes) -> bool:
        labels = gmail_labels(raw)
        if not labels:
            return True
        name, role = deciding_name(labels) or (labels[0], None)
        if label == "ham":
            fits = role not in _NEVER["ham"] or role == own_role
            if role not in _NEVER["ham"] and (doubtful := _doubtful(labels)) and doubtful not in own_names:
                name, fits = doubtful, False
        else:  # Takeout names the export of one label after that label
            names = own_names + file.folders
            fits = "junk" in (role_of(names), *(role_of([each]) for each in labels)) or not set(names).isdisjoint(
                labels
            )
        if not fits:
            leave_out(f"{file.path} ({name})", f"messages with this Gmail label are not taken as {label}")
        return fits

    for file in files:
        role = role_of(file.folders)
        if role in _NEVER[label]:
            leave_out(file.folder_path, f"a {role} folder is not taken as {label}; name it by itself to use it")
        elif only_junk and role != "junk":
            leave_out(file.folder_path, "only an account's junk folders are taken as spam")
        elif label == "ham" and may_hold_spam("/".join(file.folders)):
            for message in _read(file, wanted):
                if isinstance(message, Unreadable) or gmail_labels(message.raw):  # "All mail Including Spam and Trash"
                    yield message
                else:
                    leave_out(file.folder_path, "a folder of this name may hold spam; name it by itself to use it")
        else:
            yield from _read(file, wanted)


def _doubtful(names: Iterable[str]) -> str | None:
    return next(filter(may_hold_spam, names), None)


def _is_whole_account(files: list[MailFile]) -> bool:
    """An inbox beside a junk folder is somebody's mail, not a collection of spam."""
    folders = {(file.folders, file.in_maildir) for file in files}
    has_inbox = any(is_inbox(names[-1]) if names else in_maildir for names, in_maildir in folders)
    is_export = any(file.is_labelled for file in files)
    return is_export or (has_inbox and any(role_of(names) == "junk" for names, _ in folders))


def _discover(own_names: tuple[str, ...], files: Iterable[MailFile], sent: Sent | None) -> Iterator[Found]:
    reported: set[str] = set()

    def leave_out(folder: str) -> Iterator[Found]:
        if folder not in reported:
            reported.add(folder)
            yield Found(folder, None, None)

    for file in files:
        folder = "/".join(file.folders) or (
            "INBOX" if file.in_maildir and not role_of(own_names) else "/".join(own_names)
        )
        role = role_of(own_names + file.folders)
        label = _LABELS.get(role)
        if label is None:
            yield from leave_out(folder)
            for message in _read(file) if sent and role == "sent" else ():
                if sent and isinstance(message, Stored):
                    sent(message)
            continue
        for message in _read(file):
            labels = gmail_labels(message.raw) if label == "ham" and isinstance(message, Stored) else ()
            name, kind = folder, role
            if labels:
                name, kind = deciding_name(labels) or ("Inbox" if any(map(is_inbox, labels)) else labels[0], None)
            if kind not in _LABELS:
                yield from leave_out(name)
                if sent and kind == "sent" and isinstance(message, Stored):
                    sent(message)
            elif kind != "junk" and (doubtful := _doubtful(labels or ["/".join(file.folders or own_names)])):
                yield from leave_out(doubtful)
            else:
                in_inbox = any(map(is_inbox, labels or [folder.rpartition("/")[2]]))
                yield Found(name, _LABELS[kind], message, in_inbox and kind != "junk" and not _is_read(file, message))


def _is_read(file: MailFile, message: Stored | Unreadable) -> bool:
    if is_maildir_part(os.path.dirname(file.path)):
        return bool(re.search(r"[:;!]2,[A-Z]*S[A-Za-z]*$", file.path))
    return isinstance(message, Stored) and is_marked_as_read(message.raw)
