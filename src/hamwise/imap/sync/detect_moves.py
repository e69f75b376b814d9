"""Working out where newly seen messages came from, and so what they teach. No server or file is touched here.

IMAP does not report moves. A message turns up in one folder with a new UID, and is missing from another. A gap in a
folder's UIDs is no evidence of a move, as a server may skip numbers: it can spare a message, but never teaches.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from hamwise.imap.sync.folders import FILING, Role
from hamwise.imap.sync.records import DAY, INBOX, MessageInfo, Move, Placement
from hamwise.imap.sync.stages import Stage

LISTED = 14 * DAY  # mail that is younger than this has been listed, in whichever folder it was

_CLOCK_DOUBT = DAY  # between the server's clock and ours, with room for a wrong time zone and a slow delivery
_TELLING_OVERLAP = 5  # UIDs of each folder; a guess
_OUT_OF_ORDER = 600  # seconds by which deliveries to one folder may overtake each other; a guess


@dataclass
class FolderDiff:
    """What is new in one folder. A "first" look belongs to the first pass; a "new" folder was made since."""

    folder: str
    role: Role
    kind: Literal["first", "new", "renamed", "renumbered", "later"]
    sightings: list[MessageInfo] = field(default_factory=list)  # in the order of their UIDs
    previous: float = 0  # when the folder was last looked at
    gaps: int = 0  # UIDs that were used up since then by no message that is there now
    lost: int = 0  # messages that were there then, and that someone else has taken away
    departed: list[Placement] = field(default_factory=list)  # known copies that went; for Junk, and the inbox on Gmail


class Findings(NamedTuple):
    added: list[Placement]
    replaced: list[Placement]  # the places that messages came from


def trace(
    looks: Sequence[FolderDiff],
    known: Iterable[Placement],
    present: Collection[int | None],
    now: float,
    *,
    all_mail: Collection[str] = (),
    classes: Collection[str] = (),
) -> Findings:
    """`known` holds the earlier copies of the sighted messages, and `present` the ids of those still in place.

    `classes` are the folders that mail is sorted into.
    """
    earlier: dict[bytes, list[Placement]] = defaultdict(list)
    for copy in known:
        earlier[copy.mark].append(copy)
    added, replaced = _flagged_deleted(looks, earlier, now), []
    strangers: dict[str, list[Placement]] = defaultdict(list)
    # Junk goes first, so that of two duplicates the one that stayed there is not taken for the one that left. All Mail
    # goes last, as it shows a message that went anywhere.
    for look in sorted(looks, key=lambda look: (look.role != "junk", look.role == "all")):
        for sighting in (one for one in look.sightings if not one.deleted):
            copy = first_seen(look, sighting, now)
            added.append(copy)
            twins = [twin for twin in earlier.get(copy.mark, ()) if not _sent_twice(copy, twin, twin.id in present)]
            if left := [twin for twin in twins if twin.id not in present]:
                source = max(left, key=lambda twin: (twin.folder not in all_mail, *_likelihood(copy, twin)))
                earlier[copy.mark].remove(source)
                replaced.append(source)
                _follow(source, copy, look, classes, now)
            elif look.role not in ("trash", "all") and any(twin.side != copy.side for twin in twins):
                copy.stage = "held"
            elif not twins:
                strangers[look.folder].append(copy)
            elif copy.arrived < look.previous - _OUT_OF_ORDER and any(twin.folder in all_mail for twin in twins):
                # Out of All Mail, which keeps its copy: the owner has taken it back to the inbox, or labelled it.
                copy.meet("corrected" if copy.folder in classes else "judged")
    later = [look for look in looks if look.kind == "later"]
    _infer_junking(later, strangers, replaced, now)
    _infer_rescues(later, strangers, replaced)
    unrecorded = {id(old) for old in replaced if old.id is None}
    return Findings([copy for copy in added if id(copy) not in unrecorded], replaced)


def first_seen(look: FolderDiff, sighting: MessageInfo, now: float) -> Placement:
    """The record of a message that has no known past."""
    news, fresh = look.kind in ("later", "new"), sighting.arrived >= look.previous - _CLOCK_DOUBT
    stage: Stage = "idle"
    if look.role == "inbox" and not sighting.read:
        stage = "new"
    elif news and (look.role in FILING or (look.role == "inbox" and fresh)):
        stage = "kept"
    elif look.role == "junk" and look.kind in ("later", "renumbered"):
        stage = "delivered"
    elif look.role == "sent" and look.kind != "renamed":
        stage = "sent"
    copy = Placement(look.folder, sighting.uid, sighting.mark, sighting.arrived, sighting.size, now, "kept", stage)
    copy.side = "junk" if look.role == "junk" else "kept"
    copy.kept_since = now if sighting.read or stage == "kept" else None
    return copy


def placed(copy: Placement, move: Move, uid: int | None, now: float) -> Placement:
    """The record of a message that hamwise itself has moved. It is on its new side already, so it teaches nothing."""
    stage: Stage = "unread" if move.target == INBOX and move.kind != "asked" else "settled"
    return replace(
        copy, folder=move.target, uid=uid, side=move.side, stage=stage, noticed=now, kept_since=None, id=None
    )


def share_a_counter(some: set[int], others: set[int]) -> bool:
    """Whether two folders' UIDs interleave without ever meeting. Gaps then stand for other folders' mail."""
    low = max(min(some, default=0), min(others, default=0))
    high = min(max(some, default=0), max(others, default=0))
    overlapping = min(sum(low <= uid <= high for uid in uids) for uids in (some, others))
    return overlapping >= _TELLING_OVERLAP and some.isdisjoint(others)


def _flagged_deleted(looks: Sequence[FolderDiff], earlier: dict[bytes, list[Placement]], now: float) -> list[Placement]:
    """A client that moves by copying leaves the original, which shows where even unseen mail came from."""
    originals = []
    for look in looks:
        for sighting in look.sightings:
            if sighting.deleted and look.kind == "later" and not earlier[sighting.mark]:
                originals.append(first_seen(look, sighting, now))
                earlier[sighting.mark].append(originals[-1])
    return originals


def _sent_twice(copy: Placement, twin: Placement, present: bool) -> bool:
    """A move keeps the arrival time, unless a client uploads the message anew and then deletes the original."""
    return copy.arrived != twin.arrived and copy.size == twin.size and (present or twin.stage == "gone")


def _likelihood(copy: Placement, source: Placement) -> tuple[bool, bool, bool, int]:
    renumbered = source.uid is None and source.folder == copy.folder
    return renumbered, source.arrived == copy.arrived, source.stage != "gone", source.id or 0


def _follow(source: Placement, copy: Placement, look: FolderDiff, classes: Collection[str], now: float) -> None:
    """Carry a message's past to its new place, and note what the owner meant by the move."""
    read = copy.kept_since is not None and look.role == "inbox"
    copy.stage, copy.kept_since = source.stage, source.kept_since
    renumbered = source.uid is None and source.folder == copy.folder
    # Out of a Junk folder that is no more, into one that is new: if that is no renaming, it is too like one to teach.
    renamed = source.uid is None and (look.kind in ("first", "renamed") or (look.kind, source.side) == ("new", "junk"))
    if renamed or look.role == "trash" or (look.role, source.side) == ("unsure", "unsure"):
        copy.side = source.side
    refiled = copy.folder in classes or (look.role == "inbox" and source.folder in classes)
    if copy.side != source.side or (refiled and copy.folder != source.folder and not renamed):
        copy.meet("corrected")
    elif look.role == "trash":
        copy.meet("trashed")
    elif not (renumbered or renamed) or source.stage == "gone":
        copy.meet("filed" if look.role in FILING and copy.side == "kept" else "moved", now)
    if read:
        copy.meet("read", now)


def _infer_junking(
    looks: Sequence[FolderDiff], strangers: dict[str, list[Placement]], traced: Sequence[Placement], now: float
) -> None:
    """Mail in Junk that is too old to have been listed was put there by the owner, if as much is missing elsewhere."""
    junk = [look for look in looks if look.role == "junk"]
    old = [one for look in junk for one in strangers[look.folder] if 0 < one.arrived < min(look.previous, now - LISTED)]
    lost = sum(look.lost for look in looks if look.role != "junk") - sum(copy.side != "junk" for copy in traced)
    elsewhere = ((look, one) for look in looks if look.role != "junk" for one in strangers[look.folder])
    lost -= sum(one.arrived < min(look.previous, now - LISTED) for look, one in elsewhere)  # was filed or deleted
    if len(old) <= lost:
        for copy in old:
            copy.meet("corrected")


def _infer_rescues(
    looks: Sequence[FolderDiff], strangers: dict[str, list[Placement]], replaced: Sequence[Placement]
) -> None:
    """Spare mail that the provider put in Junk and the owner took out, all between two passes."""
    gaps = sum(look.gaps for look in looks if look.role == "junk")
    gaps -= sum(len(strangers[look.folder]) for look in looks if look.role == "trash")
    if gaps <= 0:
        return
    traced = {copy.id for copy in replaced}
    emptied = any(copy.id not in traced for look in looks if look.role == "junk" for copy in look.departed)
    suspects, late, newest = strangers[INBOX], [], 0
    for copy in suspects:
        if copy.arrived < newest - _OUT_OF_ORDER:
            late.append(copy)
        newest = max(newest, copy.arrived)
    # A wrong guess here would teach spam as ham, so these are only left alone; reading them makes the lesson.
    for copy in suspects if len(suspects) <= gaps and not emptied else late:
        copy.meet("judged")
