"""Counting the account's bulk mail, and how much of it is read, from headers and flags alone."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from hamwise.errors import InputError, StoreError
from hamwise.imap.client.commands import since
from hamwise.imap.client.records import DAY, FolderStatus
from hamwise.imap.context import Pass
from hamwise.imap.sync.folders import FILING
from hamwise.journal import heading
from hamwise.journal.records import SUMMARY_ADDRESS
from hamwise.journal.subscriptions import LONGEST_LINK, Mailing
from hamwise.results import INBOX
from hamwise.senders import SENDER_FIELDS, Senders
from hamwise.senders.author import Origin
from hamwise.senders.narrow import is_offer
from hamwise.senders.unsubscribing import unsubscribe_link

_NEWEST = 2000  # messages of a folder, at one time


def count(ctx: Pass, statuses: Mapping[str, FolderStatus], *, thorough: bool) -> None:
    """Each message is looked at once in each folder. Junk goes last, as All Mail may show its mail too."""
    if not (ctx.journal.writing and ctx.journal.whole.path):
        return
    layout, counted, senders = ctx.layout, ctx.state.counted or {}, None
    for folder in [*layout.having("inbox", "unsure", "blocked", *FILING), *layout.trash, *layout.having("junk")]:
        if folder not in statuses or ctx.imap.backoff.is_deferred(folder):
            continue
        status = statuses[folder]
        validity, first = counted.get(folder, (0, 1))
        first = first if validity == status.validity else 1
        with ctx.skip_if_refused(folder):
            if status.messages and first < status.next_uid and ctx.imap.open(folder).validity == status.validity:
                senders = senders or ctx.filter.senders.snapshot()
                if mailings := list(_mailings(ctx, senders, folder, range(first, status.next_uid))):
                    ctx.journal.whole.subscriptions.note(ctx.account.name, mailings)
                ctx.state.counted = counted = counted | {folder: [status.validity, status.next_uid]}
    if thorough:
        with suppress(StoreError):  # each write to the journal has said what is wrong with it
            _note_reading(ctx)


def _mailings(ctx: Pass, senders: Senders, folder: str, new: range) -> Iterator[Mailing]:
    """Of the open folder's mail, what a block of its list or of its sender's bulk mail would stop."""
    recent = ctx.imap.search(["UID", f"{new.start}:*", *since(ctx.now - ctx.journal.whole.days * DAY)])
    uids, bulk = [uid for uid in recent if uid in new][-_NEWEST:], {}
    for info, header in ctx.imap.headers([uid for uid in uids if not _was_sorted(ctx, folder, uid)], SENDER_FIELDS):
        origin = Origin.of(header)
        if not origin or origin.author.address.decode() == SUMMARY_ADDRESS:
            continue
        if (origin.list_entry or is_offer(origin)) and not senders.is_fake(header):
            with suppress(InputError):  # it may be forged
                bulk[info.uid] = senders.entry_to_block(header), origin, header
    junked = None if folder in ctx.layout.trash else ctx.layout.roles[folder] == "junk"
    for info in ctx.imap.describe(bulk):
        entry, origin, header = bulk[info.uid]
        name, link = "" if origin.list_entry else origin.author.name, unsubscribe_link(origin)
        shown = name.encode(errors="replace").decode(), heading(header)[2], link if len(link) <= LONGEST_LINK else ""
        yield Mailing(info.fingerprint, info.arrived, entry, *shown, senders.knows(header), info.read, junked)


def _was_sorted(ctx: Pass, folder: str, uid: int) -> bool:
    """By hamwise, out of the inbox, where it was counted."""
    placement = ctx.state.placement_at(folder, uid)
    return bool(placement and ctx.state.moves("done", mark=placement.mark, source=INBOX, target=folder))


def _note_reading(ctx: Pass) -> None:
    subscriptions, folders = ctx.journal.whole.subscriptions, ctx.layout.having("inbox", "unsure", *FILING)
    marks = subscriptions.unread(ctx.account.name)
    unread = (
        [one for one in ctx.state.placements(placed=True) if one.mark in marks and one.folder in folders]
        if marks
        else []
    )
    if read := [found[uid].mark for found in ctx.opened(unread) for uid in ctx.imap.among(found, "SEEN")]:
        subscriptions.were_read(ctx.account.name, read)
