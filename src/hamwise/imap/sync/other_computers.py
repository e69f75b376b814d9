"""Telling another computer's moves from the owner's. The mailbox is all that the two share.

Each marks a message before it moves it, with a keyword such as `hamwise-junked-3fa9c1`. Where a server keeps no
keywords, the first to move mail claims the account with an empty folder, `hamwise-3fa9c1`, and any other stands by.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import cast

from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.keywords import add_keyword, keywords_of
from hamwise.imap.sync.detect_moves import FolderDiff, placed
from hamwise.imap.sync.folders import FILING, Layout, Role
from hamwise.imap.sync.records import Move, MoveKind, Placement, Side
from hamwise.imap.sync.state import State

_TARGETS: dict[str, Sequence[Role]] = {
    "junked": ["junk"],
    "unsure": ["unsure", *FILING],  # the other may have an unsure folder that this one does not know as such
    "rescued": ["inbox"],
    "filed": FILING,
    "blocked": ["blocked", "ignored", *FILING],  # nor need it know the other's Blocked folder
    "undoing": ["inbox", "junk"],
}
_KEYWORD = re.compile(rf"hamwise-({'|'.join(_TARGETS)})-([0-9a-f]{{6}})")
_CLAIM = re.compile(r"(?:INBOX.)?hamwise-([0-9a-f]{6})")


def mark(imap: ImapSession, state: State, layout: Layout, moves: Sequence[Move]) -> list[Move]:
    """Mark messages of the open folder, and give the moves that may go ahead."""
    kind, uids = moves[0].kind, [move.uid for move in moves]
    if kind == "asked":  # that is the owner's word, for any computer to learn
        return list(moves)
    if not add_keyword(imap, uids, f"hamwise-{kind}-{state.identity}"):
        _claim(imap, state, layout)
    elif not (moves[0].by_owner or imap.can("MOVE")):  # if both copied a message, there would be two
        taken = {uid for uid, words in keywords_of(imap, uids).items() if kind in _foreign_kinds(words, state.identity)}
        return [move for move in moves if move.uid not in taken]
    return list(moves)


def recognise(state: State, diffs: Iterable[FolderDiff], added: Sequence[Placement], now: float) -> Iterator[Move]:
    """Treat what another computer has moved as if this one had, and give those moves.

    A keyword stays, so it accounts for one move only: the owner's later ones teach as usual.
    """
    found = {(placement.folder, placement.uid): placement for placement in added}
    for diff in diffs:
        for info in (info for info in diff.messages if info.keywords and (diff.folder, info.uid) in found):
            for kind in _foreign_kinds(info.keywords, state.identity):
                if diff.role in _TARGETS[kind] and not state.moves("done", "undone", mark=info.fingerprint, kind=kind):
                    placement = found[diff.folder, info.uid]
                    route = "", 0, diff.folder, cast(Side, kind) if kind in ("unsure", "blocked") else placement.side
                    move = Move(now, info.fingerprint, info.arrived, info.size, *route, 0, "", "", stage="done")
                    move.kind = cast(MoveKind, kind)
                    placement.stage, placement.side = placed(placement, move, info.uid, now).stage, move.side
                    yield move


def stand_by_if_claimed(state: State, layout: Layout) -> None:
    """Of two claims that were made at once, the first by name holds."""
    if (claims := _claims(layout)) and min(claims) != state.identity:
        state.stood_by = True
        raise RefusedError(
            "hamwise on another computer sorts this account, so this one stands by; to take over, stop that one, and "
            f"delete the empty folder {claims[min(claims)]} in your mail client"
        )


def _claim(imap: ImapSession, state: State, layout: Layout) -> None:
    if state.identity not in _claims(layout):
        root = re.match(r"(INBOX\W)?", layout.junk)  # such a server may allow folders nowhere else
        name = f"{root[0] if root else ''}hamwise-{state.identity}"
        with suppress(RefusedError):  # it was made earlier in this pass, or cannot be, which must not stop the sorting
            imap.connection.ask(f"make the folder {name}", lambda client: client.create_folder(name), retries=0)


def _claims(layout: Layout) -> dict[str, str]:
    """The folders, by whose they are."""
    return {found[1]: folder for folder in layout.roles if (found := _CLAIM.fullmatch(folder))}


def _foreign_kinds(keywords: Iterable[str], identity: str) -> list[str]:
    return sorted({found[1] for word in keywords if (found := _KEYWORD.fullmatch(word)) and found[2] != identity})
