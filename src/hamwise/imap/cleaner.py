"""One pass over an account: finish what was interrupted, look for news, learn from it, and sort the inbox."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, Protocol, TypeVar

from hamwise.filter import Filter
from hamwise.imap import lessons
from hamwise.imap.account import Account
from hamwise.imap.folders import Layout, lay_out
from hamwise.imap.mailbox import Mailbox, since
from hamwise.imap.moves import UNTOUCHED, Mover
from hamwise.imap.records import DAY, INBOX, Copy, Cursor, Move, Side
from hamwise.imap.state import State
from hamwise.imap.survey import Survey
from hamwise.imap.tracing import Look, first_seen
from hamwise.mail import shown
from hamwise.results import Label, Result

Item = TypeVar("Item")

LEAST_LESSONS = 20  # of each class, before any mail is moved

# Relabelling refits the model. With more moves than this, a batch does that once, and each then only has to prevail.
_MANY_CORRECTIONS = 10
_SHOWN_CHARACTERS = 120  # of a sender or subject, in the log of moves


class Reporter(Protocol):
    """Hears what a pass does. All text may come from mail or from the server."""

    def note(self, text: str) -> None: ...

    def learned(self, spam: int, ham: int, known: int) -> None: ...

    def corrected(self, label: Label, folder: str, sender: str, subject: str) -> None: ...

    def moved(self, move: Move) -> None: ...

    def progress(self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]: ...


class Cleaner:
    """Only the `live` mode changes the server. A `rehearsal` teaches the filter that it is given; `judge` does not."""

    def __init__(
        self,
        account: Account,
        spam_filter: Filter,
        state: State,
        reporter: Reporter,
        *,
        mode: Literal["live", "rehearsal", "judge"] = "live",
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.account = account
        self.inbox: Cursor | None = None  # as the latest pass found it
        self.passes = 0  # that were completed
        self.verdicts: Counter[str] = Counter()  # of all passes
        self._filter, self._state, self._reporter, self._mode, self._clock = spam_filter, state, reporter, mode, clock
        self._shortage = ""

    def run_pass(self, mailbox: Mailbox, *, thorough: bool = True) -> None:
        with self._state.turn():
            now = self._clock()
            layout = self._lay_out(mailbox)
            mover = Mover(mailbox, self._state, now)
            self._recover(mover, layout)
            sort_since = now - self.account.sort_days * DAY
            survey = Survey(mailbox, self._state, layout, now)
            if survey.first:
                self._reporter.note(
                    f"First pass: spam from {layout.junk}, ham from read mail in the inbox and the archive, "
                    f"the newest {self.account.learn_limit} of each at most."
                )
            survey.run(sort_since, thorough=thorough)
            if survey.first:
                lessons.choose_first_lessons(mailbox, layout, survey, self.account.learn_limit, now)
            survey.record()
            self.inbox = survey.cursors[INBOX]
            lessons.ripen(mailbox, self._state, now - self.account.keep_days * DAY)
            self._teach_batches(mailbox)
            self._teach_corrections(mailbox)
            unsorted = self._unsorted(mailbox, self.inbox, sort_since, now)
            if (unsorted or survey.first) and self._knows_enough(layout, first=survey.first):
                self._sort(mailbox, mover, layout, unsorted, now)
        self.passes += 1

    def undo(self, mailbox: Mailbox, moves: Sequence[Move]) -> list[Move]:
        """Put messages back for good, and teach nothing. Gives the moves whose message is no longer there."""
        with self._state.turn():
            layout = lay_out(mailbox.folders(), self.account)
            mover = Mover(mailbox, self._state, self._clock())
            self._recover(mover, layout)
            standing = [move for move in moves if self._state.moves("id = ? AND stage = 'done'", move.id)]
            reversals = mover.reversals([move for move in standing if move.target in layout.roles])
            undone = {back.undoes for back in self._move(mover, reversals)}
            return [move for move in standing if move.id not in undone]

    def _lay_out(self, mailbox: Mailbox) -> Layout:
        layout = lay_out(mailbox.folders(), self.account)
        if layout.unsure and layout.unsure not in layout.roles and self._mode == "live":
            mailbox.create(layout.unsure)
            layout.roles[layout.unsure] = "unsure"
        return layout

    def _recover(self, mover: Mover, layout: Layout) -> None:
        if self._mode == "live":
            for move in mover.recover(list(layout.roles)):
                self._reporter.moved(move)

    def _teach_batches(self, mailbox: Mailbox) -> None:
        due = self._state.copies("lesson NOT NULL AND NOT corrects AND uid NOT NULL")
        taught: Counter[str] = Counter()

        def offers(batch: list[Copy]) -> Iterator[tuple[bytes, Label, str]]:
            for copy, raw in lessons.downloaded(mailbox, self._state, batch):
                next(ticks, None)
                # Where a message merely lies must not overturn what it was taught as.
                if copy.lesson and self._filter.label_of(raw) is None:
                    taught[copy.lesson] += 1
                    yield raw, copy.lesson, self.account.origin(copy.folder)
                else:
                    taught["known"] += 1

        if not due or self._mode == "judge":
            return
        ticks = self._reporter.progress(due, "Learning", len(due))
        for batch in lessons.in_batches(due):
            self._filter.learn_many(offers(batch))
            self._mark_taught(batch)
        deque(ticks, maxlen=0)  # ends the progress bar, even if some messages had vanished
        self._reporter.learned(taught["spam"], taught["ham"], taught["known"])

    def _teach_corrections(self, mailbox: Mailbox) -> None:
        due = self._state.copies("lesson NOT NULL AND corrects AND uid NOT NULL")
        if len(due) > _MANY_CORRECTIONS and self._mode != "judge":
            self._filter.learn_many(
                (raw, copy.lesson, self.account.origin(copy.folder))
                for copy, raw in lessons.downloaded(mailbox, self._state, due)
                if copy.lesson
            )
        for copy, raw in lessons.downloaded(mailbox, self._state, due):
            if copy.lesson:
                if self._mode != "judge":
                    self._filter.learn(raw, copy.lesson, origin=self.account.origin(copy.folder))
                self._reporter.corrected(copy.lesson, copy.folder, *_heading(raw))
                self._mark_taught([copy])
        # The rest have vanished. Their lessons wait, in case they turn up in another folder.
        with self._state.transaction():
            self._state.save(replace(copy, uid=None) for copy in due if copy.lesson)

    def _mark_taught(self, copies: Sequence[Copy]) -> None:
        for copy in copies:
            copy.lesson, copy.corrects = None, False
        with self._state.transaction():
            self._state.save(copies)

    def _unsorted(self, mailbox: Mailbox, surveyed: Cursor, sort_since: float, now: float) -> list[Copy]:
        if mailbox.open(INBOX).validity != surveyed.validity:
            return []
        untouched = {uid for uid in mailbox.search([*UNTOUCHED, *since(sort_since)]) if uid < surveyed.next_uid}
        # Mail that is older than earlier passes had to list, or that was undeleted.
        if unlisted := mailbox.sightings(untouched - self._state.uids(INBOX)):
            copies = [first_seen(Look(INBOX, "inbox", "first"), sighting, now) for sighting in unlisted]
            for copy in copies:
                copy.sortable = copy.sortable and not self._state.copies("mark = ?", copy.mark)
            with self._state.transaction():
                self._state.save(copies)
        sortable = self._state.copies("folder = ? AND sortable AND arrived >= ?", INBOX, sort_since)
        return [copy for copy in sortable if copy.uid in untouched]

    def _knows_enough(self, layout: Layout, *, first: bool) -> bool:
        status = self._filter.status()
        spam, ham = status.spam, status.ham
        if min(spam, ham) < LEAST_LESSONS:
            shared = self._filter.for_user(None).status()
            spam, ham = max(spam, shared.spam), max(ham, shared.ham)
        if min(spam, ham) >= LEAST_LESSONS:
            return True
        cure = f"Move spam into {layout.junk}" if spam < LEAST_LESSONS else "Read and keep your good mail"
        if not (spam or ham or first):
            cure = f"Delete {self._state.path} to repeat the first pass"
        shortage = (
            f"Nothing is moved until there are {LEAST_LESSONS} lessons of each class, and there are {spam} of spam "
            f"and {ham} of ham. {cure}, or run 'hamwise train'."
        )
        if shortage != self._shortage:
            self._shortage = shortage
            self._reporter.note(shortage)
        return False

    def _sort(self, mailbox: Mailbox, mover: Mover, layout: Layout, unsorted: list[Copy], now: float) -> None:
        if not unsorted:
            return
        validity = self._state.visits()[INBOX].cursor.validity
        mail = lessons.downloaded(mailbox, self._state, unsorted)
        if len(unsorted) > LEAST_LESSONS:
            mail = self._reporter.progress(mail, "Sorting", len(unsorted))
        moves, staying = [], []
        for (copy, raw), result in self._filter.classify_many(((copy, raw), raw) for copy, raw in mail):
            self.verdicts[result.verdict] += 1
            if copy.uid and (destination := self._destination(copy, raw, result, layout)):
                route = (INBOX, copy.uid, *destination)
                heading = _heading(raw)
                moves.append(
                    Move(now, copy.mark, copy.arrived, copy.size, *route, result.probability, *heading, validity)
                )
            else:
                copy.sortable = False
                staying.append(copy)
        with self._state.transaction():
            self._state.save(staying)
        self._move(mover, moves)

    def _destination(self, copy: Copy, raw: bytes, result: Result, layout: Layout) -> tuple[str, Side] | None:
        if result.verdict == "ham" or result.reason:
            return None
        if self._state.moves("mark = ? AND stage = 'undone'", copy.mark) or self._filter.label_of(raw) == "ham":
            return None
        if result.verdict == "spam":
            return layout.junk, "junk"
        return (layout.unsure, "unsure") if layout.unsure else None

    def _move(self, mover: Mover, moves: list[Move]) -> list[Move]:
        done = mover.move(moves) if self._mode == "live" else moves
        for move in done:
            self._reporter.moved(move)
        return done


def _heading(raw: bytes) -> tuple[str, str]:
    sender, subject = (shown(raw, name)[:_SHOWN_CHARACTERS] for name in (b"from", b"subject"))
    return sender.encode(errors="replace").decode(), subject.encode(errors="replace").decode()
