"""Telling the user what a pass over an IMAP account does, and what earlier ones did."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import TypeVar

from hamwise.cli.output import progress, warn
from hamwise.imap.context import Learned
from hamwise.imap.run_pass import AccountSync
from hamwise.imap.sync.records import Move
from hamwise.results import Label
from hamwise.util.text import printable

Item = TypeVar("Item")

_WORTH_A_BAR = 20  # items
_WORTH_LINES = 100


class Printer:
    """`account` is given if the lines of several are mixed."""

    def __init__(self, *, dry: bool, account: str = "") -> None:
        self._dry, self._prefix = dry, account and f"{account}: "
        self._learned, self._moved = ("Would learn", "Would move") if dry else ("Learned", "Moved")
        self._moves = 0

    def note(self, text: str) -> None:
        sys.stdout.write(f"{printable(self._prefix + text)}\n")  # in one piece, as threads share the output
        sys.stdout.flush()

    def warn(self, text: str) -> None:
        warn(self._prefix + text)

    def learned(self, folders: Mapping[str, Learned], *, first: bool) -> None:
        spam, ham, known = (
            sum(getattr(counts, name) for counts in folders.values()) for name in ("spam", "ham", "known")
        )
        if first or spam or ham:
            ending = f"; {known} were known already." if known else "."
            self.note(f"{self._learned} {spam} spam and {ham} ham{ending}")
        for folder, counts in sorted(folders.items()) if first or self._dry else ():
            if parts := [f"{count} {name}" for name, count in vars(counts).items() if count]:
                self.note(f"  {folder}: {', '.join(parts)}")

    def corrected(self, label: Label, folder: str, sender: str, subject: str) -> None:
        self.note(f"{self._learned} as {label}, since you moved it to {folder}: {sender:.40}  {subject}")

    def perhaps_good(self, folder: str, why: str, sender: str, subject: str) -> None:
        self.note(f"In {folder} but perhaps good, as {why}: {sender:.40}  {subject}")

    def moved(self, move: Move) -> None:
        self._moves += 1
        how = move.kind if move.kind in ("rescued", "filed", "blocked") else f"{move.probability:.4f}"
        what = f"back to {move.target}" if move.undoes else f"to {move.target} ({how})"
        self.note(f"{self._moved} {what}: {move.sender:.40}  {move.subject}")

    def progress(self, items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
        """A bar on a terminal. A log, or the output of several accounts, gets a line for each fifth of a long job."""
        if sys.stderr.isatty() and not self._prefix and total > _WORTH_A_BAR:
            yield from progress(items, description, total)
            return
        for done, item in enumerate(items):
            if total >= _WORTH_LINES and done % -(-total // 5) == 0:
                self.warn(f"{description}: {done}/{total}")
            yield item

    def summarise(self, sync: AccountSync) -> None:
        verdicts = [f"{sync.verdicts[verdict]} {verdict}" for verdict in ("spam", "unsure", "ham")]
        verdicts += [f"{sync.waiting} waiting"] * bool(sync.waiting)
        ending = "would be moved. Nothing was changed" if self._dry else "moved"
        self.note(f"New mail: {', '.join(verdicts)}; {self._moves} {ending}.")

    def logged(self, move: Move) -> None:
        where = "undone" if move.stage == "undone" else "rescued" if move.kind == "rescued" else move.target
        when = f"{datetime.fromtimestamp(move.time):%Y-%m-%d %H:%M}"
        # The two numbers differ for a while on an account whose log is older than the journal.
        entry = f"  [explain {move.entry}]" if move.entry not in (None, move.number) else ""
        self.note(
            f"{move.number:5}  {when}  {where:8} {move.probability:.4f}  {move.sender:40.40}  {move.subject}{entry}"
        )


def as_json(move: Move, account: str) -> str:
    names = "number entry time kind source target probability sender subject".split()
    return json.dumps(
        {name: getattr(move, name) for name in names} | {"account": account, "undone": move.stage == "undone"}
    )
