"""Where a store is."""

import os

MEMORY = ":memory:"


def default_location() -> str:
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.environ.get("HAMWISE_DB") or os.path.join(data_home, "hamwise", "model.db")


def is_url(location: str) -> bool:
    """A mistyped Redis URL counts, or its password would become a file's name."""
    return "://" in location or location.startswith(("redis:", "rediss:"))
