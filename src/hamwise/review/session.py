"""One run of the review page: what it works on, the choices made, and how to take them back."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import RLock

from hamwise.engine.sample import Readable
from hamwise.errors import HamwiseError, InputError, StoreError
from hamwise.filter import Digest, Filter
from hamwise.journal import Entry, GoneError, Journal
from hamwise.reports.rendering import folder_name
from hamwise.results import INBOX
from hamwise.review import choices
from hamwise.review.choices import Choice, ChoiceStep
from hamwise.review.remote import Remote
from hamwise.review.teach import Teaching
from hamwise.review.unsorted import UnsortedMailbox
from hamwise.util.text import counted


@dataclass
class Notice:
    """What came of a form."""

    text: str
    failed: bool = False
    undo: Callable[[], object] | None = None  # can be called again if it fails
    # A choice can be made again without the move that failed.
    choice: Choice | None = None
    unmoved: list[int] = field(default_factory=list)


class ReviewSession:
    def __init__(
        self, spam_filter: Filter, remote: Remote | None = None, unsorted: UnsortedMailbox | None = None
    ) -> None:
        self.filter, self.unsorted = spam_filter, unsorted
        self.journal = spam_filter.journal
        self.mail: Journal | UnsortedMailbox = unsorted or self.journal
        self.teaching = Teaching(spam_filter, unsorted)
        self.notices: list[Notice] = []
        self.lock = RLock()  # for every change, and for the remote
        self._remote = remote

    def message(self, entry: Entry) -> Readable:
        """The kept copy, or else the message from its account."""
        if self.unsorted:
            return self.unsorted.sample(entry.number)
        contents = self.journal.contents(entry.number)
        if contents and contents[1] is not None:
            return contents[1]
        if not (self._remote and entry.place.folder):
            raise GoneError("no copy of the message was kept")
        with self.lock:
            return self._remote.fetch(entry.place)

    def folders(self) -> list[str]:
        """Those that mail can be filed in: the inbox, and then the busiest."""
        lessons = self.filter.folders()
        return [INBOX, *sorted(lessons.keys() - {INBOX}, key=lambda name: (-lessons[name], name))] if lessons else []

    def choose(self, choice: Choice, numbers: Sequence[int], origin: str, folder: str = "", *, move: bool) -> Notice:
        notice = Notice("", choice=choice)
        done: list[Entry] = []
        made: list[Sequence[ChoiceStep]] = []
        undo, trouble = partial(choices.undo, self.filter, made), ""
        for place, number in enumerate(numbers):
            try:
                entry, steps = self._plan(choice, number, origin, folder, move=move)
                choices.all_or_none(steps)
            except InputError as error:
                trouble = str(error)
            except choices.HalfDoneError as error:
                made.append(error.standing)
                said = f"This stopped halfway, with its last lesson or trust still standing: {error}."
                return Notice(said, failed=True, undo=undo)
            except HamwiseError as error:
                # Unless only this message has gone, the rest would wait for the same server or store.
                trouble, gone = str(error), isinstance(error.__cause__, GoneError)
                if isinstance(error, choices.UnmovedError) and choice != "file":
                    notice.unmoved += [number] if gone else numbers[place:]
                if not gone:
                    break
            else:
                done.append(entry)
                made.append(steps)
        if done:
            notice.text, notice.undo = self._said(choice, done, folder), undo
        if left := len(numbers) - len(done):
            what = f" {counted(left, 'message was', 'messages were')} left alone" if done else "Nothing was changed"
            notice.text, notice.failed = f"{notice.text}{what}: {trouble}.", True
        return notice

    def undo(self, notice: Notice) -> Notice:
        if not notice.undo:
            return Notice("That has been undone already.")
        try:
            notice.undo()
        except HamwiseError as error:
            return Notice(f"That could not be undone: {error}.", failed=True, undo=notice.undo)
        notice.undo = None
        return Notice("Undone.")

    def _plan(
        self, choice: Choice, number: int, origin: str, folder: str, *, move: bool
    ) -> tuple[Entry, list[ChoiceStep]]:
        entry, contents = self.mail.entry(number), self.mail.contents(number)
        if not (entry and contents):
            raise InputError("it is no longer in the journal")
        if remote := self._remote if move and entry.place.folder else None:
            entry = choices.located(entry, remote)
        return entry, choices.steps_of(choice, entry, Digest.unpack(contents[0]), self.filter, remote, origin, folder)

    def _said(self, choice: Choice, done: list[Entry], folder: str) -> str:
        first = done[0]
        what = counted(len(done), "message") if done[1:] else f"“{_clipped(first.subject)}”" if first.subject else "it"
        if choice == "file":
            return f"Filed {what} in {folder_name(folder)}."
        targets = set()
        with suppress(StoreError):  # it is done, and must be said to be, even if the journal is now locked
            targets = {
                new.place.folder
                for old in done
                if (new := self.mail.entry(old.number)) and new.place.folder != old.place.folder
            }
        said = f"Learned {what} as {'spam' if choice == 'spam' else 'good mail'}"
        said += f". Moved to {', '.join(map(folder_name, sorted(targets)))}." if targets else "."
        if choice == "trust":
            said += f" You now trust {'their senders' if done[1:] else first.address}."
        return said


def _clipped(text: str) -> str:
    return text if len(text) <= 36 else f"{text[:35].rstrip()}…"
