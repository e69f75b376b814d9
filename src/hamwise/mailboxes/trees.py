"""Find the mail files under a directory, and the folder that each belongs to."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hamwise.mailboxes import proton
from hamwise.mailboxes.contents import explain
from hamwise.mailboxes.files import MBOX_SUFFIXES, MESSAGE_SUFFIXES, is_maildir_part
from hamwise.mailboxes.roles import folder_names, role_of

_CLIENT_FILE = r"""(?ix)
    \. | [,\#]\d+$  # hidden files, and messages that MH has deleted
    | dovecot[-.](?!.*\.(?:eml|txt|mbox)$) | dovecot$ | courier(?:imap|pop)
    | (?:maildirfolder|maildirsize|table_of_contents|thumbs\.db|desktop\.ini|(?:filter|junk)log\.html)$
    | .*\.(?:msf|dat|json|plist|emlxpart|lock|cmeta|ev-summary(?:-meta)?|ibex\.index(?:\.data)?|sqlite(?:-\w+)?)$
"""
_CLIENT_FOLDER = r"(?:__MACOSX|MailData|courierimap\w+|.*\.mozmsgs|.*\.wdseml)$"


class MailFile(NamedTuple):
    path: str
    folder_path: str  # the directory or mbox to name if this folder is left out
    folders: tuple[str, ...]  # decoded names, from below the path given down to the file's own folder
    in_maildir: bool = False
    fault: str | None = None
    is_labelled: bool = False  # its folder is known from an export's labels, not from where it lies


def walk(root: str) -> Iterator[MailFile]:
    """Each directory's files and then its subdirectories, in natural order. No directory is entered twice."""
    entered: set[tuple[int, int]] = set()
    pending = [MailFile(root, root, (), is_maildir_part(root.rstrip("/")))]
    while pending:
        directory = pending.pop()
        try:
            status = os.stat(directory.path)
            if (status.st_dev, status.st_ino) in entered:
                continue
            entered.add((status.st_dev, status.st_ino))
            with os.scandir(directory.path) as listing:
                entries = sorted(listing, key=_natural_order)
        except OSError as error:
            yield directory._replace(fault=explain(error))
            continue
        subdirectories = {entry.name: entry for entry in entries if _is_directory(entry)}
        files = [entry for entry in entries if entry.name not in subdirectories and not _is_special(entry)]
        if any(entry.name == "prefs.js" for entry in files) and subdirectories.keys() & {"Mail", "ImapMail"}:
            files = []  # a Thunderbird profile
            subdirectories = {name: entry for name, entry in subdirectories.items() if name in ("Mail", "ImapMail")}
        parts = [name for name in ("cur", "new") if name in subdirectories]
        parts = [name for name in parts if is_maildir_part(subdirectories[name].path)]
        if parts:  # loose files in a Maildir are its server's, unless they are named as mail
            files = [entry for entry in files if entry.name.lower().endswith((*MESSAGE_SUFFIXES, *MBOX_SUFFIXES))]
            subdirectories.pop("tmp", None)
        if _is_proton_export(files):
            # A message that the export could not put together is a directory of its pieces.
            names = {entry.name for entry in files}
            for name in [name for name in subdirectories if name + proton.METADATA in names]:
                path = subdirectories.pop(name).path
                yield MailFile(path, path, (), fault="Proton Mail exported this message in pieces; export it again")
            yield from (labelled(entry.path) for entry in files if entry.name.endswith((".eml", ".eml.gz")))
        else:
            yield from _mail_files(directory, files)
        below = [directory._replace(path=subdirectories.pop(name).path, in_maildir=True) for name in parts]
        pending += reversed(below + list(_mail_directories(directory, subdirectories)))


def labelled(path: str) -> MailFile:
    """A message of a Proton Mail export. Without its labels it might be spam, so it is not read."""
    if (folders := proton.folders_of(path)) is None:
        fault = f"its Proton Mail labels ({proton.METADATA}) are missing or damaged; export it again"
        return MailFile(path, path, (), fault=fault)
    return MailFile(path, f"{os.path.dirname(path)} ({'/'.join(folders)})", folders, is_labelled=True)


def _is_proton_export(files: list[os.DirEntry[str]]) -> bool:
    described = [entry for entry in files if entry.name.endswith(proton.METADATA)]
    return bool(described) and (
        any(entry.name == "labels.json" for entry in files)
        or any(proton.folders_of(entry.path.removesuffix(proton.METADATA)) for entry in described[:20])
    )


def _mail_files(directory: MailFile, files: list[os.DirEntry[str]]) -> Iterator[MailFile]:
    client_file = re.compile(_CLIENT_FILE)
    for entry in files:
        name = entry.name
        if directory.in_maildir:
            is_trashed = re.search(r"[:;!]2,[A-Z]*T[A-Za-z]*$", name)
            if not name.startswith(".") and not is_trashed:
                yield MailFile(entry.path, directory.folder_path, directory.folders, True)
        elif not client_file.match(name):
            if _is_mbox_name(entry):
                yield MailFile(entry.path, entry.path, directory.folders + _names(entry))
            else:
                yield MailFile(entry.path, directory.folder_path, directory.folders)


def _is_mbox_name(entry: os.DirEntry[str]) -> bool:
    """Whether a file is a folder in its own right. Its name has to do, as most files are not opened yet."""
    name = entry.name.lower().removesuffix(".gz")
    if name.endswith(MESSAGE_SUFFIXES) or name == "mbox":  # Apple exports "Junk.mbox/mbox"
        return False
    if name.endswith(MBOX_SUFFIXES) or name.startswith("inbox.") or ("." not in name and not name[:1].isdigit()):
        return True
    return os.path.exists(entry.path + ".msf")


def _mail_directories(directory: MailFile, subdirectories: dict[str, os.DirEntry[str]]) -> Iterator[MailFile]:
    in_apple_store = directory.folder_path.rstrip("/").endswith(".mbox")
    for name, entry in subdirectories.items():
        if re.match(_CLIENT_FOLDER, name) or (in_apple_store and name == "Attachments"):
            continue
        is_maildir = any(os.path.isdir(os.path.join(entry.path, part)) for part in ("cur", "new"))
        if name.startswith(".") and not is_maildir and not name.endswith(".directory"):  # KMail's subfolders
            continue
        if in_apple_store and re.fullmatch(r"Data|Messages|\d|[-0-9A-F]{36}", name):
            yield directory._replace(path=entry.path)
        else:
            yield MailFile(entry.path, entry.path, directory.folders + _names(entry, dotted=is_maildir))


def _names(entry: os.DirEntry[str], *, dotted: bool = False) -> tuple[str, ...]:
    names = folder_names("." + entry.name if dotted else entry.name)
    if entry.is_symlink() and not role_of(names):  # Junk is Junk under any other name
        target = folder_names(os.path.basename(os.path.realpath(entry.path)))
        if role_of(target):
            return target
    return names


def _is_directory(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()


def _is_special(entry: os.DirEntry[str]) -> bool:
    """FIFOs, sockets and devices would block or never end. A broken link is kept, to be reported."""
    if entry.is_symlink():
        return os.path.exists(entry.path) and not os.path.isfile(entry.path)
    return not entry.is_file()


def _natural_order(entry: os.DirEntry[str]) -> tuple[list[str | int], str]:
    pieces = re.split(r"([0-9]+)", entry.name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], entry.name
