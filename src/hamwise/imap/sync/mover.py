"""Moving mail so that an interruption at any step loses and duplicates nothing.

A move is written down, asked for, and then settled by looking at both folders. After a crash it is settled in the same
way, so an original is only ever removed once its copy has been seen.
"""

from collections.abc import Sequence
from dataclasses import replace

from more_itertools import chunked, map_reduce

from hamwise.imap.client.commands import UIDS_A_COMMAND, ImapSession, since
from hamwise.imap.client.errors import LaterError, RefusedError
from hamwise.imap.client.records import MessageInfo
from hamwise.imap.sync import other_computers
from hamwise.imap.sync.detect_moves import placed
from hamwise.imap.sync.folders import Layout
from hamwise.imap.sync.records import Move, Placement, Side
from hamwise.imap.sync.state import State

# Mail that the owner has starred or answered has had their attention, whatever its \Seen flag says.
UNTOUCHED = ("UNSEEN", "UNDELETED", "UNFLAGGED", "UNANSWERED")


class Mover:
    def __init__(self, imap: ImapSession, state: State, layout: Layout, now: float) -> None:
        self._imap, self._state, self._layout, self._roles, self._now = imap, state, layout, layout.roles, now

    def move(self, moves: Sequence[Move]) -> list[Move]:
        """Carry out those moves that still apply, and give them back."""
        batches = (batch for route in _by_route(moves) for batch in chunked(route, UIDS_A_COMMAND))
        return [move for batch in batches for move in self._carry_out(batch)]

    def recover(self) -> list[Move]:
        """Settle the moves that an earlier run had begun."""
        done = []
        for route in _by_route(self._state.moves("begun")):
            if route[0].source in self._roles and route[0].target in self._roles:
                done += self._settle(route, may_repeat=True)
            else:
                self._state.delete(route)
        return done

    def reversals(self, moves: Sequence[Move]) -> list[Move]:
        """For each move whose message is still where it was put, the move that takes it back."""
        reversals = []
        for route in _by_route(moves):
            validity = self._imap.open(route[0].target).validity
            copies = _paired(route, [info for info in self._arrived_around(route) if not info.deleted])
            for move in (move for move in route if id(move) in copies):
                side: Side = "junk" if move.kind == "rescued" else "kept"
                back = replace(move, source=move.target, target=move.source, side=side, undoes=move.id, id=None)
                back = replace(back, kind="undoing", number=None, time=self._now, stage="begun")
                reversals.append(replace(back, uid=copies[id(move)].uid, source_validity=validity))
        return reversals

    def _carry_out(self, moves: list[Move]) -> list[Move]:
        first = moves[0]
        target = self._imap.open(first.target)
        if (validity := self._imap.open(first.source, write=True).validity) != first.source_validity:
            if not first.by_owner:  # the next pass judges it again
                return []
            found = _paired(moves, [info for info in self._arrived_around(moves) if not info.deleted])
            moves = [
                replace(move, uid=found[id(move)].uid, source_validity=validity) for move in moves if id(move) in found
            ]
        if moves := self._movable(moves):
            # Asked again at the last moment, as the owner may read a message at any time.
            moves = self._movable(other_computers.mark(self._imap, self._state, self._layout, moves))
        if not (movable := {move.uid for move in moves}):
            return []
        for move in moves:
            move.target_validity, move.target_next_uid = target.validity, target.next_uid
        self._state.save(moves)
        try:
            self._imap.transfer(movable, first.target, copy=self._is_all_mail(first.source))
        except LaterError:
            self._settle(moves, may_repeat=True)
            raise
        except RefusedError:
            done = self._settle(moves, may_repeat=True)  # MOVE may fail part of the way
            self._imap.open(first.source)
            if self._imap.among(movable) == movable:
                raise
            # Some servers refuse the lot when one message has just vanished.
            return done + self._carry_out([replace(move, id=None) for move in moves if move.stage == "begun"])
        # A server that says yes and shows no copy must not be asked again at every pass.
        return self._settle(moves, may_repeat=False)

    def _movable(self, moves: list[Move]) -> list[Move]:
        criteria = ["UNDELETED"] if moves and moves[0].by_owner else UNTOUCHED
        there = self._imap.among([move.uid for move in moves], *criteria)
        return [move for move in moves if move.uid in there]

    def _settle(self, moves: list[Move], *, may_repeat: bool) -> list[Move]:
        first = moves[0]
        target = self._imap.open(first.target)
        same_target = target.validity == first.target_validity
        uids = self._imap.uids_from(first.target_next_uid) if same_target else self._around(moves)
        found = self._imap.describe(uids)
        copies = _paired(moves, [info for info in found if not info.deleted])
        if len(copies) < len(moves):
            self._insist_on(set(uids) - {info.uid for info in found}, first)
        # Whether a copy may have come and gone, because the owner has already moved it on.
        passed_through = not same_target or target.next_uid - first.target_next_uid > len(copies)
        passed_through = passed_through or self._is_all_mail(first.target)  # or was there all along

        returned = {}
        if self._imap.open(first.source, write=True).validity == first.source_validity:
            remaining = {info.uid: info for info in self._imap.describe([move.uid for move in moves])}
            self._insist_on({move.uid for move in moves} - remaining.keys(), first)
            originals = {id(move): remaining[move.uid] for move in moves if move.uid in remaining}
            if passed_through and not first.by_owner:
                returned = self._returned([move for move in moves if id(move) in originals.keys() - copies.keys()])
        else:
            originals = _paired(moves, self._arrived_around(moves))
            may_repeat = may_repeat and not passed_through  # these may be copies that the owner has dragged back

        # If the owner has read an original meanwhile, it stays, and the copy goes instead.
        wanted = {key for key, info in originals.items() if info.read and not info.deleted and not first.by_owner}
        if not self._is_all_mail(first.source):
            self._imap.remove([originals[key].uid for key in originals.keys() & (copies | returned).keys() - wanted])
        withdrawn = [copies[key].uid for key in wanted & copies.keys()]
        if withdrawn and self._imap.open(first.target, write=True).validity == target.validity:
            self._imap.remove(withdrawn)

        # A UID of a numbering that no scan has seen could take the place of another message's record.
        last = self._state.last_scans().get(first.target)
        scanned = same_target and last is not None and last.status.validity == target.validity
        with self._state.transaction():
            for move in moves:
                uid = copies[id(move)].uid if id(move) in copies and scanned else None
                left = id(move) not in originals or originals[id(move)].deleted
                moved = id(move) in copies or id(move) in returned or (passed_through and left)
                if moved and id(move) not in wanted:
                    self._finish(move, uid)
                else:
                    self._abandon(move, uid, may_repeat=may_repeat and id(move) not in wanted)
        return [move for move in moves if move.stage == "done"]

    def _is_all_mail(self, folder: str) -> bool:
        """Mail is only ever copied out of it: to remove a message there is to remove it from every folder."""
        return self._roles.get(folder) == "all"

    def _insist_on(self, unlisted: set[int], move: Move) -> None:
        """A message that the server would not describe may be the one that was moved."""
        if self._imap.among(unlisted):
            raise RefusedError(f"the server would not show whether mail went from {move.source} to {move.target}")

    def _finish(self, move: Move, uid: int | None) -> None:
        record = self._record_of(move)
        move.stage = "done"
        self._state.delete([record])
        self._state.save([move, placed(record, move, uid, self._now)])
        self._state.save(replace(undone, stage="undone") for undone in self._state.moves(id=move.undoes))

    def _abandon(self, move: Move, withdrawn_uid: int | None, *, may_repeat: bool) -> None:
        record = self._record_of(move)
        self._state.delete([move])
        if record.id and not may_repeat:
            self._state.save([record.apply("judged")])
        if withdrawn_uid:  # or the next scan would put that UID down to the owner
            self._state.save([replace(placed(record, move, withdrawn_uid, self._now), side=record.side, stage="idle")])

    def _returned(self, moves: Sequence[Move]) -> dict[int, MessageInfo]:
        """The copies that the owner has moved back beside their originals."""
        if not moves:
            return {}
        arrivals = {move.arrived for move in moves}
        last = self._state.last_scans()[moves[0].source].status
        unseen = self._imap.describe(self._imap.uids_from(last.next_uid))
        return _paired(moves, [info for info in unseen if info.arrived in arrivals and not info.deleted])

    def _record_of(self, move: Move) -> Placement:
        records = self._state.placements(mark=move.mark, folder=move.source)
        unrecorded = Placement(move.source, None, move.mark, move.arrived, move.size, self._now, "kept")
        return max(records, key=lambda record: record.uid == move.uid, default=unrecorded)

    def _arrived_around(self, moves: Sequence[Move]) -> list[MessageInfo]:
        return self._imap.describe(self._around(moves))

    def _around(self, moves: Sequence[Move]) -> list[int]:
        """Where to look for messages whose UIDs are not known."""
        return self._imap.search(since(min(move.arrived for move in moves)))


def _by_route(moves: Sequence[Move]) -> list[list[Move]]:
    return list(map_reduce(moves, lambda move: (move.source, move.target, move.kind)).values())


def _paired(moves: Sequence[Move], infos: Sequence[MessageInfo]) -> dict[int, MessageInfo]:
    """By each move's `id()`, a description of its message, if there is one to spare: duplicates do not share one."""
    spare = map_reduce(infos, lambda info: (info.fingerprint, info.size))
    pairs = {}
    for move in moves:
        if alike := spare.get((move.mark, move.size)):
            pairs[id(move)] = next((info for info in alike if info.arrived == move.arrived), alike[0])
            alike.remove(pairs[id(move)])
    return pairs
