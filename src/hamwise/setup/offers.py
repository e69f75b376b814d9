"""Offering what lets an account be run from a phone: the digest, and the Blocked folder."""

from dataclasses import replace

from hamwise.errors import InputError
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.connection import Backoff
from hamwise.imap.client.keywords import PREFIX, keywords_of
from hamwise.imap.client.login import connect
from hamwise.imap.sync.folders import assign_roles
from hamwise.setup.prompts import Prompter
from hamwise.setup.sign_in import SignIn

_NAMES = ("Blocked", "Blocked senders")
_LOOKED_AT = 200  # of a folder's latest messages


def offer(signed: SignIn, prompter: Prompter, *, journalled: bool) -> SignIn:
    """Each is offered unless a setting or a flag has decided it, if only by an empty string."""
    account = signed.account
    if account.digest is None and journalled:
        prompter.say("A digest in your inbox tells you of good mail in Junk, and of fakes. A quiet day has none.")
        if prompter.confirm("Have a daily digest?", default=True):
            account = replace(account, digest="daily")
    if account.blocked_folder is None:
        with connect(account, signed.secret, Backoff()) as imap:
            name = next((name for name in _NAMES if _is_free(imap, signed, name)), None)
        if name != _NAMES[0]:
            cure = "" if name else " To have one for blocking senders, run this again with --blocked-folder NAME."
            prompter.say(f"Your folder {_NAMES[0]} is in use, and is left as it is.{cure}")
        if name:
            prompter.say(f"Moving a message to a folder named {name} blocks its sender, whose mail then goes there.")
            if prompter.confirm(f"Have the folder {name}?", default=True):
                account = replace(account, blocked_folder=name)
    return replace(signed, account=account)


def _is_free(imap: ImapSession, signed: SignIn, name: str) -> bool:
    """Whether it is missing, empty or already hamwise's. Otherwise its owner would block whomever they file there."""
    try:
        layout = assign_roles(imap.folders(), replace(signed.account, blocked_folder=name))
    except InputError:  # a setting gives it another use
        return False
    if not (layout.blocked and layout.blocked in layout.roles and imap.open(layout.blocked).messages):
        return True
    marks = keywords_of(imap, imap.search(["ALL"])[-_LOOKED_AT:]).values()
    return any(word.startswith(f"{PREFIX}blocked-") for words in marks for word in words)
