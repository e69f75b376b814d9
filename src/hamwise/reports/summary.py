"""A summary of the journal, as text, as JSON and as a mail message."""

import re
from collections import Counter
from datetime import date, datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid
from typing import Any, NamedTuple

from hamwise.journal import AccountHealth, Entry, Journal, Kind, Summary
from hamwise.journal.records import SUMMARY_ADDRESS, SUMMARY_FIELD
from hamwise.reports.rendering import folder_name, render, sentence, when
from hamwise.senders.narrow import is_notice
from hamwise.util.text import counted, printable

PERIODS = {"daily": 1, "weekly": 7}  # days
SHOWN = 25  # messages of each kind
TITLES: dict[Kind, str] = {
    "perhaps_good": "Perhaps good",
    "junked": "Junked",
    "perhaps_spam": "Perhaps spam",
    "unsure": "Unsure",
    "rescued": "Rescued",
    "filed": "Filed",
    "blocked": "Blocked",
    "kept": "Kept",
}

_ADVICE: dict[Kind, str] = {
    "perhaps_good": "These are in {junk}, but look like your good mail. Move any that you want to the inbox.",
    "junked": "The likeliest mistakes come first. Move any that you want to the inbox, and hamwise learns.",
    "perhaps_spam": "These lie among your good mail, but look like spam. Move any spam among them to {junk}.",
    "unsure": "Move any spam among these to {junk}.",
    "rescued": "These were taken out of {junk} for you. Move any spam among them back.",
    "filed": "To refile one, move it to the right folder, and hamwise learns.",
    "blocked": "To lift a block, move one of these to the inbox.",
}
_FAKES = "Borrows a known name"
_FAKES_ADVICE = (
    "These look like mail from someone you know, but come from elsewhere. Follow none of their links. "
    "Move a fake to {junk}. If you are sure that one is real, say so by moving it from {junk} to the inbox. "
    "If it is not in {junk}, first put it there for a few minutes."
)
_MORNING = 7  # o'clock, so that the mail is near the top of the inbox when the day begins


class _Row(NamedTuple):
    number: int
    name: str
    address: str
    subject: str
    note: str


class _Part(NamedTuple):
    title: str
    advice: str
    total: int
    rows: list[_Row]


def summary_of(journal: Journal, since: float, until: float, account: str | None = None, most: int = SHOWN) -> Summary:
    """With at most `most` entries of each kind. Of blocked mail, what may be a receipt or a code comes first."""
    summary = journal.summary(since, until, account=account, most=most)
    count = summary.counts["blocked"]
    whole = journal.summary(since, until, account=account, most=count) if count > most else summary
    summary.entries["blocked"] = sorted(whole.entries["blocked"], key=lambda one: not is_notice(one.subject))[:most]
    return summary._replace(fakes=journal.fakes(since, until, account)[:most])


def has_news(summary: Summary) -> bool:
    """Blocked mail is none, as its senders are not to be heard of again, unless it may be a receipt or a code."""
    waiting = any(count for kind, count in summary.counts.items() if kind != "blocked")
    wanted = any(is_notice(entry.subject) for entry in summary.entries.get("blocked", ()))
    return bool(waiting or wanted or summary.fakes or summary.alerts or summary.blocks)


def summary_text(summary: Summary, *, has_commands: bool = True) -> str:
    """The users of a mail server cannot run hamwise's commands, so they are told of none."""
    return render("summary.txt", **_contents(summary, has_commands))


def summary_json(summary: Summary) -> dict[str, Any]:
    return {
        "since": summary.since,
        "until": summary.until,
        "figures": summary.figures.as_json(),
        "waiting": summary.counts,
        "alerts": summary.alerts,
        "entries": [entry.as_json() for entries in summary.entries.values() for entry in entries],
        "fakes": [entry.number for entry in summary.fakes],
        "accounts": [account.as_json() for account in summary.accounts],
    }


def summary_mail(journal: Journal, summary: Summary, to: str = "", *, has_commands: bool = True) -> bytes:
    """The journal is told of the message, so that its `is_summary` knows it again."""
    contents = _contents(summary, has_commands)
    message = EmailMessage(SMTP)
    message["From"] = f"hamwise <{SUMMARY_ADDRESS}>"
    if is_address(to):  # a login need not be an address
        message["To"] = to
    message["Subject"] = f"hamwise digest: {contents['headline']}"
    message["Date"] = format_datetime(datetime.fromtimestamp(summary.until).astimezone())
    message["Message-ID"] = make_msgid(domain="hamwise.invalid")
    message["Auto-Submitted"] = "auto-generated"
    message[SUMMARY_FIELD] = "yes"
    message.set_content(render("summary.txt", **contents), cte="quoted-printable")
    message.add_alternative(render("summary.html", **contents), subtype="html", cte="quoted-printable")
    journal.issued(raw := message.as_bytes())
    return raw


def is_address(text: str) -> bool:
    return bool(re.fullmatch(r"[\w.+=%'-]+@[\w-]+(\.[\w-]+)*", text, re.ASCII))


def is_due(last: float | None, period: str, now: float) -> bool:
    """Whether a morning, or a Monday morning, has come since the last summary."""
    return not last or _round(now, PERIODS[period]) > _round(last, PERIODS[period])


def trouble_with(account: AccountHealth, now: float) -> str:
    """What the owner should hear about an account, if anything."""
    if account.failing and account.last_error and account.last_error_time:
        return (
            f"{account.name} failed on {when(account.last_error_time, exact=True)}: {account.last_error.rstrip('.')}."
        )
    if account.last_pass and account.is_stopped(now):
        return f"{account.name} has not been checked since {when(account.last_pass, exact=True)}. Is hamwise running?"
    return ""


def _round(moment: float, days: int) -> int:
    """Counts the mornings, or the Monday mornings."""
    day: date = datetime.fromtimestamp(moment) - timedelta(hours=_MORNING)
    return (day.toordinal() - 1) // days


def _contents(summary: Summary, has_commands: bool) -> dict[str, Any]:
    figures, parts = summary.figures, _parts(summary)
    news = ", ".join(
        f"{part.total:,} {'with a borrowed name' if part.title == _FAKES else part.title.lower()}" for part in parts
    )
    totals = (
        f"Of {counted(figures.judged, 'message')}: {figures.caught:,} spam caught, {figures.missed:,} missed, "
        f"{figures.wrongly_junked:,} wrongly junked and {figures.unsure:,} unsure."
    )
    troubles = [said for account in summary.accounts if (said := trouble_with(account, summary.until))]
    warnings = [*map(printable, summary.alerts), *troubles]
    # An account's passes are recorded even when they find nothing. Other mail may have been junked unrecorded.
    headline = news or ("Nothing needs a look" if figures.judged or summary.accounts else "No verdict was recorded")
    if summary.blocks and not news:
        headline = "Your blocked senders"
    if summary.alerts:
        headline = counted(len(warnings), "warning") + (news and f", {news}")
    return {
        "summary": summary,
        "headline": headline,
        "has_commands": has_commands,
        "warnings": warnings,
        "parts": parts,
        "blocks": [_unlinked(said) for said in summary.blocks],
        "totals": totals if figures.judged else "No new mail was judged." if summary.accounts else "",
    }


def _parts(summary: Summary) -> list[_Part]:
    """Good mail in Junk comes first, and then the fakes, which are not listed again under their kinds."""
    fakes, junk = {entry.number for entry in summary.fakes}, summary.junk_folder
    counts = Counter(summary.counts) - Counter(entry.kind for entry in summary.fakes)
    parts = []
    for kind, entries in summary.entries.items():
        rows = [_row(entry) for entry in entries if entry.number not in fakes]
        parts.append(_Part(TITLES[kind], _ADVICE[kind].format(junk=junk), counts[kind], rows))
    rows = [_row(entry, placed=True) for entry in summary.fakes]
    parts.insert(1, _Part(_FAKES, _FAKES_ADVICE.format(junk=junk), len(fakes), rows))
    return [part for part in parts if part.total]


def _row(entry: Entry, *, placed: bool = False) -> _Row:
    name, address = (entry.name, entry.address) if entry.name else (entry.address or "(no sender)", "")
    note = f"In {folder_name(entry.place.folder)}" if entry.kind in ("filed", "blocked") else sentence(entry.why)
    if entry.kind == "blocked" and is_notice(entry.subject):
        note += ". It may be a receipt or a code"
    if placed and entry.place.folder:
        note = f"In {folder_name(entry.place.folder)}. {sentence(entry.why)}"
    return _Row(entry.number, *map(_unlinked, (name, address, entry.subject or "(no subject)", note)))


def _unlinked(text: str) -> str:
    """A phone makes a link of whatever looks like a site, and these are spammers' sites. An address may stay."""

    def disarm(word: re.Match[str]) -> str:
        if re.fullmatch(r"[\w.+=-]+@[\w.-]+,?", word[0]):
            return word[0]
        return re.sub(r"(?<=\w)\.(?=[^\W\d_]{2})", "[.]", word[0]).replace("://", "[:]//")

    return re.sub(r"\S+", disarm, printable(text))
