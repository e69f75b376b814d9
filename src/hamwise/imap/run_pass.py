"""One pass over an account: finish what was interrupted, look for news, learn from it, and judge the inbox."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict

from hamwise.accounts.account import Account
from hamwise.errors import StoreError
from hamwise.filter import Filter
from hamwise.imap import intents
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.records import DAY, FolderStatus
from hamwise.imap.context import Pass, Reporter
from hamwise.imap.rules import blocking, deleted, filing, inbox, junk, subscriptions, teaching
from hamwise.imap.rules.first_pass import FirstPass, pending_folders
from hamwise.imap.sync.folders import assign_roles
from hamwise.imap.sync.other_computers import stand_by_if_claimed
from hamwise.imap.sync.records import Move
from hamwise.imap.sync.scan import Scan
from hamwise.imap.sync.state import State
from hamwise.journal import AccountJournal
from hamwise.results import INBOX


class AccountSync:
    """Unless `live`, the server is left as it is. The filter and the state are changed in any case."""

    def __init__(
        self,
        account: Account,
        spam_filter: Filter,
        state: State,
        reporter: Reporter,
        journal: AccountJournal,
        *,
        live: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.account = account
        self.inbox: FolderStatus | None = None  # as the latest pass found it
        self.passes = 0  # that were completed
        self.verdicts: Counter[str] = Counter()  # of all passes
        self.waiting = 0  # messages that the latest pass left unjudged, for want of lessons
        self._filter, self._state, self._reporter, self._journal = spam_filter, state, reporter, journal
        self._live, self._clock = live, clock
        self._said: dict[str, str] = {}

    def run_pass(self, imap: ImapSession, *, thorough: bool = True) -> None:
        with self.turn(imap) as ctx:
            self._state.account = self.account.name
            stand_by_if_claimed(self._state, ctx.layout)
            for name in (*ctx.layout.unmatched, *filing.resolve_sort_folders(ctx)):
                self._say_once(name, f"the settings name the folder {name!r}, but there is none that they can apply to")
            first = not self._state.last_scans()
            scan = self._scan(ctx, thorough=thorough)
            self.inbox = scan.statuses[INBOX]
            teaching.note_correspondents(ctx)
            if scan.thorough:
                FirstPass(ctx, scan.statuses).run(self._state.pending_folders or [])
                teaching.promote_kept(ctx)
            junk.bootstrap_from_junk(ctx)
            teaching.teach_keywords(ctx, scan)
            teaching.teach_batches(ctx)
            blocking.obey(ctx)
            teaching.teach_corrections(ctx)
            if scan.thorough:
                deleted.learn_from_trash(ctx, scan.statuses)
                self._state.expire_log(ctx.now - max(self._journal.whole.days, 1) * DAY)
            subscriptions.count(ctx, scan.statuses, thorough=scan.thorough)
            junk.review(ctx)
            self._judge_inbox(ctx, self.inbox, first=first)
            imap.raise_deferred_error()
            if not self._state.awaited_since:
                self._state.sorted_until = ctx.now
            self._journal.passed(asdict(self.account), ctx.now)
            if self.account.digest and self._journal.writing:
                self._deliver_summary(ctx, self.account.digest)
            elif self.account.digest and self._live:
                self._say_once("digest", "a digest is made from the journal, which the settings turn off")
        self.passes += 1

    def undo(self, imap: ImapSession, moves: Sequence[Move]) -> list[Move]:
        """Put messages back for good, and teach nothing. Gives the moves whose message is no longer there."""
        with self.turn(imap) as ctx:
            standing = [known for move in moves for known in self._state.moves("done", id=move.id)]
            reachable = [move for move in standing if {move.source, move.target} <= ctx.layout.roles.keys()]
            reversals = ctx.mover.reversals(reachable)
            undone = {back.undoes for back in inbox.carry_out(ctx, reversals)}
            for kind in ("rescued", "filed", "blocked"):
                back = [ctx.place(move, move.source) for move in standing if move.id in undone and move.kind == kind]
                self._journal.moved(back, "perhaps_good" if kind == "rescued" else "kept")
            return [move for move in standing if move.id not in undone]

    @contextmanager
    def turn(self, imap: ImapSession, seconds: float | None = None) -> Iterator[Pass]:
        """Whatever changes the account does it in here, once what was interrupted has been finished."""
        with self._state.turn(seconds):
            yield self._begin(imap)

    def catch_up(self, ctx: Pass, *, thorough: bool) -> None:
        """Learn what the owner has said by moving or marking mail, and judge nothing."""
        filing.resolve_sort_folders(ctx)
        teaching.teach_keywords(ctx, self._scan(ctx, thorough=thorough))
        blocking.obey(ctx)
        teaching.teach_corrections(ctx)

    def _begin(self, imap: ImapSession) -> Pass:
        layout = assign_roles(imap.folders(), self.account)
        if layout.unsure and layout.unsure not in layout.roles and self._live:
            imap.create(layout.unsure)
            layout.roles[layout.unsure] = "unsure"
        if layout.blocked and layout.blocked not in layout.roles and self._live:
            try:
                imap.create(layout.blocked)
                layout.roles[layout.blocked] = "blocked"
            except RefusedError as error:
                self._say_once("blocked", f"blocked senders' mail goes to {layout.junk} for now, because {error}")
        parts = self.account, self._filter, self._state, self._journal, self._reporter
        ctx = Pass(*parts, imap, layout, self._clock(), self._live)
        if self._live:
            intents.carry_out(ctx, promised=True)
        return ctx

    def _scan(self, ctx: Pass, *, thorough: bool) -> Scan:
        filing.follow_renames(ctx)  # of a pass that was interrupted
        if not self._state.sorted_until and (scans := self._state.last_scans()):  # as an earlier version left it
            self._state.sorted_until = max(last.time for last in scans.values())
        pending = pending_folders(ctx)
        if beginning := self._state.pending_folders is None:
            self._filter.senders.wrote_to([], own=[self.account.login])
        scan = Scan(ctx, pending)
        scan.run(thorough=thorough or beginning or not ctx.classes.keys() <= ctx.layout.roles.keys())
        with self._state.transaction():
            scan.record()
            self._state.pending_folders = sorted(pending)
        filing.follow_renames(ctx)
        views = ctx.layout.having("all")
        self._journal.moved([ctx.place(found, found.folder) for found in scan.followed if found.folder not in views])
        self._journal.moved([ctx.place(missed, "") for missed in scan.missed])
        if scan.thorough:
            filing.follow(ctx, scan.followed)
        return scan

    def _judge_inbox(self, ctx: Pass, status: FolderStatus, *, first: bool) -> None:
        unjudged, awaited = inbox.unjudged(ctx, status), teaching.lessons_pending(ctx)
        self.waiting = 0
        if not (unjudged or first):
            return
        if why := self._reason_to_wait(ctx, awaited=awaited, first=first):
            blocked = inbox.blocked(ctx, unjudged)
            self.waiting, unjudged = len(unjudged) - len(blocked), blocked
            who = {0: "New mail will be", 1: "1 message is"}.get(self.waiting, f"{self.waiting} messages are")
            self._say_once("waiting", f"{who} waiting to be sorted: {why}".rstrip(), self._reporter.note)
        if unjudged:
            self.verdicts += inbox.judge_inbox(ctx, unjudged)

    def _reason_to_wait(self, ctx: Pass, *, awaited: bool, first: bool) -> str:
        if awaited:
            return "the server has put off some of the lessons, without which good mail could be junked."
        if (outlook := self._filter.outlook()).ready:
            return ""
        totals = self._filter.totals()
        cure = f"Move spam into {ctx.layout.junk}, and read or file your good mail. {' '.join(outlook.advice[:1])}"
        if not (totals.spam or totals.ham or first):
            cure = f"Delete {self._state.path} to repeat the first pass, or run 'hamwise train'."
        return (
            f"with {totals.spam} spam and {totals.ham} ham learned, hamwise cannot yet vouch for its verdicts. {cure}"
        )

    def _deliver_summary(self, ctx: Pass, period: str) -> None:
        from hamwise.imap.rules.digest import deliver_if_due  # it brings the templates with it

        try:
            deliver_if_due(ctx, period)
        except (RefusedError, StoreError) as error:
            self._say_once("digest", f"the digest is held up, because {error}")

    def _say_once(self, topic: str, text: str, say: Callable[[str], None] | None = None) -> None:
        if self._said.get(topic) != text:
            self._said[topic] = text
            (say or self._reporter.warn)(text)
