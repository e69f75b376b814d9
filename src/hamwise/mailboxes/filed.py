"""A tree of mail as its owner has sorted it: each message with the name of its folder."""

import os
import re
from collections.abc import Iterator

from hamwise.mailboxes.reading import Sent, discover_by_file
from hamwise.mailboxes.records import Found, Stored
from hamwise.mailboxes.roles import folder_names, folder_role, is_inbox
from hamwise.mailboxes.status import gmail_labels
from hamwise.mailboxes.trees import MailFile
from hamwise.results import INBOX

_GMAILS_OWN = r"(?i)opened|unread|important|starred|chat|category .*|imap_.*"


def discover_filed(path: str, *, sent: Sent | None = None) -> Iterator[Found]:
    """As `discover`, but the folder of ham is the one to sort such mail into, and empty if it lies in none."""
    is_profile = os.path.exists(os.path.join(path, "prefs.js"))  # Thunderbird's, which has ImapMail/SERVER/FOLDER
    return (
        found._replace(folder=_folder(file, found.message, 2 * is_profile))
        if found.label == "ham" and isinstance(found.message, Stored)
        else found
        for file, found in discover_by_file(path, sent=sent)
    )


def _folder(file: MailFile, message: Stored, depth: int) -> str:
    names, (parent, own) = file.folders[depth:], os.path.split(file.folder_path)
    if file.in_maildir:
        if not names:
            return INBOX
        if not own.upper().startswith((".", "INBOX.")):  # only there does a dot part a folder from its parent
            parts = folder_names(f".{own}")
            names = (*names[: -len(parts)], ".".join(parts))
    elif file.path == file.folder_path:
        if labels := gmail_labels(message.raw):
            return _by_labels(labels, names)
        if message.source == file.path and len(names) > 1 and "." not in own and not parent.endswith(".sbd"):
            names = names[:-1]  # it was named like an mbox, but is one message
    return INBOX if len(names) == 1 and is_inbox(names[0]) else "/".join(names)


def _by_labels(labels: tuple[str, ...], names: tuple[str, ...]) -> str:
    """Takeout names the export of one label after that label."""
    chosen = [
        label for label in labels if not (is_inbox(label) or folder_role(label) or re.fullmatch(_GMAILS_OWN, label))
    ]
    if chosen:
        return names[-1] if names and names[-1] in chosen else chosen[0]
    return INBOX if any(map(is_inbox, labels)) else ""
