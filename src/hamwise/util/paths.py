"""Where the user's files are."""

import os
from typing import Literal

MEMORY = ":memory:"

_XDG_DEFAULTS = {"config": "~/.config", "data": "~/.local/share", "state": "~/.local/state"}


def xdg_path(kind: Literal["config", "data", "state"], *names: str) -> str:
    """A path in one of the user's XDG base folders, which serve on macOS too."""
    return os.path.join(os.environ.get(f"XDG_{kind.upper()}_HOME") or os.path.expanduser(_XDG_DEFAULTS[kind]), *names)


def default_location() -> str:
    return os.environ.get("HAMWISE_DB") or xdg_path("data", "hamwise", "model.db")


def is_url(location: str) -> bool:
    """A mistyped Redis URL counts, or its password would become a file's name."""
    return "://" in location or location.startswith(("redis:", "rediss:"))


def is_writable(store: str) -> bool:
    """Whether a model's file can be changed, or made along with its folders. A server has to be asked."""
    if store == MEMORY or is_url(store):
        return True
    folder = os.path.dirname(os.path.abspath(store))
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    in_the_way = os.path.exists(store) and not os.access(store, os.W_OK)
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK) and not in_the_way


def journal_path(store: str, user: str) -> str | None:
    """Beside a model's file; for a model on a server, on this machine. A model in memory has no journal."""
    if store == MEMORY:
        return None
    if not is_url(store):
        return f"{store}.verdicts-{_short_hash(user)}" if user else f"{store}.verdicts"
    return xdg_path("state", "hamwise", f"verdicts-{_short_hash(f'{store} {user}')}")


def _short_hash(text: str) -> str:
    from hashlib import sha256  # slow to import, and not needed for a verdict

    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:24]
