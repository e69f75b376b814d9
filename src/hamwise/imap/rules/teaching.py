"""Teaching the lessons that are due, and making lessons of the mail that has been kept long enough."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from more_itertools import chunked, consume

from hamwise.accounts.account import Account
from hamwise.filter import Digest
from hamwise.imap.client.records import DAY
from hamwise.imap.context import Fetched, Learned, Pass
from hamwise.imap.rules import guesses, keywords
from hamwise.imap.rules.floods import Arrival, Floods
from hamwise.imap.rules.relearn import least_convincing, reconsider
from hamwise.imap.sync.folders import FILING
from hamwise.imap.sync.records import Placement
from hamwise.imap.sync.scan import Scan
from hamwise.message.mime.header import top_of
from hamwise.results import INBOX, Label
from hamwise.senders import SENT_FIELDS

BATCH = 500  # lessons between two records of progress, which is the most that an interruption wastes


# With more corrections than this, a batch teaches them first, and each then only has to prevail.
_MANY_CORRECTIONS = 10
_FEW_OWED = 5  # lessons; an account may have some messages that can never be fetched
_LONGEST_WAIT = 3600  # seconds, for the rest


def note_correspondents(ctx: Pass) -> None:
    for placements in ctx.opened(ctx.state.placements("sent", placed=True)):
        headers = {info.uid: header for info, header in ctx.imap.headers(placements, SENT_FIELDS)}
        ctx.filter.senders.wrote(headers.values())
        ctx.state.apply("taught", map(placements.pop, headers))
        ctx.still_there(placements)


def promote_kept(ctx: Pass) -> None:
    """Make ham lessons of the mail that was read or filed `keep_days` ago, and is still kept."""
    before = ctx.now - ctx.account.keep_days * DAY
    kept = ctx.state.placements("kept", placed=True)
    due = [placement for placement in kept if (placement.kept_since or 0) <= before]
    # A label says nothing while the message itself waits to be judged.
    due = [placement for placement in due if not ctx.state.placements("new", mark=placement.mark, placed=True)]
    kept = at_most(ctx, [placement for placement in due if _stands_for_itself(ctx, placement)])
    chosen = {placement.id for placement in kept}
    ctx.state.apply("doubted", [placement for placement in due if placement.id not in chosen])
    for placements in ctx.opened(kept):
        ctx.state.apply("promoted", ctx.still_there(placements, "UNDELETED", "UNDRAFT"))


def at_most(ctx: Pass, placements: Iterable[Placement]) -> list[Placement]:
    """The newest, so that moving a whole archive brings no more lessons than a first pass."""
    most = max(ctx.account.learn_limit, Account.learn_limit)
    return sorted(placements, key=lambda placement: placement.arrived, reverse=True)[:most]


def _stands_for_itself(ctx: Pass, placement: Placement) -> bool:
    """Not so if its folder has been named out, or if it only reflects a message that is, or went, elsewhere."""
    roles = ctx.layout.roles
    twins = [twin for twin in ctx.state.placements(mark=placement.mark) if twin.id != placement.id]
    if roles.get(placement.folder) == "all":
        others = [twin for twin in twins if twin.folder != placement.folder]
        return not any(twin.uid or twin.side != "kept" or twin.stage == "settled" for twin in others)
    rivals = ctx.layout.having("junk", "blocked", "sent")
    disputed = any(twin.uid and twin.folder in rivals and twin.stage != "gone" for twin in twins)
    return roles.get(placement.folder) in ("inbox", *FILING) and not disputed


def teach_batches(ctx: Pass) -> None:
    due, first = ctx.state.placements("due", placed=True), ctx.state.first_lessons
    learned: dict[str, Learned] = defaultdict(Learned)
    ticks = ctx.reporter.progress(due, "Learning", len(due)) if due else iter(())
    suspects: dict[int | None, Digest] = {}
    if not first:  # so that what is due is not judged by a model that earlier guesses have spoiled
        guesses.audit(ctx, learned)
    judge = guesses.GuessJudge(ctx, due) if due else None
    for batch in _in_batches(due):
        mail = (message for message, _ in zip(ctx.downloaded(batch), ticks, strict=False))
        suspects |= teach(ctx, mail, learned, judge)
    consume(ticks)  # ends the progress bar, even if some messages had vanished
    guesses.audit(ctx, learned)
    reconsider(ctx, suspects, learned)
    if learned:
        ctx.reporter.learned(learned, first=bool(first))
    if first:
        ctx.state.first_lessons = {"narrow": ""} if _are_owed(ctx) else None
        if first["narrow"]:
            ctx.reporter.warn(
                f"warning: the ham is too narrow to trust, as {first['narrow']}. Good mail of other kinds may be "
                "junked, so look through Junk at first, or teach more with 'hamwise train --ham PATH'"
            )


def lessons_pending(ctx: Pass) -> bool:
    """Whether the server has lately put off lessons. A model that lacks the Receipts folder would junk receipts."""
    since = ctx.state.awaited_since or (ctx.now if ctx.imap.has_deferred_error else None)
    ctx.state.awaited_since = since = since if since and _are_owed(ctx) else None
    return since is not None and ctx.now < since + _LONGEST_WAIT


def _are_owed(ctx: Pass) -> bool:
    """Ham, or the correspondents who would protect it."""
    state, teaching = ctx.state, ctx.layout.having("inbox", "sent", *FILING)
    owed = len(state.placements("due", placed=True, side="kept"))
    owed += sum(len(state.uids(folder, "sent", "unlisted")) for folder in ctx.layout.having("sent"))
    return owed > _FEW_OWED or not set(teaching).isdisjoint(state.pending_folders or ())


def teach(
    ctx: Pass, mail: Iterable[Fetched], learned: Mapping[str, Learned], judge: guesses.GuessJudge | None = None
) -> dict[int | None, Digest]:
    """Teach one batch of what nobody asked for, and count it. Gives the suspects among its spam."""
    model, senders = ctx.filter, ctx.filter.senders.snapshot()
    placements: list[Placement] = []
    new: dict[bytes, tuple[Placement, Digest]] = {}
    arrivals, refused, unjudged_ham = [], [], []
    for message in mail:
        placement, raw, sample = message
        placements.append(placement)
        if placement.side == "junk" and senders.knows(raw):  # a spam lesson would end the trust in that sender
            placement.apply("questioned")
        elif not sample:
            placement.apply("doubted")
        elif (digest := sample.digest).key in new or _is_known(ctx, placement, digest):
            learned[placement.folder].known += 1
            placement.apply("taught")
        elif judge and placement.side != "junk" and judge.objects_to(message):
            refused.append((placement, digest))
        else:
            new[digest.key] = placement, digest
            arrivals.append(Arrival.of(ctx, message))
            if judge and not judge.is_able and placement.side != "junk":
                unjudged_ham.append((digest, top_of(raw).raw))
    forwarded = judge.forwarded_among(refused) if judge else []
    again = set(map(id, forwarded))
    objected = [placement.apply("doubted") for placement, _ in refused if id(placement) not in again]
    objected += [new.pop(key)[0].apply("doubted") for key in guesses.impostors_among(unjudged_ham)]
    flood = Floods(ctx).among(arrivals)
    for key in [key for key, (placement, _) in new.items() if placement.mark in flood]:
        new.pop(key)[0].apply("taught")
    if judge and not judge.is_able and new:
        ctx.state.audited = None
    if new:
        model.learn_many((digest, *_lesson_of(ctx, placement)) for placement, digest in new.values())
    unjudged = [lesson for lesson in new.values() if (lesson[0].side, lesson[0].stage) == ("junk", "due")]
    suspects = least_convincing(model, unjudged)
    for placement, _ in new.values():
        placement.apply("suspected" if placement.id in suspects else "taught")
        learned[placement.folder].spam += placement.label == "spam"
        learned[placement.folder].ham += placement.label == "ham"
    guesses.ask_about(ctx, objected)
    ctx.state.save(placements)
    return suspects | teach(ctx, ctx.downloaded(forwarded), learned, judge) if forwarded else suspects


def _lesson_of(ctx: Pass, placement: Placement) -> tuple[Label, str, str | None]:
    return placement.label, ctx.account.origin(placement.folder), ctx.class_of(placement)


def _is_known(ctx: Pass, placement: Placement, digest: Digest) -> bool:
    """Where a message merely lies must not overturn what it was taught as, but may add where it is filed."""
    label, folder = ctx.filter.label_of(digest), ctx.class_of(placement)
    if label != "ham" or folder is None:
        return label is not None
    filed = ctx.filter.folders_of(digest.keys).values()
    return bool(filed) and folder in (INBOX, *filed)


def teach_corrections(ctx: Pass) -> None:
    due = ctx.state.placements("corrected", placed=True)
    for placement, label, shown in _teach_words(ctx, [(placement, placement.label) for placement in due]):
        if shown:
            ctx.reporter.corrected(label, placement.folder, *shown)
        ctx.state.apply("taught", [placement])


def teach_keywords(ctx: Pass, scan: Scan) -> None:
    taught: dict[bytes, Label] = {}
    counts: Counter[Label] = Counter()
    try:
        for placement, label, shown in _teach_words(ctx, keywords.new_keywords(ctx, scan)):
            taught[placement.mark] = label
            counts[label] += bool(shown)
            # Unread spam is still to be moved.
            twins = ctx.state.placements(mark=placement.mark)
            ctx.state.apply("taught", [twin for twin in twins if (twin.stage, label) != ("new", "spam")])
    finally:
        keywords.remember(ctx, taught)
    if counts.total():
        ctx.reporter.note(f"Your mail client has marked {counts['spam']} as junk and {counts['ham']} as not junk.")


def _teach_words(
    ctx: Pass, words: Sequence[tuple[Placement, Label]]
) -> Iterator[tuple[Placement, Label, tuple[str, str] | None]]:
    """Teach what the owner has said. Gives each as it is done, with its sender and subject if it made a lesson."""
    labels = {placement.id: label for placement, label in words}
    for batch in chunked((placement for placement, _ in words), BATCH):
        mail = []  # a digest is small enough to hold; its message is not
        for message in ctx.downloaded(batch):
            if message.sample:
                mail.append((Arrival.of(ctx, message), labels[message.placement.id], message.sender_and_subject))
            else:
                yield message.placement, labels[message.placement.id], None
        flood = Floods(ctx).forget_among([arrival for arrival, label, _ in mail if label == "spam"])
        lessons = {
            placement.id: (
                digest,
                label,
                ctx.account.origin(placement.folder),
                ctx.class_of(placement) if label == "ham" else None,
            )
            for (placement, digest, *_), label, _ in mail
            if placement.mark not in flood
        }
        guesses.vouch_for(ctx, (digest for digest, label, *_ in lessons.values() if label == "ham"))
        if len(words) > _MANY_CORRECTIONS:
            ctx.filter.learn_many(lessons.values())
        for (placement, *_), label, shown in mail:
            if lesson := lessons.get(placement.id):
                ctx.filter.learn_many([lesson], correct=True)
            yield placement, label, shown if lesson else None


def _in_batches(due: Sequence[Placement]) -> Iterator[list[Placement]]:
    """Newest first, with both classes in each batch: the learner does badly on one class at a time."""
    totals = Counter(placement.label for placement in due)
    taken: Counter[Label] = Counter()
    shares = {}
    for placement in sorted(due, key=lambda placement: (placement.arrived, placement.uid or 0), reverse=True):
        shares[placement.id] = taken[placement.label] / totals[placement.label]
        taken[placement.label] += 1
    return chunked(sorted(due, key=lambda placement: shares[placement.id]), BATCH)
