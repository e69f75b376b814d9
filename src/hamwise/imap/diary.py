"""One account's part of the journal of verdicts."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from hamwise.accounts.account import Account
from hamwise.imap.sync.records import Move, Placement
from hamwise.journal import Journal, Judged, Kind, Place
from hamwise.results import Result


class Diary:
    """Unless `writing`, as in a dry run or with the journal off, it only recognises digests."""

    def __init__(self, journal: Journal, account: Account, *, writing: bool) -> None:
        self.journal, self.writing, self._account = journal, writing, account

    def is_digest(self, raw: bytes) -> bool:
        return self.journal.is_digest(raw)

    def judged(
        self, placement: Placement, raw: bytes, result: Result, kind: Kind | None = None, why: str = ""
    ) -> Judged:
        return Judged(raw, result, self._place(placement, placement.folder), kind, why)

    def record(self, verdicts: Sequence[Judged], now: float) -> Sequence[int | None]:
        """Gives each one's number in the journal, if it has one."""
        numbers = self.journal.record(verdicts, now) if self.writing else []
        return numbers if len(numbers) == len(verdicts) else [None] * len(verdicts)

    def moved(self, moves: Iterable[Move], kind: Kind | None = None) -> None:
        self._relocate([self._place(move, move.target) for move in moves], kind)

    def stayed(self, moves: Iterable[Move], kind: Kind) -> None:
        """These moves were recorded as verdicts, and then did not happen."""
        self._relocate([self._place(move, move.source) for move in moves], kind)

    def followed(self, placements: Iterable[Placement]) -> None:
        self._relocate([self._place(placement, placement.folder) for placement in placements], None)

    def renamed(self, old: str, new: str) -> None:
        if self.writing:
            self.journal.renamed(self._account.name, old, new)

    def passed(self, now: float) -> None:
        if self.writing:
            self.journal.passed(self._account.name, asdict(self._account), now)

    def failed(self, error: str) -> None:
        if self.writing:
            self.journal.failed(self._account.name, error)

    def _relocate(self, places: list[Place], kind: Kind | None) -> None:
        if places and self.writing:
            self.journal.moved(places, kind)

    def _place(self, message: Placement | Move, folder: str) -> Place:
        return Place(self._account.name, folder, message.mark, str(message.arrived))
