"""The keywords that a client's Junk and Not Junk buttons set, often without moving the message.

A keyword stays on a message for good, so it is the owner's word only when it appears. A later drag then overrules it.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain

from hamwise.imap.client.records import FolderStatus
from hamwise.imap.context import Pass
from hamwise.imap.sync.detect_moves import FolderDiff, first_seen
from hamwise.imap.sync.folders import FILING
from hamwise.imap.sync.records import Placement
from hamwise.imap.sync.scan import Scan
from hamwise.results import INBOX, Label

_SPELLINGS: dict[Label, set[str]] = {"spam": {"$junk", "junk"}, "ham": {"$notjunk", "notjunk", "$nonjunk", "nonjunk"}}
_NEWEST, _NEWEST_IF_QUICK = 2000, 100  # messages of a folder, whose flags are fetched
_RECENT_FOLDERS = 10  # that mail was last filed in
_REMEMBERED = 10_000  # messages
# Some clients and servers put "not junk" on all that their own filter lets through.
_LATEST, _STAMPED = 50, 40  # messages in the inbox, and how many of them must have it


def label_in(flags: Collection[str]) -> Label | None:
    said = [label for label, spellings in _SPELLINGS.items() if not spellings.isdisjoint(flags)]
    return said[0] if len(said) == 1 else None


def new_keywords(ctx: Pass, scan: Scan) -> list[tuple[Placement, Label]]:
    """The messages that the owner has marked. Each is given again until `remember` is told of it."""
    before = ctx.state.keywords
    known: dict[str, Label] = dict(before or {})
    words: dict[bytes, tuple[Placement, Label]] = {}
    shown: dict[str, Label | None] = {}
    newest = _NEWEST if scan.thorough else _NEWEST_IF_QUICK
    for placement, label, is_read in chain(_flagged(ctx, scan.statuses, newest), _marked_and_deleted(ctx, scan)):
        name = placement.mark.hex()
        shown[name] = shown.get(name) or label
        if label and label != known.get(name) and _is_the_owners(ctx, placement, label, known, is_read=is_read):
            words.setdefault(placement.mark, (placement, label))
    for name, label in shown.items():
        if not label:
            known.pop(name, None)
        elif bytes.fromhex(name) not in words:
            known[name] = label
    ctx.state.keywords = dict(list(known.items())[-_REMEMBERED:])
    return list(words.values())


def remember(ctx: Pass, labels: Mapping[bytes, Label]) -> None:
    if labels:
        ctx.state.keywords = (ctx.state.keywords or {}) | {mark.hex(): label for mark, label in labels.items()}


def _is_the_owners(ctx: Pass, placement: Placement, label: Label, known: Mapping[str, Label], *, is_read: bool) -> bool:
    twins = ctx.state.placements(mark=placement.mark)
    if any(twin.stage in ("corrected", "held") for twin in twins):  # which came first is unknown, and a drag says more
        return False
    if placement.mark.hex() in known:  # it has changed sides
        return True
    if ctx.state.keywords is None and any(
        move.by_owner or move.side != placement.side for move in ctx.state.moves(mark=placement.mark)
    ):
        return False  # it may be older than what the owner did before keywords were watched
    if label == "ham":
        return placement.arrived > (ctx.state.stamped_until or -1)
    # Servers and clients also put "junk" on whatever reaches Junk, whoever put it there.
    is_attended = is_read or placement.noticed < ctx.now
    is_news = ctx.state.keywords is not None and not ctx.state.moves(mark=placement.mark)
    return placement.side != "junk" or (is_attended and is_news)


def _marked_and_deleted(ctx: Pass, scan: Scan) -> Iterator[tuple[Placement, Label | None, bool]]:
    """Only mail that was last seen among the good: the rest of Trash may have had its keyword from lying in Junk."""
    deleted = (one for one in scan.followed if one.folder in ctx.layout.trash and one.side == "kept")
    for found in ctx.opened(deleted):
        for uid, flags in ctx.imap.flags(found).items():
            if label_in(flags) == "spam":
                yield found[uid], "spam", "\\seen" in flags


def _flagged(
    ctx: Pass, statuses: Mapping[str, FolderStatus], newest: int
) -> Iterator[tuple[Placement, Label | None, bool]]:
    """Recent messages, and those about to be learned, each with its keyword and whether it is read."""
    state, imap, layout = ctx.state, ctx.imap, ctx.layout
    placements = [
        placement for placement in state.placements(placed=True) if placement.stage not in ("unlisted", "gone")
    ]
    watched = {INBOX, layout.junk}
    if newest == _NEWEST:
        latest = {
            placement.folder: None for placement in reversed(placements) if layout.roles.get(placement.folder) in FILING
        }
        watched.update(layout.having("junk", "unsure", "archive"), list(latest)[:_RECENT_FOLDERS])
    due = {placement.folder for placement in placements if placement.stage == "due"}
    for folder in sorted((watched | due) & statuses.keys(), key=lambda folder: (folder != INBOX, folder)):
        if imap.backoff.is_deferred(folder):
            continue
        found = {placement.uid or 0: placement for placement in placements if placement.folder == folder}
        flags: dict[int, set[str]] = {}
        with ctx.skip_if_refused(folder):
            if imap.open(folder).validity != (status := statuses[folder]).validity:
                continue
            there = [uid for uid in imap.uids_from(max(status.next_uid - newest, 1)) if uid < status.next_uid]
            wanted = {*there, *sorted(found)[-newest:]} if folder in watched else set()
            flags = imap.flags(wanted | {uid for uid, placement in found.items() if placement.stage == "due"})
            if folder == INBOX and sum(label_in(flags[uid]) == "ham" for uid in sorted(flags)[-_LATEST:]) >= _STAMPED:
                state.stamped_until = ctx.now
            unlisted = {uid for uid in flags if label_in(flags[uid])} - state.uids(folder)
            diff = FolderDiff(folder, layout.roles[folder], "first")
            listed = {info.uid: first_seen(diff, info, ctx.now) for info in imap.describe(unlisted)}
            state.save(listed.values())
            found |= listed
        for uid in sorted(flags.keys() & found.keys()):
            if "\\deleted" not in flags[uid]:
                yield found[uid], label_in(flags[uid]), "\\seen" in flags[uid]
