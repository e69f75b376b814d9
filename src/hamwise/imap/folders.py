"""What each of an account's folders is for."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from hamwise.errors import InputError
from hamwise.imap.account import Account
from hamwise.imap.records import INBOX
from hamwise.mailboxes import folder_role, role_of

Role: TypeAlias = Literal["inbox", "junk", "unsure", "trash", "archive", "sent", "drafts", "other"]

_SPECIAL_USES: dict[str, Role] = {
    "\\junk": "junk",
    "\\trash": "trash",
    "\\archive": "archive",
    "\\sent": "sent",
    "\\drafts": "drafts",
}
_NOT_FOLDERS = {"\\noselect", "\\nonexistent"}
_VIEWS = {"\\all", "\\flagged", "\\important"}  # these show mail that lies elsewhere, as Gmail's All Mail does
_GMAIL_ROOTS = ("[gmail]", "[google mail]")


class Listed(NamedTuple):
    name: str
    delimiter: str = "/"
    flags: frozenset[str] = frozenset()  # in lower case

    @property
    def path(self) -> list[str]:
        """Its nested names, without a root that some servers put above all folders."""
        parts = self.name.split(self.delimiter) if self.delimiter else [self.name]
        return parts[1:] if len(parts) > 1 and parts[0].lower() in ("inbox", *_GMAIL_ROOTS) else parts


class Layout(NamedTuple):
    roles: dict[str, Role]  # of every folder that is watched
    junk: str  # where spam goes; other folders may have the role too
    unsure: str | None  # lacks a role until it exists
    gmail: bool  # where archiving takes mail out of every watched folder

    def having(self, *roles: Role) -> list[str]:
        return [folder for folder, role in self.roles.items() if role in roles]


def lay_out(listing: Sequence[Listed], account: Account) -> Layout:
    junk_name, trash_name, unsure_name = account.junk_folder, account.trash_folder, account.unsure_folder
    folders = [one for one in listing if one.name.upper() != INBOX and not _is_view(one)]
    real = [one for one in folders if not one.flags & _NOT_FOLDERS]
    choices = ", ".join(sorted(one.name for one in real)[:20]) or "only the inbox"
    junk = _named(real, junk_name) if junk_name else _usual_junk(real)
    if junk is None:
        problem = f"{junk_name!r} cannot be the Junk folder" if junk_name else "no Junk folder was found"
        raise InputError(f"{problem}; make one in your mail client, or name one with --junk-folder (found: {choices})")
    uses = {one.name: role for one in folders for flag, role in _SPECIAL_USES.items() if flag in one.flags}
    uses[junk.name] = "junk"
    if trash_name:
        if (trash := _named(real, trash_name)) is None or trash == junk:
            raise InputError(f"{trash_name!r} cannot be the Trash folder; check --trash-folder (found: {choices})")
        uses[trash.name] = "trash"
    roles: dict[str, Role] = {INBOX: "inbox", **{one.name: _role(one, uses) for one in real}}
    unsure = None
    if unsure_name:
        existing = _named(real, unsure_name)
        unsure = existing.name if existing else _beside(junk, unsure_name)
        if unsure_name.upper() == INBOX or uses.get(unsure) in ("junk", "trash") or folder_role(unsure_name) == "trash":
            raise InputError(f"unsure mail cannot go to {unsure_name}; give --unsure-folder a folder of its own")
        if existing:
            roles[unsure] = "unsure"
    return Layout(roles, junk.name, unsure, any(one.name.lower().startswith(_GMAIL_ROOTS) for one in listing))


def _is_view(folder: Listed) -> bool:
    all_mail = folder.name.lower().startswith(_GMAIL_ROOTS) and folder_role(folder.path[0]) == "archive"
    return all_mail or bool(folder.flags & _VIEWS)


def _named(folders: Sequence[Listed], name: str) -> Listed | None:
    exact = [one for one in folders if one.name == name]
    loose = [one for one in folders if name.casefold() in (one.name.casefold(), "/".join(one.path).casefold())]
    return next(iter(exact + loose), None)


def _usual_junk(folders: Sequence[Listed]) -> Listed | None:
    flagged = [one for one in folders if "\\junk" in one.flags]
    named = [one for one in folders if len(one.path) == 1 and folder_role(one.path[0]) == "junk"]
    # The plainest name wins, so that "Spam 2024" or "Bulk" does not displace "Spam".
    return min(
        flagged or named,
        key=lambda one: (one.path[0].lower() not in ("junk", "spam"), len(one.name), one.name),
        default=None,
    )


def _role(folder: Listed, uses: dict[str, Role]) -> Role:
    """Its own special use, else what the folders on its path suggest, of which Trash and then Junk come first."""
    if folder.name in uses:
        return uses[folder.name]
    above, inherited = folder.name, None
    while folder.delimiter and not inherited and (above := above.rpartition(folder.delimiter)[0]):
        inherited = uses.get(above)
    named = role_of(folder.path)
    # Dovecot can keep whatever is expunged, from Junk too, in a folder of this name.
    if "trash" in (inherited, named) or "expunged" in folder.name.lower():
        return "trash"
    if inherited != "junk" and named == "junk":
        # "Bulk" or "Werbung" beside the real Junk may hold wanted newsletters, so like Trash it teaches nothing.
        return "junk" if re.search("junk|spam", folder.name, re.IGNORECASE) else "trash"
    return inherited or named or "other"


def _beside(junk: Listed, name: str) -> str:
    """A new folder's full name. A server that keeps Junk below the inbox may allow folders nowhere else."""
    root = INBOX + junk.delimiter
    name = name.replace("/", junk.delimiter or "/")
    return root + name if junk.name.startswith(root) and not name.startswith(root) else name
