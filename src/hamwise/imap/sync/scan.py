"""Looking at the folders for news, and recording what it means."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from hamwise.imap.client.commands import around, since
from hamwise.imap.client.keywords import keywords_of
from hamwise.imap.client.records import DAY, FolderStatus, MessageInfo
from hamwise.imap.context import Pass
from hamwise.imap.sync import other_computers
from hamwise.imap.sync.detect_moves import LISTED, FolderDiff, detect_moves
from hamwise.imap.sync.folders import FILING, Role
from hamwise.imap.sync.records import Move, Placement
from hamwise.imap.sync.state import LastScan
from hamwise.results import INBOX

_MOST_LISTED = 5000  # of a folder that is seen for the first time or renumbered, other than Junk
_MOST_SOUGHT_DAYS = 100  # of old mail that was archived, each of which costs a search of All Mail
_HOLD_SECONDS = 600  # for a client to delete what it has copied
_MEMORY = 90 * DAY


class Scan:
    """One scan of the folders. Nothing is recorded until `record`, so an interrupted scan is simply repeated."""

    def __init__(self, ctx: Pass, pending_folders: Collection[str]) -> None:
        self._ctx, self._pending = ctx, pending_folders
        self._imap, self._state, self._layout, self._now = ctx.imap, ctx.state, ctx.layout, ctx.now
        self._last_scans = self._state.last_scans()
        self.statuses: dict[str, FolderStatus] = {}
        self.renames: dict[str, str] = {}  # of folders, from old to new
        self.followed: list[Placement] = []  # the new places of messages that the owner has moved
        self.missed: list[Placement] = []  # mail that has left Junk or Blocked, and is seen nowhere else
        self.thorough = False
        self._added: list[Placement] = []
        self._obsolete: list[Placement] = []
        self._changed: list[Placement] = []
        self._recognised: list[Move] = []

    def run(self, *, thorough: bool) -> None:
        """Unless `thorough`, folders other than the inbox and Junk are looked at only if that may change a verdict."""
        main = (INBOX, self._layout.junk)
        diffs = [self._diff(folder) for folder in main]
        junk = self._last_scans.get(self._layout.junk)
        self.thorough = thorough or junk is None or junk.status != self.statuses[self._layout.junk]
        # An answer can come within seconds of the owner's first letter to someone.
        self.thorough = self.thorough or (bool(diffs[0].messages) and self._has_changed("sent"))
        self.thorough = self.thorough or self._has_changed("blocked")
        if self.thorough:
            diffs += self._other_diffs([folder for folder in self._layout.roles if folder not in main])
            self._find_renames(diffs)
            diffs += self._find_archived(diffs)
        self._find_moved_on(diffs)
        held = self._reopen_held(diffs)
        fingerprints = {info.fingerprint for diff in diffs for info in diff.messages}
        known = [placement for each in fingerprints for placement in self._state.placements(mark=each)]
        known = [placement for placement in known if (placement.folder, placement.uid) not in held]
        all_mail, classes = self._layout.having("all"), [*self._ctx.classes, *self._renamed_classes()]
        present, refused = self._present(known)
        self._put_off(diffs, {placement.mark for placement in known if placement.folder in refused})
        added, replaced = detect_moves(diffs, known, present, self._now, all_mail=all_mail, classes=classes)
        for placement in added:
            if before := held.get((placement.folder, placement.uid)):
                placement.apply("judged").noticed = before.noticed
        self._recognised = list(other_computers.recognise(self._state, diffs, added, self._now))
        for placement in added if self._state.stood_by else ():
            if placement.stage in ("corrected", "blocking", "unblocking"):
                placement.apply("taught")
        self._added += added
        self._obsolete += replaced + list(held.values())
        moved = {placement.mark for placement in replaced}
        self.followed = [placement for placement in added if placement.mark in moved]
        self._note_departures(diffs, {placement.id for placement in replaced})

    def record(self) -> None:
        with self._state.transaction():
            self._state.save(self._changed)
            self._state.delete(self._obsolete)
            self._state.save([*self._added, *self._recognised])
            for folder, status in self.statuses.items():
                last = self._last_scans.get(folder)
                if self.thorough or last is None or last.status != status:
                    self._state.record_scan(folder, LastScan(status, self._now))
            steps = _one_at_a_time(self.renames)
            for old, new in steps:
                self._state.rename_in_log(old, new)
            self._state.renames = [*(self._state.renames or ()), *steps] or None
            if self.thorough:
                self._state.stood_by = None
                for folder in self._last_scans.keys() - self._layout.roles.keys():
                    self._state.drop_folder(folder)
                spared = [*self._layout.having("junk", "unsure", "blocked"), *self._ctx.classes]
                self._state.prune(self._now - _MEMORY, spared)

    def _has_changed(self, role: Role) -> bool:
        for folder in self._last_scans.keys() & set(self._layout.having(role)):
            if not self._imap.backoff.is_deferred(folder):
                with self._ctx.skip_if_refused(folder):
                    if self._imap.peek(folder) != self._last_scans[folder].status:
                        return True
        return False

    def _other_diffs(self, folders: list[str]) -> Iterator[FolderDiff]:
        for folder in self._last_scans.keys() - self._layout.roles.keys():
            self._state.void_uids(folder)
        many = len(folders) > 1 and not self._last_scans
        for folder in self._ctx.reporter.progress(folders, "Listing folders", len(folders)) if many else folders:
            if self._imap.backoff.is_deferred(folder):
                continue
            with self._ctx.skip_if_refused(folder):
                last = self._last_scans.get(folder)
                if last is None or self._state.uids(folder, "unlisted") or self._imap.peek(folder) != last.status:
                    yield self._diff(folder)
                else:
                    self.statuses[folder] = last.status

    def _diff(self, folder: str) -> FolderDiff:
        role, last = self._layout.roles[folder], self._last_scans.get(folder)
        status = self._imap.open(folder)
        if last and last.status.validity == status.validity:
            diff = self._later_diff(folder, role, last, status)
        else:
            self._state.void_uids(folder)
            first = folder in self._pending or role == "all"
            diff = FolderDiff(folder, role, "renumbered" if last else "first" if first else "new")
            # Mail that is archived to All Mail can only be missed from the inbox if it is known there.
            whole = role in ("junk", "blocked") or (role == "inbox" and self._layout.having("all"))
            recent = diff.kind == "first" and not whole
            uids = self._imap.search(since(self._now - LISTED) if recent else ["ALL"])
            uids = [uid for uid in uids if uid < status.next_uid]
            self._list(diff, uids if role == "junk" else uids[-_MOST_LISTED:])
        self.statuses[folder] = status
        return diff

    def _later_diff(self, folder: str, role: Role, last: LastScan, status: FolderStatus) -> FolderDiff:
        diff = FolderDiff(folder, role, "later", previous=last.time)
        issued = range(last.status.next_uid, status.next_uid)
        unlisted = self._state.placements("unlisted", folder=folder)
        there = {uid for uid in self._imap.uids_from(issued.start) if uid in issued} if issued else set()
        ours = {uid for uid in self._state.uids(folder, least=issued.start) if uid in issued}
        if status != last.status:
            diff.lost = last.status.messages + len(there) - status.messages - self._state.moved_out(folder, last.time)
        if role in ("junk", "blocked") and status != last.status:
            missing = self._state.uids(folder) - self._state.uids(folder, "gone") - set(self._imap.search(["ALL"]))
            diff.departed = list(self._placements_at(folder, missing))
        if role == "inbox" and (unread := self._state.uids(folder, "new", "unread")):
            read = unread.intersection(self._imap.search(["UID", f"{min(unread)}:*", "SEEN"]))
            self._state.save([placement.apply("read", self._now) for placement in self._placements_at(folder, read)])
        self._list(diff, (there - ours) | self._imap.among([placement.uid for placement in unlisted if placement.uid]))
        self._obsolete += unlisted
        return diff

    def _list(self, diff: FolderDiff, uids: Collection[int]) -> None:
        diff.messages = self._imap.describe(uids)
        if diff.role not in ("sent", "drafts", "all") and diff.folder not in self._layout.trash:
            # Another computer may have put it here.
            marks = keywords_of(self._imap, [info.uid for info in diff.messages])
            diff.messages = [info._replace(keywords=marks[info.uid]) for info in diff.messages if info.uid in marks]
        withheld = set(uids) - {info.uid for info in diff.messages}
        self._added += (Placement.unlisted(diff.folder, uid, self._now) for uid in withheld)

    def _find_moved_on(self, diffs: list[FolderDiff]) -> None:
        """Mail that is moved during a scan can be listed twice. Where it no longer is, it counts as deleted."""
        diffs = [diff for diff in diffs if diff.role != "all" and diff.kind != "first"]
        listed = Counter(info.fingerprint for diff in diffs for info in diff.messages if not info.deleted)
        for diff in diffs:
            twice = {info.uid for info in diff.messages if listed[info.fingerprint] > 1}
            with self._ctx.skip_if_refused(diff.folder):
                if twice and self._imap.open(diff.folder).validity == self.statuses[diff.folder].validity:
                    left = twice - self._imap.among(twice, "UNDELETED")
                    diff.messages = [
                        info._replace(deleted=True) if info.uid in left else info for info in diff.messages
                    ]

    def _put_off(self, diffs: list[FolderDiff], fingerprints: Collection[bytes]) -> None:
        """Leave these messages to a later pass, which can tell whether they were moved or copied."""
        for diff in diffs if fingerprints else ():
            self._added += (
                Placement.unlisted(diff.folder, info.uid, self._now)
                for info in diff.messages
                if info.fingerprint in fingerprints
            )
            diff.messages = [info for info in diff.messages if info.fingerprint not in fingerprints]

    def _find_renames(self, diffs: list[FolderDiff]) -> None:
        """A folder is an old one if it has the UIDVALIDITY that was that one's alone, or most of its mail.

        One that seems renumbered may be another, which has been given its name.
        """
        validities = Counter(last.status.validity for last in self._last_scans.values())
        vanished = self._last_scans.keys() - self._layout.roles.keys()
        renumbered = [diff for diff in diffs if diff.kind == "renumbered"]
        replaced = [diff for diff in renumbered if not self._holds_the_mail_of(diff, diff.folder)]
        for old in sorted(vanished | {diff.folder for diff in renumbered}):
            was, candidates = self._last_scans[old].status, [diff for diff in diffs if diff.kind == "new"]
            if self._layout.roles.get(old, "other") in FILING and old in {*vanished, *(one.folder for one in replaced)}:
                candidates += [one for one in replaced if one.kind == "renumbered" and one.role in FILING]
            for diff in candidates:
                status = self.statuses[diff.folder]
                numbered_alike = status.validity == was.validity and status.next_uid >= was.next_uid
                if self._holds_the_mail_of(diff, old) or (numbered_alike and validities[was.validity] == 1):
                    diff.kind, self.renames[old] = "renamed", diff.folder
                    break

    def _holds_the_mail_of(self, diff: FolderDiff, folder: str) -> bool:
        known = {placement.mark for placement in self._state.placements(folder=folder)}
        shared = known & {info.fingerprint for info in diff.messages}
        return 2 * len(shared) > min(len(known), self._last_scans[folder].status.messages)

    def _renamed_classes(self) -> list[str]:
        return [new for old, new in self.renames.items() if old in self._ctx.classes]

    def _find_archived(self, diffs: list[FolderDiff]) -> list[FolderDiff]:
        """Where there is All Mail, archiving shows only as a message's leaving the inbox.

        Gives diffs of All Mail for those of them that are too old to have been listed there.
        """
        inbox, all_mail = diffs[0], [folder for folder in self._layout.having("all") if folder in self.statuses]
        waiting = self._state.uids(INBOX, "new", "unread", "kept", "idle") if all_mail else None
        if not waiting or self._imap.open(INBOX).validity != self.statuses[INBOX].validity:
            return []
        inbox.departed = list(self._placements_at(INBOX, waiting - self._imap.among(waiting, "UNDELETED")))
        seen = {info.fingerprint for diff in diffs for info in diff.messages}
        sought = [
            placement
            for placement in inbox.departed
            if placement.mark not in seen and len(self._state.placements(mark=placement.mark)) < 2
        ]
        diff, fingerprints = FolderDiff(all_mail[0], "all", "later"), {placement.mark for placement in sought}
        with self._ctx.skip_if_refused(diff.folder):
            if sought and self._imap.open(diff.folder).validity == self.statuses[diff.folder].validity:
                days = sorted({placement.arrived // DAY for placement in sought})[-_MOST_SOUGHT_DAYS:]
                uids = {uid for day in days for uid in self._imap.search(around(day * DAY))}
                diff.messages = [info for info in self._imap.describe(uids) if info.fingerprint in fingerprints]
        return [diff]

    def _note_departures(self, diffs: list[FolderDiff], matched: Collection[int | None]) -> None:
        all_mail = self._layout.having("all")
        for placement in (placement for diff in diffs for placement in diff.departed if placement.id not in matched):
            self._changed.append(placement.apply("moved" if placement.folder == INBOX else "missed"))
            places = self._state.placements(mark=placement.mark, placed=True)
            if placement.stage == "gone" and {twin.folder for twin in places} == {placement.folder}:
                self.missed.append(placement)
            if placement.folder == INBOX:
                placement.uid = None
                twins = (twin for twin in self._state.placements(mark=placement.mark) if twin.folder in all_mail)
                for twin in twins:
                    twin.kept_since = placement.kept_since
                    self._changed.append(twin.apply("filed", self._now))

    def _placements_at(self, folder: str, uids: Iterable[int]) -> Iterator[Placement]:
        return filter(None, (self._state.placement_at(folder, uid) for uid in uids))

    def _reopen_held(self, diffs: list[FolderDiff]) -> dict[tuple[str, int | None], Placement]:
        """Match the held placements again, as if they had just been seen."""
        held: dict[tuple[str, int | None], Placement] = {}
        oldest = self._now - _HOLD_SECONDS
        waiting = [placement for placement in self._state.placements("held", placed=True) if placement.noticed > oldest]
        present, _ = self._present(waiting)
        for placement in waiting:
            if placement.uid and placement.id in present:
                read = placement.kept_since is not None
                info = MessageInfo(placement.uid, placement.mark, placement.arrived, placement.size, read)
                diffs.append(FolderDiff(placement.folder, self._layout.roles[placement.folder], "renumbered", [info]))
                held[placement.folder, placement.uid] = placement
        return held

    def _present(self, placements: Iterable[Placement]) -> tuple[set[int | None], set[str]]:
        """The ids of those that are still in their place and not flagged as deleted, and the folders that hide it."""
        folders: dict[str, dict[int, int | None]] = defaultdict(dict)
        scanned = self._layout.roles.keys() & self._last_scans.keys()
        for placement in placements:
            if placement.uid and placement.stage != "gone" and placement.folder in scanned:
                folders[placement.folder][placement.uid] = placement.id
        present: set[int | None] = set()
        refused = set(folders)
        for folder, ids in folders.items():
            if self._imap.backoff.is_deferred(folder):
                continue
            with self._ctx.skip_if_refused(folder):
                if self._imap.open(folder).validity == self._last_scans[folder].status.validity:
                    present.update(ids[uid] for uid in self._imap.among(ids, "UNDELETED"))
                refused.remove(folder)
        return present, refused


def _one_at_a_time(renames: dict[str, str]) -> list[list[str]]:
    """In an order in which no folder takes a name that is still in use. Folders that swap names need a third."""
    waiting, steps = dict(renames), []
    while waiting:
        old = next((old for old, new in waiting.items() if new not in waiting), None)
        if old is None:
            old = next(iter(waiting))
            waiting[f"{old}\t"], waiting[old] = waiting[old], f"{old}\t"
        steps.append([old, waiting.pop(old)])
    return steps
