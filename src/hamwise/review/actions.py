"""What each form does."""

from functools import partial
from typing import cast, get_args

from starlette.exceptions import HTTPException

from hamwise.errors import InputError
from hamwise.results import Label
from hamwise.review.choices import Choice, relisting
from hamwise.review.session import Desk, Notice
from hamwise.review.teach import CLEAR_CASES
from hamwise.review.views import Asked
from hamwise.util.text import counted


def choose(desk: Desk, asked: Asked, origin: str = "review") -> Notice:
    if asked.text("choice") not in get_args(Choice):
        raise HTTPException(404)
    choice = cast(Choice, asked.text("choice"))
    if not (numbers := asked.numbers("number") or asked.numbers("entry")):
        raise InputError("no message is ticked")
    folder = asked.text("folder") if choice == "file" else ""
    if choice == "file" and folder not in desk.folders():
        raise InputError("that folder is not one that hamwise files into")
    return desk.choose(choice, numbers, origin, folder, move=not asked.text("leave"))


def answer(desk: Desk, asked: Asked) -> Notice:
    number = asked.number("number")
    if asked.text("choice") == "skip":
        desk.teaching.skipped.add(number)
        return Notice("Skipped.", undo=partial(desk.teaching.skipped.discard, number))
    if entry := desk.mail.entry(number):
        desk.teaching.asked.add(entry.key)
    return choose(desk, asked, "teach")


def learn_clear_cases(desk: Desk, asked: Asked) -> Notice:
    pool = desk.pile.digests if desk.pile else {}
    labels: dict[int, Label] = dict.fromkeys(asked.numbers("offered"), "ham")  # a tick makes it spam
    labels |= dict.fromkeys(asked.numbers("spam"), "spam")
    lessons = [(pool[number], label) for number, label in labels.items() if number in pool]
    if not (batch := desk.filter.learn_many(lessons, origin=CLEAR_CASES).batch):
        return Notice("There was nothing new to learn.")
    return Notice(f"Learned {counted(len(lessons), 'clear case')}.", undo=partial(desk.filter.undo_batch, batch))


def undo(desk: Desk, asked: Asked) -> Notice:
    if not 0 < (number := asked.number("number")) <= len(desk.notices):
        raise InputError("that was done before this page last started; Lessons can still undo it")
    return desk.undo(desk.notices[number - 1])


def change_senders(desk: Desk, asked: Asked) -> Notice:
    senders = desk.filter.senders
    changes = {
        "trust": (senders.trust, "You now trust {}."),
        "block": (senders.block, "You have blocked {}."),
        "remove": (senders.remove, "Removed {}."),
    }
    if asked.text("change") not in changes:
        raise HTTPException(404)
    if not (typed := asked.text("sender").replace(",", " ").split()):
        raise InputError("write an address like ann@example.org, or a domain like @example.org")
    change, said = changes[asked.text("change")]
    restore = relisting(senders)
    if not (entries := change(typed)):
        return Notice("That is on neither list.")
    what = counted(len(entries), "sender") if entries[1:] else entries[0]
    return Notice(said.format(what), undo=partial(restore, entries))


def undo_batch(desk: Desk, asked: Asked) -> Notice:
    batch = next((batch for batch in desk.filter.batches() if str(batch.id) == asked.text("batch")), None)
    if batch is None:
        return Notice("That has been undone already.")
    return Notice(f"Forgot {counted(desk.filter.undo_batch(batch.id), 'lesson')}. No mail was moved.")
