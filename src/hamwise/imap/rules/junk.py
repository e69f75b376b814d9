"""The mail that the provider has put in Junk: a lesson if the owner leaves it there, unless it may be good."""

from collections import defaultdict
from collections.abc import Iterable

from hamwise.imap.client.records import DAY
from hamwise.imap.context import Learned, Pass, heading
from hamwise.imap.rules.inbox import Decision, act_on, batched_by_size
from hamwise.imap.rules.teaching import at_most, teach
from hamwise.imap.sync.records import Placement
from hamwise.results import INBOX, Result

WEEK = 7 * DAY  # in which the owner can take a message out


def bootstrap_from_junk(ctx: Pass) -> None:
    """It cannot judge what has lain in Junk for a week, so that is learned as in a first pass."""
    if (
        due := [placement for placement in _waiting(ctx) if _is_week_old(ctx, placement)]
    ) and not ctx.filter.outlook().ready:
        ctx.state.save([placement.apply("chosen") for placement in due])


def review(ctx: Pass) -> None:
    """Judge each delivery when it comes, so that good mail is found soon, and again when its week is over."""
    if ctx.account.rescue and not ctx.state.fact("rescuing"):  # it has just been turned on
        ctx.state.save([placement.apply("questioned") for placement in ctx.state.placements("left", "spared")])
    ctx.state.note("rescuing", ctx.account.rescue or None)
    learned: dict[str, Learned] = defaultdict(Learned)
    for some in batched_by_size(_waiting(ctx)):
        doubts = _learn_clear_spam(ctx, list(ctx.downloaded(some)), learned)
        act_on(ctx, [_decide(ctx, *doubt) for doubt in doubts])
    if any(counts.spam for counts in learned.values()):
        ctx.reporter.learned(learned, first=False)


def _waiting(ctx: Pass) -> list[Placement]:
    """The provider's deliveries that are to be judged now. Whatever else waited as one is let go."""
    waiting = ctx.state.placements("delivered", placed=True)
    waiting += [placement for placement in ctx.state.placements("left", placed=True) if _is_week_old(ctx, placement)]
    chosen = at_most(ctx, [placement for placement in waiting if _is_the_providers(ctx, placement)])
    ids = {placement.id for placement in chosen}
    ctx.state.save([placement.apply("doubted") for placement in waiting if placement.id not in ids])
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


def _learn_clear_spam(
    ctx: Pass, mail: list[tuple[Placement, bytes]], learned: dict[str, Learned]
) -> list[tuple[Placement, bytes, Result]]:
    """Teach what is a week old and plainly not good, and give the mail that may be good.

    A model with little spam takes much for ham, so what it doubts is judged again once it has learned the rest.
    """
    while True:
        judged = [(*one, result) for one, result in ctx.filter.classify_many((one, one[1]) for one in mail)]
        doubts = [(placement, raw, result) for placement, raw, result in judged if result.verdict == "ham"]
        plain = [(placement, raw) for placement, raw, result in judged if result.verdict != "ham"]
        ctx.state.save([placement.apply("judged") for placement, _ in plain])
        if not (due := [(placement, raw) for placement, raw in plain if _is_week_old(ctx, placement)]):
            return _worth_telling(ctx, doubts)
        teach(ctx, due, learned)
        mail = [(placement, raw) for placement, raw, _ in doubts]


def _worth_telling(
    ctx: Pass, doubts: Iterable[tuple[Placement, bytes, Result]]
) -> list[tuple[Placement, bytes, Result]]:
    """The opinion of a model that cannot vouch for itself waits for the end of the week."""
    telling = []
    for placement, raw, result in doubts:
        if ctx.filter.label_of(raw) == "spam":  # the owner has said so, on the review page or elsewhere
            ctx.state.save([placement.apply("taught")])
        elif result.rule or _is_week_old(ctx, placement) or ctx.filter.outlook().ready:
            telling.append((placement, raw, result))
        else:
            ctx.state.save([placement.apply("judged")])
    return telling


def _decide(ctx: Pass, placement: Placement, raw: bytes, result: Result) -> Decision:
    why = result.reason if result.rule else "it reads like your good mail"
    judged = ctx.diary.judged(placement, raw, result, "perhaps_good")
    ctx.reporter.perhaps_good(placement.folder, why, *heading(raw))
    placement.apply("spared" if _is_week_old(ctx, placement) else "judged")
    # Mail that the owner has read there, they have chosen to leave; the move would pass over it too.
    if ctx.account.rescue and placement.kept_since is None and (result.rule or ctx.filter.outlook().ready):
        return Decision(placement, judged, "rescued", INBOX)
    return Decision(placement, judged)
