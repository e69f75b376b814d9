"""What the steps of one pass share, and who hears of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from hamwise.accounts.account import Account
from hamwise.engine.judging import UNREADABLE
from hamwise.engine.sample import Sample
from hamwise.filter import Filter, engine_of
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.records import is_mail
from hamwise.imap.sync.folders import Layout
from hamwise.imap.sync.mover import Mover
from hamwise.imap.sync.records import Move, Placement
from hamwise.imap.sync.state import State
from hamwise.journal import AccountJournal, Place, heading
from hamwise.journal.records import SUMMARY_FIELD, bytes_of
from hamwise.message.mime.header import shown, top_of
from hamwise.results import INBOX, Label, Result

Item = TypeVar("Item")

_SHOWN_CHARACTERS = 120  # of a sender or subject, in the log of moves


class Fetched(NamedTuple):
    """A downloaded message, parsed once for its verdict, its lesson and the journal."""

    placement: Placement
    raw: bytes
    sample: Sample | None  # None if it cannot be read

    @property
    def sender_and_subject(self) -> tuple[str, str]:
        sender, _, subject = heading(self.raw, _SHOWN_CHARACTERS)
        return sender, subject


@dataclass
class Learned:
    spam: int = 0
    ham: int = 0
    known: int = 0  # to the model already, whose label stands


class Reporter(Protocol):
    """Hears what a pass does. All text may come from mail or from the server."""

    def note(self, text: str) -> None: ...

    def warn(self, text: str) -> None: ...

    def learned(self, folders: Mapping[str, Learned], *, first: bool) -> None:
        """`first` if these are the first lessons from those folders."""

    def corrected(self, label: Label, folder: str, sender: str, subject: str) -> None: ...

    def perhaps_good(self, folder: str, why: str, sender: str, subject: str) -> None: ...

    def moved(self, move: Move) -> None: ...

    def progress(self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]: ...


@dataclass
class Pass:
    account: Account
    filter: Filter
    state: State
    journal: AccountJournal
    reporter: Reporter
    imap: ImapSession
    layout: Layout
    now: float
    live: bool  # whether the server may be changed
    classes: dict[str, str] = field(default_factory=dict)  # the folders to sort into, and the model's names for them

    @property
    def mover(self) -> Mover:
        return Mover(self.imap, self.state, self.layout, self.now)

    @contextmanager
    def skip_if_refused(self, folder: str) -> Iterator[None]:
        """A folder that the server refuses is left for later, and stops nothing else."""
        try:
            yield
        except RefusedError as error:
            self.imap.backoff.defer(folder, f"{folder} is passed over for now, because {error}")

    def opened(self, wanted: Iterable[Placement]) -> Iterator[dict[int, Placement]]:
        """Open each folder in turn and give its placements by UID, unless its UIDs now mean other messages."""
        folders: dict[str, dict[int, Placement]] = defaultdict(dict)
        for placement in wanted:
            if (
                placement.uid
                and placement.folder in self.layout.roles
                and not self.imap.backoff.is_deferred(placement.folder)
            ):
                folders[placement.folder][placement.uid] = placement
        last_scans = self.state.last_scans() if folders else {}
        for folder, placements in folders.items():
            validity = None
            with self.skip_if_refused(folder):
                validity = self.imap.open(folder).validity
            if folder in last_scans and validity == last_scans[folder].status.validity:
                yield placements

    def downloaded(self, wanted: Iterable[Placement]) -> Iterator[Fetched]:
        """The messages that can be had. One that the server withholds keeps its stage, and so is asked for again.

        So does the rest, if a faulty installation cannot parse one: that error ends the pass.
        """
        for placements in self.opened(wanted):
            for uid, raw in self.imap.download({uid: placement.size for uid, placement in placements.items()}):
                message = Fetched(placements.pop(uid), raw, engine_of(self.filter).try_to_read(raw))
                if not is_mail(raw) or (message.sample and self._is_digest(message.sample)):
                    self.state.apply("taught", [message.placement])
                else:
                    yield message
            self.still_there(placements)

    def _is_digest(self, sample: Sample) -> bool:
        """Anyone can write the header field. Ours is known word for word, and another computer's was never sent."""
        if not shown(raw := bytes_of(sample), SUMMARY_FIELD.lower().encode()):
            return False
        if not top_of(raw).has(b"received"):
            return True
        return sample.digest.key.hex() in (self.state.digests or ()) or self.journal.whole.is_summary(sample)

    def classify(self, message: Fetched) -> Result:
        return self.filter.classify(message.sample) if message.sample else UNREADABLE

    def place(self, message: Placement | Move, folder: str) -> Place:
        """As the journal knows it."""
        return Place(self.account.name, folder, message.mark, str(message.arrived))

    def still_there(self, placements: Mapping[int, Placement], *criteria: str) -> list[Placement]:
        """Of the open folder. The rest lose their UIDs but keep their stages, in case they turn up elsewhere."""
        there = self.imap.among(placements, *criteria)
        for uid in placements.keys() - there:
            placements[uid].uid = None
        self.state.save(placement for placement in placements.values() if not placement.uid)
        return [placements[uid] for uid in sorted(there)]

    def class_of(self, placement: Placement) -> str | None:
        """What a lesson from here says about sorting. Mail in no folder that is sorted into was left in the inbox."""
        if not self.classes or placement.side == "junk":
            return None
        path = self.layout.paths.get(placement.folder, "")
        return max((name for name in self.classes.values() if f"{path}/".startswith(f"{name}/")), default=INBOX)

    def was_moved_by_us(self, fingerprint: bytes) -> bool:
        return any(not move.by_owner for move in self.state.moves("done", mark=fingerprint))
