"""Guesses: mail that is taken for ham only because it lies among the good mail.

A few spam among the ham cost most of the catch, so a guess that looks like spam is not learned, and the owner is asked.
A model that cannot yet judge learns its guesses first. An audit then finds those that the others speak against.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from hamwise.engine.lessons import (
    SenderHistory,
    StoredLesson,
    address_in,
    fingerprint_in,
    sender_histories,
    stored_lessons,
)
from hamwise.evaluation.guesses import can_judge, spam_among_ham
from hamwise.filter import Digest, Filter, engine_of
from hamwise.imap.client.commands import around
from hamwise.imap.client.records import DAY
from hamwise.imap.context import Fetched, Learned, Pass
from hamwise.imap.rules.inbox import batched_by_size
from hamwise.imap.sync.detect_moves import FolderDiff, first_seen
from hamwise.imap.sync.records import Placement
from hamwise.journal import Judged
from hamwise.results import VOUCHING, Result
from hamwise.senders import SENDER_FIELDS
from hamwise.senders.author import Origin
from hamwise.senders.records import address_hashes
from hamwise.util.paths import MEMORY
from hamwise.util.text import counted

_HABIT = 3  # messages from one address
_FORWARDED_SITES = 5  # whose mail was kept, though it failed its checks on one route
_AUDIT_EVERY = 7 * DAY
_MOST_AUDITED = 5000  # of the latest guesses
_MOST_VOUCHED = 5000  # lessons
_MOST_SOUGHT = 5000  # messages of a folder, among which the lessons that are taken back are looked for


class GuessJudge:
    """Judges by the model as it is before any of the guesses in hand has been learned."""

    def __init__(self, ctx: Pass, due: Iterable[Placement]) -> None:
        self._ctx = ctx
        # A folder's first lessons may be of a kind that the model has never met, and can only vouch for each other.
        self.is_able = not ctx.state.first_lessons and ctx.filter.outlook().ready
        all_mail = ctx.layout.having("all") if self.is_able else []
        archived = ctx.opened(placement for placement in due if placement.folder in all_mail)
        self._unread = {found[uid].id for found in archived for uid in ctx.imap.among(found, "UNSEEN")}
        self._failed_sites: dict[bytes, set[bytes]] = defaultdict(set)  # by route
        self._forwarders: set[bytes] = set()  # routes

    def objects_to(self, message: Fetched) -> bool:
        assert message.sample
        model, digest = self._ctx.filter, message.sample.digest
        if is_forwarded := fingerprint_in(digest.sender).route in self._forwarders:
            if (match := model.senders.rule_for(message.raw)) and match.rule == "borrowed":
                return True
        elif is_impostor(self._ctx, message):
            return True
        if not self.is_able:
            return False
        result = model.classify(message.sample)
        if is_forwarded and result.rule == "forged":
            result = model.classify(digest)  # by its words alone
        if result.rule in (*VOUCHING, "blocked"):
            return result.verdict == "spam"
        # Where there is All Mail, a client that only flags mail as deleted archives it, so mail there says less.
        may_be_deleted = self._ctx.layout.roles.get(message.placement.folder) == "all"
        if result.verdict == "ham" and not (may_be_deleted and message.placement.id in self._unread):
            return False
        # The real sender's past does not speak for mail that lacks its usual authentication.
        history = SenderHistory() if result.rule == "unverified" else self._histories[address_in(digest.sender)]
        if result.verdict == "spam":
            return not history.is_regular
        return not history.ham_days and (result.score > 0 or may_be_deleted)

    def forwarded_among(self, refused: Sequence[tuple[Placement, Digest]]) -> list[Placement]:
        """Those to judge again, as their route proves to be a forwarder that breaks DMARC. Only a lesson records it."""
        senders = [(placement, fingerprint_in(digest.sender)) for placement, digest in refused]
        for _, sender in senders:
            if sender.failed and any(sender.route):
                self._failed_sites[sender.route].add(sender.site)
        found = {route for route, sites in self._failed_sites.items() if len(sites) >= _FORWARDED_SITES}
        new, self._forwarders = found - self._forwarders, found
        return [placement for placement, sender in senders if sender.route in new]

    @cached_property
    def _histories(self) -> Mapping[bytes, SenderHistory]:
        return sender_histories(engine_of(self._ctx.filter))


def is_impostor(ctx: Pass, message: Fetched) -> bool:
    """A stranger's failed DMARC check counts too, unless a list or a known forwarder may be to blame."""
    if not (origin := Origin.of(message.raw)):
        return False
    senders, header = ctx.filter.senders, origin.header
    is_forged = origin.checks.failed and origin.checks.by_dmarc and not origin.list_address
    return senders.is_fake(header) or (is_forged and not (senders.knows(header) or senders.is_carried(header)))


def impostors_among(mail: Sequence[tuple[Digest, bytes]]) -> set[bytes]:
    """Of messages with their headers, the keys of those that imitate a sender who writes more often among them."""
    counts = Counter(address_in(digest.sender) for digest, _ in mail)
    usual = [digest for digest, _ in mail if counts[address_in(digest.sender)] >= _HABIT]
    if len(usual) in (0, len(mail)):
        return set()
    with Filter(MEMORY) as record:
        record.learn_many((digest._replace(tokens=b""), "ham") for digest in usual)
        senders = record.senders.snapshot()
    rare = ((digest, header) for digest, header in mail if counts[address_in(digest.sender)] < _HABIT)
    return {digest.key for digest, header in rare if senders.is_fake(header)}


def ask_about(ctx: Pass, placements: Sequence[Placement]) -> None:
    """Enter those that look like spam as perhaps spam, for the page and the digest."""
    asked = 0
    for batch in batched_by_size(placements, 100):
        questions = [
            Judged(message.sample, result, ctx.place(message.placement, message.placement.folder), "perhaps_spam")
            for message in ctx.downloaded(batch)
            if message.sample and _is_worth_asking(ctx, message, result := ctx.classify(message))
        ]
        ctx.journal.record(questions, ctx.now)
        asked += len(questions)
    if asked:
        what = counted(asked, "message among your good mail looks", "messages among your good mail look")
        ctx.reporter.note(f"{what} like spam, and will not be learned as good. Move any spam to {ctx.layout.junk}.")


def vouch_for(ctx: Pass, digests: Iterable[Digest]) -> None:
    """These are ham on the owner's word. A lesson does not show that, if the model agreed with it at once."""
    if keys := [digest.key.hex() for digest in digests]:
        ctx.state.vouched_for = list(dict.fromkeys([*(ctx.state.vouched_for or ()), *keys]))[-_MOST_VOUCHED:]


def audit(ctx: Pass, learned: Mapping[str, Learned]) -> None:
    """Take back the account's guesses that look like spam to the other lessons, if an audit is due."""
    model, last = ctx.filter, ctx.state.audited
    if (last is not None and abs(ctx.now - last) < _AUDIT_EVERY) or not can_judge(model):
        return
    engine, vouched, prefix = engine_of(model), set(ctx.state.vouched_for or ()), ctx.account.origin("")
    guesses = stored_lessons(
        engine,
        lambda old: old.origin.startswith(prefix) and not (old.spam or old.is_correction or old.key.hex() in vouched),
        _MOST_AUDITED,
    )
    histories = sender_histories(engine)
    strangers = {
        guess.digest.key: guess for guess in guesses if not histories[address_in(guess.digest.sender)].is_regular
    }
    suspects = {key: strangers[key] for key in spam_among_ham(model, [guess.digest for guess in strangers.values()])}
    places: dict[bytes, Placement] = {}
    for message in _found(ctx, suspects.values()):
        if message.sample and (key := message.sample.digest.key) in suspects:
            # A sender may be known by this very lesson. The log shows rescues that are older than `vouch_for`.
            match = model.senders.rule_for(message.raw)
            if (match and match.verdict == "ham" and match.rule != "known") or _was_rescued(ctx, message.placement):
                del suspects[key]
            else:
                places[key] = message.placement
                model.senders.unkeep([message.raw])
    model.forget_keys(suspects)
    for folder in (suspect.origin.removeprefix(prefix) for suspect in suspects.values()):
        if folder in learned:
            learned[folder].ham = max(learned[folder].ham - 1, 0)
    if suspects and not ctx.state.first_lessons:
        ctx.reporter.note(f"Took back {counted(len(suspects), 'lesson')} of good mail that now look like spam.")
    ask_about(ctx, [placement for key, placement in places.items() if key in suspects])
    ctx.state.audited = ctx.now


def _is_worth_asking(ctx: Pass, message: Fetched, result: Result) -> bool:
    return result.rule != "blocked" and (result.verdict == "spam" or result.score > 0 or is_impostor(ctx, message))


def _was_rescued(ctx: Pass, placement: Placement) -> bool:
    return any(
        move.by_owner or move.kind in ("junked", "unsure") for move in ctx.state.moves("done", mark=placement.mark)
    )


def _found(ctx: Pass, lessons: Collection[StoredLesson]) -> Iterator[Fetched]:
    """Messages that may be theirs. A lesson knows only its folder, when it arrived, and a hash of its sender."""
    senders, last_scans = {address_in(lesson.digest.sender) for lesson in lessons}, ctx.state.last_scans()
    for folder, scan in last_scans.items():
        times = {
            int(lesson.digest.arrived) // DAY * DAY for lesson in lessons if lesson.origin == ctx.account.origin(folder)
        }
        if not times or folder not in ctx.layout.roles or ctx.imap.backoff.is_deferred(folder):
            continue
        placements: list[Placement] = []
        with ctx.skip_if_refused(folder):
            if ctx.imap.open(folder).validity == scan.status.validity:
                uids = ctx.state.uids(folder, "settled").union(*(ctx.imap.search(around(day)) for day in times if day))
                headers = ctx.imap.headers(sorted(uids)[-_MOST_SOUGHT:], SENDER_FIELDS)
                diff = FolderDiff(folder, ctx.layout.roles[folder], "first")
                infos = ctx.imap.describe([info.uid for info, header in headers if senders & _sender_hashes(header)])
                placements = [
                    ctx.state.placement_at(folder, info.uid) or first_seen(diff, info, ctx.now) for info in infos
                ]
        yield from ctx.downloaded(placements)


def _sender_hashes(header: bytes) -> set[bytes]:
    """Whatever `address_in` may give for its lesson, whichever release taught it."""
    origin = Origin.of(header)
    hashes = {origin.author.address_hash, *address_hashes(origin.author.address)} if origin else set()
    return hashes if origin and origin.checks.passed else hashes | {b""}
