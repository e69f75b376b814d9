"""A folder's first lessons: at the first pass, or when it was passed over then and is not now."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from more_itertools import map_reduce

from hamwise.accounts.account import Account
from hamwise.filter import engine_of
from hamwise.imap.client.commands import Criteria, since
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.records import DAY, FolderStatus
from hamwise.imap.context import Pass
from hamwise.imap.rules.sampling import (
    CANDIDATE_FIELDS,
    Candidate,
    as_candidate,
    narrowness,
    newest_first,
    spread,
    within,
)
from hamwise.imap.sync.detect_moves import FolderDiff, first_seen
from hamwise.imap.sync.folders import FILING
from hamwise.imap.sync.records import Placement
from hamwise.mailboxes import may_hold_spam
from hamwise.results import INBOX
from hamwise.senders import SENDER_FIELDS, SENT_FIELDS
from hamwise.util.sampling import fair_share
from hamwise.util.text import counted

_WIDENING_DAYS = (30, 120, 400, 1500, 1_000_000)  # so that a large archive is not listed for its newest few
_CANDIDATES = 20_000  # the newest ham, from which the lessons are chosen; eight times the usual limit
_MOST_SENT = 10_000
_MOST_SURVEYED = 5_000
# Downloads for each lesson that `learn_limit` allows. At the usual limit they come to 350 MB, far below the 2,500 MB a
# day after which Gmail locks an account.
_HAM_BYTES, _SPAM_BYTES = 100_000, 40_000


def pending_folders(ctx: Pass) -> set[str]:
    """The folders whose first lessons are still to be chosen. One that is made later is watched from its start."""
    state, layout = ctx.state, ctx.layout
    if (known := state.pending_folders) is not None:
        # A folder that is named out is ignored, except for All Mail, which is not scanned at all.
        unscanned = set(layout.having("all")) - state.last_scans().keys()
        return layout.roles.keys() & {*known, *layout.having("ignored"), *unscanned}
    # A state with scans and no list is in the first format, under which the inbox and Junk gave their lessons.
    taught = {layout.junk} if ctx.classes else {INBOX, layout.junk}
    return layout.roles.keys() - (taught if state.last_scans() else set())


class FirstPass:
    def __init__(self, ctx: Pass, statuses: Mapping[str, FolderStatus]) -> None:
        self._ctx, self._statuses = ctx, statuses
        self._imap, self._state, self._layout = ctx.imap, ctx.state, ctx.layout
        self._limit = ctx.account.learn_limit
        self._refused: set[str] = set()

    def run(self, folders: Collection[str]) -> None:
        """Mark the lessons as due. A folder that the server refuses stays on the list."""
        self._survey(self._statuses.keys() - folders)
        teaching = [*self._layout.having("inbox", "sent", *FILING), self._layout.junk]
        backoff, listed = self._imap.backoff, self._statuses.keys() & folders
        ready = [folder for folder in teaching if folder in listed and not backoff.is_deferred(("first pass", folder))]
        if not ready:
            return
        self._announce(ready)
        for folder in (folder for folder in ready if self._layout.roles[folder] == "sent"):
            self._read_sent(folder)
        ham, spam = self._choose(ready)
        lessons = list(self._as_lessons([*ham, *spam]))
        for folder in sorted(self._refused.intersection(ready)):
            backoff.defer(("first pass", folder), f"{folder} could not be read in full, and will be learned later")
        with self._state.transaction():
            self._state.save(lessons)
            self._state.pending_folders = sorted(set(folders) - (set(ready) - self._refused))
            narrow = narrowness(ham) if INBOX in ready and self._ctx.filter.totals().ham <= len(ham) else ""
            if lessons or narrow:
                self._state.first_lessons = {"narrow": narrow}

    def _survey(self, folders: Collection[str]) -> None:
        """Once, make up from headers for lessons that an older release taught, which are in no record of senders."""
        ctx, senders, account = self._ctx, self._ctx.filter.senders, self._ctx.account
        if senders.is_surveyed(account.origin("")):
            return
        if engine_of(ctx.filter).lacks_fingerprints():
            sources = [folder for folder in self._layout.having("inbox", *FILING) if folder in folders]
            for folder in (folder for folder in self._layout.having("sent") if folder in folders):
                self._read_sent(folder)
            settled = ctx.now - account.keep_days * DAY
            kept = [mail for mail in self._sides(sources)[0] if mail.arrived <= settled] if self._limit else []
            by_folder = map_reduce(spread(kept)[:_MOST_SURVEYED], lambda mail: mail.folder, lambda mail: mail.uid)
            count = 0
            for folder, uids in by_folder.items():
                if self._imap.open(folder).validity == self._statuses[folder].validity:
                    headers = [header for _, header in self._imap.headers(uids, SENDER_FIELDS)]
                    count += senders.kept(headers, origin=account.origin(folder))
            if count:
                ctx.reporter.note(f"Noted who sent {counted(count, 'message')} that you keep, to tell them from fakes.")
        if not (self._refused or self._imap.has_deferred_error):
            senders.surveyed(account.origin(""))
        self._refused.clear()

    def _announce(self, folders: Sequence[str]) -> None:
        if self._layout.junk in folders:
            text = f"First pass: spam from {self._layout.junk} and ham from your other folders, {self._limit} of each"
        else:
            text = f"Catching up on {', '.join(folders[:5])}{' and more' * (len(folders) > 5)}: {self._limit} lessons"
        self._ctx.reporter.note(f"{text} at most.")
        if doubtful := list(filter(may_hold_spam, self._layout.having("ignored"))):
            self._ctx.reporter.note(f"{', '.join(doubtful)} may hold spam; give --learn-folders to take it for ham.")

    def _read_sent(self, folder: str) -> None:
        try:
            uids = self._newest(folder, ["UNDELETED"], _MOST_SENT)
        except RefusedError:
            self._refused.add(folder)
            return
        headers = {info.uid: header for info, header in self._imap.headers(uids, SENT_FIELDS)}
        senders = self._ctx.filter.senders
        senders.wrote(headers.values())
        if headers and (known := senders.correspondents()):  # the pass has already noted the latest of them
            people = counted(known, "person", "people")
            self._ctx.reporter.note(f"Read {folder}: you have written to {people}, whose mail is never junked.")
        withheld = set(uids) - headers.keys() - self._state.uids(folder, "sent", "unlisted")
        self._state.save(Placement.unlisted(folder, uid, self._ctx.now) for uid in withheld)

    def _choose(self, folders: Sequence[str]) -> tuple[list[Candidate], list[Candidate]]:
        ham, spam = self._sides(folders) if self._limit else ([], [])
        scale = max(self._limit, Account.learn_limit)
        return (
            within(spread(ham)[: self._limit], scale * _HAM_BYTES),
            within(newest_first(spam)[: self._limit], scale * _SPAM_BYTES),
        )

    def _sides(self, folders: Sequence[str]) -> tuple[list[Candidate], list[Candidate]]:
        """The mail in these folders that is kept, and that is junked."""
        roles, junk = self._layout.roles, self._layout.junk
        # A message that is in several folders counts for the first of them.
        sources = sorted(
            (folder for folder in folders if roles[folder] in ("inbox", *FILING)),
            key=lambda folder: (folder not in self._ctx.classes, roles[folder] == "all", roles[folder] == "inbox"),
        )
        sizes = [self._statuses[folder].messages for folder in sources]
        share = max(fair_share(sizes, max(_CANDIDATES, 8 * self._limit)), 1)
        found: dict[bytes, Candidate] = {}
        for folder in self._ctx.reporter.progress(sources, "Choosing from folders", len(sources)):
            for candidate in self._candidates(folder, ["UNDELETED", "SEEN" if folder == INBOX else "UNDRAFT"], share):
                found.setdefault(candidate.identity, candidate)
        in_junk = self._candidates(junk, ["UNDELETED"], max(_CANDIDATES, self._limit))
        disputed = {candidate.identity for candidate in in_junk}
        ham = self._only_kept([found[identity] for identity in found if identity not in disputed], sources)
        # All Mail may show Junk too, which disputes nothing.
        doubled = {candidate.identity for candidate in found.values() if roles[candidate.folder] != "all"}
        spam = {mail.identity: mail for mail in in_junk if mail.identity not in doubled and junk in folders}
        return ham, list(spam.values())

    def _only_kept(self, ham: list[Candidate], sources: Collection[str]) -> list[Candidate]:
        """Less what a label or All Mail shows of the owner's own mail, of unread inbox mail, and of the discarded."""
        all_mail, oldest = self._layout.having("all"), since(min((candidate.arrived for candidate in ham), default=0))
        if not (ham and all_mail):
            return ham
        discarded = self._layout.having("junk", "unsure", "blocked", "ignored", "drafts")
        rivals: dict[str, Criteria] = dict.fromkeys(discarded, oldest)
        del rivals[self._layout.junk]
        # Unless the inbox gives lessons now, it has given them before.
        everywhere = dict.fromkeys(self._layout.having("sent"), oldest) | {INBOX: ["UNSEEN", *oldest]}
        rivals |= {} if INBOX in sources else {INBOX: oldest}
        not_archived, not_kept = (
            {mail.identity for folder, criteria in places.items() for mail in self._candidates(folder, criteria)}
            for places in (rivals, everywhere)
        )
        if self._refused & {*rivals, *everywhere, self._layout.junk}:
            self._refused.update(all_mail)
        return [
            mail
            for mail in ham
            if mail.identity not in not_kept
            and not (mail.folder in all_mail and (mail.identity in not_archived or mail.folder in self._refused))
        ]

    def _candidates(self, folder: str, criteria: Criteria, most: int | None = None) -> list[Candidate]:
        uids = None
        with self._ctx.skip_if_refused(folder):
            uids = self._newest(folder, criteria, most)
        found, headers = [], {}
        for info, header in self._imap.headers(uids or (), CANDIDATE_FIELDS):
            found.append(as_candidate(folder, info, header))
            headers[info.uid] = header
        if uids is None or 2 * len(found) < len(uids):
            self._refused.add(folder)
        not_mail = self._imap.not_mail(headers)
        return [candidate for candidate in found if candidate.uid not in not_mail]

    def _newest(self, folder: str, criteria: Criteria, most: int | None) -> list[int]:
        """Open the folder, and find about its newest messages among those that the scan has covered."""
        status, scanned = self._imap.open(folder), self._statuses.get(folder)
        if scanned is None or status.validity != scanned.validity:
            raise RefusedError("it has changed since it was listed")
        if most is None or status.messages <= most:
            return [uid for uid in self._imap.search(criteria) if uid < scanned.next_uid]
        newest: dict[int, None] = {}
        for days in _WIDENING_DAYS:
            found = self._imap.search([*criteria, *since(self._ctx.now - days * DAY)])
            newest |= dict.fromkeys(uid for uid in reversed(found) if uid < scanned.next_uid)
            if len(newest) >= most:
                break
        return list(newest)[:most]

    def _as_lessons(self, chosen: Sequence[Candidate]) -> Iterator[Placement]:
        folders = map_reduce(chosen, lambda candidate: candidate.folder, lambda candidate: candidate.uid)
        for folder, uids in folders.items():
            placements = {uid: placement for uid in uids if (placement := self._state.placement_at(folder, uid))}
            if unlisted := set(uids) - placements.keys():
                with self._ctx.skip_if_refused(folder):
                    if self._imap.open(folder).validity == self._statuses[folder].validity:
                        diff = FolderDiff(folder, self._layout.roles[folder], "first")
                        infos = self._imap.describe(unlisted)
                        placements |= {info.uid: first_seen(diff, info, self._ctx.now) for info in infos}
            if 2 * len(placements) < len(uids):
                self._refused.add(folder)
            side = "junk" if folder == self._layout.junk else "kept"
            for placement in placements.values():
                if placement.side == side and not self._ctx.was_moved_by_us(placement.mark):
                    yield placement.apply("chosen")
