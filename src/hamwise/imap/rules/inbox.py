"""Judging new mail in the inbox, and moving what belongs elsewhere."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hamwise.accounts.errors import RefusedError
from hamwise.imap.client.commands import since
from hamwise.imap.context import Round, heading
from hamwise.imap.sync.detect_moves import Look, first_seen
from hamwise.imap.sync.mover import UNTOUCHED
from hamwise.imap.sync.records import DAY, INBOX, Copy, Cursor, Move, MoveKind, Side
from hamwise.journal import Judged, Kind
from hamwise.results import Filing, Result, Verdict
from hamwise.senders import rule_of

_HELD_BYTES = 24 << 20  # of mail in memory between two rounds of moves
_SIDES: dict[MoveKind, Side] = {"junked": "junk", "unsure": "unsure", "rescued": "kept", "filed": "kept"}
_ENTERED_AS: dict[MoveKind, Kind] = {"junked": "junked", "rescued": "rescued", "filed": "filed"}


class Decision(NamedTuple):
    copy: Copy
    judged: Judged
    kind: MoveKind | None = None  # of the move, if there is to be one
    target: str = ""


def unsorted(round_: Round, surveyed: Cursor) -> list[Copy]:
    """The mail in the inbox that is still to be judged."""
    mailbox, state, oldest = round_.mailbox, round_.state, round_.now - round_.account.sort_days * DAY
    if mailbox.open(INBOX).validity != surveyed.validity:
        return []
    untouched = {uid for uid in mailbox.search([*UNTOUCHED, *since(oldest)]) if uid < surveyed.next_uid}
    # Mail that is older than earlier passes had to list, or that was undeleted.
    if unlisted := mailbox.sightings(untouched - state.uids(INBOX)):
        copies = [first_seen(Look(INBOX, "inbox", "first"), sighting, round_.now) for sighting in unlisted]
        views = round_.layout.having("all")
        for copy in copies:
            if any(twin.folder not in views for twin in state.copies(mark=copy.mark)):
                copy.meet("judged")
        state.save(copies)
    return [copy for copy in state.copies("new", folder=INBOX) if copy.uid in untouched and copy.arrived >= oldest]


def blocked(round_: Round, copies: Sequence[Copy]) -> list[Copy]:
    """Those whose senders are blocked, and so need no model. They are in the open folder."""
    if not copies or not any(one.senders.blocked() for one in (round_.filter, round_.filter.for_user(None))):
        return []
    senders, by_uid = round_.filter.senders.snapshot(), {copy.uid: copy for copy in copies if copy.uid}
    rulings = ((one.uid, senders.ruling(header)) for one, header in round_.mailbox.headers(by_uid, ["FROM"]))
    return [by_uid[uid] for uid, ruling in rulings if ruling and ruling.rule == "blocked"]


def sort(round_: Round, copies: Sequence[Copy]) -> Counter[str]:
    """Gives how many had each verdict."""
    verdicts: Counter[str] = Counter()
    ticks = round_.reporter.progress(copies, "Sorting", len(copies))
    for some in in_handfuls(copies):
        mail = (((copy, raw), raw) for (copy, raw), _ in zip(round_.downloaded(some), ticks, strict=False))
        if round_.classes:
            decisions = [_decide(round_, *one, result, filing) for one, result, filing in round_.filter.sort_many(mail)]
        else:
            decisions = [_decide(round_, *one, result) for one, result in round_.filter.classify_many(mail)]
        verdicts.update(decision.judged.result.verdict for decision in decisions)
        act_on(round_, decisions)
    for _ in ticks:
        pass
    return verdicts


def _decide(round_: Round, copy: Copy, raw: bytes, result: Result, filing: Filing | None = None) -> Decision:
    layout = round_.layout
    folders = {name: folder for folder, name in round_.classes.items()}
    routes: dict[Verdict, tuple[MoveKind, str | None]] = {
        "spam": ("junked", layout.junk),
        "unsure": ("unsure", layout.unsure),
        "ham": ("filed", folders.get(filing.destination or "") if filing else None),
    }
    kind, target = routes[result.verdict]
    if kind == "filed" and round_.state.copies(mark=copy.mark, folder=target, placed=True):
        target = None  # a rule of the owner's has labelled it, and chosen to leave it in the inbox
    if (
        target
        and (rule_of(result) or not result.reason)
        and not round_.state.moves("undone", mark=copy.mark)
        and (kind == "filed" or round_.filter.label_of(raw) != "ham")
    ):
        return Decision(copy, round_.diary.judged(copy, raw, result), kind, target)
    return Decision(copy, round_.diary.judged(copy, raw, result, "kept" if kind == "junked" else None))


def act_on(round_: Round, decisions: Iterable[Decision]) -> None:
    """Journal the verdicts, and make the moves."""
    # Moves go first, so that their numbers in the journal, which are theirs in the log too, follow each other.
    ordered = sorted(decisions, key=lambda decision: not decision.kind)
    entries = round_.diary.record([decision.judged for decision in ordered], round_.now)
    visits, number, moves = round_.state.visits(), round_.state.last_number(), []
    for (copy, judged, kind, target), entry in zip(ordered, entries, strict=True):
        if kind and copy.uid:
            number = max(number + 1, entry or 0)
            route = copy.folder, copy.uid, target, _SIDES[kind]
            verdict = judged.result.probability, *heading(judged.message)
            move = Move(round_.now, copy.mark, copy.arrived, copy.size, *route, *verdict)
            move.source_validity = visits[copy.folder].cursor.validity
            move.kind, move.number, move.entry = kind, number, entry
            moves.append(move)
    round_.state.save(decision.copy.meet("judged") for decision in ordered if not decision.kind)
    made: set[int] = set()
    try:
        for target in dict.fromkeys(move.target for move in moves):
            try:
                made.update(move.uid for move in carry_out(round_, [one for one in moves if one.target == target]))
            except RefusedError as error:  # these will be tried again, and the other folders may take theirs
                round_.mailbox.fail_later(error)
                ordered = [one for one in ordered if one.target != target]
    finally:
        round_.diary.stayed([move for move in moves if move.uid not in made and move.kind == "junked"], "kept")
    # The owner has touched these meanwhile.
    round_.state.save(one.copy.meet("judged") for one in ordered if one.kind == "rescued" and one.copy.uid not in made)


def carry_out(round_: Round, moves: Sequence[Move]) -> list[Move]:
    done = round_.mover.move(moves) if round_.live else list(moves)
    announce(round_, done)
    return done


def announce(round_: Round, done: Sequence[Move]) -> None:
    for move in done:
        round_.reporter.moved(move)
    for kind in {move.kind for move in done}:
        round_.diary.moved([move for move in done if move.kind == kind], _ENTERED_AS.get(kind))


def in_handfuls(copies: Iterable[Copy]) -> Iterator[list[Copy]]:
    handful: list[Copy] = []
    size = 0
    for copy in copies:
        handful.append(copy)
        if (size := size + copy.size) >= _HELD_BYTES:
            yield handful
            handful, size = [], 0
    if handful:
        yield handful
