"""Judging new mail in the inbox, and moving what belongs elsewhere."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from more_itertools import constrained_batches, consume

from hamwise.imap.client.commands import since
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.records import DAY, FolderStatus
from hamwise.imap.context import Fetched, Pass
from hamwise.imap.rules.floods import Arrival, Floods
from hamwise.imap.sync.detect_moves import FolderDiff, first_seen
from hamwise.imap.sync.mover import UNTOUCHED
from hamwise.imap.sync.records import Move, MoveKind, Placement, Side
from hamwise.journal import Judged, Kind
from hamwise.results import INBOX, Result, Verdict
from hamwise.senders import SENDER_FIELDS

_HELD_BYTES = 24 << 20  # of mail in memory between two batches of moves
_CLOCK_DOUBT = 3600  # seconds, between the server's clock and ours
_HELD_MESSAGES = 500  # as a small message, once parsed, may take many times its size
_SIDES: dict[MoveKind, Side] = {"junked": "junk", "unsure": "unsure", "blocked": "blocked"}  # the rest are kept
_ENTERED_AS: dict[MoveKind, Kind] = {"junked": "junked", "rescued": "rescued", "filed": "filed", "blocked": "blocked"}


class Decision(NamedTuple):
    message: Fetched
    result: Result
    entered_as: Kind | None  # in the journal, unless that follows from the verdict
    kind: MoveKind | None = None  # of the move, if there is to be one
    target: str = ""


def unjudged(ctx: Pass, scanned: FolderStatus) -> list[Placement]:
    """The mail in the inbox that is still to be judged."""
    imap, state, oldest = ctx.imap, ctx.state, ctx.now - ctx.account.sort_days * DAY
    if state.sorted_until:  # whatever has come since then is new, however long hamwise was away
        oldest = min(oldest, state.sorted_until - _CLOCK_DOUBT)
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
    new = state.placements("new", folder=INBOX)
    return [placement for placement in new if placement.uid in untouched and placement.arrived >= oldest]


def blocked(ctx: Pass, placements: Sequence[Placement]) -> list[Placement]:
    """Those whose senders are blocked, and so need no model. They are in the open folder."""
    if not placements or not any(model.senders.blocked() for model in (ctx.filter, ctx.filter.for_user(None))):
        return []
    senders = ctx.filter.senders.snapshot()
    by_uid = {placement.uid: placement for placement in placements if placement.uid}
    matches = ((info.uid, senders.rule_for(header)) for info, header in ctx.imap.headers(by_uid, SENDER_FIELDS))
    return [by_uid[uid] for uid, match in matches if match and match.rule == "blocked"]


def judge_inbox(ctx: Pass, placements: Sequence[Placement]) -> Counter[str]:
    """Gives how many had each verdict."""
    verdicts: Counter[str] = Counter()
    ticks = ctx.reporter.progress(placements, "Sorting", len(placements))
    for batch in batched_by_size(placements, _HELD_MESSAGES):
        decisions = [_decide(ctx, message) for message, _ in zip(ctx.downloaded(batch), ticks, strict=False)]
        verdicts.update(decision.result.verdict for decision in decisions)
        act_on(ctx, decisions)
        Floods(ctx).among([Arrival.of(ctx, decision.message) for decision in decisions if decision.message.sample])
    consume(ticks)
    return verdicts


def _decide(ctx: Pass, message: Fetched) -> Decision:
    (placement, _, sample), layout = message, ctx.layout
    result, filing = ctx.filter.sort(sample) if sample and ctx.classes else (ctx.classify(message), None)
    folders = {name: folder for folder, name in ctx.classes.items()}
    routes: dict[Verdict, tuple[MoveKind, str | None]] = {
        "spam": ("junked", layout.junk),
        "unsure": ("unsure", layout.unsure),
        "ham": ("filed", folders.get(filing.destination or "") if filing else None),
    }
    kind, target = routes[result.verdict]
    if result.rule == "blocked" and layout.blocked in layout.roles:
        kind, target = "blocked", layout.blocked
    if kind == "filed" and ctx.state.placements(mark=placement.mark, folder=target, placed=True):
        target = None  # a rule of the owner's has labelled it, and chosen to leave it in the inbox
    if (
        target
        and sample
        and (result.rule or not result.reason)
        and not ctx.state.moves("undone", mark=placement.mark)
        and (kind in ("filed", "blocked") or ctx.filter.label_of(sample) != "ham")
    ):
        return Decision(message, result, "blocked" if kind == "blocked" else None, kind, target)
    return Decision(message, result, "kept" if result.verdict == "spam" else None)


def act_on(ctx: Pass, decisions: Iterable[Decision]) -> None:
    """Journal the verdicts, and make the moves."""
    # Moves go first, so that their numbers in the journal, which are theirs in the log too, follow each other.
    ordered = sorted(decisions, key=lambda decision: not decision.kind)
    verdicts = [
        Judged(sample or raw, result, ctx.place(placement, placement.folder), entered_as)
        for (placement, raw, sample), result, entered_as, *_ in ordered
    ]
    entries = ctx.journal.record(verdicts, ctx.now)
    last_scans, number, moves = ctx.state.last_scans(), ctx.state.last_number(), []
    for (message, result, _, kind, target), entry in zip(ordered, entries, strict=True):
        if kind and (placement := message.placement).uid:
            number = max(number + 1, entry or 0)
            route = placement.folder, placement.uid, target, _SIDES.get(kind, "kept")
            verdict = result.probability, *message.sender_and_subject
            move = Move(ctx.now, placement.mark, placement.arrived, placement.size, *route, *verdict)
            move.source_validity = last_scans[placement.folder].status.validity
            move.kind, move.number, move.entry = kind, number, entry
            moves.append(move)
    ctx.state.apply("judged", [decision.message.placement for decision in ordered if not decision.kind])
    made: set[int] = set()
    try:
        for target in dict.fromkeys(move.target for move in moves):
            try:
                made.update(move.uid for move in carry_out(ctx, [move for move in moves if move.target == target]))
            except RefusedError as error:  # these will be tried again, and the other folders may take theirs
                ctx.imap.defer_error(error)
                ordered = [decision for decision in ordered if decision.target != target]
    finally:
        stayed = [move for move in moves if move.uid not in made and move.kind in ("junked", "blocked")]
        ctx.journal.moved([ctx.place(move, move.source) for move in stayed], "kept")
    # The owner has touched these meanwhile.
    rescues = [decision.message.placement for decision in ordered if decision.kind == "rescued"]
    ctx.state.apply("judged", [placement for placement in rescues if placement.uid not in made])


def carry_out(ctx: Pass, moves: Sequence[Move]) -> list[Move]:
    done = ctx.mover.move(moves) if ctx.live else list(moves)
    announce(ctx, done)
    return done


def announce(ctx: Pass, done: Sequence[Move]) -> None:
    for move in done:
        ctx.reporter.moved(move)
    for kind in {move.kind for move in done}:
        ctx.journal.moved([ctx.place(move, move.target) for move in done if move.kind == kind], _ENTERED_AS.get(kind))


def batched_by_size(placements: Iterable[Placement], most: int | None = None) -> Iterator[Sequence[Placement]]:
    return constrained_batches(placements, _HELD_BYTES, most, lambda placement: placement.size, strict=False)
