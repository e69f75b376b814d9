"""What a choice does to one message: a lesson, perhaps trust, perhaps a move. All of it happens, or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from hamwise.errors import HamwiseError, InputError
from hamwise.filter import Digest, Filter
from hamwise.journal import Entry, GoneError, Place
from hamwise.results import Label
from hamwise.review.remote import Remote
from hamwise.senders import Senders

Choice: TypeAlias = Literal["spam", "ham", "trust", "file"]


class UnmovedError(HamwiseError):
    """A message could not be moved, but could be taught where it is."""


class ChoiceStep(NamedTuple):
    apply: Callable[[], object]
    revert: Callable[[], object]
    batches: list[int] | None = None  # those that it has taught, if it is a lesson


class HalfDoneError(HamwiseError):
    """A step failed, and the store then refused to take back the ones that are `standing`."""

    def __init__(self, cause: str, standing: Sequence[ChoiceStep]) -> None:
        super().__init__(cause)
        self.standing = standing


def all_or_none(steps: Sequence[ChoiceStep]) -> None:
    """Steps on this machine come first, so that those which may have to be taken back are the ones that can be."""
    done: list[ChoiceStep] = []
    try:
        for step in steps:
            step.apply()
            done.append(step)
    except Exception as error:
        with suppress(HamwiseError):
            while done:
                done[-1].revert()
                done.pop()
        if done:
            raise HalfDoneError(str(error), done) from error
        raise


def undo(spam_filter: Filter, made: list[Sequence[ChoiceStep]]) -> None:
    """Take back the steps of each message, and drop them from `made`. What is left there after a failure stands."""

    def forget() -> None:  # all at once, since forgetting trains the model afresh
        spam_filter.undo_batch(*(batch for steps in made for step in steps for batch in step.batches or ()))

    def teach_again() -> None:
        for step in (step for steps in made for step in steps if step.batches is not None):
            step.apply()

    def take_back_the_rest() -> None:
        while made:
            all_or_none([ChoiceStep(step.revert, step.apply) for step in made[-1] if step.batches is None])
            made.pop()

    all_or_none([ChoiceStep(forget, teach_again), ChoiceStep(take_back_the_rest, lambda: None)])


def located(entry: Entry, remote: Remote) -> Entry:
    """Before anything is changed, this finds a message that has gone, and the folder that undo must return it to."""
    with _reaching():
        return replace(entry, place=remote.locate(entry.place))


def steps_of(
    choice: Choice, entry: Entry, digest: Digest, spam_filter: Filter, remote: Remote | None, origin: str, folder: str
) -> list[ChoiceStep]:
    """Without a `remote`, the message stays where it is."""
    label: Label = "spam" if choice == "spam" else "ham"
    steps = [_lesson(spam_filter, digest, label, origin, folder)]
    if choice == "trust":
        steps.insert(0, _trust(spam_filter, entry.address))
    if remote:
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


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except HamwiseError as error:
        raise UnmovedError(str(error)) from error


def _lesson(spam_filter: Filter, digest: Digest, label: Label, origin: str, folder: str) -> ChoiceStep:
    batches: list[int] = []  # 0, which is no batch, if the lesson was known already

    def apply() -> None:
        lesson = (digest, label, origin, folder or None)
        batches.append(spam_filter.learn_many([lesson], correct=True).batch)

    return ChoiceStep(apply, lambda: spam_filter.undo_batch(*batches), batches)


def _trust(spam_filter: Filter, address: str) -> ChoiceStep:
    if not address:
        raise InputError("it has no single sender to trust; choose Not spam instead")
    if spam_filter.senders.is_own(address):
        raise InputError(f"{address} is your own address, which spammers forge; choose Not spam instead")
    restore = relisting(spam_filter.senders)
    return ChoiceStep(lambda: spam_filter.senders.trust([address]), lambda: restore([address]))


def _move(spam_filter: Filter, remote: Remote, start: Place, label: Label, folder: str) -> ChoiceStep:
    places = [start]

    def arrive(place: Place) -> None:
        places.append(place)
        spam_filter.journal.moved([place])

    def apply() -> None:
        with _reaching():
            arrive(remote.move(places[-1], folder) if folder else remote.move_for_label(places[-1], label))

    def revert() -> None:
        if places[-1].folder != start.folder:
            with suppress(GoneError):  # the lesson can be taken back all the same
                arrive(remote.move(places[-1], start.folder))

    return ChoiceStep(apply, revert)
