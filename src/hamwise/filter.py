"""The library's one class. The work is done in `hamwise.engine`; what a verdict does not need is imported on use."""

import os
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Self, TypeVar

from hamwise.classifiers.spam.method import Default
from hamwise.engine import filing
from hamwise.engine.engine import Engine
from hamwise.engine.judging import Cutoffs
from hamwise.engine.sample import Digest, MessageLike, Readable
from hamwise.errors import InputError
from hamwise.message.source import Mail
from hamwise.message.tokens import TOKENISER_VERSION
from hamwise.models.users import ModelPool, user_key
from hamwise.results import Explanation, Filing, FolderExplanation, Label, Outcome, Result
from hamwise.store import open_store
from hamwise.store.reader import Reader
from hamwise.util.paths import MEMORY, default_location

if TYPE_CHECKING:
    from hamwise.engine.readiness import Outlook
    from hamwise.engine.sent_mail import Filed
    from hamwise.engine.teaching import Labelled
    from hamwise.journal import Journal
    from hamwise.senders import Senders, SentMail
    from hamwise.tallies import Batch, Status, Tally, Totals

__all__ = ["Digest", "Filter", "classic_methods", "engine_of", "user_key"]

Tag = TypeVar("Tag")

_LIBRARY = "library"


class Filter:
    """Learns spam and ham, and judges new mail. One Filter can be shared between threads.

    A message is bytes or an `email.message.Message`; a str is a plain text, such as a comment, and a mapping is the
    fields of a form.

    `db` is the store: a file's path, a redis:// URL, or ":memory:". By default it is `HAMWISE_DB`, or else a file
    in the user's data folder. With `create=False`, a file that does not exist reads as empty and is not made.
    `user` selects that user's lessons, blended with the shared ones. `timeout` is the number of seconds to wait for
    another process that is writing. A cut-off that is not given is the method's own. `max_megabytes` is stored with
    a model when it is taught; without it, the model keeps the cap that it has.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        user: str | None = None,
        spam_cutoff: float | None = None,
        ham_cutoff: float | None = None,
        max_megabytes: float | None = None,
        subject_tags: Iterable[str] = (),
        journal_days: float | None = None,
        journal_megabytes: float | None = None,
        timeout: float = 600,
        create: bool = True,
    ) -> None:
        if max_megabytes is not None and not 1 <= max_megabytes <= 1e6:
            raise InputError(f"the size cap is {max_megabytes} MB; set it between 1 and 1000000")
        key, cutoffs = user_key(user), Cutoffs.of(Default(), spam_cutoff, ham_cutoff)
        bounds = {"days": journal_days, "megabytes": journal_megabytes}
        store = open_store(
            os.fspath(db) if db else default_location(), TOKENISER_VERSION, timeout=timeout, create=create
        )
        self._engine = Engine(
            pool=ModelPool(store),
            user=key,
            method=Default(),
            cutoffs=cutoffs,
            cap=None if max_megabytes is None else int(max_megabytes * 1e6),
            subject_tags=(subject_tags,) if isinstance(subject_tags, str) else tuple(subject_tags),
            journal_bounds={name: bound for name, bound in bounds.items() if bound is not None},
        )
        self._given_cutoffs, self._owns_store = (spam_cutoff, ham_cutoff), True

    def close(self) -> None:
        """A Filter from `for_user` or `with_method` only borrows the store, and leaves it open."""
        if self._owns_store:
            self._engine.pool.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Judging

    def classify(self, message: MessageLike) -> Result:
        """A digest is judged by its tokens alone, whoever sent it."""
        message = self._engine.tokenised(message)
        return self._engine.classifier(message.tokens).classify(message)

    def classify_many(self, messages: Iterable[tuple[Tag, Mail]], *, cores: int = 1) -> Iterator[tuple[Tag, Result]]:
        """Judge a stream of (tag, message), in order, by the model as it is now. `cores` above 1 forks workers."""
        from hamwise.engine.batches import judge_many

        return ((tag, result) for tag, result, _ in judge_many(self._engine, messages, cores, folders=False))

    def explain(self, message: Readable) -> Explanation:
        return self._engine.explain(message)

    def load(self) -> None:
        """Read the whole model now rather than when it is needed, as a daemon should before it takes mail."""
        self._engine.pool.whole = True
        self._engine.classifier(None)
        filing.folder_scorer(self._engine, None)

    @property
    def spam_cutoff(self) -> float:
        return self._engine.cutoffs.spam

    @property
    def ham_cutoff(self) -> float:
        return self._engine.cutoffs.ham

    # Learning

    def learn(
        self, message: MessageLike, label: Label, *, origin: str = _LIBRARY, folder: str | None = None
    ) -> Outcome:
        """Learn one message on the user's word: if its verdict was wrong, it changes sides at once."""
        from hamwise.engine import teaching

        return teaching.learn(self._engine, message, label, origin, folder)

    def learn_many(
        self, lessons: Iterable["Labelled"], *, origin: str = _LIBRARY, cores: int = 1, correct: bool = False
    ) -> "Tally":
        """Learn a batch of (message, label), each perhaps with an origin and then a folder: all or none.

        A lesson that the rest speak firmly against is damped, as its label may be wrong. With `correct`, a batch of
        one is the user's word, as in `learn`.
        """
        from hamwise.engine import teaching

        return teaching.learn_many(self._engine, lessons, origin, cores, correct=correct)

    def relabel(self, key: bytes, label: Label, *, origin: str = _LIBRARY, folder: str | None = None) -> Outcome | None:
        """Teach a stored lesson again, as `learn` would. None if it is not known, or its tokens have aged out."""
        from hamwise.engine import teaching

        digest = teaching.stored_digest(self._engine, key)
        return digest and self.learn(digest, label, origin=origin, folder=folder)

    def digest(self, message: MessageLike) -> Digest:
        """All that teaching needs of a message, and none of its words. It is taken wherever a message is taught."""
        return self._engine.digest(message)

    def key_of(self, message: MessageLike) -> bytes:
        """The message's identity, which no setting changes."""
        return self.digest(message).key

    def label_of(self, message: MessageLike) -> Label | None:
        """What the message was learned as, if it was."""
        keys = self.digest(message).keys
        labels = self.labels(keys)
        return next((labels[key] for key in keys if key in labels), None)

    def labels(self, keys: Collection[bytes]) -> dict[bytes, Label]:
        """What those of these identities that are known were learned as."""
        return self._engine.labels(keys)

    # Undoing

    def forget(self, message: MessageLike) -> bool:
        """Make every score what it would be had the message never been taught. False if it was not."""
        return bool(self.forget_many([message]))

    def forget_many(self, messages: Iterable[MessageLike]) -> int:
        return self.forget_keys({key for message in messages for key in self.digest(message).keys})

    def forget_keys(self, keys: Collection[bytes]) -> int:
        from hamwise.engine import undoing

        return undoing.forget_keys(self._engine, keys)

    def undo(self, *, since: datetime | None = None, before: datetime | None = None, origin: str | None = None) -> int:
        """Forget the lessons that meet all the given conditions; any that they had replaced come back.

        The times are those of teaching. An origin also matches those below it, as a folder does.
        """
        from hamwise.engine import undoing

        return undoing.undo(self._engine, since, before, origin)

    def undo_last(self) -> int:
        """Take back the latest step: a batch, a lesson taught alone, or sent mail. Gives the number of lessons."""
        from hamwise.engine import undoing

        return undoing.undo_last(self._engine).lessons

    def undo_batch(self, *batches: int) -> int:
        """Forget one of `batches()`, or several, with the trust that came with them."""
        from hamwise.engine import undoing

        return undoing.undo_batches(self._engine, batches).lessons

    def erase(self) -> int:
        """Delete everything that is stored for this user, or for the shared model if there is no user."""
        count = self._engine.model.erase()
        self.journal.erase()
        return count

    # Folders

    def sort(self, message: MessageLike) -> tuple[Result, Filing | None]:
        """The verdict and, if folders have been taught, the likeliest of them, whatever the verdict is."""
        message = self._engine.tokenised(message)
        result, scorer = self.classify(message), filing.folder_scorer(self._engine, message.tokens)
        return result, Filing(*scorer.file(message.tokens)) if scorer else None

    def sort_many(
        self, messages: Iterable[tuple[Tag, Mail]], *, cores: int = 1
    ) -> Iterator[tuple[Tag, Result, Filing | None]]:
        """As `classify_many`, with each message's folder."""
        from hamwise.engine.batches import judge_many

        return judge_many(self._engine, messages, cores, folders=True)

    def explain_folder(self, message: Readable) -> FolderExplanation | None:
        """Why the message's folder beats the next likeliest. None if no folder has been taught."""
        return filing.explain_folder(self._engine, self._engine.read(message))

    def folders(self) -> dict[str, int]:
        """The folders that mail is sorted into, in alphabetical order, each with the number of its lessons."""
        scorer = filing.folder_scorer(self._engine, b"", caught_up=False)
        return dict(sorted(scorer.sizes().items())) if scorer else {}

    def folders_of(self, keys: Collection[bytes]) -> dict[bytes, str]:
        """The folders of those of these identities that were taught with one."""
        return {key: lesson.folder for key, lesson in self._engine.find(keys).items() if lesson.folder}

    def refile(self, key: bytes, folder: str, *, origin: str = _LIBRARY) -> Outcome | None:
        """Teach a stored lesson again, as ham of this folder. None if it is not known, or its tokens have aged out."""
        return self.relabel(key, "ham", origin=origin, folder=folder)

    def rename_folder(self, old: str, new: str) -> int:
        """If a folder has the new name already, the two become one. Gives the number of messages."""
        return filing.rename_folder(self._engine, old, new)

    def forget_folder(self, name: str) -> int:
        """Sort into this folder no more. Its messages stay learned as ham; gives their number."""
        return self.rename_folder(name, "")

    # Senders

    @property
    def senders(self) -> "Senders":
        """Whom this user trusts, blocks and has written to."""
        return self._engine.senders()

    def learn_sent(self, sent: "SentMail", *, batch: int = 0) -> int:
        """Trust its recipients, in a step for `undo_last`: its own, or that of `batch`. Gives how many are new."""
        from hamwise.engine import sent_mail

        return sent_mail.learn_sent(self._engine, sent, batch)

    def without_misfiled(self, lessons: Iterable["Filed"], sent: "SentMail") -> Iterator["Filed"]:
        """For labels that a provider gave: learning a known sender's mail as spam would end the trust in them.

        The spam comes last, so `sent` may still be filling while the lessons are read.
        """
        from hamwise.engine import sent_mail

        return sent_mail.without_misfiled(self._engine, lessons, sent)

    # What the model holds

    def status(self) -> "Status":
        """Reads and checks the whole model: damaged lessons are an error, and a damaged cache is made again."""
        from hamwise.models import status

        for shared in self._engine.models[:-1]:
            shared.transact(Reader.verified)
        return status.describe(self._engine.model, self._engine.cap, self.outlook().advice)

    def totals(self) -> "Totals":
        """Of this user's own lessons. Quick, whatever their number."""
        from hamwise.models import status

        return status.totals_of(self._engine.model)

    def outlook(self) -> "Outlook":
        """Whether spam verdicts can be vouched for, what to expect in plain words, and what would help most."""
        from hamwise.engine.readiness import outlook

        return outlook(Default().judge(self._engine.models, b"").scorer)

    def batches(self) -> list["Batch"]:
        """What was taught together, latest first."""
        from hamwise.models import status

        return status.batches_of(self._engine.model.transact(Reader.lessons))

    def last_keys(self, batches: Collection[int]) -> dict[int, bytes]:
        """The identity of the last message in each of these batches."""
        lessons = self._engine.model.transact(Reader.lessons)
        return {lesson.batch: lesson.key for lesson in lessons if lesson.batch in batches}

    def users(self) -> list[str]:
        """Those who have something of their own in the store."""
        return list(filter(None, self._engine.pool.store.users()))

    @property
    def journal(self) -> "Journal":
        """This user's recent verdicts."""
        return self._engine.journal

    # Other views of the store

    def for_user(self, user: str | None) -> Self:
        """The same store and settings, for another user or (None) the shared model. Cheap: memory is shared."""
        return self._over(self._engine._replace(user=user_key(user)))

    def with_method(
        self,
        method: str,
        *,
        smoothing: str | None = None,
        prior: str | float | None = None,
        keywords: Iterable[str] | None = None,
        min_keywords: int | None = None,
    ) -> Self:
        """The same lessons, judged by "default" or a classic method, such as "bernoulli". Learning is unchanged.

        `smoothing` is "laplace", "lidstone:ALPHA", "m-estimate:M" or "none". `prior` is "learned", "equal" or the
        share of spam. The keywords method calls spam what has `min_keywords` of them.
        """
        from hamwise.classifiers.classic.methods import choose

        chosen = choose(method, smoothing=smoothing, prior=prior, keywords=keywords, min_keywords=min_keywords)
        return self._over(self._engine._replace(method=chosen, cutoffs=Cutoffs.of(chosen, *self._given_cutoffs)))

    def scratch_copy(self) -> Self:
        """This user's model and the shared one, in memory: what the copy is taught changes nothing here."""
        from hamwise.models.copy import copy_users

        scratch = open_store(MEMORY, TOKENISER_VERSION)
        copy_users(self._engine.pool.store, scratch, [model.user for model in self._engine.models])
        return self._over(self._engine._replace(pool=ModelPool(scratch)))

    def _over(self, engine: Engine) -> Self:
        other = object.__new__(type(self))
        other._engine, other._given_cutoffs = engine, self._given_cutoffs
        other._owns_store = engine.pool is not self._engine.pool
        return other


def engine_of(spam_filter: Filter) -> Engine:
    """For hamwise's own fronts. What they need beyond the library then need not become public."""
    return spam_filter._engine


def classic_methods(option: str | None = None) -> list[str]:
    """The names that `with_method` takes beside "default", or those of them that take this option."""
    from hamwise.classifiers.classic.methods import METHODS, methods_with

    return methods_with(option) if option else list(METHODS)
