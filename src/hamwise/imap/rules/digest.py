"""Putting the daily or weekly digest in the inbox, never more than once a period."""

from hamwise.imap.client.errors import LaterError, RefusedError
from hamwise.imap.context import Pass
from hamwise.reports.alerts import on_verdicts
from hamwise.reports.summary import PERIODS, has_news, is_due, summary_mail, summary_of
from hamwise.results import INBOX

_REMEMBERED = 100  # digests


def deliver_if_due(ctx: Pass, period: str) -> None:
    """Raises StoreError if the journal cannot be read, and RefusedError if the server will not take the digest."""
    journal, account, state = ctx.journal.whole, ctx.account, ctx.state
    before = state.last_digest
    if not is_due(before, period, ctx.now):
        return
    last = max(before or 0, journal.last_summary(account.name) or 0)
    if not is_due(last, period, ctx.now):
        return
    summary = summary_of(journal, last or ctx.now - PERIODS[period] * 86400, ctx.now, account.name)._replace(
        blocks=state.blocks or (),
        junk_folder=ctx.layout.paths[ctx.layout.junk],
        blocked_folder=account.blocked_folder,
    )
    summary.alerts.extend(map(str, on_verdicts(ctx.filter, ctx.now)))
    if not journal.expire():
        summary.alerts.append("The journal cannot be written, so mail may be missing here. 'hamwise digest' says why.")
    if not has_news(summary):
        state.last_digest = ctx.now
        return
    mail = summary_mail(journal, summary, account.login)
    # It is noted first, and in the state, without which no pass runs: a digest may be lost, but is never repeated.
    with state.transaction():
        state.last_digest = ctx.now
        state.digests = [*(state.digests or ()), ctx.filter.key_of(mail).hex()][-_REMEMBERED:]
    try:
        ctx.imap.add(INBOX, mail)
    except (RefusedError, LaterError):
        state.last_digest = before
        raise
    state.blocks = None
    journal.summarised(account.name, ctx.now)
    ctx.reporter.note(f"Put the {period} digest in the inbox.")
