"""What each page shows. None of these changes anything."""

import re
import time
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias, TypeVar

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException

from hamwise.engine.undoing import TRUSTING
from hamwise.errors import HamwiseError, StoreError
from hamwise.journal import DOUBTFUL, KINDS, AccountHealth, Entry, Page
from hamwise.reports.alerts import alerts, expectation
from hamwise.reports.explanation import MessageEvidence
from hamwise.reports.rendering import folder_name
from hamwise.reports.summary import trouble_with
from hamwise.review.remote import JUNK_SEARCHED, in_plain_words, without_asides, without_flags
from hamwise.review.session import ReviewSession
from hamwise.review.teach import ANSWER, CLEAR_CASES, GOAL
from hamwise.senders.narrow import described

Item = TypeVar("Item")
View: TypeAlias = tuple[str, dict[str, object]]  # a template and its values

_PAGE = 50
_GLANCE = 15  # of each kind on the first page, so that a flood of junk does not bury the unsure
_ORIGINS_SHOWN = 5
_OWN_ORIGINS = {
    "review": "A choice on this page",
    TRUSTING: "Always trust on this page",
    ANSWER: "An answer in Teach",
    CLEAR_CASES: "Clear cases in Teach",
}


class Params(NamedTuple):
    """The values in a request's path, and in its query or form."""

    values: QueryParams

    def text(self, name: str) -> str:
        return self.values.get(name, "")

    def page(self, name: str) -> str:
        """One of our own to go back to, never another site's."""
        return self.text(name) if re.fullmatch(r"\./(\w[\w/]*)?(\?[!-~]*)?", self.text(name)) else "./"

    def numbers(self, name: str) -> list[int]:
        texts = self.values.getlist(name)
        return list(
            dict.fromkeys(int(text) for text in texts if text.isascii() and text.isdecimal() and len(text) < 19)
        )

    def number(self, name: str) -> int:
        return next(iter(self.numbers(name)), 0)

    def paged(self, items: list[Item], size: int) -> tuple[list[Item], tuple[int | None, int | None]]:
        """The items on the page that is asked for, and where the pages before and after it begin, if there are any."""
        start = self.number("from")
        end = start + size
        return items[start:end], (max(start - size, 0) if start else None, end if end < len(items) else None)


def listing(session: ReviewSession, params: Params) -> View:
    show, search = params.text("show"), params.text("q").strip()[:200]
    after, before = params.number("after"), params.number("before")
    kind = next((kind for kind in KINDS if kind == show and not search), None)
    lists: dict[str, Page]
    if kind and kind in DOUBTFUL:
        lists = {kind: session.mail.waiting(kind, _PAGE, after=after, before=before)}
    elif kind or search or show == "all":
        show = kind or "all"
        lists = {show: session.mail.latest(_PAGE, kind=kind, search=search, after=after, before=before)}
    else:
        show, lists = "", {kind: session.mail.waiting(kind, _GLANCE) for kind in DOUBTFUL}
        lists["filed"] = session.mail.latest(_GLANCE // 3, kind="filed")
    held, waiting, accounts = session.mail.counts(), session.mail.counts(waiting=True), _accounts(session)
    unsearched: list[str] = []
    if search and session.junk and not (after or before):
        with session.lock:
            found, unsearched = session.junk.search(search, _PAGE)
        lists = {"in_junk": Page(found, earlier=False, later=False), **lists}
    return "list.html", {
        "show": show,
        "search": search,
        "searched": {
            "days": session.journal.days,
            "junk": JUNK_SEARCHED if accounts and not unsearched else 0,
            "shown": _PAGE,
        },
        "unsearched": unsearched,
        "lists": {name: page for name, page in lists.items() if page.entries},
        "counts": held | {kind: waiting[kind] for kind in DOUBTFUL},
        "doubtful": sum(waiting[kind] for kind in DOUBTFUL),
        "total": sum(held.values()),
        "troubles": _troubles(accounts) + session.journal.alerts(time.time() - 7 * 86400),
        "watched": any(account.last_pass for account in accounts),
        "outlook": session.filter.outlook(),
        "folders": session.folders() if held["filed"] else [],
    }


def message(session: ReviewSession, params: Params) -> View:
    if not (entry := session.entry(params.number("number"))):
        raise HTTPException(404)
    opened, folders = _opened(session, entry), session.folders() if entry.place.folder else []
    if opened["evidence"] and (sorting := opened["evidence"].sorting):
        likeliest = [name for name, _ in sorting.ranking if name in folders]
        folders = list(dict.fromkeys(likeliest + folders))
    return "message.html", {"folders": folders, "back": params.page("from"), **opened}


def teach(session: ReviewSession, params: Params) -> View:
    teaching = session.teaching
    with session.lock:
        questions, labels, results = standing = teaching.standing()
        answered = teaching.answered()
        resting = answered > 0 and not answered % GOAL and params.number("beyond") != answered
        clear_spam, clear_ham = teaching.clear_cases(standing)
        resting = resting or bool(params.text("clear") and (clear_spam or clear_ham))
        entry = None if resting else session.mail.entry(questions.next(labels, results, teaching.skipped) or 0)
    return "teach.html", {
        "answered": answered,
        "goal": max(min(GOAL * (answered // GOAL + (not resting)), answered + len(results) - len(labels)), 1),
        "resting": resting,
        "has_clear_cases": bool(clear_spam or clear_ham),
        "clear_spam": [] if entry else [session.mail.entry(number) for number in clear_spam],
        "clear_ham": clear_ham,
        "verdicts": Counter(labels.get(number, result.verdict) for number, result in results.items()),
        "totals": session.filter.totals(),
        "outlook": session.filter.outlook(),
        **(_opened(session, entry) if entry else {"entry": None}),
    }


def senders(session: ReviewSession, _: Params) -> View:
    known = session.filter.senders
    own = "Not trusted: it is your own address, which spammers forge."
    return "senders.html", {  # each entry with any remark
        "trusted": {entry: own if known.is_own(entry) else "" for entry in known.trusted()},
        "blocked": {entry: f"Only {described(entry)}." if ":" in entry else "" for entry in known.blocked()},
        "correspondents": known.correspondents(),
    }


def lessons(session: ReviewSession, params: Params) -> View:
    shown, neighbours = params.paged(session.filter.batches(), _PAGE)
    # A lesson holds no words, but the journal may still know its message.
    keys = session.filter.last_keys({batch.id for batch in shown if batch.spam + batch.ham == 1})
    entries = {}
    with suppress(StoreError):
        entries = {entry.key: entry for entry in session.mail.with_keys(set(keys.values()))}
    return "lessons.html", {
        "batches": [(batch, entries.get(keys.get(batch.id, b"")), *_origin_in_words(batch.origin)) for batch in shown],
        "neighbours": neighbours,
        "totals": session.filter.totals(),
    }


def health(session: ReviewSession, _: Params) -> View:
    found, accounts = alerts(session.filter, time.time()), _accounts(session)
    return "health.html", {
        "troubles": _troubles(accounts),
        "alerts": found,
        "expected": expectation(session.filter, found),
        "weeks": session.journal.weeks(),
        "accounts": accounts,
        "now": time.time(),
        "outlook": session.filter.outlook(),
    }


def _accounts(session: ReviewSession) -> list[AccountHealth]:
    accounts = session.journal.accounts()
    return [one._replace(last_error=one.last_error and without_flags(one.last_error)) for one in accounts]


def _troubles(accounts: list[AccountHealth]) -> list[str]:
    plain = (one._replace(last_error=one.last_error and without_asides(one.last_error)) for one in accounts)
    return [said for account in plain if (said := trouble_with(account, time.time()))]


def _origin_in_words(origin: str) -> tuple[str, str]:
    """What was taught, and the account or folder that it was in."""
    if origin in _OWN_ORIGINS:
        return _OWN_ORIGINS[origin], ""
    origins = origin.split(", ")
    within = origins[0].rpartition("/")[0]
    while within and not all(path.startswith(f"{within}/") for path in origins):
        within = within.rpartition("/")[0]
    names = [folder_name(path.removeprefix(within and f"{within}/")) for path in origins]
    more = f" and {len(names) - _ORIGINS_SHOWN:,} more" if names[_ORIGINS_SHOWN:] else ""
    return ", ".join(names[:_ORIGINS_SHOWN]) + more, within.removeprefix("imap:")


def _opened(session: ReviewSession, entry: Entry) -> dict[str, Any]:
    """A message that cannot be fetched can still be shown by what the journal knows of it."""
    try:
        message = session.message(entry)
    except HamwiseError as error:
        entry = session.entry(entry.number) or entry  # it may just have been found gone
        return {"entry": entry, "evidence": None, "missing": in_plain_words(error)}
    return {"entry": entry, "evidence": MessageEvidence.of(session.filter, message)}
