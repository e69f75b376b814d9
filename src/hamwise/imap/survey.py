"""Looking at the folders for news, and recording what it means."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from hamwise.imap.errors import RefusedError
from hamwise.imap.folders import Layout, Role
from hamwise.imap.mailbox import Mailbox, since
from hamwise.imap.records import DAY, INBOX, Copy, Cursor, Sighting
from hamwise.imap.state import State, Visit
from hamwise.imap.tracing import Look, share_a_counter, trace

_RECENT = 2 * DAY  # older mail need not be listed: if it turns up in Junk, its age shows that it was moved
_MOST_RELISTED = 5000  # of a folder that is new or renumbered, other than Junk
_HOLD_SECONDS = 600  # for a client to delete what it has copied
_READ_WITHIN = 30 * DAY  # after this, unread mail outside the inbox is no longer watched
_MEMORY = 90 * DAY


class Survey:
    """One round of the folders. Nothing is recorded until `record`, so an interrupted round is simply repeated."""

    def __init__(self, mailbox: Mailbox, state: State, layout: Layout, now: float) -> None:
        self._mailbox, self._state, self._layout, self._now = mailbox, state, layout, now
        self._visits = state.visits()
        self.first = not self._visits
        self.cursors: dict[str, Cursor] = {}
        self.added: list[Copy] = []
        self._obsolete: list[Copy] = []
        self._changed: list[Copy] = []
        self._thorough = False

    def run(self, sort_since: float, *, thorough: bool) -> None:
        """Unless `thorough`, folders other than the inbox and Junk are looked at only if Junk has changed."""
        main = (INBOX, self._layout.junk)
        inbox_look, junk_look = looks = [self._look(folder, sort_since) for folder in main]
        if any(look.missed for look in looks) and share_a_counter(*map(self._state.uids, main)):
            inbox_look.missed = junk_look.missed = 0
        if self._layout.gmail:
            inbox_look.missed = 0
        junk = self._visits.get(self._layout.junk)
        self._thorough = thorough or junk is None or junk.cursor != self.cursors[self._layout.junk]
        if self._thorough:
            for folder in self._visits.keys() - self._layout.roles.keys():
                self._state.void_uids(folder)
            for folder in (folder for folder in self._layout.roles if folder not in main):
                with suppress(RefusedError):  # it was deleted a moment ago, or may not be read
                    if self._is_worth_opening(folder):
                        looks.append(self._look(folder, self._now))
                    else:
                        self.cursors[folder] = self._visits[folder].cursor
        held = self._reopen_held(looks)
        marks = {sighting.mark for look in looks for sighting in look.sightings}
        known = [copy for mark in marks for copy in self._state.copies("mark = ?", mark)]
        known = [copy for copy in known if (copy.folder, copy.uid) not in held]
        self.added, replaced = trace(looks, known, self._present(known), self._now)
        for copy in self.added:
            if before := held.get((copy.folder, copy.uid)):
                copy.noticed, copy.sortable = before.noticed, False
        self._obsolete = replaced + list(held.values())
        for copy in (copy for look in looks for copy in look.departed):
            copy.gone = True
            self._changed.append(copy)

    def record(self) -> None:
        with self._state.transaction():
            self._state.save(self._changed)
            self._state.delete(self._obsolete)
            self._state.save(self.added)
            for folder, cursor in self.cursors.items():
                visit = self._visits.get(folder)
                if self._thorough or visit is None or visit.cursor != cursor:
                    self._state.visit(folder, Visit(cursor, self._now))
            if self._thorough:
                for folder in self._visits.keys() - self._layout.roles.keys():
                    self._state.drop_folder(folder)
                self._state.prune(self._now - _MEMORY, self._layout.having("junk", "unsure"))

    def _is_worth_opening(self, folder: str) -> bool:
        visit = self._visits.get(folder)
        return visit is None or bool(self._unread(folder)) or self._mailbox.peek(folder) != visit.cursor

    def _look(self, folder: str, sort_since: float) -> Look:
        role, visit = self._layout.roles[folder], self._visits.get(folder)
        cursor = self._mailbox.open(folder)
        if visit and visit.cursor.validity == cursor.validity:
            look = self._later_look(folder, role, visit, cursor)
        else:
            self._state.void_uids(folder)
            if role == "junk":
                uids = self._mailbox.search(["ALL"])
            elif self.first:
                uids = self._mailbox.search(since(min(sort_since, self._now - _RECENT)))
            else:
                uids = self._mailbox.search(["ALL"])[-_MOST_RELISTED:]
            sightings = self._mailbox.sightings([uid for uid in uids if uid < cursor.next_uid])
            look = Look(folder, role, "renumbered" if visit else "first", sightings)
        self.cursors[folder] = cursor
        return look

    def _later_look(self, folder: str, role: Role, visit: Visit, cursor: Cursor) -> Look:
        look = Look(folder, role, "later", previous=visit.time)
        issued = range(visit.cursor.next_uid, cursor.next_uid)
        if issued:
            ours = self._state.uids(folder, "uid >= ? AND uid < ?", issued.start, issued.stop)
            new = [uid for uid in self._mailbox.uids_from(issued.start) if uid in issued and uid not in ours]
            look.sightings = self._mailbox.sightings(new)
            look.missed = len(issued) - len(ours) - len(look.sightings)
        if role == "junk" and cursor != visit.cursor:
            missing = self._state.uids(folder, "NOT gone") - set(self._mailbox.search(["ALL"]))
            look.departed = list(self._copies_at(folder, missing))
        if unread := self._unread(folder):
            read = unread.intersection(self._mailbox.search(["UID", f"{min(unread)}:*", "SEEN"]))
            for copy in self._copies_at(folder, read):
                copy.read_at, copy.sortable = self._now, False
                self._changed.append(copy)
        return look

    def _unread(self, folder: str) -> set[int]:
        oldest = 0 if folder == INBOX else self._now - _READ_WITHIN
        return self._state.uids(folder, "ripens AND read_at IS NULL AND noticed > ?", oldest)

    def _copies_at(self, folder: str, uids: Iterable[int]) -> Iterator[Copy]:
        return filter(None, (self._state.copy_at(folder, uid) for uid in uids))

    def _reopen_held(self, looks: list[Look]) -> dict[tuple[str, int | None], Copy]:
        """Trace the held copies again, as if they had just been seen."""
        held: dict[tuple[str, int | None], Copy] = {}
        waiting = self._state.copies("held AND uid NOT NULL AND noticed > ?", self._now - _HOLD_SECONDS)
        present = self._present(waiting)
        for copy in waiting:
            if copy.uid and copy.id in present:
                sighting = Sighting(copy.uid, copy.mark, copy.arrived, copy.size, read=copy.read_at is not None)
                looks.append(Look(copy.folder, self._layout.roles[copy.folder], "renumbered", [sighting]))
                held[copy.folder, copy.uid] = copy
        return held

    def _present(self, copies: Iterable[Copy]) -> set[int | None]:
        """The ids of those that are still in their place, and not flagged as deleted."""
        folders: dict[str, dict[int, int | None]] = defaultdict(dict)
        for copy in copies:
            if copy.uid and not copy.gone and copy.folder in self._layout.roles and copy.folder in self._visits:
                folders[copy.folder][copy.uid] = copy.id
        present: set[int | None] = set()
        for folder, ids in folders.items():
            try:
                if self._mailbox.open(folder).validity == self._visits[folder].cursor.validity:
                    present.update(ids[uid] for uid in self._mailbox.among(ids, "UNDELETED"))
            except RefusedError:
                present.update(ids.values())  # nothing shows that they left
        return present
