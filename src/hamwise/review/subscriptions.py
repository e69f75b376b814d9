"""The Subscriptions page: who sends bulk mail, how little of it is read, and two ways to end it."""

import time
from typing import NamedTuple

from hamwise.journal.subscriptions import Subscription
from hamwise.message.addresses import domains_of
from hamwise.review.session import Notice, ReviewSession
from hamwise.review.views import Params, View
from hamwise.senders.narrow import described, parse_block
from hamwise.senders.records import BULK, LIST
from hamwise.senders.unsubscribing import destination

_PAGE = 100


class _Row(NamedTuple):
    subscription: Subscription
    who: str  # an address, or a list
    is_list: bool
    destination: str  # of its link
    blocked_by: str  # an entry, which may be wider than its own


def page(session: ReviewSession, params: Params) -> View:
    journal = session.journal
    shown, neighbours = params.paged(journal.subscriptions.since(time.time() - journal.days * 86400), _PAGE)
    blocked = set(session.filter.senders.blocked())
    return "subscriptions.html", {
        "rows": [_row(subscription, blocked) for subscription in shown],
        "days": journal.days,
        "watched": any(account.last_pass for account in journal.accounts()),
        "neighbours": neighbours,
    }


def block(session: ReviewSession, params: Params) -> Notice:
    senders, entry = session.filter.senders, parse_block(params.text("sender")).decode()
    if entry in senders.blocked():
        return Notice("That is blocked already.")
    senders.block([entry])
    return Notice(f"Blocked {described(entry)}.", undo=lambda: senders.remove([entry], trusted=False))


def unblock(session: ReviewSession, params: Params) -> Notice:
    senders = session.filter.senders
    if not (entries := senders.remove([params.text("sender")], trusted=False)):
        return Notice("That is not blocked.")
    return Notice(f"No longer blocked: {described(entries[0])}.", undo=lambda: senders.block(entries))


def _row(subscription: Subscription, blocked: set[str]) -> _Row:
    entry, is_list = subscription.entry, subscription.entry.startswith(LIST)
    who = entry.removeprefix(LIST if is_list else BULK)
    wider = [] if is_list else [who, *(domain.decode() for domain in domains_of(who.encode()))]
    blocked_by = next((one for one in (entry, *wider) if one in blocked), "")
    return _Row(subscription, who, is_list, destination(subscription.link), blocked_by)
