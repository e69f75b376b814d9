"""One run of the review page: what it works on, the choices made, and how to take them back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import RLock
from typing import NamedTuple

from hamwise.engine.sample import Readable
from hamwise.errors import HamwiseError, InputError, StoreError
from hamwise.filter import Digest, Filter
from hamwise.journal import Entry, GoneError, Journal
from hamwise.reports.rendering import folder_name
from hamwise.results import INBOX, Label
from hamwise.review import choices
from hamwise.review.choices import TRUSTING, Choice, Made
from hamwise.review.remote import Remote, Request
from hamwise.review.teach import Teaching
from hamwise.review.unsorted import UnsortedMailbox
from hamwise.util.text import counted


class Offer(NamedTuple):
    """A button in a notice, which sends a form for the likely next step."""

    text: str
    action: str
    fields: Sequence[tuple[str, object]]


@dataclass
class Notice:
    """What came of a form."""

    text: str
    failed: bool = False
    undo: Callable[[], object] | None = None  # can be called again if it fails; any text that it gives is shown
    offers: list[Offer] = field(default_factory=list)
    form: Mapping[str, str] = field(default_factory=dict)  # that was refused, so that what was typed is not lost
    number: int = 0


class ReviewSession:
    def __init__(
        self, spam_filter: Filter, remote: Remote | None = None, unsorted: UnsortedMailbox | None = None
    ) -> None:
        self.filter, self.unsorted = spam_filter, unsorted
        self.journal = spam_filter.journal
        self.mail: Journal | UnsortedMailbox = unsorted or self.journal
        self.teaching = Teaching(spam_filter, unsorted)
        self.notices: dict[int, Notice] = {}
        self.lock = RLock()  # for every change, and for the remote
        self._remote = remote

    def message(self, entry: Entry) -> Readable:
        """The kept copy, or else the message from its account."""
        if self.unsorted:
            return self.unsorted.sample(entry.number)
        contents = self.journal.contents(entry.number)
        if contents and contents[1] is not None:
            return contents[1]
        if not (self._remote and entry.place.hint):
            raise GoneError("no copy of the message was kept")
        with self.lock:
            return self._remote.fetch(entry.place)

    def folders(self) -> list[str]:
        """Those that mail can be filed in: the inbox, and then the busiest."""
        lessons = self.filter.folders()
        return [INBOX, *sorted(lessons.keys() - {INBOX}, key=lambda name: (-lessons[name], name))] if lessons else []

    def post(self, notice: Notice) -> int:
        notice.number = len(self.notices) + 1
        self.notices[notice.number] = notice
        return notice.number

    def last_change(self) -> Notice | None:
        """The latest that can still be undone, which every page offers."""
        return next((notice for notice in reversed(list(self.notices.values())) if notice.undo), None)

    def choose(self, choice: Choice, numbers: Sequence[int], origin: str, folder: str = "", *, move: bool) -> Notice:
        notice, trouble, requests, unmoved = Notice(""), "", [], []
        for number in numbers:
            try:
                requests.append(self._request(choice, number, origin, folder))
            except InputError as error:
                trouble = str(error)
        outcomes = choices.make(self.filter, self._remote, [request for _, request in requests], move=move)
        made, recorded = [], []
        for (entry, _), outcome in zip(requests, outcomes, strict=True):
            if outcome.recorded:
                recorded.append(Made(entry, outcome))
            elif not outcome.error:
                made.append(Made(entry, outcome))
            else:
                trouble = str(outcome.error)
                if move and entry.place.hint and choice != "file" and not isinstance(outcome.error, StoreError):
                    unmoved.append(("entry", entry.number))
        if unmoved:
            notice.offers.append(Offer("Teach without moving", f"./chosen/{choice}", [*unmoved, ("leave", "yes")]))
        said = [_said(choice, made, folder)] if made else []
        if made:
            notice.undo = partial(choices.undo, self.filter, self._remote, made)
        if recorded:
            what = f"Your choice for {_named(recorded)}"
            said.append(f"{what} is recorded, and the next pass will finish it: {recorded[0].outcome.error}.")
        if choice == "trust" and (made or recorded):
            said.append(self._trust(made + recorded))
        if left := len(numbers) - len(made) - len(recorded):
            what = f"{counted(left, 'message was', 'messages were')} left alone" if said else "Nothing was changed"
            said.append(f"{what}: {trouble}.")
        notice.text, notice.failed = " ".join(said), bool(left or recorded)
        return notice

    def undo(self, notice: Notice) -> Notice:
        if not notice.undo:
            return Notice("That has been undone already.")
        try:
            remark = notice.undo()
        except HamwiseError as error:
            again = Offer("Try again", f"./undo/{notice.number}", [])
            return Notice(f"That could not be undone: {error}.", failed=True, offers=[again])
        notice.undo = None
        return Notice(f"Undone. {remark}" if remark and isinstance(remark, str) else "Undone.")

    def _request(self, choice: Choice, number: int, origin: str, folder: str) -> tuple[Entry, Request]:
        entry, contents = self.mail.entry(number), self.mail.contents(number)
        if not (entry and contents):
            raise InputError("it is no longer in the journal")
        if choice == "trust":
            choices.check_trustable(self.filter.senders, entry.address)
            origin = origin if entry.address in self.filter.senders.trusted() else TRUSTING
        label: Label = "spam" if choice == "spam" else "ham"
        return entry, Request(entry.place, Digest.unpack(contents[0]), label, origin, folder or None)

    def _trust(self, made: Sequence[Made]) -> str:
        try:
            restore = choices.relisting(self.filter.senders)
            self.filter.senders.trust([one.entry.address for one in made])
        except HamwiseError as error:
            return f"The sender could not be trusted: {error}."
        for one in made:
            one.distrust = partial(restore, [one.entry.address])
        return f"You now trust {'their senders' if made[1:] else made[0].entry.address}."


def _said(choice: Choice, made: Sequence[Made], folder: str) -> str:
    if choice == "file":
        return f"Filed {_named(made)} in {folder_name(folder)}."
    targets = {one.outcome.target for one in made if one.outcome.source != one.outcome.target}
    said = f"Learned {_named(made)} as {'spam' if choice == 'spam' else 'good mail'}."
    return f"{said} Moved to {', '.join(map(folder_name, sorted(targets)))}." if targets else said


def _named(made: Sequence[Made]) -> str:
    subject = made[0].entry.subject
    return counted(len(made), "message") if made[1:] else f"“{_clipped(subject)}”" if subject else "it"


def _clipped(text: str) -> str:
    return text if len(text) <= 36 else f"{text[:35].rstrip()}…"
