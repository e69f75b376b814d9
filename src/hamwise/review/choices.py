"""What a choice does to messages: a lesson, perhaps trust, perhaps a move. And how that is taken back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from more_itertools import map_reduce

from hamwise.errors import HamwiseError
from hamwise.filter import Filter
from hamwise.journal import Entry
from hamwise.review.remote import Outcome, Remote, Request, in_plain_words

Choice: TypeAlias = Literal["spam", "ham", "trust", "file"]


@dataclass
class Made:
    """One message's part in a choice."""

    entry: Entry
    outcome: Outcome
    distrust: Callable[[], None] | None = None


def make(spam_filter: Filter, accounts: Remote | None, requests: Sequence[Request], *, move: bool) -> list[Outcome]:
    """In the order of the requests. After a failure of the store or an account, its other mail is left alone too."""
    outcomes: dict[int, Outcome] = {}
    for on_account, some in map_reduce(requests, lambda request: request.place.hint and request.place.account).items():
        try:
            if accounts and on_account and move:
                outcomes |= {id(outcome.request): outcome for outcome in accounts.choose(some)}
                continue
            for request in some:
                outcomes[id(request)] = (
                    accounts.teach(request) if accounts and on_account else _teach(spam_filter, request)
                )
        except HamwiseError as error:
            outcomes = {id(request): Outcome(request, error) for request in some} | outcomes
    return [outcomes[id(request)] for request in requests]


def undo(spam_filter: Filter, accounts: Remote | None, made: list[Made]) -> str:
    """Take back each message's part, and drop it from `made`: what is left there after a failure stands.

    Gives what there is to add to "Undone".
    """
    remark, failure = "", None
    for on_account, some in map_reduce(made, lambda one: one.outcome.source and one.entry.place.account).items():
        if accounts and on_account:
            outcomes = accounts.undo([one.outcome for one in some])
        else:
            spam_filter.undo_batch(*(one.outcome.batch for one in some))
            outcomes = [Outcome(one.outcome.request) for one in some]
        for one, outcome in reversed(list(zip(some, outcomes, strict=True))):
            if outcome.error and not outcome.recorded:
                failure = outcome.error
                continue
            if one.distrust:
                one.distrust()
            made.remove(one)
            if outcome.error:
                remark = f"It is recorded, and the next pass will finish it: {in_plain_words(outcome.error)}."
            elif outcome.overtaken:
                remark = remark or "Mail that you have moved since stays where it is."
    if failure:
        raise failure
    return remark


def _teach(spam_filter: Filter, request: Request) -> Outcome:
    lesson = request.digest, request.label, request.origin, request.folder
    return Outcome(request, batch=spam_filter.learn_many([lesson], correct=True).batch)
