"""Judging new mail in the inbox, and moving what belongs elsewhere."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hamwise.accounts.errors import RefusedError
from hamwise.imap.client.commands import since
from hamwise.imap.context import Pass, heading
from hamwise.imap.sync.detect_moves import FolderDiff, first_seen
from hamwise.imap.sync.mover import UNTOUCHED
from hamwise.imap.sync.records import DAY, INBOX, FolderStatus, Move, MoveKind, Placement, Side
from hamwise.journal import Judged, Kind
from hamwise.results import Filing, Result, Verdict

_HELD_BYTES = 24 << 20  # of mail in memory between two rounds of moves
_SIDES: dict[MoveKind, Side] = {"junked": "junk", "unsure": "unsure", "rescued": "kept", "filed": "kept"}
_ENTERED_AS: dict[MoveKind, Kind] = {"junked": "junked", "rescued": "rescued", "filed": "filed"}


class Decision(NamedTuple):
    copy: Placement
    judged: Judged
    kind: MoveKind | None = None  # of the move, if there is to be one
    target: str = ""


def unsorted(ctx: Pass, surveyed: FolderStatus) -> list[Placement]:
    """The mail in the inbox that is still to be judged."""
    mailbox, state, oldest = ctx.mailbox, ctx.state, ctx.now - ctx.account.sort_days * DAY
    if mailbox.open(INBOX).validity != surveyed.validity:
        return []
    untouched = {uid for uid in mailbox.search([*UNTOUCHED, *since(oldest)]) if uid < surveyed.next_uid}
    # Mail that is older than earlier passes had to list, or that was undeleted.
    if unlisted := mailbox.sightings(untouched - state.uids(INBOX)):
        copies = [first_seen(FolderDiff(INBOX, "inbox", "first"), sighting, ctx.now) for sighting in unlisted]
        views = ctx.layout.having("all")
        for copy in copies:
            if any(twin.folder not in views for twin in state.copies(mark=copy.mark)):
                copy.meet("judged")
        state.save(copies)
    return [copy for copy in state.copies("new", folder=INBOX) if copy.uid in untouched and copy.arrived >= oldest]


def blocked(ctx: Pass, copies: Sequence[Placement]) -> list[Placement]:
    """Those whose senders are blocked, and so need no model. They are in the open folder."""
    if not copies or not any(one.senders.blocked() for one in (ctx.filter, ctx.filter.for_user(None))):
        return []
    senders, by_uid = ctx.filter.senders.snapshot(), {copy.uid: copy for copy in copies if copy.uid}
    rulings = ((one.uid, senders.rule_for(header)) for one, header in ctx.mailbox.headers(by_uid, ["FROM"]))
    return [by_uid[uid] for uid, ruling in rulings if ruling and ruling.rule == "blocked"]


def sort(ctx: Pass, copies: Sequence[Placement]) -> Counter[str]:
    """Gives how many had each verdict."""
    verdicts: Counter[str] = Counter()
    ticks = ctx.reporter.progress(copies, "Sorting", len(copies))
    for some in batched_by_size(copies):
        mail = (((copy, raw), raw) for (copy, raw), _ in zip(ctx.downloaded(some), ticks, strict=False))
        if ctx.classes:
            decisions = [_decide(ctx, *one, result, filing) for one, result, filing in ctx.filter.sort_many(mail)]
        else:
            decisions = [_decide(ctx, *one, result) for one, result in ctx.filter.classify_many(mail)]
        verdicts.update(decision.judged.result.verdict for decision in decisions)
        act_on(ctx, decisions)
    for _ in ticks:
        pass
    return verdicts


def _decide(ctx: Pass, copy: Placement, raw: bytes, result: Result, filing: Filing | None = None) -> Decision:
    layout = ctx.layout
    folders = {name: folder for folder, name in ctx.classes.items()}
    routes: dict[Verdict, tuple[MoveKind, str | None]] = {
        "spam": ("junked", layout.junk),
        "unsure": ("unsure", layout.unsure),
        "ham": ("filed", folders.get(filing.destination or "") if filing else None),
    }
    kind, target = routes[result.verdict]
    if kind == "filed" and ctx.state.copies(mark=copy.mark, folder=target, placed=True):
        target = None  # a rule of the owner's has labelled it, and chosen to leave it in the inbox
    if (
        target
        and (result.rule or not result.reason)
        and not ctx.state.moves("undone", mark=copy.mark)
        and (kind == "filed" or ctx.filter.label_of(raw) != "ham")
    ):
        return Decision(copy, ctx.diary.judged(copy, raw, result), kind, target)
    return Decision(copy, ctx.diary.judged(copy, raw, result, "kept" if kind == "junked" else None))


def act_on(ctx: Pass, decisions: Iterable[Decision]) -> None:
    """Journal the verdicts, and make the moves."""
    # Moves go first, so that their numbers in the journal, which are theirs in the log too, follow each other.
    ordered = sorted(decisions, key=lambda decision: not decision.kind)
    entries = ctx.diary.record([decision.judged for decision in ordered], ctx.now)
    visits, number, moves = ctx.state.visits(), ctx.state.last_number(), []
    for (copy, judged, kind, target), entry in zip(ordered, entries, strict=True):
        if kind and copy.uid:
            number = max(number + 1, entry or 0)
            route = copy.folder, copy.uid, target, _SIDES[kind]
            verdict = judged.result.probability, *heading(judged.raw)
            move = Move(ctx.now, copy.mark, copy.arrived, copy.size, *route, *verdict)
            move.source_validity = visits[copy.folder].cursor.validity
            move.kind, move.number, move.entry = kind, number, entry
            moves.append(move)
    ctx.state.save(decision.copy.meet("judged") for decision in ordered if not decision.kind)
    made: set[int] = set()
    try:
        for target in dict.fromkeys(move.target for move in moves):
            try:
                made.update(move.uid for move in carry_out(ctx, [one for one in moves if one.target == target]))
            except RefusedError as error:  # these will be tried again, and the other folders may take theirs
                ctx.mailbox.fail_later(error)
                ordered = [one for one in ordered if one.target != target]
    finally:
        ctx.diary.stayed([move for move in moves if move.uid not in made and move.kind == "junked"], "kept")
    # The owner has touched these meanwhile.
    ctx.state.save(one.copy.meet("judged") for one in ordered if one.kind == "rescued" and one.copy.uid not in made)


def carry_out(ctx: Pass, moves: Sequence[Move]) -> list[Move]:
    done = ctx.mover.move(moves) if ctx.live else list(moves)
    announce(ctx, done)
    return done


def announce(ctx: Pass, done: Sequence[Move]) -> None:
    for move in done:
        ctx.reporter.moved(move)
    for kind in {move.kind for move in done}:
        ctx.diary.moved([move for move in done if move.kind == kind], _ENTERED_AS.get(kind))


def batched_by_size(copies: Iterable[Placement]) -> Iterator[list[Placement]]:
    handful: list[Placement] = []
    size = 0
    for copy in copies:
        handful.append(copy)
        if (size := size + copy.size) >= _HELD_BYTES:
            yield handful
            handful, size = [], 0
    if handful:
        yield handful
