"""Guesses: mail that is taken for ham only because it lies among the good mail, and so is judged first."""

import heapq
import math
from collections.abc import Iterable, Iterator

from hamwise.engine.sample import MessageLike
from hamwise.engine.waiting import Waiting, digested
from hamwise.filter import Digest, Filter, engine_of
from hamwise.results import Label, Result

_Lesson = tuple[MessageLike, Label, str, str | None]

_ENOUGH_TO_JUDGE = 10  # lessons of each class; a model with fewer takes much spam for ham, and would never get more
_LEAST_TAKEN_BACK = 50
_MOST_TAKEN_BACK = 1 / 4  # of the model's ham, as the rest has to judge them
_TELLING = 3  # spam among the ham


def can_judge(model: Filter) -> bool:
    return min((totals := model.totals()).spam, totals.ham) >= _ENOUGH_TO_JUDGE


def spam_among_ham(model: Filter, lessons: Iterable[Digest]) -> list[bytes]:
    """The keys of those of these ham lessons that the model's other lessons take for spam. The model is not changed."""
    ham = model.totals().ham
    most = min(max(ham // 10, _LEAST_TAKEN_BACK), math.ceil(_MOST_TAKEN_BACK * ham))
    if not (weakest := heapq.nlargest(most, lessons, key=lambda digest: model.classify(digest).score)):
        return []
    with model.scratch_copy() as rest:
        rest.forget_keys({digest.key for digest in weakest})
        results = _leaning_to_spam(rest, weakest)
    spam = [digest.key for digest, result in results.items() if result.verdict == "spam"]
    # Any ham has a few oddities that lean to spam. Where most of those are plainly spam, the rest are likely to be.
    return [digest.key for digest in results] if len(spam) >= max(_TELLING, len(results) / 2) else spam


class Guesses:
    """Those of one batch. They wait until its other lessons are at hand to judge them."""

    def __init__(self) -> None:
        self.waiting = Waiting(bytes)
        self.refused = self.unreadable = 0

    def after(self, model: Filter, lessons: Iterable[_Lesson], cores: int) -> Iterator[_Lesson]:
        """The lessons, and then the guesses that do not look like spam. Reading `lessons` may add guesses."""
        engine = engine_of(model)
        others = digested(engine, lessons, cores)
        guesses = digested(engine, self.waiting, cores)
        self.unreadable = others.unreadable + guesses.unreadable
        spam = self._spam_among(model, guesses, others) if guesses else set()
        yield from others
        for guess in guesses:
            if guess[0].key in spam:
                self.refused += 1
            else:
                yield guess

    def _spam_among(self, model: Filter, guesses: Waiting[Digest], others: Waiting[Digest]) -> set[bytes]:
        # One that this mail has taught before has been judged, or else the user has moved it here from Junk.
        origins = {digest.key: origin for digest, _, origin, _ in guesses}
        known = engine_of(model).find(origins)
        settled = {key for key, old in known.items() if not old.spam or old.origin == origins[key]}
        if len(settled) == len(origins):
            return set()
        spam = set(known) - settled
        with model.scratch_copy() as scratch:
            scratch.learn_many(others)
            scratch.load()
            senders = scratch.senders.snapshot()
            for raw, *_ in self.waiting:
                if (match := senders.rule_for(raw)) and match.rule != "unverified":
                    (settled if match.verdict == "ham" else spam).add(model.key_of(raw))
            decided = settled | spam
            rest = (digest for digest, *_ in guesses if digest.key not in decided)
            if scratch.outlook().ready:
                spam.update(digest.key for digest in _leaning_to_spam(scratch, rest))
            else:
                scratch.learn_many(guess for guess in guesses if guess[0].key not in spam)
                spam.update(spam_among_ham(scratch, rest) if can_judge(scratch) else ())
        return spam - settled


def _leaning_to_spam(scratch: Filter, guesses: Iterable[Digest]) -> dict[Digest, Result]:
    """All the good mail of a rare kind may be among them, so whatever is cleared is learned and speaks for the rest."""
    leaning: dict[Digest, Result] = {}

    def cleared(digests: Iterable[Digest]) -> Iterator[tuple[Digest, Label]]:
        leaning.clear()
        for digest in digests:
            if (result := scratch.classify(digest)).score > 0:
                leaning[digest] = result
            else:
                yield digest, "ham"

    while scratch.learn_many(cleared(guesses)).batch:
        guesses = list(leaning)
    return leaning
