"""The stages of a message's life in one folder, and what takes it from one to the next.

    new        unread in the inbox, and not yet judged
    unread     in the inbox; becomes ham if it is read or filed, and then kept
    kept       read or filed; becomes ham after `keep_days`
    delivered  put in Junk by the provider, as far as anyone can tell, and not yet judged
    left       the same, judged; becomes spam after a week
    spared     the same, its week over, and perhaps good
    due        to be learned in a batch, as what its side says
    suspect    learned from Junk, and to be judged by the other lessons once they are all there
    corrected  to be learned at once, on the owner's word
    blocking   put in Blocked by the owner; its sender is to be blocked
    unblocking taken from Blocked to the good mail; that block is to be lifted
    sent       in Sent; its recipients are to be noted
    idle       teaches nothing where it is, but would if it were filed
    settled    taught, or put here by hamwise; only a correction teaches more
    held       its twin is still on the other side, as in the middle of a client's copy-and-delete
    gone       found missing from Junk by an earlier pass
    unlisted   only its UID is known, because the server would not describe it, or where it was before

The names are part of the state file's format.
"""

from typing import Literal, TypeAlias, get_args

Stage: TypeAlias = Literal[
    "new", "unread", "kept", "delivered", "left", "spared", "due", "suspect", "corrected", "sent",
    "idle", "settled", "held", "gone", "unlisted", "blocking", "unblocking",
]  # fmt: skip
Event: TypeAlias = Literal[
    "judged", "read", "moved", "filed", "trashed", "corrected", "missed",
    "chosen", "promoted", "suspected", "questioned", "spared", "doubted", "taught", "blocked", "unblocked", "lifted",
]  # fmt: skip

_WAITING: tuple[Stage, ...] = ("new", "unread", "kept", "delivered", "left", "spared")
_DISPLACED: tuple[Stage, ...] = ("held", "gone", "sent")

# An event leaves a stage that it does not name as it is.
_TABLE: dict[Event, dict[Stage, Stage]] = {
    "judged": {"new": "unread", "delivered": "left"},  # or left alone, as the owner may have put it there
    "read": {"new": "kept", "unread": "kept"},
    # The owner's moves: to a folder on the same side, to one that keeps good mail, to Trash, and to the other side.
    "moved": {"new": "unread", **dict.fromkeys(_DISPLACED, "idle")},
    "filed": dict.fromkeys(("new", "unread", "idle", *_DISPLACED), "kept"),
    "trashed": dict.fromkeys((*_WAITING, *_DISPLACED), "idle"),
    "corrected": dict.fromkeys(get_args(Stage), "corrected"),
    "blocked": dict.fromkeys(get_args(Stage), "blocking"),
    "unblocked": dict.fromkeys(get_args(Stage), "unblocking"),
    "lifted": {"unblocking": "unread"},
    "missed": dict.fromkeys(("delivered", "left", "spared", "suspect", "idle", "settled", "held"), "gone"),
    "chosen": dict.fromkeys((*_WAITING, "idle", "settled"), "due"),  # as a lesson that no model has judged
    "promoted": {"kept": "due"},
    "suspected": {"due": "suspect"},
    "questioned": dict.fromkeys(("due", "suspect", "left", "spared"), "delivered"),  # to be judged (again)
    "spared": dict.fromkeys(("delivered", "left"), "spared"),
    "doubted": dict.fromkeys(("kept", "delivered", "left", "due"), "idle"),
    "taught": dict.fromkeys((*_WAITING, "due", "suspect", "corrected", "sent", "blocking", "unblocking"), "settled"),
}


def after(stage: Stage, event: Event) -> Stage:
    return _TABLE[event].get(stage, stage)
