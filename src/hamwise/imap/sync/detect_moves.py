"""Working out where newly seen messages came from, and so what they teach. No server or file is touched here.

IMAP does not report moves. A message turns up in one folder with a new UID, and is missing from another. A gap in a
folder's UIDs is no evidence of one: servers skip numbers, and mail is deleted unseen.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from hamwise.imap.client.records import DAY, MessageInfo
from hamwise.imap.sync.folders import FILING, Role
from hamwise.imap.sync.records import Move, Placement
from hamwise.imap.sync.stages import Stage
from hamwise.results import INBOX

LISTED = 14 * DAY  # mail that is younger than this has been listed, in whichever folder it was

_CLOCK_DOUBT = DAY  # between the server's clock and ours, with room for a wrong time zone and a slow delivery
_OUT_OF_ORDER = 600  # seconds by which deliveries to one folder may overtake each other; a guess


@dataclass
class FolderDiff:
    """What is new in one folder. A "first" diff belongs to the first pass; a "new" folder was made since."""

    folder: str
    role: Role
    kind: Literal["first", "new", "renamed", "renumbered", "later"]
    messages: list[MessageInfo] = field(default_factory=list)  # in the order of their UIDs
    previous: float = 0  # when the folder was last looked at
    lost: int = 0  # messages that were there then, and that someone else has taken away
    departed: list[Placement] = field(default_factory=list)  # known mail that went; for Junk, Blocked, Gmail's inbox


class Findings(NamedTuple):
    added: list[Placement]
    replaced: list[Placement]  # the places that messages came from


def detect_moves(
    diffs: Sequence[FolderDiff],
    known: Iterable[Placement],
    present: Collection[int | None],
    now: float,
    *,
    all_mail: Collection[str] = (),
    classes: Collection[str] = (),
) -> Findings:
    """`known` holds the earlier placements of the messages seen, and `present` the ids of those still in place.

    `classes` are the folders that mail is sorted into.
    """
    earlier: dict[bytes, list[Placement]] = defaultdict(list)
    for placement in known:
        earlier[placement.mark].append(placement)
    added, replaced = _flagged_deleted(diffs, earlier, now), []
    unmatched: dict[str, list[Placement]] = defaultdict(list)
    # Junk goes first, so that of two duplicates the one that stayed there is not taken for the one that left. All Mail
    # goes last, as it shows a message that went anywhere.
    for diff in sorted(diffs, key=lambda diff: (diff.role != "junk", diff.role == "all")):
        for info in (info for info in diff.messages if not info.deleted):
            placement = first_seen(diff, info, now)
            added.append(placement)
            twins = [twin for twin in earlier[placement.mark] if not _sent_twice(placement, twin, twin.id in present)]
            left = [twin for twin in twins if twin.id not in present]
            # A copy that was put in Blocked leaves its original on record, which must not pass for this one's source.
            if any(twin.side == "blocked" and twin.id in present for twin in twins):
                left = [twin for twin in left if twin.side == "blocked" or twin.uid is None]
            if left:
                source = max(left, key=lambda twin: (twin.folder not in all_mail, *_likelihood(placement, twin)))
                earlier[placement.mark].remove(source)
                replaced.append(source)
                _follow(source, placement, diff, classes, now)
            elif diff.role not in ("ignored", "all", "blocked") and any(twin.side != placement.side for twin in twins):
                placement.stage = "held"
            elif not twins:
                unmatched[diff.folder].append(placement)
            elif placement.stage == "blocking":  # a copy, or a label, says as much as a move
                continue
            elif placement.arrived < diff.previous - _OUT_OF_ORDER and any(twin.folder in all_mail for twin in twins):
                # Out of All Mail, which keeps its copy: the owner has taken it back to the inbox, or labelled it.
                placement.apply("corrected" if placement.folder in classes else "judged")
    _infer_junking([diff for diff in diffs if diff.kind == "later"], unmatched, replaced, now)
    unrecorded = {id(old) for old in replaced if old.id is None}
    return Findings([placement for placement in added if id(placement) not in unrecorded], replaced)


def first_seen(diff: FolderDiff, info: MessageInfo, now: float) -> Placement:
    """The record of a message that has no known past."""
    news, fresh = diff.kind in ("later", "new"), info.arrived >= diff.previous - _CLOCK_DOUBT
    stage: Stage = "idle"
    if diff.role == "inbox" and not info.read:
        stage = "unread" if info.keywords else "new"  # another computer has judged it
    elif news and (diff.role in FILING or (diff.role == "inbox" and fresh)):
        stage = "kept"
    elif diff.role == "junk" and diff.kind in ("later", "renumbered"):
        stage = "delivered"
    elif diff.role == "blocked" and diff.kind == "later":  # what lay there before was never meant as a block
        stage = "blocking"
    elif diff.role == "sent" and diff.kind != "renamed":
        stage = "sent"
    placement = Placement(diff.folder, info.uid, info.fingerprint, info.arrived, info.size, now, "kept", stage)
    placement.side = diff.role if diff.role in ("junk", "blocked") else "kept"
    placement.kept_since = now if info.read or stage == "kept" else None
    return placement


def placed(placement: Placement, move: Move, uid: int | None, now: float) -> Placement:
    """The record of a message that hamwise itself has moved. It is on its new side already, so it teaches nothing."""
    stage: Stage = "unread" if move.target == INBOX and move.kind != "asked" else "settled"
    return replace(
        placement, folder=move.target, uid=uid, side=move.side, stage=stage, noticed=now, kept_since=None, id=None
    )


def _flagged_deleted(diffs: Sequence[FolderDiff], earlier: dict[bytes, list[Placement]], now: float) -> list[Placement]:
    """A client that moves by copying leaves the original, which shows where even unseen mail came from."""
    originals = []
    for diff in diffs:
        for info in diff.messages:
            if info.deleted and diff.kind == "later" and not earlier[info.fingerprint]:
                originals.append(first_seen(diff, info, now))
                earlier[info.fingerprint].append(originals[-1])
    return originals


def _sent_twice(placement: Placement, twin: Placement, present: bool) -> bool:
    """A move keeps the arrival time, unless a client uploads the message anew and then deletes the original."""
    return placement.arrived != twin.arrived and placement.size == twin.size and (present or twin.stage == "gone")


def _likelihood(placement: Placement, source: Placement) -> tuple[bool, bool, bool, int]:
    renumbered = source.uid is None and source.folder == placement.folder
    return renumbered, source.arrived == placement.arrived, source.stage != "gone", source.id or 0


def _follow(source: Placement, placement: Placement, diff: FolderDiff, classes: Collection[str], now: float) -> None:
    """Carry a message's past to its new place, and note what the owner meant by the move."""
    read = placement.kept_since is not None and diff.role == "inbox"
    placement.stage, placement.kept_since = source.stage, source.kept_since
    renumbered = source.uid is None and source.folder == placement.folder
    # Out of a Junk folder that is no more, into one that is new: if that is no renaming, it is too like one to teach.
    renamed = source.uid is None and (diff.kind in ("first", "renamed") or (diff.kind, source.side) == ("new", "junk"))
    # Blocked mail shows in All Mail too, which is also where a client that deletes it may leave it.
    if renamed or diff.role == "ignored" or (diff.role, source.side) in (("unsure", "unsure"), ("all", "blocked")):
        placement.side = source.side
    refiled = placement.folder in classes or (diff.role == "inbox" and source.folder in classes)
    if placement.side == "blocked" != source.side:
        placement.apply("taught" if renumbered else "blocked")
    elif (source.side, placement.side) == ("blocked", "kept"):
        placement.apply("taught" if renumbered else "unblocked")
    elif placement.side != source.side or (refiled and placement.folder != source.folder and not renamed):
        placement.apply("corrected")
    elif diff.role == "ignored":
        placement.apply("trashed")
    elif not (renumbered or renamed) or source.stage == "gone":
        placement.apply("filed" if diff.role in FILING and placement.side == "kept" else "moved", now)
    if read:
        placement.apply("read", now)


def _infer_junking(
    diffs: Sequence[FolderDiff], unmatched: dict[str, list[Placement]], matched: Sequence[Placement], now: float
) -> None:
    """Mail in Junk that is too old to have been listed was put there by the owner, if as much is missing elsewhere."""
    junk, others = [diff for diff in diffs if diff.role == "junk"], [diff for diff in diffs if diff.role != "junk"]
    too_old = {diff.folder: min(diff.previous, now - LISTED) for diff in diffs}
    old = [found for diff in junk for found in unmatched[diff.folder] if 0 < found.arrived < too_old[diff.folder]]
    lost = sum(diff.lost for diff in others) - sum(source.side != "junk" for source in matched)
    # Less what was filed or deleted.
    lost -= sum(found.arrived < too_old[diff.folder] for diff in others for found in unmatched[diff.folder])
    if len(old) <= lost:
        for placement in old:
            placement.apply("corrected")
