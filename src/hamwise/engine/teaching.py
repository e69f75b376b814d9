"""Learning, and undoing it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any, TypeAlias

from hamwise.engine.engine import Base
from hamwise.engine.sample import Digest, MessageLike, digest_of
from hamwise.errors import InputError
from hamwise.message.source import as_plain_value
from hamwise.models.pending import PendingLesson
from hamwise.models.user_model import Taught
from hamwise.results import INBOX, Label, Outcome, Receipt, Tally
from hamwise.store.backend import SHARED
from hamwise.store.reader import Reader
from hamwise.store.records import Lesson
from hamwise.store.spool import SpillBuffer

# A message and its label, then perhaps its origin, then perhaps its folder.
Labelled: TypeAlias = (
    tuple[MessageLike, Label] | tuple[MessageLike, Label, str] | tuple[MessageLike, Label, str, str | None]
)
_Said: TypeAlias = tuple[bool, str, str | None]  # whether it is spam, its origin and its folder

_LIBRARY = "library"
_LONGEST_FOLDER = 500  # bytes: encoded, it still fits on one line of a header


class Teaching(Base):
    def learn(
        self, message: MessageLike, label: Label, *, origin: str = _LIBRARY, folder: str | None = None
    ) -> Outcome:
        """Learn one message on the user's word: if its verdict was wrong, it changes sides at once."""
        return self._teach_alone(self.digest(message), _said(label, origin, folder)).outcomes[0]

    def learn_many(self, lessons: Iterable[Labelled], *, origin: str = _LIBRARY, cores: int = 1) -> Tally:
        """Learn a batch of (message, label) or (message, label, origin), all or none.

        A lesson that the rest speak firmly against is damped, as its label may be wrong.
        """
        return self.learn_batch(lessons, origin=origin, cores=cores).tally

    def learn_batch(
        self, lessons: Iterable[Labelled], *, origin: str = _LIBRARY, cores: int = 1, correct: bool = False
    ) -> Receipt:
        """As `learn_many`, with a fuller answer. With `correct`, a batch of one is the user's word, as in `learn`."""
        rest = ((one[0], _said(*one[1:], *(origin, None)[len(one) - 2 :])) for one in lessons)
        first = list(islice(rest, 2))
        if correct and len(first) == 1:
            taught = self._teach_alone(self.digest(first[0][0]), first[0][1])
            return Receipt(Tally(**{taught.outcomes[0]: 1}), *taught[1:])
        pending_lessons: dict[bytes, PendingLesson] = {}
        barest: dict[bytes, bytes] = {}  # by identity, the key that it shares with the message's other forms
        tokens, conflicting = SpillBuffer(), set[bytes]()
        unreadable = repeated = 0
        for said, digest in self._digests(chain(first, rest), cores):
            if digest is None:
                unreadable += 1
            elif (earlier := pending_lessons.get(key := barest.setdefault(digest.key, digest.keys[-1]))) is None:
                pending_lessons[key] = _offer(digest, tokens.keep(digest.tokens), said)
            elif earlier.spam != said[0]:
                conflicting.add(key)
            else:
                pending_lessons[key] = earlier._replace(folder=likelier_folder(earlier.folder, said[2]))
                repeated += 1
        taught = self._teach(
            [pending for key, pending in pending_lessons.items() if key not in conflicting], is_correction=False
        )
        new, known, relabelled = (taught.outcomes.count(one) for one in ("new", "known", "relabelled"))
        return Receipt(Tally(new, known + repeated, relabelled, 0, len(conflicting), unreadable), *taught[1:])

    def relabel(self, key: bytes, label: Label, *, origin: str = _LIBRARY, folder: str | None = None) -> Outcome | None:
        """Teach a stored lesson again, as `learn` would. None if it is not known, or its tokens have aged out."""

        def stored(reader: Reader) -> Digest | None:
            old = reader.find([key]).get(key)
            return Digest((old.key, *old.aliases), old.tokens, old.arrived, old.sender) if old and old.kept else None

        digest = self._user_model.transact(stored)
        return digest and self.learn(digest, label, origin=origin, folder=folder)

    def label_of(self, message: MessageLike) -> Label | None:
        """What the message was learned as, if it was."""
        keys = self.digest(message).keys
        labels = self.labels(keys)
        return next((labels[key] for key in keys if key in labels), None)

    def labels(self, keys: Collection[bytes]) -> dict[bytes, Label]:
        """What those of these identities that are known were learned as."""
        return {key: "spam" if lesson.spam else "ham" for key, lesson in self._find(keys).items()}

    def forget(self, message: MessageLike) -> bool:
        """Make every score what it would be had the message never been taught. False if it was not."""
        return bool(self.forget_many([message]))

    def forget_many(self, messages: Iterable[MessageLike]) -> int:
        return self.forget_keys({key for message in messages for key in self.digest(message).keys})

    def forget_keys(self, keys: Collection[bytes]) -> int:
        known = {lesson.key for lesson in self._find(keys).values()}
        return self._remove(lambda lessons: [one for one in lessons if one.key in known]) if known else 0

    def undo(self, *, since: datetime | None = None, before: datetime | None = None, origin: str | None = None) -> int:
        """Forget the lessons that meet all the given conditions; any that they had replaced come back.

        The times are those of teaching. An origin also matches those below it, as a folder does.
        """
        if since is None and before is None and origin is None:
            raise InputError("name the lessons to undo by since, before or origin")
        start, end = since.timestamp() if since else 0, before.timestamp() if before else float("inf")
        folder = "" if origin is None else f"{_storable(origin).rstrip('/')}/"
        return self._remove(
            lambda lessons: [one for one in lessons if start <= one.time < end and f"{one.origin}/".startswith(folder)]
        )

    def undo_batch(self, *batches: int) -> int:
        """Forget one of `batches()`, or several, which takes no longer."""
        return self._remove(lambda lessons: [one for one in lessons if one.batch in batches])

    def erase(self) -> int:
        """Delete everything that is stored for this user, or for the shared model if there is no user."""
        count = self._user_model.erase()
        self.journal.erase()
        return count

    def _digests(
        self, lessons: Iterable[tuple[MessageLike, _Said]], cores: int
    ) -> Iterator[tuple[_Said, Digest | None]]:
        from hamwise.util.parallel import spread

        def read(chunk: list[bytes | str]) -> list[tuple[Any, ...] | None]:
            readings = list(map(self._try_to_read, chunk))
            return [digest_of(one, self._subject_tags)[:] if one else None for one in readings]

        tagged = (
            ((said, one), "") if isinstance(one, Digest) else ((said, None), as_plain_value(one))
            for one, said in lessons
        )
        for (said, given), fields in spread(read, tagged, cores):
            yield said, given or (Digest(*fields) if fields else None)

    def _teach_alone(self, digest: Digest, said: _Said) -> Taught:
        return self._teach([_offer(digest, lambda: digest.tokens, said)], is_correction=True)

    def _teach(self, pending_lessons: Sequence[PendingLesson], *, is_correction: bool) -> Taught:
        shared = (
            self._pool.shared.current(pending_lessons[0].source()) if is_correction and self._user != SHARED else None
        )
        taught = self._user_model.teach(pending_lessons, self._cap, is_correction=is_correction, shared=shared)
        if self._has_journal:
            self.journal.taught(
                (key, "spam" if pending.spam else "ham") for pending in pending_lessons for key in pending.keys
            )
        return taught

    def _find(self, keys: Collection[bytes]) -> dict[bytes, Lesson]:
        return self._user_model.transact(lambda reader: reader.find(keys))

    def _remove(self, choose: Callable[[list[Lesson]], list[Lesson]]) -> int:
        if (count := self._user_model.remove(choose)) and self._has_journal:
            self.journal.forgotten()
        return count


def folder_name(given: str) -> str:
    name = _storable(given)
    if len(name.encode()) > _LONGEST_FOLDER:
        raise InputError(f"{name[:40]!r}... is too long for a folder's name; keep it within {_LONGEST_FOLDER} bytes")
    return INBOX if name.lower() == "inbox" else name


def likelier_folder(first: str | None, second: str | None) -> str | None:
    """For a message that is in both. A copy in the inbox or an archive says less than one that was put somewhere."""
    if not first or not second or first == second:
        return first or second
    from hamwise.mailboxes import role_of

    return min(first, second, key=lambda name: (role_of(name.split("/")) == "archive", name == INBOX))


def _offer(digest: Digest, source: Callable[[], bytes], said: _Said) -> PendingLesson:
    return PendingLesson(digest.keys, source, len(digest.tokens), digest.arrived, digest.sender, *said)


def _said(label: str, origin: str, folder: str | None) -> _Said:
    if label not in ("spam", "ham"):
        raise InputError(f"{label!r} is no label; use 'spam' or 'ham'")
    if folder and label == "spam":
        raise InputError("only ham is sorted into folders; teach spam without one")
    return label == "spam", _storable(origin), folder and folder_name(folder)


def _storable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()
