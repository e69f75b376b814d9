"""The mail that the provider has put in Junk: a lesson if the owner leaves it there, unless it may be good."""

from collections import defaultdict
from collections.abc import Iterable

from hamwise.imap.context import Learned, Round, heading
from hamwise.imap.rules.inbox import Decision, act_on, in_handfuls
from hamwise.imap.rules.teaching import at_most, teach
from hamwise.imap.sync.records import DAY, INBOX, Copy
from hamwise.results import Result
from hamwise.senders import rule_of

WEEK = 7 * DAY  # in which the owner can take a message out


def feed_a_waiting_model(round_: Round) -> None:
    """It cannot judge what has lain in Junk for a week, so that is learned as in a first pass."""
    if (ripe := [copy for copy in _waiting(round_) if _is_ripe(round_, copy)]) and not round_.filter.outlook().ready:
        round_.state.save([copy.meet("chosen") for copy in ripe])


def review(round_: Round) -> None:
    """Judge each delivery when it comes, so that good mail is found soon, and again when its week is over."""
    if round_.account.rescue and not round_.state.fact("rescuing"):  # it has just been turned on
        round_.state.save([copy.meet("questioned") for copy in round_.state.copies("left", "spared")])
    round_.state.note("rescuing", round_.account.rescue or None)
    learned: dict[str, Learned] = defaultdict(Learned)
    for some in in_handfuls(_waiting(round_)):
        doubts = _learn_the_plain(round_, list(round_.downloaded(some)), learned)
        act_on(round_, [_decide(round_, *doubt) for doubt in doubts])
    if any(counts.spam for counts in learned.values()):
        round_.reporter.learned(learned, first=False)


def _waiting(round_: Round) -> list[Copy]:
    """The provider's deliveries that are to be judged now. Whatever else waited as one is let go."""
    waiting = round_.state.copies("delivered", placed=True)
    waiting += [copy for copy in round_.state.copies("left", placed=True) if _is_ripe(round_, copy)]
    chosen = at_most(round_, [copy for copy in waiting if _is_the_providers(round_, copy)])
    ids = {copy.id for copy in chosen}
    round_.state.save([copy.meet("doubted") for copy in waiting if copy.id not in ids])
    return chosen


def _is_ripe(round_: Round, copy: Copy) -> bool:
    return (copy.arrived or copy.noticed) <= round_.now - WEEK


def _is_the_providers(round_: Round, copy: Copy) -> bool:
    """Not if hamwise moved it, nor if the owner keeps a copy of it."""
    roles = round_.layout.roles
    kept = any(
        twin.side == "kept" and roles.get(twin.folder) not in ("all", "trash")
        for twin in round_.state.copies(mark=copy.mark, placed=True)
    )
    return roles.get(copy.folder) == "junk" and not kept and not round_.state.moves(mark=copy.mark)


def _learn_the_plain(
    round_: Round, mail: list[tuple[Copy, bytes]], learned: dict[str, Learned]
) -> list[tuple[Copy, bytes, Result]]:
    """Teach what is ripe and plainly not good, and give the mail that may be good.

    A model with little spam takes much for ham, so what it doubts is judged again once it has learned the rest.
    """
    while True:
        judged = [(*one, result) for one, result in round_.filter.classify_many((one, one[1]) for one in mail)]
        doubts = [(copy, raw, result) for copy, raw, result in judged if result.verdict == "ham"]
        plain = [(copy, raw) for copy, raw, result in judged if result.verdict != "ham"]
        round_.state.save([copy.meet("judged") for copy, _ in plain])
        if not (ripe := [(copy, raw) for copy, raw in plain if _is_ripe(round_, copy)]):
            return _worth_telling(round_, doubts)
        teach(round_, ripe, learned)
        mail = [(copy, raw) for copy, raw, _ in doubts]


def _worth_telling(round_: Round, doubts: Iterable[tuple[Copy, bytes, Result]]) -> list[tuple[Copy, bytes, Result]]:
    """The opinion of a model that cannot vouch for itself waits for the end of the week."""
    telling = []
    for copy, raw, result in doubts:
        if round_.filter.label_of(raw) == "spam":  # the owner has said so, on the review page or elsewhere
            round_.state.save([copy.meet("taught")])
        elif rule_of(result) or _is_ripe(round_, copy) or round_.filter.outlook().ready:
            telling.append((copy, raw, result))
        else:
            round_.state.save([copy.meet("judged")])
    return telling


def _decide(round_: Round, copy: Copy, raw: bytes, result: Result) -> Decision:
    why = result.reason if rule_of(result) else "it reads like your good mail"
    judged = round_.diary.judged(copy, raw, result, "perhaps_good")
    round_.reporter.perhaps_good(copy.folder, why, *heading(raw))
    copy.meet("spared" if _is_ripe(round_, copy) else "judged")
    # Mail that the owner has read there, they have chosen to leave; the move would pass over it too.
    if round_.account.rescue and copy.kept_since is None and (rule_of(result) or round_.filter.outlook().ready):
        return Decision(copy, judged, "rescued", INBOX)
    return Decision(copy, judged)
