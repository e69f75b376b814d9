"""What every part of a Filter shares: its settings, its store and its user."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from hamwise.classifiers.method import Method
from hamwise.classifiers.spam.corrections import HAM_CUTOFF, SPAM_CUTOFF
from hamwise.classifiers.spam.method import Default
from hamwise.engine.sample import Digest, MessageLike, digest_of
from hamwise.errors import HamwiseError, InputError
from hamwise.message.source import Mail
from hamwise.message.tokens import TOKENISER_VERSION, Reading
from hamwise.models.user_model import UserModel
from hamwise.models.users import ModelPool, user_key
from hamwise.store import open_store
from hamwise.store.backend import SHARED
from hamwise.util.paths import MEMORY, default_location, journal_path

if TYPE_CHECKING:
    from hamwise.journal import Journal
    from hamwise.senders import Senders


class Base:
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
        self._given_cutoffs = spam_cutoff, ham_cutoff
        self._use(Default())
        if max_megabytes is not None and not 1 <= max_megabytes <= 1e6:
            raise InputError(f"the size cap is {max_megabytes} MB; set it between 1 and 1000000")
        self._user = user_key(user)
        self._cap = None if max_megabytes is None else int(max_megabytes * 1e6)
        self._subject_tags = (subject_tags,) if isinstance(subject_tags, str) else tuple(subject_tags)
        bounds = {"days": journal_days, "megabytes": journal_megabytes}
        self._journal_bounds = {name: bound for name, bound in bounds.items() if bound is not None}
        location = os.fspath(db) if db else default_location()
        self._pool = ModelPool(open_store(location, TOKENISER_VERSION, timeout=timeout, create=create))

    @property
    def location(self) -> str:
        """Of the store, without any credentials."""
        return self._pool.store.location

    @property
    def senders(self) -> "Senders":
        """Whom this user trusts, blocks and has written to."""
        return self._senders(current=False)

    @property
    def journal(self) -> "Journal":
        """This user's recent verdicts."""
        from hamwise.journal import Journal

        location = MEMORY if self._pool.store.private else self.location
        return Journal(self, location, self._user, **self._journal_bounds)  # type: ignore[arg-type]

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
        """The same lessons, judged by "default" or a classic method, such as "bernoulli". Learning is unchanged.

        `smoothing` is "laplace", "lidstone:ALPHA", "m-estimate:M" or "none". `prior` is "learned", "equal" or the
        share of spam. The keywords method calls spam what has `min_keywords` of them.
        """
        from hamwise.classifiers.classic.methods import choose

        other = self._copy()
        other._use(choose(method, smoothing=smoothing, prior=prior, keywords=keywords, min_keywords=min_keywords))
        return other

    def scratch_copy(self) -> Self:
        """This user's model and the shared one, in memory: what the copy is taught changes nothing here."""
        from hamwise.models.copy import copy_users

        scratch = open_store(MEMORY, TOKENISER_VERSION)
        copy_users(self._pool.store, scratch, [user_model.user for user_model in self._blend])
        return self._copy(_pool=ModelPool(scratch))

    def digest(self, message: MessageLike) -> Digest:
        """All that teaching needs of a message, and none of its words. It is taken wherever a message is taught."""
        return message if isinstance(message, Digest) else digest_of(self._read(message), self._subject_tags)

    def key_of(self, message: MessageLike) -> bytes:
        """The message's identity, which no setting changes."""
        return self.digest(message).key

    def close(self) -> None:
        self._pool.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _user_model(self) -> UserModel:
        return self._pool.of(self._user)

    @property
    def _blend(self) -> list[UserModel]:
        """The shared ledger, then the user's if there is a user."""
        return [self._pool.shared] if self._user == SHARED else [self._pool.shared, self._user_model]

    @property
    def _has_journal(self) -> bool:
        """Asking `journal` would import it, which takes as long as starting Python."""
        path = None if self._pool.store.private else journal_path(self.location, self._user)
        return path is not None and os.path.exists(path)

    def _senders(self, *, current: bool) -> "Senders":
        from hamwise.models.senders import StoredRecords
        from hamwise.senders import ACCUSED, Senders

        return Senders(*(StoredRecords(user_model, ACCUSED, current=current) for user_model in reversed(self._blend)))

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
        """For a batch, which needs only the tokens. Holding a chunk's fields too costs a twentieth of its time."""
        try:
            reading = self._read(message)
        except HamwiseError:  # the installation is at fault, not the message
            raise
        except Exception:  # one bad message never stops a batch
            return None
        reading.fields.clear()
        return reading
