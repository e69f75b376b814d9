"""Stream messages from wherever people keep them: files, mboxes, Maildirs and mail clients' folders."""

from hamwise.mail.mailboxes.mbox import split_mbox
from hamwise.mail.mailboxes.reading import discover, read_mail, read_message
from hamwise.mail.mailboxes.records import Found, Stored, Unreadable
from hamwise.mail.mailboxes.roles import folder_role

__all__ = [
    "Found",
    "Stored",
    "Unreadable",
    "discover",
    "folder_role",
    "read_mail",
    "read_message",
    "split_mbox",
]
