"""The Blocked folder: moving a message in blocks its sender, and moving one out to the good mail lifts the block."""

from hamwise.errors import InputError
from hamwise.imap.context import Pass
from hamwise.imap.sync.folders import FILING
from hamwise.journal.records import SUMMARY_ADDRESS
from hamwise.senders import SENDER_FIELDS, Senders
from hamwise.senders.author import Origin
from hamwise.senders.narrow import described
from hamwise.senders.records import BULK, LIST

_MOST_TOLD = 50  # in one digest


def obey(ctx: Pass) -> None:
    """Any part can be repeated. The order of two drags is unknown, so lifting goes last, which loses no mail."""
    senders = ctx.filter.senders
    for placements in ctx.opened(ctx.state.placements("blocking", placed=True)):
        headers = {info.uid: header for info, header in ctx.imap.headers(placements, SENDER_FIELDS)}
        standing = set(senders.blocked())
        _tell(ctx, [_block(senders, header, standing) for header in headers.values()])
        done = list(map(placements.pop, headers))
        ctx.journal.moved([ctx.place(placement, placement.folder) for placement in done], "blocked")
        ctx.state.apply("taught", done)
        ctx.still_there(placements)
    for placement, raw, sample in ctx.downloaded(ctx.state.placements("unblocking", placed=True)):
        _tell(ctx, [f"No longer blocked: {described(entry)}." for entry in senders.unblock(raw)])
        ctx.journal.moved([ctx.place(placement, placement.folder)], "kept")
        if sample and ctx.filter.label_of(sample) == "spam":  # it has come from Junk, by way of Blocked
            placement.apply("corrected")
        elif ctx.layout.roles[placement.folder] in FILING:
            placement.apply("lifted").apply("filed", ctx.now)
        else:
            placement.apply("lifted")
        ctx.state.save([placement])


def _block(senders: Senders, header: bytes, standing: set[str]) -> str:
    """Gives what there is to say of it."""
    origin = Origin.of(header)
    if origin and origin.author.address.decode() == SUMMARY_ADDRESS:
        return 'The digest cannot be blocked. To stop it, put digest = "" in the settings.'
    try:
        entry = senders.block_sender(header)
    except InputError as error:
        return f"Nobody was blocked, because {error}. If it is spam, move it to Junk."
    if entry in standing:
        return ""
    if entry.startswith(BULK):
        limit = "Mail from there that looks like a receipt or a code still reaches you."
    elif entry.startswith(LIST):
        limit = "Its members can still write to you directly."
    elif origin and (origin.author.is_role or origin.author.has_own_name):
        limit = "Its offers cannot be told from its receipts and codes, so any from that address are blocked too."
    else:
        limit = ""
    return f"Blocked {described(entry)}. {limit}".rstrip()


def _tell(ctx: Pass, sentences: list[str]) -> None:
    """In the log, and in the next digest, which is where someone with only a phone can read it."""
    if new := list(dict.fromkeys(filter(None, sentences))):
        for sentence in new:
            ctx.reporter.note(sentence)
        if ctx.account.digest:
            earlier = [sentence for sentence in ctx.state.blocks or () if sentence not in new]
            ctx.state.blocks = [*earlier, *new][-_MOST_TOLD:]
