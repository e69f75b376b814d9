"""One user's view of a store, with the settings that it is read and judged by."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from hamwise.classifiers.method import Method
from hamwise.classifiers.spam.method import Default
from hamwise.engine.judging import Classifier, Cutoffs
from hamwise.engine.sample import Digest, MessageLike, Readable, Sample
from hamwise.message.source import Mail
from hamwise.models.user_model import UserModel
from hamwise.models.users import ModelPool
from hamwise.results import Clue, Explanation, Label, Passage
from hamwise.store.backend import SHARED
from hamwise.store.records import Lesson, in_force
from hamwise.store.reputation import is_fingerprint
from hamwise.util.paths import MEMORY, journal_path

if TYPE_CHECKING:
    from hamwise.journal import Journal
    from hamwise.senders import History, Senders


class Engine(NamedTuple):
    """It never changes. Another user's engine is a copy that shares the pool."""

    pool: ModelPool
    user: str
    method: Method
    cutoffs: Cutoffs
    cap: int | None  # bytes
    subject_tags: tuple[str, ...]
    journal_bounds: Mapping[str, float]

    @property
    def location(self) -> str:
        """Of the store, without any credentials."""
        return self.pool.store.location

    @property
    def model(self) -> UserModel:
        return self.pool.of(self.user)

    @property
    def models(self) -> list[UserModel]:
        """The shared model, then the user's if there is a user."""
        return [self.pool.shared] if self.user == SHARED else [self.pool.shared, self.model]

    @property
    def journal(self) -> "Journal":
        from hamwise.journal import Journal

        return Journal(self, self._journal_path, **self.journal_bounds)

    @property
    def has_journal(self) -> bool:
        """Asking `journal` would import it, which takes as long as starting Python."""
        return (path := self._journal_path) is not None and os.path.exists(path)

    @property
    def _journal_path(self) -> str | None:
        return journal_path(MEMORY if self.pool.store.private else self.location, self.user)

    def senders(self, *, caught_up: bool = False) -> "Senders":
        from hamwise.models.senders import StoredRecords
        from hamwise.senders import Senders

        return Senders(*(StoredRecords(model, current=caught_up) for model in reversed(self.models)))

    def read(self, message: Readable) -> Sample:
        return message if isinstance(message, Sample) else Sample(message, self.subject_tags)

    def try_to_read(self, message: Mail) -> Sample | None:
        return Sample.if_readable(message, self.subject_tags)

    def read_chunk(self, messages: Iterable[Mail]) -> list[Sample | None]:
        """For their tokens alone. Holding a chunk's fields too costs a twentieth of a batch's time."""
        samples = []
        for message in messages:
            if sample := self.try_to_read(message):
                sample.reading.fields.clear()
            samples.append(sample)
        return samples

    def tokenised(self, message: MessageLike) -> Sample | Digest:
        return message if isinstance(message, Digest) else self.read(message)

    def digest(self, message: MessageLike) -> Digest:
        return message if isinstance(message, Digest) else self.read(message).digest

    def find(self, keys: Collection[bytes]) -> dict[bytes, Lesson]:
        return self.model.transact(lambda reader: reader.find(keys))

    def labels(self, keys: Collection[bytes]) -> dict[bytes, Label]:
        return {key: "spam" if lesson.spam else "ham" for key, lesson in self.find(keys).items()}

    def origins(self) -> set[str]:
        """Of the lessons in force. No tokens are read."""
        return {lesson.origin for lesson in in_force(self.model.transact(lambda reader: reader.lessons()))}

    def lacks_fingerprints(self) -> bool:
        """Whether any ham in force was taught by an older release, and so is not in the record of senders."""
        lessons = in_force(self.model.transact(lambda reader: reader.lessons()))
        return any(not (lesson.spam or is_fingerprint(lesson.sender)) for lesson in lessons)

    def classifier(self, tokens: bytes | None) -> Classifier:
        """Catches the models up. Given `tokens`, it need only be able to judge those."""
        models, has_rules = self.models, isinstance(self.method, Default)
        judge = self.method.judge(models, None if self.pool.whole and not models[-1].packed else tokens)
        is_needed = has_rules and any(model.manifest.senders or model.manifest.lessons for model in models)
        senders = self.senders(caught_up=True) if is_needed else None
        return Classifier(judge, self.cutoffs, self.method.needs_lessons, has_rules, senders)

    def explain(self, message: Readable) -> Explanation:
        sample = self.read(message)
        return self.classifier(sample.tokens).explain(sample)

    def reasons(self, message: Readable) -> list[str]:
        """The few that account for its verdict, in plain words."""
        from hamwise.engine.reasons import reasons_for

        sample = self.read(message)
        return reasons_for(self.explain(sample), self.history(sample))

    def history(self, sample: Sample) -> "History | None":
        """What the record holds of its sender. The models must have caught up."""
        lessons = sum(model.manifest.ham + model.manifest.spam for model in self.models)
        return self.senders(caught_up=True).history(sample.reading.source, lessons)

    def highlight(self, message: Readable, clues: Iterable[Clue]) -> list[Passage]:
        """The message's texts as they were read, with each clue's contribution laid where it stands."""
        from hamwise.message.highlight import passages

        return passages(self.read(message).reading, clues)
