"""A folder's first lessons: at the first pass, or when it was passed over then and is not now."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from hamwise.accounts.account import Account
from hamwise.accounts.errors import RefusedError
from hamwise.imap.client.commands import Criteria, since
from hamwise.imap.context import Pass
from hamwise.imap.rules.sampling import (
    GLANCE_FIELDS,
    Candidate,
    fair_share,
    glance,
    narrowness,
    newest_first,
    spread,
    within,
)
from hamwise.imap.rules.teaching import SENT_FIELDS
from hamwise.imap.sync.detect_moves import FolderDiff, first_seen
from hamwise.imap.sync.folders import FILING, may_hold_spam
from hamwise.imap.sync.records import DAY, INBOX, FolderStatus, Placement
from hamwise.util.text import counted

_WIDENING_DAYS = (30, 120, 400, 1500, 1_000_000)  # so that a large archive is not listed for its newest few
_CANDIDATES = 20_000  # the newest ham, from which the lessons are chosen; eight times the usual limit
_MOST_SENT = 10_000
# Downloads for each lesson that `learn_limit` allows. At the usual limit they come to 350 MB, far below the 2,500 MB a
# day after which Gmail locks an account.
_HAM_BYTES, _SPAM_BYTES = 100_000, 40_000


def unstudied(ctx: Pass) -> set[str]:
    """The folders whose first lessons are still to be chosen. One that is made later is watched from its start."""
    state, layout = ctx.state, ctx.layout
    if (known := state.fact("unstudied")) is not None:
        # A folder that is named out counts as Trash, except for All Mail, which is not visited at all.
        unvisited = set(layout.having("all")) - state.visits().keys()
        return layout.roles.keys() & {*known, *layout.having("trash"), *unvisited}
    # A state with visits and no list is in the first format, under which the inbox and Junk gave their lessons.
    taught = {layout.junk} if ctx.classes else {INBOX, layout.junk}
    return layout.roles.keys() - (taught if state.visits() else set())


class FirstPass:
    def __init__(self, ctx: Pass, cursors: Mapping[str, FolderStatus]) -> None:
        self._round, self._cursors = ctx, cursors
        self._mailbox, self._state, self._layout = ctx.mailbox, ctx.state, ctx.layout
        self._limit = ctx.account.learn_limit
        self._refused: set[str] = set()

    def run(self, folders: Collection[str]) -> None:
        """Mark the lessons as due. A folder that the server refuses stays on the list."""
        teaching = [*self._layout.having("inbox", "sent", *FILING), self._layout.junk]
        backoff, listed = self._mailbox.backoff, self._cursors.keys() & folders
        ready = [folder for folder in teaching if folder in listed and not backoff.is_resting(("study", folder))]
        if not ready:
            return
        self._announce(ready)
        for folder in (folder for folder in ready if self._layout.roles[folder] == "sent"):
            self._read_sent(folder)
        ham, spam = self._choose(ready)
        lessons = list(self._as_lessons([*ham, *spam]))
        for folder in sorted(self._refused.intersection(ready)):
            backoff.rest(("study", folder), f"{folder} could not be read in full, and will be learned later")
        with self._state.transaction():
            self._state.save(lessons)
            self._state.note("unstudied", sorted(set(folders) - (set(ready) - self._refused)))
            narrow = narrowness(ham) if INBOX in ready and self._round.filter.totals().ham <= len(ham) else ""
            if lessons or narrow:
                self._state.note("first lessons", {"narrow": narrow})

    def _announce(self, folders: Sequence[str]) -> None:
        if self._layout.junk in folders:
            text = f"First pass: spam from {self._layout.junk} and ham from your other folders, {self._limit} of each"
        else:
            text = f"Catching up on {', '.join(folders[:5])}{' and more' * (len(folders) > 5)}: {self._limit} lessons"
        self._round.reporter.note(f"{text} at most.")
        if doubtful := list(filter(may_hold_spam, self._layout.having("trash"))):
            self._round.reporter.note(f"{', '.join(doubtful)} may hold spam; give --learn-folders to take it for ham.")

    def _read_sent(self, folder: str) -> None:
        try:
            uids = self._newest(folder, ["UNDELETED"], _MOST_SENT)
        except RefusedError:
            self._refused.add(folder)
            return
        headers = {one.uid: header for one, header in self._mailbox.headers(uids, SENT_FIELDS)}
        senders = self._round.filter.senders
        senders.wrote(headers.values())
        if headers and (known := senders.correspondents()):  # the pass has already noted the latest of them
            people = counted(known, "person", "people")
            self._round.reporter.note(f"Read {folder}: you have written to {people}, whose mail is never junked.")
        withheld = set(uids) - headers.keys() - self._state.uids(folder, "sent", "unlisted")
        self._state.save(Placement.unlisted(folder, uid, self._round.now) for uid in withheld)

    def _choose(self, folders: Sequence[str]) -> tuple[list[Candidate], list[Candidate]]:
        roles, junk = self._layout.roles, self._layout.junk
        # A message that is in several folders counts for the first of them.
        sources = sorted(
            (folder for folder in folders if roles[folder] in ("inbox", *FILING)),
            key=lambda folder: (folder not in self._round.classes, roles[folder] == "all", roles[folder] == "inbox"),
        )
        if not self._limit:
            return [], []
        share = fair_share((self._cursors[folder].messages for folder in sources), max(_CANDIDATES, 8 * self._limit))
        found: dict[bytes, Candidate] = {}
        for folder in self._round.reporter.progress(sources, "Choosing from folders", len(sources)):
            for one in self._glances(folder, ["UNDELETED", "SEEN" if folder == INBOX else "UNDRAFT"], share):
                found.setdefault(one.identity, one)
        in_junk = self._glances(junk, ["UNDELETED"], max(_CANDIDATES, self._limit))
        disputed = {one.identity for one in in_junk}
        ham = self._only_kept([one for one in found.values() if one.identity not in disputed], sources)
        # All Mail may show Junk too, which disputes nothing.
        doubled = {one.identity for one in found.values() if roles[one.folder] != "all"}
        spam = {one.identity: one for one in in_junk if one.identity not in doubled and junk in folders}
        scale = max(self._limit, Account.learn_limit)
        return (
            within(spread(ham)[: self._limit], scale * _HAM_BYTES),
            within(newest_first(spam.values())[: self._limit], scale * _SPAM_BYTES),
        )

    def _only_kept(self, ham: list[Candidate], sources: Collection[str]) -> list[Candidate]:
        """Less what a label or All Mail shows of the owner's own mail, of unread inbox mail, and of the discarded."""
        all_mail, oldest = self._layout.having("all"), since(min((one.arrived for one in ham), default=0))
        if not (ham and all_mail):
            return ham
        rivals: dict[str, Criteria] = dict.fromkeys(self._layout.having("junk", "unsure", "trash", "drafts"), oldest)
        del rivals[self._layout.junk]
        # Unless the inbox gives lessons now, it has given them before.
        everywhere = dict.fromkeys(self._layout.having("sent"), oldest) | {INBOX: ["UNSEEN", *oldest]}
        rivals |= {} if INBOX in sources else {INBOX: oldest}
        not_archived, not_kept = (
            {one.identity for folder, criteria in places.items() for one in self._glances(folder, criteria)}
            for places in (rivals, everywhere)
        )
        if self._refused & {*rivals, *everywhere, self._layout.junk}:
            self._refused.update(all_mail)
        return [
            one
            for one in ham
            if one.identity not in not_kept
            and not (one.folder in all_mail and (one.identity in not_archived or one.folder in self._refused))
        ]

    def _glances(self, folder: str, criteria: Criteria, most: int | None = None) -> list[Candidate]:
        uids = None
        with self._round.skip_if_refused(folder):
            uids = self._newest(folder, criteria, most)
        found = [glance(folder, *listed) for listed in self._mailbox.headers(uids or (), GLANCE_FIELDS)]
        if uids is None or 2 * len(found) < len(uids):
            self._refused.add(folder)
        return found

    def _newest(self, folder: str, criteria: Criteria, most: int | None) -> list[int]:
        """Open the folder, and find about its newest messages among those that the survey has covered."""
        cursor, surveyed = self._mailbox.open(folder), self._cursors.get(folder)
        if surveyed is None or cursor.validity != surveyed.validity:
            raise RefusedError("it has changed since it was listed")
        if most is None or cursor.messages <= most:
            return [uid for uid in self._mailbox.search(criteria) if uid < surveyed.next_uid]
        newest: dict[int, None] = {}
        for days in _WIDENING_DAYS:
            found = self._mailbox.search([*criteria, *since(self._round.now - days * DAY)])
            newest |= dict.fromkeys(uid for uid in reversed(found) if uid < surveyed.next_uid)
            if len(newest) >= most:
                break
        return list(newest)[:most]

    def _as_lessons(self, chosen: Sequence[Candidate]) -> Iterator[Placement]:
        folders = defaultdict(list)
        for one in chosen:
            folders[one.folder].append(one.uid)
        for folder, uids in folders.items():
            copies = {uid: copy for uid in uids if (copy := self._state.copy_at(folder, uid))}
            if unlisted := set(uids) - copies.keys():
                with self._round.skip_if_refused(folder):
                    if self._mailbox.open(folder).validity == self._cursors[folder].validity:
                        look = FolderDiff(folder, self._layout.roles[folder], "first")
                        sightings = self._mailbox.sightings(unlisted)
                        copies |= {one.uid: first_seen(look, one, self._round.now) for one in sightings}
            if 2 * len(copies) < len(uids):
                self._refused.add(folder)
            side = "junk" if folder == self._layout.junk else "kept"
            for copy in copies.values():
                if copy.side == side and not self._round.was_moved_by_us(copy.mark):
                    yield copy.meet("chosen")
