"""What a folder is for, going by its name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Literal

Role = Literal["junk", "trash", "blocked", "drafts", "sent", "archive"]

# In order of precedence: a Junk folder that was moved to Trash is trash.
_ROLES: tuple[Role, ...] = ("trash", "junk", "blocked", "drafts", "sent", "archive")
_SPAM_WORD = r"(?i)spam|junk|phish|quarant|scams?\b|infected|black.?hole|screened.out"
_DENIAL = r"(?i)\b(not?|non|kein)\W?(spam|junk)|\bham\b|false.?pos"


def folder_role(name: str) -> Role | None:
    """The role of one decoded folder name. Case, accents, spaces and punctuation do not matter."""
    meaning = _meaning(name)
    return _ROLES[_ROLES.index(meaning)] if meaning in _ROLES else None


def is_inbox(name: str) -> bool:
    return _meaning(name) == "inbox"


@lru_cache(maxsize=256)
def may_hold_spam(name: str) -> bool:
    """Folders like "Old spam" and "Phishing" are no Junk folders, but neither is their mail ham."""
    words = name.replace("_", " ")
    return bool(re.search(_SPAM_WORD, words)) and not re.search(_DENIAL, words)


def deciding_name(names: Iterable[str]) -> tuple[str, Role] | None:
    """Among nested folders or a message's labels, the one whose role takes precedence."""
    named = {role: name for name in names if (role := folder_role(name))}
    return next(((named[role], role) for role in _ROLES if role in named), None)


def role_of(names: Iterable[str]) -> Role | None:
    deciding = deciding_name(names)
    return deciding[1] if deciding else None


def folder_names(file_name: str) -> tuple[str, ...]:
    """The nested folder names that a file or directory stands for: ".Old.Ind&AOk-sirables" is two."""
    name = re.sub(r"(?i)(?:\.(?:mbox|imapmbox|mbx|sbd|directory))?(?:\.gz)?$", "", file_name, count=1)
    parts = name.split(".") if name.startswith(".") or name.upper().startswith("INBOX.") else [name]
    return tuple(re.sub(r"&([A-Za-z0-9+,]*)-", _from_modified_utf7, part) for part in parts if part)


def _from_modified_utf7(shifted: re.Match[str]) -> str:
    try:
        return f"+{shifted[1].replace(',', '/')}-".encode().decode("utf-7") if shifted[1] else "&"
    except UnicodeDecodeError:
        return shifted[0]


def _meaning(name: str) -> str | None:
    return _meanings().get(plain) if (plain := _plain(name)) else None


def _plain(name: str) -> str:
    # Trailing digits go because Thunderbird numbers clashing names ("Junk-1") and people date them ("Spam 2024").
    return "".join(filter(str.isalnum, _folded(name))).rstrip("0123456789")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold()


@cache
def _meanings() -> dict[str, str]:
    """All names are made plain at once: one by one, that took a twentieth of the time of teaching a message."""
    from hamwise.mailboxes.languages import NAMES

    lines = (line.partition(":") for line in re.sub(r"[^\w,:\n]", "", _folded("".join(NAMES.values()))).split())
    return {name: meaning for meaning, _, names in lines for name in names.split(",")}
