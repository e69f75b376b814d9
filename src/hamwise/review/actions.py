"""What each form does."""

import re
from collections.abc import Callable
from functools import partial
from typing import cast, get_args

from starlette.exceptions import HTTPException

from hamwise.engine import undoing
from hamwise.errors import InputError
from hamwise.filter import engine_of
from hamwise.results import Label, Rule
from hamwise.review import listed
from hamwise.review.choices import Choice
from hamwise.review.session import Notice, Offer, ReviewSession, name_of
from hamwise.review.teach import ANSWER, CLEAR_CASES
from hamwise.review.views import Params
from hamwise.senders import Senders
from hamwise.util.text import counted

_TYPED_SENDER = re.compile(r'(?:"[^"]{0,200}"|[^<>@"]{0,200}) *<[^<>]*>|[^\s,;]+')  # Name <address>, or a word
_STILL: dict[Rule | None, tuple[str, str, str]] = {  # for an address that is off the lists: a remark, and any offer
    "trusted": ("Their mail is still trusted, as part of {}.", "Stop trusting {}", "distrust"),
    "blocked": ("Their mail is still blocked, as part of {}.", "Unblock {}", "remove"),
    "correspondent": ("They are still trusted, because you have written to them.", "Stop trusting", "distrust"),
    "known": ("Mail that really is theirs will not be junked until you mark some as spam.", "", ""),
}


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
    if not (entry := session.mail.entry(number)):
        raise InputError("it is no longer in the journal")
    if params.text("choice") == "skip":
        session.teaching.skipped.add(number)
        return Notice(f"Skipped {name_of(entry)}.", undo=partial(session.teaching.skipped.discard, number))
    session.teaching.asked.add(entry.key)
    return choose(session, params, ANSWER)


def learn_clear_cases(session: ReviewSession, params: Params) -> Notice:
    pool = session.unsorted.digests if session.unsorted else {}
    labels: dict[int, Label] = dict.fromkeys(params.numbers("offered"), "ham")  # a tick makes it spam
    labels |= dict.fromkeys(params.numbers("spam"), "spam")
    lessons = [(pool[number], label) for number, label in labels.items() if number in pool]
    answered = session.filter.labels([digest.key for digest, _ in lessons])  # since the offer was made
    lessons = [(digest, label) for digest, label in lessons if digest.key not in answered]
    if not (batch := session.filter.learn_many(lessons, origin=CLEAR_CASES).batch):
        return Notice("There was nothing new to learn.")
    said = f"Learned {counted(len(lessons), 'clear case')}."
    return Notice(said, undo=partial(session.filter.undo_batch, batch), batches={batch})


def undo(session: ReviewSession, params: Params) -> Notice:
    if not (notice := session.notices.get(params.number("number"))):
        raise HTTPException(404)
    return session.undo(notice)


def change_senders(session: ReviewSession, params: Params) -> Notice:
    senders, name = session.filter.senders, params.text("change")
    changes: dict[str, tuple[Callable[[list[str]], list[str]], str]] = {
        "trust": (senders.trust, "You now trust {}."),
        "block": (senders.block, "You have blocked {}."),
        "remove": (senders.remove, "Took {} off the list."),
        "distrust": (partial(senders.remove, blocked=False), "You no longer trust {}."),
    }
    if name not in changes:
        raise HTTPException(404)
    if not (typed := _TYPED_SENDER.findall(params.text("sender"))):
        raise InputError("write an address like ann@example.org, or a domain like @example.org")
    for entry in typed if name == "trust" else ():
        listed.check_trustable(senders, entry)
    change, said = changes[name]
    entries, restore = listed.relist(senders, partial(change, typed))
    written_to = senders.forget(_written_to(senders, typed)) if name == "distrust" else []
    if not (changed := list(dict.fromkeys(entries + written_to))):
        return Notice("That is on neither list.")

    def undo() -> None:
        restore(entries)
        senders.wrote_to(written_to)

    notice = Notice(said.format(counted(len(changed), "sender") if changed[1:] else changed[0]), undo=undo)
    if name in ("remove", "distrust"):
        _add_what_still_holds(notice, senders, changed[0])
    return notice


def undo_batch(session: ReviewSession, params: Params) -> Notice:
    batch = next((batch.id for batch in session.filter.batches() if str(batch.id) == params.text("batch")), None)
    if batch is None:
        return Notice("That has been undone already.")
    lessons, people, entries = undoing.undo_batches(engine_of(session.filter), [batch])
    for notice in session.notices.values():
        if notice.batches == {batch}:
            notice.undo = None
        notice.batches.discard(batch)
    who = [*entries, *[f"{counted(people, 'person', 'people')} to whom you have written"] * bool(people)]
    ended = f" You no longer trust {', '.join(who)}." if who else ""
    return Notice(f"Forgot {counted(lessons, 'lesson')}.{ended} No mail was moved.")


def _written_to(senders: Senders, entries: list[str]) -> list[str]:
    return [entry for entry in entries if (match := listed.rule_for(senders, entry)) and match.rule == "correspondent"]


def _add_what_still_holds(notice: Notice, senders: Senders, removed: str) -> None:
    if not (match := listed.rule_for(senders, removed)) or match.rule not in _STILL:
        return
    said, button, change = _STILL[match.rule]
    notice.text += f" {said.format(match.entry)}"
    if change:
        notice.offers.append(Offer(button.format(match.entry), f"./senders/{change}", [("sender", match.entry)]))
