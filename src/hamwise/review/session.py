"""One run of the review page: what it works on, the choices made, and how to take them back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import RLock
from typing import NamedTuple

from hamwise.engine.sample import Readable
from hamwise.engine.undoing import TRUSTING
from hamwise.errors import HamwiseError, InputError, StoreError
from hamwise.filter import Digest, Filter, engine_of
from hamwise.journal import Entry, GoneError, Journal
from hamwise.reports.rendering import folder_name
from hamwise.results import INBOX, Label
from hamwise.review import choices, listed
from hamwise.review.choices import Choice, Made
from hamwise.review.junk import FoundInJunk
from hamwise.review.remote import Remote, Request, in_plain_words
from hamwise.review.teach import Teaching
from hamwise.review.unsorted import UnsortedMailbox
from hamwise.senders.narrow import described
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
    undone: str = ""  # the text of the notice that it has taken back
    offers: list[Offer] = field(default_factory=list)
    form: Mapping[str, str] = field(default_factory=dict)  # that was refused, so that what was typed is not lost
    batches: set[int] = field(default_factory=set)  # that it taught, and that Lessons has not undone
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
        self.junk = FoundInJunk(spam_filter, remote) if remote and not unsorted else None
        self._remote = remote

    def entry(self, number: int) -> Entry | None:
        return self.junk.entry(number) if self.junk and number in self.junk else self.mail.entry(number)

    def message(self, entry: Entry) -> Readable:
        """The kept copy, or else the message from its account."""
        if self.unsorted:
            return self.unsorted.sample(entry.number)
        contents = self._contents(entry.number)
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
        notice, requests, troubles, unmoved = Notice(""), [], [], []
        for number in self._with_copies(numbers) if move and not self.unsorted else numbers:
            try:
                requests.append(self._request(choice, number, origin, folder))
            except HamwiseError as error:
                troubles.append(error)
        outcomes = choices.make(self.filter, self._remote, [request for _, request in requests], move=move)
        made, recorded = [], []
        for (entry, _), outcome in zip(requests, outcomes, strict=True):
            if not outcome.error:
                made.append(Made(entry, outcome))
            elif outcome.recorded:
                recorded.append(Made(entry, outcome))
                delay = outcome.error
            elif entry.number in numbers or not isinstance(outcome.error, GoneError):
                troubles.append(outcome.error)
                if move and entry.place.hint and choice != "file" and not isinstance(outcome.error, StoreError):
                    unmoved.append(("entry", entry.number))
        said = [_said(choice, made, folder)] if made else []
        if made:
            notice.undo = partial(choices.undo, self.filter, self._remote, made)
            notice.batches = {one.outcome.batch for one in made} - {0}
        if recorded:
            what = f"Your choice for {_named(recorded)}"
            said.append(f"{what} is recorded, and the next pass will finish it: {in_plain_words(delay)}.")
        if choice == "trust" and (made or recorded):
            said.append(self._trust(made + recorded))
        with suppress(StoreError):  # the choice stands, and must be told
            said += self._opposed(choice, [one.entry for one in made + recorded], notice.offers)
        if troubles:
            what = f"{counted(len(troubles), 'message was', 'messages were')} left alone"
            said.append(f"{what if said else 'Nothing was changed'}: {in_plain_words(troubles[-1])}.")
        if unmoved:
            notice.offers.append(Offer("Teach without moving", f"./chosen/{choice}", [*unmoved, ("leave", "yes")]))
        notice.text, notice.failed = " ".join(said), bool(troubles or recorded)
        return notice

    def undo(self, notice: Notice) -> Notice:
        if not notice.undo:
            return Notice("That has been undone already.")
        try:
            remark = notice.undo()
        except HamwiseError as error:
            again = Offer("Try again", f"./undo/{notice.number}", [])
            return Notice(f"That could not be undone: {in_plain_words(error)}.", failed=True, offers=[again])
        notice.undo = None
        return Notice(f"Undone. {remark}" if remark and isinstance(remark, str) else "Undone.", undone=notice.text)

    def _contents(self, number: int) -> tuple[bytes, bytes | None] | None:
        if not (self.junk and number in self.junk):
            return self.mail.contents(number)
        with self.lock:
            return self.junk.contents(number)

    def _with_copies(self, numbers: Sequence[int]) -> list[int]:
        """A message that came twice may have two entries. One lesson answers both, so both must be moved."""
        found = []
        for number in numbers:
            found.append(number)
            if entry := self.journal.entry(number):
                copies = self.journal.with_keys([entry.key])
                found += [copy.number for copy in copies if copy.kind == entry.kind and copy.place.folder]
        return list(dict.fromkeys(found))

    def _request(self, choice: Choice, number: int, origin: str, folder: str) -> tuple[Entry, Request]:
        contents, entry = self._contents(number), self.entry(number)
        if not (entry and contents):
            raise InputError("it is no longer in the journal")
        if choice == "trust":
            listed.check_trustable(self.filter.senders, entry.address)
            origin = origin if entry.address in self.filter.senders.trusted() else TRUSTING
        label: Label = "spam" if choice == "spam" else "ham"
        return entry, Request(entry.place, Digest.unpack(contents[0]), label, origin, folder or None)

    def _trust(self, made: Sequence[Made]) -> str:
        try:
            senders = self.filter.senders
            _, restore = listed.relist(senders, partial(senders.trust, [one.entry.address for one in made]))
        except HamwiseError as error:
            return f"The sender could not be trusted: {error}."
        for one in made:
            one.distrust = partial(restore, [one.entry.address])
        return f"You now trust {'their senders' if made[1:] else made[0].entry.address}."

    def _opposed(self, choice: Choice, entries: Sequence[Entry], offers: list[Offer]) -> list[str]:
        """What to say of a list that will go on overruling the choice. It adds the offer to end that."""
        senders, rule = self.filter.senders, "trusted" if choice == "spam" else "blocked"
        if not (own := set(senders.trusted() if choice == "spam" else senders.blocked())):
            return []
        found = set()
        for entry in (entry for entry in entries if entry.address):
            matches = [listed.rule_for(senders, entry.address)]
            if choice != "spam" and entry.verdict == "spam":  # a list, or bulk mail, is blocked by its other fields
                with suppress(HamwiseError):
                    matches.append(senders.rule_for(engine_of(self.filter).read(self.message(entry)).reading.source))
            found |= {match.entry for match in matches if match and match.rule == rule and match.entry in own}
        if not found:
            return []
        who = f"mail from {len(found)} senders" if len(found) > 1 else described(min(found))
        fields = [("sender", " ".join(found))]
        if choice == "spam":
            offers.append(Offer("Stop trusting", "./senders/distrust", fields))
            return [f"You still trust {who}, so the next will not be junked."]
        offers.append(Offer("Unblock", "./senders/remove", fields))
        return [f"You still block {who}, so the next will not reach your inbox."]


def _said(choice: Choice, made: Sequence[Made], folder: str) -> str:
    if choice == "file":
        return f"Filed {_named(made)} in {folder_name(folder)}."
    targets = {one.outcome.target for one in made if one.outcome.source != one.outcome.target}
    said = f"Learned {_named(made)} as {'spam' if choice == 'spam' else 'good mail'}."
    return f"{said} Moved to {', '.join(map(folder_name, sorted(targets)))}." if targets else said


def _named(made: Sequence[Made]) -> str:
    return counted(len(made), "message") if made[1:] else name_of(made[0].entry)


def name_of(entry: Entry) -> str:
    subject = entry.subject if len(entry.subject) <= 36 else f"{entry.subject[:35].rstrip()}…"
    return f"“{subject}”" if subject else "a message with no subject"
