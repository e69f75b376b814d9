"""Looking at the folders for news, and recording what it means."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from hamwise.imap.client.commands import around, since
from hamwise.imap.context import Pass
from hamwise.imap.sync.detect_moves import LISTED, FolderDiff, share_a_counter, trace
from hamwise.imap.sync.folders import Role
from hamwise.imap.sync.records import DAY, INBOX, FolderStatus, MessageInfo, Placement
from hamwise.imap.sync.state import LastScan

_MOST_LISTED = 5000  # of a folder that is seen for the first time or renumbered, other than Junk
_MOST_SOUGHT_DAYS = 100  # of old mail that was archived, each of which costs a search of All Mail
_HOLD_SECONDS = 600  # for a client to delete what it has copied
_MEMORY = 90 * DAY


class Scan:
    """One look at the folders. Nothing is recorded until `record`, so an interrupted survey is simply repeated."""

    def __init__(self, ctx: Pass, unstudied: Collection[str]) -> None:
        self._round, self._unstudied = ctx, unstudied
        self._mailbox, self._state, self._layout, self._now = ctx.mailbox, ctx.state, ctx.layout, ctx.now
        self._visits = self._state.visits()
        self.cursors: dict[str, FolderStatus] = {}
        self.renames: dict[str, str] = {}  # of folders, from old to new
        self.followed: list[Placement] = []  # the new places of messages that the owner has moved
        self.thorough = False
        self._added: list[Placement] = []
        self._obsolete: list[Placement] = []
        self._changed: list[Placement] = []

    def run(self, *, thorough: bool) -> None:
        """Unless `thorough`, folders other than the inbox and Junk are looked at only if that may change a verdict."""
        main = (INBOX, self._layout.junk)
        looks = [self._look(folder) for folder in main]
        if looks[1].gaps and share_a_counter(*map(self._state.uids, main)):
            looks[1].gaps = 0
        junk = self._visits.get(self._layout.junk)
        self.thorough = thorough or junk is None or junk.cursor != self.cursors[self._layout.junk]
        # An answer can come within seconds of the owner's first letter to someone.
        self.thorough = self.thorough or (bool(looks[0].sightings) and self._has_sent())
        if self.thorough:
            looks += self._other_looks([folder for folder in self._layout.roles if folder not in main])
            self._find_renames(looks)
            looks += self._find_archived(looks)
        held = self._reopen_held(looks)
        marks = {sighting.mark for look in looks for sighting in look.sightings}
        known = [copy for mark in marks for copy in self._state.copies(mark=mark)]
        known = [copy for copy in known if (copy.folder, copy.uid) not in held]
        all_mail, classes = self._layout.having("all"), [*self._round.classes, *self._renamed_classes()]
        present, refused = self._present(known)
        self._put_off(looks, {copy.mark for copy in known if copy.folder in refused})
        added, replaced = trace(looks, known, present, self._now, all_mail=all_mail, classes=classes)
        for copy in added:
            if before := held.get((copy.folder, copy.uid)):
                copy.meet("judged").noticed = before.noticed
        self._added += added
        self._obsolete += replaced + list(held.values())
        moved = {copy.mark for copy in replaced}
        self.followed = [copy for copy in added if copy.mark in moved]
        self._note_departures(looks, {copy.id for copy in replaced})

    def record(self) -> None:
        with self._state.transaction():
            self._state.save(self._changed)
            self._state.delete(self._obsolete)
            self._state.save(self._added)
            for folder, cursor in self.cursors.items():
                visit = self._visits.get(folder)
                if self.thorough or visit is None or visit.cursor != cursor:
                    self._state.visit(folder, LastScan(cursor, self._now))
            for old, new in self.renames.items():
                self._state.rename_in_log(old, new)
            if self.thorough:
                for folder in self._visits.keys() - self._layout.roles.keys():
                    self._state.drop_folder(folder)
                spared = [*self._layout.having("junk", "unsure"), *self._round.classes]
                self._state.prune(self._now - _MEMORY, spared)

    def _has_sent(self) -> bool:
        for folder in self._visits.keys() & set(self._layout.having("sent")):
            if not self._mailbox.backoff.is_resting(folder):
                with self._round.skip_if_refused(folder):
                    if self._mailbox.peek(folder) != self._visits[folder].cursor:
                        return True
        return False

    def _other_looks(self, folders: list[str]) -> Iterator[FolderDiff]:
        for folder in self._visits.keys() - self._layout.roles.keys():
            self._state.void_uids(folder)
        many = len(folders) > 1 and not self._visits
        for folder in self._round.reporter.progress(folders, "Listing folders", len(folders)) if many else folders:
            if self._mailbox.backoff.is_resting(folder):
                continue
            with self._round.skip_if_refused(folder):
                visit = self._visits.get(folder)
                if visit is None or self._state.uids(folder, "unlisted") or self._mailbox.peek(folder) != visit.cursor:
                    yield self._look(folder)
                else:
                    self.cursors[folder] = visit.cursor

    def _look(self, folder: str) -> FolderDiff:
        role, visit = self._layout.roles[folder], self._visits.get(folder)
        cursor = self._mailbox.open(folder)
        if visit and visit.cursor.validity == cursor.validity:
            look = self._later_look(folder, role, visit, cursor)
        else:
            self._state.void_uids(folder)
            first = folder in self._unstudied or role == "all"
            look = FolderDiff(folder, role, "renumbered" if visit else "first" if first else "new")
            # Mail that is archived to All Mail can only be missed from the inbox if it is known there.
            whole = role == "junk" or (role == "inbox" and self._layout.having("all"))
            recent = look.kind == "first" and not whole
            uids = self._mailbox.search(since(self._now - LISTED) if recent else ["ALL"])
            uids = [uid for uid in uids if uid < cursor.next_uid]
            self._list(look, uids if role == "junk" else uids[-_MOST_LISTED:])
        self.cursors[folder] = cursor
        return look

    def _later_look(self, folder: str, role: Role, visit: LastScan, cursor: FolderStatus) -> FolderDiff:
        look = FolderDiff(folder, role, "later", previous=visit.time)
        issued, unlisted = range(visit.cursor.next_uid, cursor.next_uid), self._state.copies("unlisted", folder=folder)
        there = {uid for uid in self._mailbox.uids_from(issued.start) if uid in issued} if issued else set()
        ours = {uid for uid in self._state.uids(folder, least=issued.start) if uid in issued}
        look.gaps = len(issued) - len(there | ours)
        if cursor != visit.cursor:
            look.lost = visit.cursor.messages + len(there) - cursor.messages - self._state.moved_out(folder, visit.time)
        if role == "junk" and cursor != visit.cursor:
            missing = self._state.uids(folder) - self._state.uids(folder, "gone") - set(self._mailbox.search(["ALL"]))
            look.departed = list(self._copies_at(folder, missing))
        if role == "inbox" and (unread := self._state.uids(folder, "new", "unread")):
            read = unread.intersection(self._mailbox.search(["UID", f"{min(unread)}:*", "SEEN"]))
            self._state.save([copy.meet("read", self._now) for copy in self._copies_at(folder, read)])
        self._list(look, (there - ours) | self._mailbox.among([copy.uid for copy in unlisted if copy.uid]))
        self._obsolete += unlisted
        return look

    def _list(self, look: FolderDiff, uids: Collection[int]) -> None:
        look.sightings = self._mailbox.sightings(uids)
        withheld = set(uids) - {sighting.uid for sighting in look.sightings}
        self._added += (Placement.unlisted(look.folder, uid, self._now) for uid in withheld)

    def _put_off(self, looks: list[FolderDiff], marks: Collection[bytes]) -> None:
        """Leave these messages to a later pass, which can tell whether they were moved or copied."""
        for look in looks if marks else ():
            self._added += (
                Placement.unlisted(look.folder, one.uid, self._now) for one in look.sightings if one.mark in marks
            )
            look.sightings = [one for one in look.sightings if one.mark not in marks]

    def _find_renames(self, looks: list[FolderDiff]) -> None:
        """A new folder is an old one if it has the UIDVALIDITY that was that one's alone, or most of its mail."""
        validities = Counter(visit.cursor.validity for visit in self._visits.values())
        vanished = self._visits.keys() - self._layout.roles.keys()
        for old in sorted(vanished | {look.folder for look in looks if look.kind == "renumbered"}):
            was, marks = self._visits[old].cursor, {copy.mark for copy in self._state.copies(folder=old)}
            for look in (look for look in looks if look.kind == "new"):
                cursor, shared = self.cursors[look.folder], marks.intersection(one.mark for one in look.sightings)
                numbered_alike = cursor.validity == was.validity and cursor.next_uid >= was.next_uid
                if (numbered_alike and validities[was.validity] == 1) or 2 * len(shared) > min(
                    len(marks), was.messages
                ):
                    look.kind, self.renames[old] = "renamed", look.folder
                    break

    def _renamed_classes(self) -> list[str]:
        return [new for old, new in self.renames.items() if old in self._round.classes]

    def _find_archived(self, looks: list[FolderDiff]) -> list[FolderDiff]:
        """Where there is All Mail, archiving shows only as a message's leaving the inbox.

        Gives looks at All Mail for those of them that are too old to have been listed there.
        """
        inbox, all_mail = looks[0], [folder for folder in self._layout.having("all") if folder in self.cursors]
        waiting = self._state.uids(INBOX, "new", "unread", "kept", "idle") if all_mail else None
        if not waiting or self._mailbox.open(INBOX).validity != self.cursors[INBOX].validity:
            return []
        inbox.departed = list(self._copies_at(INBOX, waiting - self._mailbox.among(waiting, "UNDELETED")))
        sighted = {sighting.mark for look in looks for sighting in look.sightings}
        sought = [
            one for one in inbox.departed if one.mark not in sighted and len(self._state.copies(mark=one.mark)) < 2
        ]
        look, marks = FolderDiff(all_mail[0], "all", "later"), {copy.mark for copy in sought}
        with self._round.skip_if_refused(look.folder):
            if sought and self._mailbox.open(look.folder).validity == self.cursors[look.folder].validity:
                days = sorted({copy.arrived // DAY for copy in sought})[-_MOST_SOUGHT_DAYS:]
                uids = {uid for day in days for uid in self._mailbox.search(around(day * DAY))}
                look.sightings = [one for one in self._mailbox.sightings(uids) if one.mark in marks]
        return [look]

    def _note_departures(self, looks: list[FolderDiff], traced: Collection[int | None]) -> None:
        all_mail = self._layout.having("all")
        for copy in (copy for look in looks for copy in look.departed if copy.id not in traced):
            self._changed.append(copy.meet("moved" if copy.folder == INBOX else "missed"))
            if copy.folder == INBOX:
                copy.uid = None
                twins = (twin for twin in self._state.copies(mark=copy.mark) if twin.folder in all_mail)
                for twin in twins:
                    twin.kept_since = copy.kept_since
                    self._changed.append(twin.meet("filed", self._now))

    def _copies_at(self, folder: str, uids: Iterable[int]) -> Iterator[Placement]:
        return filter(None, (self._state.copy_at(folder, uid) for uid in uids))

    def _reopen_held(self, looks: list[FolderDiff]) -> dict[tuple[str, int | None], Placement]:
        """Trace the held copies again, as if they had just been seen."""
        held: dict[tuple[str, int | None], Placement] = {}
        waiting = [one for one in self._state.copies("held", placed=True) if one.noticed > self._now - _HOLD_SECONDS]
        present, _ = self._present(waiting)
        for copy in waiting:
            if copy.uid and copy.id in present:
                sighting = MessageInfo(copy.uid, copy.mark, copy.arrived, copy.size, read=copy.kept_since is not None)
                looks.append(FolderDiff(copy.folder, self._layout.roles[copy.folder], "renumbered", [sighting]))
                held[copy.folder, copy.uid] = copy
        return held

    def _present(self, copies: Iterable[Placement]) -> tuple[set[int | None], set[str]]:
        """The ids of those that are still in their place and not flagged as deleted, and the folders that hide it."""
        folders: dict[str, dict[int, int | None]] = defaultdict(dict)
        for copy in copies:
            if copy.uid and copy.stage != "gone" and copy.folder in self._layout.roles and copy.folder in self._visits:
                folders[copy.folder][copy.uid] = copy.id
        present: set[int | None] = set()
        refused = set(folders)
        for folder, ids in folders.items():
            if self._mailbox.backoff.is_resting(folder):
                continue
            with self._round.skip_if_refused(folder):
                if self._mailbox.open(folder).validity == self._visits[folder].cursor.validity:
                    present.update(ids[uid] for uid in self._mailbox.among(ids, "UNDELETED"))
                refused.remove(folder)
        return present, refused
