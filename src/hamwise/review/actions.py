"""What each form does."""

from functools import partial
from typing import cast, get_args

from starlette.exceptions import HTTPException

from hamwise.errors import InputError
from hamwise.results import Label
from hamwise.review.choices import TRUSTING, Choice, relisting
from hamwise.review.session import Notice, ReviewSession
from hamwise.review.teach import CLEAR_CASES
from hamwise.review.views import Params
from hamwise.util.text import counted


def choose(session: ReviewSession, params: Params, origin: str = "review") -> Notice:
    if params.text("choice") not in get_args(Choice):
        raise HTTPException(404)
    choice = cast(Choice, params.text("choice"))
    if not (numbers := params.numbers("number") or params.numbers("entry")):
        raise InputError("no message is ticked")
    folder = params.text("folder") if choice == "file" else ""
    if choice == "file" and folder not in session.folders():
        raise InputError("that folder is not one that hamwise files into")
    return session.choose(choice, numbers, origin, folder, move=not params.text("leave"))


def answer(session: ReviewSession, params: Params) -> Notice:
    number = params.number("number")
    if params.text("choice") == "skip":
        session.teaching.skipped.add(number)
        return Notice("Skipped.", undo=partial(session.teaching.skipped.discard, number))
    if entry := session.mail.entry(number):
        session.teaching.asked.add(entry.key)
    return choose(session, params, "teach")


def learn_clear_cases(session: ReviewSession, params: Params) -> Notice:
    pool = session.unsorted.digests if session.unsorted else {}
    labels: dict[int, Label] = dict.fromkeys(params.numbers("offered"), "ham")  # a tick makes it spam
    labels |= dict.fromkeys(params.numbers("spam"), "spam")
    lessons = [(pool[number], label) for number, label in labels.items() if number in pool]
    answered = session.filter.labels([digest.key for digest, _ in lessons])  # since the offer was made
    lessons = [(digest, label) for digest, label in lessons if digest.key not in answered]
    if not (batch := session.filter.learn_many(lessons, origin=CLEAR_CASES).batch):
        return Notice("There was nothing new to learn.")
    return Notice(f"Learned {counted(len(lessons), 'clear case')}.", undo=partial(session.filter.undo_batch, batch))


def undo(session: ReviewSession, params: Params) -> Notice:
    if not (notice := session.notices.get(params.number("number"))):
        raise HTTPException(404)
    return session.undo(notice)


def change_senders(session: ReviewSession, params: Params) -> Notice:
    senders = session.filter.senders
    changes = {
        "trust": (senders.trust, "You now trust {}."),
        "block": (senders.block, "You have blocked {}."),
        "remove": (senders.remove, "Removed {}."),
    }
    if params.text("change") not in changes:
        raise HTTPException(404)
    if not (typed := params.text("sender").replace(",", " ").split()):
        raise InputError("write an address like ann@example.org, or a domain like @example.org")
    change, said = changes[params.text("change")]
    restore = relisting(senders)
    if not (entries := change(typed)):
        return Notice("That is on neither list.")
    what = counted(len(entries), "sender") if entries[1:] else entries[0]
    return Notice(said.format(what), undo=partial(restore, entries))


def undo_batch(session: ReviewSession, params: Params) -> Notice:
    batch = next((batch for batch in session.filter.batches() if str(batch.id) == params.text("batch")), None)
    if batch is None:
        return Notice("That has been undone already.")
    ended = ""
    if batch.origin == TRUSTING:  # the trust goes first, so that a failure leaves the batch to be undone again
        entries = session.mail.with_keys(set(session.filter.last_keys({batch.id}).values()))
        if trusted := {entry.address for entry in entries}.intersection(session.filter.senders.trusted()):
            ended = f" You no longer trust {', '.join(session.filter.senders.remove(trusted))}."
    return Notice(f"Forgot {counted(session.filter.undo_batch(batch.id), 'lesson')}.{ended} No mail was moved.")
