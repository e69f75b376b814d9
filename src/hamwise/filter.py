"""The library's face: joins mail reading, the mathematics and the store."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Self, TypeVar

from hamwise.errors import InputError
from hamwise.learner.calibration import logistic
from hamwise.learner.corrections import HAM_CUTOFF, SPAM_CUTOFF
from hamwise.learner.model import Model
from hamwise.lessons import default_location, open_store
from hamwise.lessons.base import SHARED, Lesson
from hamwise.lessons.sqlite import MEMORY
from hamwise.methods import Judge, Method
from hamwise.methods.default import Default
from hamwise.models.copy import copy_models
from hamwise.models.ledger import Ledger, Offer, Outcome
from hamwise.models.users import Ledgers, user_key
from hamwise.reading.message import Mail, as_plain_value
from hamwise.reading.tokens import TOKENISER_VERSION, Reading
from hamwise.results import Clue, Explanation, Label, Passage, Result, Status, Tally, Verdict

if TYPE_CHECKING:
    from datetime import datetime

__all__ = ["MEMORY", "Filter", "classic_methods", "copy_store", "user_key"]

Tag = TypeVar("Tag")

DEFAULT_MAX_MEGABYTES = 256
_LIBRARY = "library"
_UNREADABLE = Result("unsure", 0.5, 0.0, "a message could not be read")


class Filter:
    """Learns spam and ham, and judges new mail. One Filter can be shared between threads.

    A message is bytes or an `email.message.Message`; a str is a plain text, such as a comment.

    `db` is the store: a file's path, a redis:// URL, or ":memory:". By default it is `HAMWISE_DB`, or else a file
    in the user's data folder. With `create=False`, a file that does not exist reads as empty and is not made.
    `user` selects that user's lessons, blended with the shared ones. `timeout` is the number of seconds to wait for
    another process that is writing. A cut-off that is not given is the method's own.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        user: str | None = None,
        spam_cutoff: float | None = None,
        ham_cutoff: float | None = None,
        max_megabytes: float = DEFAULT_MAX_MEGABYTES,
        subject_tags: Iterable[str] = (),
        timeout: float = 600,
        create: bool = True,
    ) -> None:
        self._given_cutoffs = spam_cutoff, ham_cutoff
        self._use(Default())
        if not 1 <= max_megabytes <= 1e6:
            raise InputError(f"the size cap is {max_megabytes} MB; set it between 1 and 1000000")
        self._user = user_key(user)
        self._cap = int(max_megabytes * 1e6)
        self._subject_tags = (subject_tags,) if isinstance(subject_tags, str) else tuple(subject_tags)
        location = os.fspath(db) if db else default_location()
        self._ledgers = Ledgers(open_store(location, TOKENISER_VERSION, timeout=timeout, create=create))

    def for_user(self, user: str | None) -> Self:
        """The same store and settings, for another user or (None) the shared model. Cheap: memory is shared."""
        return self._copy(_user=user_key(user))

    def with_method(
        self,
        method: str,
        *,
        smoothing: str | None = None,
        prior: str | float | None = None,
        keywords: Iterable[str] | None = None,
        min_keywords: int | None = None,
    ) -> Self:
        """The same lessons, judged by "bernoulli", "graham", "fisher", "keywords" or "default". Learning is unchanged.

        `smoothing` (bernoulli, fisher) is "laplace", "lidstone:ALPHA", "m-estimate:M" or "none". `prior` (bernoulli)
        is "learned", "equal" or the share of spam. The keywords method calls spam what has `min_keywords` of them.
        """
        from hamwise.methods.classic import choose

        other = self._copy()
        other._use(choose(method, smoothing=smoothing, prior=prior, keywords=keywords, min_keywords=min_keywords))
        return other

    def load(self) -> None:
        """Read the whole model now rather than when it is needed, as a daemon should before it takes mail."""
        self._ledgers.whole = True
        self._scorer(None)

    def close(self) -> None:
        self._ledgers.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def classify(self, message: Mail) -> Result:
        tokens = self._read(message).tokens
        return self._judge(self._scorer(tokens), tokens)

    def classify_many(self, messages: Iterable[tuple[Tag, Mail]], *, cores: int = 1) -> Iterator[tuple[Tag, Result]]:
        """Judge a stream of (tag, message), in order, by the model as it is now. `cores` above 1 forks workers."""
        from hamwise.parallel import spread

        scorer = self._scorer(None)

        def judge(chunk: list[bytes | str]) -> list[tuple[Verdict, float, float, str]]:
            # Reading all and then scoring all is faster than taking turns, as each keeps its code in the cache.
            readings = list(map(self._try_to_read, chunk))
            return [(self._judge(scorer, reading.tokens) if reading else _UNREADABLE)[:] for reading in readings]

        for tag, answer in spread(judge, ((tag, as_plain_value(message)) for tag, message in messages), cores):
            yield tag, Result(*answer)

    def explain(self, message: Mail) -> Explanation:
        reading = self._read(message)
        scorer = self._scorer(reading.tokens)
        result = self._judge(scorer, reading.tokens)
        notes = sorted(reading.notes)
        if self._lacking(scorer):
            return Explanation(result, 0.0, [], notes)
        baseline, contributions, remarks = scorer.break_down(reading.tokens)
        notes += remarks
        parts = zip(reading.spelled(), scorer.counts(reading.tokens), contributions, strict=True)
        clues = [Clue(token, spam, ham, part) for token, (ham, spam), part in parts if part]
        clues.sort(key=lambda clue: -abs(clue.contribution))
        return Explanation(result, baseline, clues, notes)

    def shade(self, message: Mail, clues: Iterable[Clue]) -> list[Passage]:
        """The message's texts as they were read, with each clue's contribution laid where it stands."""
        from hamwise.reading.shading import passages

        return passages(self._read(message), clues)

    def learn(self, message: Mail, label: Label, *, origin: str = _LIBRARY) -> Outcome:
        """Learn one message on the user's word: if its verdict was wrong, it changes sides at once."""
        reading = self._read(message)
        shared = self._shared(reading.tokens)
        offer = Offer(reading.key, _is_spam(label), _storable(origin), reading.tokens)
        return self._ledger.teach([offer], self._cap, alone=True, shared=shared)[0]

    def learn_many(
        self, lessons: Iterable[tuple[Mail, Label] | tuple[Mail, Label, str]], *, origin: str = _LIBRARY, cores: int = 1
    ) -> Tally:
        """Learn a batch of (message, label) or (message, label, origin), all or none.

        A lesson that the rest speak firmly against is damped, as its label may be wrong.
        """
        from hamwise.parallel import spread

        def digest(chunk: list[bytes | str]) -> list[tuple[bytes, bytes] | None]:
            return [(one.key, one.tokens) if one else None for one in list(map(self._try_to_read, chunk))]

        tagged = (((_is_spam(one[1]), one[2] if len(one) == 3 else origin), as_plain_value(one[0])) for one in lessons)
        offers: dict[bytes, Offer] = {}
        conflicting: set[bytes] = set()
        unreadable = repeated = 0
        for (spam, source), digested in spread(digest, tagged, cores):
            if digested is None:
                unreadable += 1
            elif (key := digested[0]) not in offers:
                offers[key] = Offer(key, spam, _storable(source), digested[1])
            elif offers[key].spam != spam:
                conflicting.add(key)
            else:
                repeated += 1
        agreed = [offer for key, offer in offers.items() if key not in conflicting]
        outcomes = self._ledger.teach(agreed, self._cap, alone=False, shared=None)
        new, known, relabelled = outcomes.count("new"), outcomes.count("known"), outcomes.count("relabelled")
        return Tally(new, known + repeated, relabelled, 0, len(conflicting), unreadable)

    def label_of(self, message: Mail) -> Label | None:
        """What the message was learned as, if it was."""
        key = self._read(message).key
        lesson = self._ledger.transact(lambda session: session.find([key])).get(key)
        return None if lesson is None else "spam" if lesson.spam else "ham"

    def forget(self, message: Mail) -> bool:
        """Make every score what it would be had the message never been taught. False if it was not."""
        return bool(self.forget_many([message]))

    def forget_many(self, messages: Iterable[Mail]) -> int:
        keys = {self._read(message).key for message in messages}
        return self._remove(lambda lesson: lesson.key in keys)

    def undo(
        self, *, since: "datetime | None" = None, before: "datetime | None" = None, origin: str | None = None
    ) -> int:
        """Forget the lessons that meet all the given conditions; any that they had replaced come back.

        The times are those of teaching. An origin also matches those below it, as a folder does.
        """
        if since is None and before is None and origin is None:
            raise InputError("name the lessons to undo by since, before or origin")
        start, end = since.timestamp() if since else 0, before.timestamp() if before else float("inf")
        folder = None if origin is None else f"{_storable(origin).rstrip('/')}/"
        return self._remove(lambda one: start <= one.time < end and (not folder or f"{one.origin}/".startswith(folder)))

    def undo_last(self) -> int:
        """Forget the latest batch, or the latest lesson if that was taught alone."""
        return self._ledger.remove(
            lambda lessons: [one for one in lessons if one.batch == lessons[-1].batch], self._cap
        )

    def erase(self) -> int:
        """Delete everything that is stored for this user, or for the shared model if there is no user."""
        return self._remove(lambda _: True)

    def status(self) -> Status:
        from hamwise.models.status import describe

        shared = self._shared(b"")
        return describe(self._ledger, self._cap, has_backing=shared is not None and all(shared.lessons))

    @property
    def _ledger(self) -> Ledger:
        return self._ledgers.of(self._user)

    def _copy(self, **changes: object) -> Self:
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, **changes)
        return other

    def _use(self, method: Method) -> None:
        spam, ham = method.cutoffs(*self._given_cutoffs)
        spam = SPAM_CUTOFF if spam is None else spam
        ham = min(HAM_CUTOFF, spam) if ham is None else ham
        if not 0 <= ham <= spam <= 1:
            raise InputError(f"the cut-offs are ham {ham} and spam {spam}; set 0 <= ham <= spam <= 1")
        self._method, self.spam_cutoff, self.ham_cutoff = method, spam, ham

    def _read(self, message: Mail) -> Reading:
        return Reading(message, self._subject_tags)

    def _try_to_read(self, message: Mail) -> Reading | None:
        try:
            return self._read(message)
        except Exception:  # one bad message never stops a batch
            return None

    def _shared(self, tokens: bytes | None) -> Model | None:
        return None if self._user == SHARED else self._ledgers.shared.current(tokens)

    def _scorer(self, tokens: bytes | None) -> Judge:
        tokens = None if self._ledgers.whole else tokens
        personal = [] if self._user == SHARED else [self._ledger]
        return self._method.judge([self._ledgers.shared, *personal], tokens)

    def _remove(self, chosen: Callable[[Lesson], bool]) -> int:
        return self._ledger.remove(lambda lessons: list(filter(chosen, lessons)), self._cap)

    def _lacking(self, scorer: Judge) -> str:
        ham, spam = scorer.lessons
        if (ham and spam) or not self._method.needs_lessons:
            return ""
        return "spam" if ham else "ham" if spam else "spam or ham"

    def _judge(self, scorer: Judge, tokens: bytes) -> Result:
        if lacking := self._lacking(scorer):
            return Result("unsure", 0.5, 0.0, f"no {lacking} has been learned yet")
        score, caveat = scorer.score(tokens)
        probability = logistic(score)
        verdict: Verdict = (
            "spam" if probability > self.spam_cutoff else "ham" if probability <= self.ham_cutoff else "unsure"
        )
        return Result(verdict, probability, score, caveat)


def classic_methods(option: str | None = None) -> list[str]:
    """The names that `with_method` takes beside "default", or those of them that take this option."""
    from hamwise.methods.classic import METHODS, methods_with

    return methods_with(option) if option else list(METHODS)


def copy_store(source: str, target: str, *, overwrite: bool = False) -> tuple[int, int]:
    """Copy every user's lessons from one store to another. Gives the number of models and of lessons."""
    if "://" not in source and not os.path.exists(source):
        raise InputError(f"there is no model at {source}; 'hamwise status' shows where yours is")
    with closing(open_store(source, TOKENISER_VERSION)) as reading:
        reading.users()  # a source that is away must not leave an empty backup behind
        with closing(open_store(target, TOKENISER_VERSION)) as writing:
            return copy_models(reading, writing, overwrite=overwrite)


def _is_spam(label: str) -> bool:
    if label not in ("spam", "ham"):
        raise InputError(f"{label!r} is no label; use 'spam' or 'ham'")
    return label == "spam"


def _storable(origin: str) -> str:
    """A file's name need not be valid Unicode."""
    return origin.encode(errors="backslashreplace").decode()
