"""What a choice does to one message: a lesson, perhaps trust, perhaps a move. All of it happens, or none."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from hamwise.errors import HamwiseError, InputError
from hamwise.filter import Digest, Filter
from hamwise.journal import Entry, GoneError, Place, Remote
from hamwise.results import Label
from hamwise.senders import Senders

Choice: TypeAlias = Literal["spam", "ham", "trust", "file"]


class UnmovedError(HamwiseError):
    """A message could not be moved, but could be taught where it is."""


class Step(NamedTuple):
    apply: Callable[[], object]
    revert: Callable[[], object]


def all_or_none(steps: Sequence[Step]) -> None:
    """Steps on this machine come first, so that those which may have to be taken back are the ones that can be."""
    for done, step in enumerate(steps):
        try:
            step.apply()
        except HamwiseError:
            for earlier in reversed(steps[:done]):
                earlier.revert()
            raise


def undo(steps: Sequence[Step]) -> None:
    all_or_none([Step(step.revert, step.apply) for step in steps])


def steps_of(
    choice: Choice, entry: Entry, digest: Digest, spam_filter: Filter, remote: Remote | None, origin: str, folder: str
) -> list[Step]:
    """Without a `remote`, the message stays where it is."""
    label: Label = "spam" if choice == "spam" else "ham"
    steps = [_lesson(spam_filter, digest, label, origin, folder)]
    if choice == "trust":
        steps.insert(0, _trust(spam_filter, entry.address))
    if remote and entry.place.folder:
        steps.append(_move(spam_filter, remote, entry.place, label, folder))
    return steps


def relisting(senders: Senders) -> Callable[[list[str]], None]:
    """What will put entries back on the lists that they are on now, or on none."""
    trusted, blocked = set(senders.trusted()), set(senders.blocked())

    def restore(entries: list[str]) -> None:
        senders.trust(trusted.intersection(entries))
        senders.block(blocked.intersection(entries))
        senders.remove(set(entries) - trusted - blocked)

    return restore


def _lesson(spam_filter: Filter, digest: Digest, label: Label, origin: str, folder: str) -> Step:
    batches = []

    def apply() -> None:
        lesson = (digest, label, origin, folder or None)
        batches.append(spam_filter.learn_batch([lesson], correct=True).batch)

    def revert() -> None:
        if batches[-1]:  # there is none if the lesson was known already
            spam_filter.undo_batch(batches[-1])

    return Step(apply, revert)


def _trust(spam_filter: Filter, address: str) -> Step:
    if not address:
        raise InputError("it has no single sender to trust; choose Not spam instead")
    restore = relisting(spam_filter.senders)
    return Step(lambda: spam_filter.senders.trust([address]), lambda: restore([address]))


def _move(spam_filter: Filter, remote: Remote, start: Place, label: Label, folder: str) -> Step:
    places = [start]

    def arrive(place: Place) -> None:
        places.append(place)
        spam_filter.journal.moved([place])

    def apply() -> None:
        try:
            arrive(remote.move(places[-1], folder) if folder else remote.sort(places[-1], label))
        except HamwiseError as error:
            raise UnmovedError(str(error)) from error

    def revert() -> None:
        if places[-1].folder != start.folder:
            with suppress(GoneError):  # the lesson can be taken back all the same
                arrive(remote.move(places[-1], start.folder))

    return Step(apply, revert)
