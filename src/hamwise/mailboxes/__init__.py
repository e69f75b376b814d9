"""Stream messages from wherever people keep them: files, mboxes, Maildirs and mail clients' folders."""

from hamwise.mailboxes.mbox import split_mbox
from hamwise.mailboxes.reading import discover, read_mail, read_message
from hamwise.mailboxes.records import Found, Stored, Unreadable
from hamwise.mailboxes.roles import folder_role, is_inbox, may_hold_spam, role_of

__all__ = [
    "Found",
    "Stored",
    "Unreadable",
    "discover",
    "folder_role",
    "is_inbox",
    "may_hold_spam",
    "read_mail",
    "read_message",
    "role_of",
    "split_mbox",
]
