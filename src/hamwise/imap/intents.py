"""Carrying out what the owner chose on the review page.

An intent is written down once the state has caught up with the server, so it comes after every drag that was made
before it. It is carried out before the next scan, by the page or else by a pass, so every later drag comes after it.
"""

from collections.abc import Sequence
from dataclasses import replace

from hamwise.filter import Digest
from hamwise.imap.client.errors import HangUpError, RefusedError
from hamwise.imap.context import Pass
from hamwise.imap.rules.guesses import vouch_for
from hamwise.imap.rules.inbox import announce
from hamwise.imap.sync.records import Intent, Move
from hamwise.imap.sync.state import State

_PATIENCE = 3600  # seconds for which a connection that keeps breaking is taken for an outage, and not for a refusal


def carry_out(ctx: Pass, *, promised: bool) -> dict[bytes, int]:
    """Move, and then teach. Any part can be repeated. Gives each lesson's batch, by its message's fingerprint.

    Intents that were `promised` to the owner are taught even if the server refuses their moves.
    """
    announce(ctx, ctx.mover.recover())
    if not (intents := ctx.state.intents()):
        return {}
    roles = ctx.layout.roles.keys()
    moves = [move for intent in intents for move in _unmade(ctx.state, intent) if {move.source, move.target} <= roles]
    try:
        announce(ctx, ctx.mover.move([replace(move) for move in moves]))
    except RefusedError as error:
        outage = isinstance(error.__cause__, HangUpError) and ctx.now < moves[0].time + _PATIENCE
        if not promised or outage or ctx.state.moves("begun"):
            raise
        ctx.reporter.warn(f"a choice on the review page is learned, but its mail stays where it is, because {error}")
    for intent in intents:
        _settle(ctx, intent)
    if undone := [intent.undoes for intent in intents if intent.undoes]:
        ctx.filter.undo_batch(*undone)  # all at once, since forgetting trains the model afresh
    batches = {}
    for intent in intents:
        if intent.label:
            digest = Digest.unpack(intent.digest)
            if intent.label == "ham":
                vouch_for(ctx, [digest])
            lesson = digest, intent.label, intent.origin, intent.folder
            batches[intent.mark] = ctx.filter.learn_many([lesson], correct=True).batch
    ctx.state.record_intents([])
    return batches


def has_begun(state: State, intent: Intent) -> bool:
    """Whether any of its mail has moved, or may have."""
    return any(state.moves(mark=move.mark, time=move.time, uid=move.uid, source=move.source) for move in intent.moves)


def supersede(state: State, mark: bytes) -> None:
    """The owner has spoken of this message, so nothing that was to be learned from it still holds."""
    with state.transaction():
        state.record_intents([intent for intent in state.intents() if intent.mark != mark])
        state.apply("taught", state.placements(mark=mark))


def _unmade(state: State, intent: Intent) -> Sequence[Move]:
    return [
        move
        for move in intent.moves
        if move.source != move.target
        and not state.moves("done", mark=move.mark, time=move.time, uid=move.uid, source=move.source)
    ]


def _settle(ctx: Pass, intent: Intent) -> None:
    """A message that left before it could be moved counts as having been moved, and then dragged on from there."""
    placements = ctx.state.placements(mark=intent.mark)
    for move in _unmade(ctx.state, intent):
        records = [placement for placement in placements if placement.folder == move.source]
        there = {uid for found in ctx.opened(records) for uid in ctx.imap.among(found, "UNDELETED")}
        for placement in records:
            if placement.uid not in there:
                placement.side = move.side
    for move in intent.moves:
        for placement in placements:
            if placement.folder == move.target == move.source and ctx.layout.roles.get(move.source) == "ignored":
                placement.side = move.side
    ctx.state.apply("taught", placements)
