"""Proton Mail's export, which has all mail in one directory and each message's labels in a file beside it."""

import os
from functools import lru_cache
from typing import Any

METADATA = ".metadata.json"

_LONGEST_JSON = 8 << 20
_FOLDER = 3  # a type of label. The others are tags and Proton's own.
# In order of precedence. These numbers are the same in every account and language.
_DECIDING = {
    "3": "Trash",
    "4": "Spam",
    **dict.fromkeys(("1", "8", "9", "12"), "Drafts"),  # with the outbox and scheduled mail
    **dict.fromkeys(("2", "7"), "Sent"),
    "0": "Inbox",
}


def metadata_path(path: str) -> str:
    return path.removesuffix(".gz").removesuffix(".eml") + METADATA


def folders_of(path: str) -> tuple[str, ...] | None:
    """The nested names of the folder that this message was in. None if its labels cannot be read."""
    metadata = _payload(metadata_path(path))
    if not (isinstance(metadata, dict) and isinstance(metadata.get("LabelIDs"), list)):
        return None
    labels = list(map(str, metadata["LabelIDs"]))
    if own := next((name for label, name in _DECIDING.items() if label in labels), None):
        return (own,)
    listing = os.path.join(os.path.dirname(path), "labels.json")
    folders = _folders(listing, os.path.getmtime(listing)) if os.path.isfile(listing) else {}
    return next((folders[label] for label in labels if label in folders), ("Archive",))


@lru_cache(maxsize=1)
def _folders(listing: str, _modified: float) -> dict[str, tuple[str, ...]]:
    labels = _payload(listing)
    return {
        str(label.get("ID")): tuple(str(label.get("Path") or label.get("Name")).split("/"))
        for label in (labels if isinstance(labels, list) else ())
        if isinstance(label, dict) and label.get("Type") == _FOLDER and not str(label.get("ID")).isdigit()
    }


def _payload(path: str) -> Any:
    import json

    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            found = json.loads(file.read(_LONGEST_JSON))
    except (OSError, ValueError, RecursionError):
        return None
    return found.get("Payload", found) if isinstance(found, dict) else found
