"""Judging new mail in the inbox, and moving what belongs elsewhere."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hamwise.imap.client.commands import since
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.records import DAY, FolderStatus
from hamwise.imap.context import Pass, heading
from hamwise.imap.sync.detect_moves import FolderDiff, first_seen
from hamwise.imap.sync.mover import UNTOUCHED
from hamwise.imap.sync.records import Move, MoveKind, Placement, Side
from hamwise.journal import Judged, Kind
from hamwise.results import INBOX, Filing, Result, Verdict

_HELD_BYTES = 24 << 20  # of mail in memory between two batches of moves
_SIDES: dict[MoveKind, Side] = {"junked": "junk", "unsure": "unsure", "rescued": "kept", "filed": "kept"}
_ENTERED_AS: dict[MoveKind, Kind] = {"junked": "junked", "rescued": "rescued", "filed": "filed"}


class Decision(NamedTuple):
    placement: Placement
    judged: Judged
    kind: MoveKind | None = None  # of the move, if there is to be one
    target: str = ""


def unjudged(ctx: Pass, scanned: FolderStatus) -> list[Placement]:
    """The mail in the inbox that is still to be judged."""
    imap, state, oldest = ctx.imap, ctx.state, ctx.now - ctx.account.sort_days * DAY
    if imap.open(INBOX).validity != scanned.validity:
        return []
    untouched = {uid for uid in imap.search([*UNTOUCHED, *since(oldest)]) if uid < scanned.next_uid}
    # Mail that is older than earlier passes had to list, or that was undeleted.
    if unlisted := imap.describe(untouched - state.uids(INBOX)):
        placements = [first_seen(FolderDiff(INBOX, "inbox", "first"), info, ctx.now) for info in unlisted]
        views = ctx.layout.having("all")
        for placement in placements:
            if any(twin.folder not in views for twin in state.placements(mark=placement.mark)):
                placement.apply("judged")
        state.save(placements)
    return [
        placement
        for placement in state.placements("new", folder=INBOX)
        if placement.uid in untouched and placement.arrived >= oldest
    ]


def blocked(ctx: Pass, placements: Sequence[Placement]) -> list[Placement]:
    """Those whose senders are blocked, and so need no model. They are in the open folder."""
    if not placements or not any(model.senders.blocked() for model in (ctx.filter, ctx.filter.for_user(None))):
        return []
    senders, by_uid = (
        ctx.filter.senders.snapshot(),
        {placement.uid: placement for placement in placements if placement.uid},
    )
    matches = ((info.uid, senders.rule_for(header)) for info, header in ctx.imap.headers(by_uid, ["FROM"]))
    return [by_uid[uid] for uid, match in matches if match and match.rule == "blocked"]


def judge_inbox(ctx: Pass, placements: Sequence[Placement]) -> Counter[str]:
    """Gives how many had each verdict."""
    verdicts: Counter[str] = Counter()
    ticks = ctx.reporter.progress(placements, "Sorting", len(placements))
    for some in batched_by_size(placements):
        mail = (((placement, raw), raw) for (placement, raw), _ in zip(ctx.downloaded(some), ticks, strict=False))
        if ctx.classes:
            decisions = [
                _decide(ctx, *decision, result, filing) for decision, result, filing in ctx.filter.sort_many(mail)
            ]
        else:
            decisions = [_decide(ctx, *decision, result) for decision, result in ctx.filter.classify_many(mail)]
        verdicts.update(decision.judged.result.verdict for decision in decisions)
        act_on(ctx, decisions)
    for _ in ticks:
        pass
    return verdicts


def _decide(ctx: Pass, placement: Placement, raw: bytes, result: Result, filing: Filing | None = None) -> Decision:
    layout = ctx.layout
    folders = {name: folder for folder, name in ctx.classes.items()}
    routes: dict[Verdict, tuple[MoveKind, str | None]] = {
        "spam": ("junked", layout.junk),
        "unsure": ("unsure", layout.unsure),
        "ham": ("filed", folders.get(filing.destination or "") if filing else None),
    }
    kind, target = routes[result.verdict]
    if kind == "filed" and ctx.state.placements(mark=placement.mark, folder=target, placed=True):
        target = None  # a rule of the owner's has labelled it, and chosen to leave it in the inbox
    if (
        target
        and (result.rule or not result.reason)
        and not ctx.state.moves("undone", mark=placement.mark)
        and (kind == "filed" or ctx.filter.label_of(raw) != "ham")
    ):
        return Decision(placement, ctx.diary.judged(placement, raw, result), kind, target)
    return Decision(placement, ctx.diary.judged(placement, raw, result, "kept" if kind == "junked" else None))


def act_on(ctx: Pass, decisions: Iterable[Decision]) -> None:
    """Journal the verdicts, and make the moves."""
    # Moves go first, so that their numbers in the journal, which are theirs in the log too, follow each other.
    ordered = sorted(decisions, key=lambda decision: not decision.kind)
    entries = ctx.diary.record([decision.judged for decision in ordered], ctx.now)
    last_scans, number, moves = ctx.state.last_scans(), ctx.state.last_number(), []
    for (placement, judged, kind, target), entry in zip(ordered, entries, strict=True):
        if kind and placement.uid:
            number = max(number + 1, entry or 0)
            route = placement.folder, placement.uid, target, _SIDES[kind]
            verdict = judged.result.probability, *heading(judged.raw)
            move = Move(ctx.now, placement.mark, placement.arrived, placement.size, *route, *verdict)
            move.source_validity = last_scans[placement.folder].status.validity
            move.kind, move.number, move.entry = kind, number, entry
            moves.append(move)
    ctx.state.save(decision.placement.apply("judged") for decision in ordered if not decision.kind)
    made: set[int] = set()
    try:
        for target in dict.fromkeys(move.target for move in moves):
            try:
                made.update(move.uid for move in carry_out(ctx, [move for move in moves if move.target == target]))
            except RefusedError as error:  # these will be tried again, and the other folders may take theirs
                ctx.imap.defer_error(error)
                ordered = [decision for decision in ordered if decision.target != target]
    finally:
        ctx.diary.stayed([move for move in moves if move.uid not in made and move.kind == "junked"], "kept")
    # The owner has touched these meanwhile.
    ctx.state.save(
        decision.placement.apply("judged")
        for decision in ordered
        if decision.kind == "rescued" and decision.placement.uid not in made
    )


def carry_out(ctx: Pass, moves: Sequence[Move]) -> list[Move]:
    done = ctx.mover.move(moves) if ctx.live else list(moves)
    announce(ctx, done)
    return done


def announce(ctx: Pass, done: Sequence[Move]) -> None:
    for move in done:
        ctx.reporter.moved(move)
    for kind in {move.kind for move in done}:
        ctx.diary.moved([move for move in done if move.kind == kind], _ENTERED_AS.get(kind))


def batched_by_size(placements: Iterable[Placement]) -> Iterator[list[Placement]]:
    handful: list[Placement] = []
    size = 0
    for placement in placements:
        handful.append(placement)
        if (size := size + placement.size) >= _HELD_BYTES:
            yield handful
            handful, size = [], 0
    if handful:
        yield handful
