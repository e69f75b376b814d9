"""Working out where newly seen messages came from, and so what they teach. No server or file is touched here.

IMAP does not report moves. A message turns up in one folder with a new UID, and is missing from another.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from hamwise.imap.folders import Role
from hamwise.imap.records import DAY, Copy, Side, Sighting

_CLOCK_DOUBT = DAY  # between the server's clock and ours, with room for a wrong time zone and a slow delivery
_TELLING_OVERLAP = 5  # UIDs of each folder; a guess
_OUT_OF_ORDER = 600  # seconds by which deliveries to one folder may overtake each other; a guess


@dataclass
class Look:
    """What is new in one folder."""

    folder: str
    role: Role
    kind: Literal["first", "renumbered", "later"]
    sightings: list[Sighting] = field(default_factory=list)  # in the order of their UIDs
    previous: float = 0  # when the folder was last looked at
    missed: int = 0  # UIDs that came and went since then
    departed: list[Copy] = field(default_factory=list)  # known copies that went since then; for junk folders only


class Findings(NamedTuple):
    added: list[Copy]
    replaced: list[Copy]  # the places that messages came from


def trace(looks: Sequence[Look], known: Iterable[Copy], present: Collection[int | None], now: float) -> Findings:
    """`known` holds the earlier copies of the sighted messages, and `present` the ids of those still in place."""
    earlier: dict[bytes, list[Copy]] = defaultdict(list)
    for copy in known:
        earlier[copy.mark].append(copy)
    added, replaced = _flagged_deleted(looks, earlier, now), []
    strangers: dict[str, list[tuple[Sighting, Copy]]] = defaultdict(list)
    # Junk goes first, so that of two duplicates the one that stayed there is not taken for the one that left.
    for look in sorted(looks, key=lambda look: look.role != "junk"):
        for sighting in (one for one in look.sightings if not one.deleted):
            copy = first_seen(look, sighting, now)
            added.append(copy)
            twins = [twin for twin in earlier[copy.mark] if not _delivered_twice(copy, twin, twin.id in present)]
            if left := [twin for twin in twins if twin.id not in present]:
                source = max(left, key=lambda twin: _likelihood(copy, twin))
                earlier[copy.mark].remove(source)
                replaced.append(source)
                _follow(source, copy, look, renamed=look.kind == "first" and source.uid is None)
            elif look.role != "trash" and any(twin.side != copy.side for twin in twins):
                copy.held, copy.sortable = True, False
            elif not twins and look.kind == "later":
                strangers[look.folder].append((sighting, copy))
    _infer_junking(looks, strangers)
    _infer_rescues(looks, strangers, replaced)
    return Findings([copy for copy in added if not any(copy is old for old in replaced if old.id is None)], replaced)


def first_seen(look: Look, sighting: Sighting, now: float) -> Copy:
    """The record of a message that has no known past."""
    side: Side = "junk" if look.role == "junk" else "kept"
    copy = Copy(look.folder, sighting.uid, sighting.mark, sighting.arrived, sighting.size, now, side)
    copy.read_at = now if sighting.read else None
    fresh = look.kind == "later" and sighting.arrived >= look.previous - _CLOCK_DOUBT
    if look.role == "inbox":
        copy.sortable = not sighting.read
        copy.ripens = fresh or not sighting.read
    elif look.role in ("archive", "other"):
        copy.ripens = fresh
    return copy


def share_a_counter(some: set[int], others: set[int]) -> bool:
    """Whether two folders' UIDs interleave without ever meeting. Gaps then stand for other folders' mail."""
    low = max(min(some, default=0), min(others, default=0))
    high = min(max(some, default=0), max(others, default=0))
    overlapping = min(sum(low <= uid <= high for uid in uids) for uids in (some, others))
    return overlapping >= _TELLING_OVERLAP and some.isdisjoint(others)


def _flagged_deleted(looks: Sequence[Look], earlier: dict[bytes, list[Copy]], now: float) -> list[Copy]:
    """A client that moves by copying leaves the original, which shows where even unseen mail came from."""
    originals = []
    for look in looks:
        for sighting in look.sightings:
            if sighting.deleted and look.kind == "later" and not earlier[sighting.mark]:
                originals.append(first_seen(look, sighting, now))
                earlier[sighting.mark].append(originals[-1])
    return originals


def _delivered_twice(copy: Copy, twin: Copy, present: bool) -> bool:
    """A move keeps the arrival time, unless a client uploads the message anew and then deletes the original."""
    return copy.arrived != twin.arrived and copy.size == twin.size and (present or twin.gone)


def _likelihood(copy: Copy, source: Copy) -> tuple[bool, bool, bool, int]:
    renumbered = source.uid is None and source.folder == copy.folder
    return renumbered, source.arrived == copy.arrived, not source.gone, source.id or 0


def _follow(source: Copy, copy: Copy, look: Look, *, renamed: bool) -> None:
    """Carry a message's past to its new place, and note the lesson if the owner changed its side."""
    in_place = source.folder == copy.folder and source.uid is None
    copy.sortable = copy.sortable and source.sortable and in_place
    copy.read_at = source.read_at or copy.read_at
    if look.role == "trash" or renamed or (look.role == "unsure" and source.side == "unsure"):
        copy.side = source.side
    if copy.side == source.side:
        copy.ripens = source.ripens and look.role != "trash"
        copy.lesson, copy.corrects = source.lesson, source.corrects
    else:
        _moved_by_owner(copy)


def _moved_by_owner(copy: Copy) -> None:
    copy.lesson = "spam" if copy.side == "junk" else "ham"
    copy.corrects, copy.sortable, copy.ripens = True, False, False


def _infer_junking(looks: Sequence[Look], strangers: dict[str, list[tuple[Sighting, Copy]]]) -> None:
    """Tell the owner's moves from the provider's deliveries, among mail in Junk that was never seen elsewhere."""
    recent = []
    for look in (look for look in looks if look.role == "junk"):
        for sighting, copy in strangers[look.folder]:
            if 0 < copy.arrived < look.previous - _CLOCK_DOUBT:
                _moved_by_owner(copy)  # it was in the account, and not in Junk, at the last look
            else:
                recent.append((sighting, copy))
    # Mail that passed through the inbox unseen left a gap in its UIDs. Only a count that leaves no doubt teaches.
    missed = sum(look.missed for look in looks if look.role == "inbox")
    for look in (look for look in looks if look.role in ("trash", "archive", "other")):
        missed -= sum(look.role != "other" or sighting.read for sighting, _ in strangers[look.folder])
    for suspects in (recent, [(sighting, copy) for sighting, copy in recent if sighting.read]):
        if len(suspects) <= missed:
            for _, copy in suspects:
                _moved_by_owner(copy)
            return


def _infer_rescues(
    looks: Sequence[Look], strangers: dict[str, list[tuple[Sighting, Copy]]], replaced: Sequence[Copy]
) -> None:
    """Protect mail that the provider put in Junk and the owner took out, all between two passes."""
    missed = sum(look.missed for look in looks if look.role == "junk")
    missed -= sum(len(strangers[look.folder]) for look in looks if look.role == "trash")
    if missed <= 0:
        return
    traced = {copy.id for copy in replaced}
    emptied = any(copy.id not in traced for look in looks for copy in look.departed)
    for look in (look for look in looks if look.role == "inbox"):
        suspects = [copy for _, copy in strangers[look.folder]]
        late, newest = [], 0
        for copy in suspects:
            if copy.arrived < newest - _OUT_OF_ORDER:
                late.append(copy)
            newest = max(newest, copy.arrived)
        # A wrong guess here would teach spam as ham, so these are only left alone; reading them makes the lesson.
        for copy in suspects if len(suspects) <= missed and not emptied else late:
            copy.sortable = False


def placed(copy: Copy, folder: str, uid: int | None, side: Side, now: float) -> Copy:
    """The record of a message that hamwise itself has moved. It is on its new side already, so it teaches nothing."""
    moved = replace(copy, folder=folder, uid=uid, side=side, noticed=now, id=None)
    return replace(moved, sortable=False, ripens=side == "kept", lesson=None, corrects=False, held=False, gone=False)
