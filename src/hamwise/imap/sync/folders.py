"""What each of an account's folders is for."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from hamwise.accounts.account import Account
from hamwise.errors import InputError
from hamwise.imap.client.records import GMAIL_ROOTS, FolderInfo
from hamwise.mailboxes import folder_role, is_inbox, may_hold_spam, role_of
from hamwise.results import INBOX

# "all" is All Mail, which shows what lies in other folders beside what was archived. In an "ignored" folder, such as
# Trash, mail teaches nothing and stays on the side that it came from.
Role: TypeAlias = Literal["inbox", "junk", "unsure", "blocked", "ignored", "archive", "sent", "drafts", "other", "all"]

FILING: tuple[Role, ...] = ("archive", "other", "all")  # to put mail here is to keep it

_SPECIAL_USES: dict[str, Role] = {
    "\\junk": "junk",
    "\\trash": "ignored",
    "\\archive": "archive",
    "\\sent": "sent",
    "\\drafts": "drafts",
}
_NOT_FOLDERS = {"\\noselect", "\\nonexistent"}
_VIEWS = {"\\flagged", "\\important"}  # these only show mail that lies elsewhere


class Layout(NamedTuple):
    roles: dict[str, Role]  # of every folder that is watched
    junk: str  # where spam goes; other folders may have the role too
    unsure: str | None  # lacks a role until it exists
    paths: dict[str, str]  # each folder's name as a person would write it, with "/" between its parts
    unmatched: list[str]  # names in the settings that fit no folder
    trash: Sequence[str] = ()  # those of the ignored folders that hold what the owner has deleted
    blocked: str | None = None  # lacks a role until it exists

    def having(self, *roles: Role) -> list[str]:
        return [folder for folder, role in self.roles.items() if role in roles]

    def find(self, name: str) -> str | None:
        """The folder that a setting names."""
        loose = (
            folder for folder, path in self.paths.items() if name.casefold() in (folder.casefold(), path.casefold())
        )
        return name if name in self.roles else next(loose, None)


def assign_roles(listing: Sequence[FolderInfo], account: Account) -> Layout:
    junk_name, trash_name, unsure_name = account.junk_folder, account.trash_folder, account.unsure_folder
    folders = [folder for folder in listing if folder.name.upper() != INBOX and not folder.flags & _VIEWS]
    openable = [folder for folder in folders if not folder.flags & _NOT_FOLDERS]
    real = [folder for folder in openable if not _is_all_mail(folder)]
    choices = ", ".join(sorted(folder.name for folder in real)[:20]) or "only the inbox"
    junk = _named(real, junk_name) if junk_name else _usual_junk(real)
    if junk is None:
        problem = f"{junk_name!r} cannot be the Junk folder" if junk_name else "no Junk folder was found"
        raise InputError(f"{problem}; make one in your mail client, or name one with --junk-folder (found: {choices})")
    uses = {folder.name: role for folder in folders for flag, role in _SPECIAL_USES.items() if flag in folder.flags}
    uses[junk.name] = "junk"
    if trash_name:
        if (trash := _named(real, trash_name)) is None or trash == junk:
            raise InputError(f"{trash_name!r} cannot be the Trash folder; check --trash-folder (found: {choices})")
        uses[trash.name] = "ignored"
    blocked = _blocked_folder(real, uses, junk, account)
    uses |= {blocked: "ignored"} if blocked else {}  # for the folders below it, and against `learn_folders`
    roles: dict[str, Role] = {INBOX: "inbox", **{folder.name: _role(folder, uses) for folder in real}}
    roles |= {folder.name: "all" for folder in openable if _is_all_mail(folder)}
    unmatched = _name_in_and_out(roles, openable, uses, account)
    for folder in filter(None, (_named(real, name) for name in account.sort_folders)):
        if role_of(folder.path) == "blocked":  # the owner has a use of their own for that name
            roles[folder.name] = "other"
    if blocked and blocked in roles:
        roles[blocked] = "blocked"
    unsure = None
    if unsure_name:
        existing = _named(real, unsure_name)
        unsure = existing.name if existing else _beside(junk, unsure_name)
        if (
            unsure_name.upper() == INBOX
            or uses.get(unsure) in ("junk", "ignored")
            or folder_role(unsure_name) == "trash"
        ):
            raise InputError(f"unsure mail cannot go to {unsure_name}; give --unsure-folder a folder of its own")
        if existing:
            roles[unsure] = "unsure"
    paths = {INBOX: INBOX} | {folder.name: "/".join(folder.path) for folder in openable}
    skipped = {folder.name for name in account.skip_folders for folder in _matching(real, name)}
    bins = [one.name for one in real if uses.get(one.name) == "ignored" or role_of(one.path) == "trash"]
    bins = [name for name in bins if roles[name] == "ignored" and name not in skipped and not may_hold_spam(name)]
    return Layout(roles, junk.name, unsure, paths, unmatched, bins, blocked)


def _blocked_folder(
    real: Sequence[FolderInfo], uses: dict[str, Role], junk: FolderInfo, account: Account
) -> str | None:
    """Filing mail in a folder that has another use must never block its sender."""
    if not (name := account.blocked_folder):
        return None
    existing = _named(real, name)
    folder = existing.name if existing else _beside(junk, name)
    is_sorted_into = existing and any(_named(real, other) == existing for other in account.sort_folders)
    named = role_of(existing.path if existing else name.split("/"))
    if is_inbox(name) or folder in uses or is_sorted_into or named not in (None, "blocked", "archive"):
        raise InputError(f"blocked mail cannot go to {name}; give --blocked-folder a folder of its own")
    return folder


def _is_all_mail(folder: FolderInfo) -> bool:
    on_gmail = folder.name.lower().startswith(GMAIL_ROOTS) and folder_role(folder.path[0]) == "archive"
    return on_gmail or "\\all" in folder.flags or [name.lower() for name in folder.path] == ["all mail"]


def _name_in_and_out(
    roles: dict[str, Role], folders: Sequence[FolderInfo], uses: dict[str, Role], account: Account
) -> list[str]:
    """Apply `skip_folders`, and then `learn_folders`. Gives the names that fit nothing."""
    unmatched = []
    for name in account.skip_folders:
        skippable = FILING if "*" in name else (*FILING, "sent")
        if not (
            found := [folder for folder in _matching(folders, name) if roles[folder.name] in (*skippable, "ignored")]
        ):
            unmatched.append(name)
        for folder in found:
            if roles[folder.name] == "all":
                del roles[folder.name]
            else:
                roles[folder.name] = "ignored"
        folders = [folder for folder in folders if folder.name in roles]
    for name in account.learn_folders:
        found = [folder for folder in _matching(folders, name) if uses.get(folder.name, "archive") == "archive"]
        if not found:
            unmatched.append(name)
        roles |= {folder.name: "other" for folder in found if roles[folder.name] not in FILING}
    return unmatched


def _matching(folders: Sequence[FolderInfo], name: str) -> list[FolderInfo]:
    """The folder of that name and those below it. A star stands for anything."""
    pattern = re.compile(".*".join(map(re.escape, name.split("*"))) + "(/.*)?", re.IGNORECASE)
    return [folder for folder in folders if pattern.fullmatch(folder.name) or pattern.fullmatch("/".join(folder.path))]


def _named(folders: Sequence[FolderInfo], name: str) -> FolderInfo | None:
    exact = [folder for folder in folders if folder.name == name]
    loose = [
        folder for folder in folders if name.casefold() in (folder.name.casefold(), "/".join(folder.path).casefold())
    ]
    return next(iter(exact + loose), None)


def _usual_junk(folders: Sequence[FolderInfo]) -> FolderInfo | None:
    flagged = [folder for folder in folders if "\\junk" in folder.flags]
    named = [folder for folder in folders if len(folder.path) == 1 and folder_role(folder.path[0]) == "junk"]
    # The plainest name wins, so that "Spam 2024" or "Bulk" does not displace "Spam".
    return min(
        flagged or named,
        key=lambda folder: (folder.path[0].lower() not in ("junk", "spam"), len(folder.name), folder.name),
        default=None,
    )


def _role(folder: FolderInfo, uses: dict[str, Role]) -> Role:
    """Its own special use, else what the folders on its path suggest, of which Trash and then Junk come first."""
    if folder.name in uses:
        return uses[folder.name]
    above, inherited = folder.name, None
    while folder.delimiter and not inherited and (above := above.rpartition(folder.delimiter)[0]):
        inherited = uses.get(above)
    named = role_of(folder.path)
    # Dovecot can keep whatever is expunged, from Junk too, in a folder of this name.
    if inherited == "ignored" or named in ("trash", "blocked") or "expunged" in folder.name.lower():
        return "ignored"
    if inherited != "junk" and named == "junk":
        # "Bulk" or "Werbung" beside the real Junk may hold wanted newsletters, so it teaches nothing.
        return "junk" if re.search("junk|spam", folder.name, re.IGNORECASE) else "ignored"
    role = inherited or named or "other"
    return "ignored" if role in FILING and may_hold_spam(folder.name) else role


def _beside(junk: FolderInfo, name: str) -> str:
    """A new folder's full name. A server that keeps Junk below the inbox may allow folders nowhere else."""
    root = INBOX + junk.delimiter
    name = name.replace("/", junk.delimiter or "/")
    return root + name if junk.name.startswith(root) and not name.startswith(root) else name
