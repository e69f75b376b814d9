"""Mail that was read and then deleted, which is how many people treat every receipt, and also the spam that they open.

One such message therefore says nothing. A sender says more, who proves to be who they say, whose mail is read time
after time, and who is never junked.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from hamwise.engine.lessons import SenderHistory, address_in, sender_histories
from hamwise.filter import engine_of
from hamwise.imap.client.records import DAY, FolderStatus, MessageInfo
from hamwise.imap.context import Learned, Pass
from hamwise.imap.rules.floods import Arrival, Floods
from hamwise.imap.rules.guesses import is_impostor
from hamwise.imap.rules.keywords import label_in
from hamwise.imap.sync.detect_moves import FolderDiff, first_seen
from hamwise.imap.sync.records import Placement
from hamwise.message.mime.header import top_of
from hamwise.senders.author import Origin

_NEWEST = 1000  # UIDs
_NOW_AND_AGAIN, _STEADILY = (2, 3), (3, 7)  # days on which a sender's mail came, and from the first to the last
_MOST_A_SENDER = 5  # lessons in a pass


def learn_from_trash(ctx: Pass, statuses: Mapping[str, FolderStatus]) -> None:
    for folder in statuses.keys() & set(ctx.layout.trash):
        status, read = statuses[folder], ctx.state.trash_read or {}
        validity, first = read.get(folder, (0, 1))
        first = first if validity == status.validity else 1
        if not (status.messages and first < status.next_uid and ctx.account.learn_limit):
            continue
        if ctx.imap.backoff.is_deferred(folder) or not ctx.filter.outlook().ready:
            continue
        with ctx.skip_if_refused(folder):
            if ctx.imap.open(folder).validity == status.validity:
                _learn(ctx, folder, status, first)
                ctx.state.trash_read = read | {folder: [status.validity, status.next_uid]}


def _learn(ctx: Pass, folder: str, status: FolderStatus, first: int) -> None:
    """From the senders who have a message with the UID `first` or a later one."""
    imap = ctx.imap
    uids = [uid for uid in imap.uids_from(max(status.next_uid - _NEWEST, 1)) if uid < status.next_uid]
    if not imap.among([uid for uid in uids if uid >= first], "SEEN"):
        return
    by_sender: dict[bytes, list[MessageInfo]] = defaultdict(list)
    firms = set()
    for info, header in imap.headers(uids, ["FROM", "AUTHENTICATION-RESULTS"]):
        if (origin := Origin.of(header)) and origin.checks.passed:
            by_sender[origin.author.address_hash].append(info)
            firms |= {origin.author.address_hash} if origin.author.has_own_name else set()
    histories = sender_histories(engine_of(ctx.filter))
    days = {
        sender: _days_read(infos, histories[sender]) for sender, infos in by_sender.items() if infos[-1].uid >= first
    }
    welcome = [sender for sender in days if _are_spread(days[sender], *_NOW_AND_AGAIN)]
    chosen = [
        uid for sender in welcome for uid in [info.uid for info in by_sender[sender] if info.read][-_MOST_A_SENDER:]
    ]
    mail, doubted, refused = [], set(), set()
    for message in ctx.downloaded(_never_junk(ctx, folder, chosen)):
        if message.sample:
            result, sender = ctx.classify(message), address_in(message.sample.digest.sender)
            mail.append((Arrival.of(ctx, message), sender, top_of(message.raw).raw))
            if result.verdict == "spam" or is_impostor(ctx, message):
                refused.add(sender)
            elif result.score > 0:
                doubted.add(sender)
    flood = Floods(ctx).among([arrival for arrival, *_ in mail])
    mail = [one for one in mail if one[1] not in refused and one[0].placement.mark not in flood]
    # A model that has met no shop leans against them all. Their mail is then no lesson, but says who is known.
    steady = {sender for sender in doubted & firms if _are_spread(days.get(sender, set()), *_STEADILY)}
    ctx.filter.senders.kept(
        [header for _, sender, header in mail if sender in steady], origin=ctx.account.origin(folder)
    )
    digests = [arrival.digest for arrival, sender, _ in mail if sender not in doubted]
    if new := [digest for digest in digests if ctx.filter.label_of(digest) is None]:
        ctx.filter.learn_many((digest, "ham", ctx.account.origin(folder)) for digest in new)
        ctx.reporter.learned({folder: Learned(ham=len(new))}, first=False)


def _never_junk(ctx: Pass, folder: str, uids: Sequence[int]) -> list[Placement]:
    """Those of the open folder's messages that have not been junked, marked as junk or learned."""
    unmarked = [uid for uid, flags in ctx.imap.flags(uids).items() if label_in(flags) != "spam"]
    diff = FolderDiff(folder, "ignored", "first")
    placements = (
        ctx.state.placement_at(folder, info.uid) or first_seen(diff, info, ctx.now)
        for info in ctx.imap.describe(unmarked)
        if not ctx.state.moves(mark=info.fingerprint)
    )
    return [placement for placement in placements if (placement.side, placement.stage) == ("kept", "idle")]


def _days_read(deleted: Sequence[MessageInfo], history: SenderHistory) -> set[int]:
    """On which a sender's good mail came. None, if any was junked or most goes unread."""
    read = [info for info in deleted if info.read]
    is_welcome = not history.spam and 2 * len(read) > len(deleted)
    return history.ham_days | {info.arrived // DAY for info in read} if is_welcome else set()


def _are_spread(days: Collection[int], least: int, span: int) -> bool:
    return len(days) >= least and max(days) - min(days) >= span
