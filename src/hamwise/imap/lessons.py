"""Choosing the lessons that no move asked for, and fetching the mail that they need."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from hamwise.imap.errors import RefusedError
from hamwise.imap.folders import Layout
from hamwise.imap.mailbox import Mailbox, since
from hamwise.imap.records import DAY, Copy
from hamwise.imap.state import State
from hamwise.imap.survey import Survey
from hamwise.imap.tracing import Look, first_seen
from hamwise.results import Label

BATCH = 1000  # lessons between two records of progress, which is the most that a dropped connection wastes

_WIDENING_DAYS = (30, 120, 400, 1500, 1_000_000)  # so that a large archive is not listed for its newest few


def choose_first_lessons(mailbox: Mailbox, layout: Layout, survey: Survey, limit: int, now: float) -> None:
    """Mark the newest mail in Junk as spam to learn, and the newest read mail in the inbox and archive as ham."""
    junk = [copy for copy in survey.added if copy.folder == layout.junk]
    listed = {(copy.folder, copy.uid): copy for copy in survey.added}
    ham = []
    for folder, uids in _newest_read(mailbox, layout, survey, limit, now).items():
        if mailbox.open(folder).validity == survey.cursors[folder].validity:
            look = Look(folder, layout.roles[folder], "first")
            unlisted = mailbox.sightings([uid for uid in uids if (folder, uid) not in listed])
            more = [first_seen(look, sighting, now) for sighting in unlisted]
            survey.added += more
            ham += more + [listed[folder, uid] for uid in uids if (folder, uid) in listed]
    disputed = {copy.mark for copy in junk} & {copy.mark for copy in ham}
    spam = sorted(junk, key=lambda copy: (copy.arrived, copy.uid or 0), reverse=True)[:limit]
    for copy in spam + ham:
        if copy.mark not in disputed:
            copy.lesson, copy.ripens = "spam" if copy.side == "junk" else "ham", False


def _newest_read(mailbox: Mailbox, layout: Layout, survey: Survey, limit: int, now: float) -> dict[str, list[int]]:
    arrivals: dict[tuple[str, int], int] = {}
    for days in _WIDENING_DAYS:
        for folder in (folder for folder in layout.having("inbox", "archive") if folder in survey.cursors):
            if mailbox.open(folder).validity == survey.cursors[folder].validity:
                read = mailbox.search(["SEEN", "UNDELETED", *since(now - days * DAY)])
                new = [uid for uid in read if uid < survey.cursors[folder].next_uid and (folder, uid) not in arrivals]
                arrivals |= {(folder, uid): arrived for uid, arrived in mailbox.arrivals(new).items()}
        if len(arrivals) >= limit:
            break
    newest = defaultdict(list)
    for folder, uid in sorted(arrivals, key=lambda place: (arrivals[place], place[1]), reverse=True)[:limit]:
        newest[folder].append(uid)
    return newest


def ripen(mailbox: Mailbox, state: State, read_before: float) -> None:
    """Make ham lessons of the mail that was read before then, and is still kept."""
    ripe = state.copies("ripens AND uid NOT NULL AND read_at <= ?", read_before)
    for copies in opened(mailbox, state, ripe):
        kept = mailbox.among(copies, "UNDELETED")
        for uid, copy in copies.items():
            # One that is missing may turn up in a folder that has not been looked at yet, and ripen there.
            if uid in kept:
                copy.lesson, copy.ripens = "ham", False
            else:
                copy.uid = None
        with state.transaction():
            state.save(copies.values())


def in_batches(due: Sequence[Copy]) -> list[list[Copy]]:
    """Newest first, with both classes in each batch: the learner does badly on one class at a time."""
    totals: Counter[Label | None] = Counter(copy.lesson for copy in due)
    taken: Counter[Label | None] = Counter()
    shares = {}
    for copy in sorted(due, key=lambda copy: (copy.arrived, copy.uid or 0), reverse=True):
        shares[copy.id] = taken[copy.lesson] / totals[copy.lesson]
        taken[copy.lesson] += 1
    ordered = sorted(due, key=lambda copy: shares[copy.id])
    return [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]


def downloaded(mailbox: Mailbox, state: State, wanted: Iterable[Copy]) -> Iterator[tuple[Copy, bytes]]:
    for copies in opened(mailbox, state, wanted):
        for uid, raw in mailbox.download({uid: copy.size for uid, copy in copies.items()}):
            yield copies[uid], raw


def opened(mailbox: Mailbox, state: State, wanted: Iterable[Copy]) -> Iterator[dict[int, Copy]]:
    """Open each folder in turn and give its copies by UID, unless its UIDs now mean other messages."""
    folders: dict[str, dict[int, Copy]] = defaultdict(dict)
    for copy in wanted:
        if copy.uid:
            folders[copy.folder][copy.uid] = copy
    visits = state.visits()
    for folder, copies in folders.items():
        validity = None
        with suppress(RefusedError):
            validity = mailbox.open(folder).validity
        if folder in visits and validity == visits[folder].cursor.validity:
            yield copies
