"""The mail that the provider has put in Junk: a lesson if the owner leaves it there, unless it may be good."""

from collections import defaultdict
from collections.abc import Iterable

from hamwise.imap.client.records import DAY
from hamwise.imap.context import Fetched, Learned, Pass
from hamwise.imap.rules.floods import Arrival, Floods
from hamwise.imap.rules.inbox import Decision, act_on, batched_by_size
from hamwise.imap.rules.teaching import at_most, teach
from hamwise.imap.sync.records import Placement
from hamwise.results import INBOX, VOUCHING, Result

WEEK = 7 * DAY  # in which the owner can take a message out


def bootstrap_from_junk(ctx: Pass) -> None:
    """It cannot judge what has lain in Junk for a week, so that is learned as in a first pass."""
    due = [placement for placement in _waiting(ctx) if _is_week_old(ctx, placement)]
    if due and not ctx.filter.outlook().ready:
        ctx.state.apply("chosen", due)


def review(ctx: Pass) -> None:
    """Judge each delivery when it comes, so that good mail is found soon, and again when its week is over."""
    if ctx.account.rescue and not ctx.state.rescuing:  # it has just been turned on
        ctx.state.apply("questioned", ctx.state.placements("left", "spared"))
    ctx.state.rescuing = ctx.account.rescue or None
    learned: dict[str, Learned] = defaultdict(Learned)
    for batch in batched_by_size(_waiting(ctx)):
        mail = list(ctx.downloaded(batch))
        flood = Floods(ctx).among([Arrival.of(ctx, message) for message in mail if message.sample])
        ctx.state.apply("taught", [message.placement for message in mail if message.placement.mark in flood])
        doubts = _learn_clear_spam(ctx, [message for message in mail if message.placement.mark not in flood], learned)
        act_on(ctx, [_decide(ctx, *doubt) for doubt in doubts])
    if any(counts.spam for counts in learned.values()):
        ctx.reporter.learned(learned, first=False)


def _waiting(ctx: Pass) -> list[Placement]:
    """The provider's deliveries that are to be judged now. Whatever else waited as one is let go."""
    waiting = ctx.state.placements("delivered", placed=True)
    waiting += [placement for placement in ctx.state.placements("left", placed=True) if _is_week_old(ctx, placement)]
    chosen = at_most(ctx, [placement for placement in waiting if _is_the_providers(ctx, placement)])
    ids = {placement.id for placement in chosen}
    ctx.state.apply("doubted", [placement for placement in waiting if placement.id not in ids])
    return chosen


def _is_week_old(ctx: Pass, placement: Placement) -> bool:
    return (placement.arrived or placement.noticed) <= ctx.now - WEEK


def _is_the_providers(ctx: Pass, placement: Placement) -> bool:
    """Not if hamwise moved it, nor if the owner keeps a copy of it."""
    roles = ctx.layout.roles
    kept = any(
        twin.side == "kept" and roles.get(twin.folder) not in ("all", "ignored")
        for twin in ctx.state.placements(mark=placement.mark, placed=True)
    )
    return roles.get(placement.folder) == "junk" and not kept and not ctx.state.moves(mark=placement.mark)


def _learn_clear_spam(ctx: Pass, mail: list[Fetched], learned: dict[str, Learned]) -> list[tuple[Fetched, Result]]:
    """Teach what is a week old and plainly not good, and give the mail that may be good.

    A model with little spam takes much for ham, so what it doubts is judged again once it has learned the rest.
    """
    while True:
        judged = [(message, ctx.classify(message)) for message in mail]
        # A block says who is unwanted, and nothing about their words.
        ctx.state.apply("doubted", [message.placement for message, result in judged if result.rule == "blocked"])
        judged = [(message, result) for message, result in judged if result.rule != "blocked"]
        doubts = [(message, result) for message, result in judged if result.verdict == "ham"]
        plain = [message for message, result in judged if result.verdict != "ham"]
        ctx.state.apply("judged", [message.placement for message in plain])
        if not (due := [message for message in plain if _is_week_old(ctx, message.placement)]):
            return _worth_telling(ctx, doubts)
        teach(ctx, due, learned)
        mail = [message for message, _ in doubts]


def _worth_telling(ctx: Pass, doubts: Iterable[tuple[Fetched, Result]]) -> list[tuple[Fetched, Result]]:
    """The opinion of a model that cannot vouch for itself waits for the end of the week."""
    telling = []
    for message, result in doubts:
        if message.sample and ctx.filter.label_of(message.sample) == "spam":  # the owner has said so elsewhere
            ctx.state.apply("taught", [message.placement])
        elif result.rule in VOUCHING or _is_week_old(ctx, message.placement) or ctx.filter.outlook().ready:
            telling.append((message, result))
        else:
            ctx.state.apply("judged", [message.placement])
    return telling


def _decide(ctx: Pass, message: Fetched, result: Result) -> Decision:
    placement, why = message.placement, result.reason if result.rule in VOUCHING else "it reads like your good mail"
    ctx.reporter.perhaps_good(placement.folder, why, *message.sender_and_subject)
    placement.apply("spared" if _is_week_old(ctx, placement) else "judged")
    # Mail that the owner has read there, they have chosen to leave; the move would pass over it too.
    if ctx.account.rescue and placement.kept_since is None and (result.rule in VOUCHING or ctx.filter.outlook().ready):
        return Decision(message, result, "perhaps_good", "rescued", INBOX)
    return Decision(message, result, "perhaps_good")
