"""Which of the user's own folders good mail belongs in."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from hamwise.engine.judging import UNREADABLE, Judging, Tag
from hamwise.engine.sample import Digest, MessageLike
from hamwise.engine.teaching import Teaching, folder_name
from hamwise.message.source import Mail, as_plain_value
from hamwise.results import Filing, FolderClue, FolderExplanation, Outcome, Result
from hamwise.store.reader import Reader
from hamwise.store.records import in_force

if TYPE_CHECKING:
    from hamwise.classifiers.folder.scoring import FolderScorer


class Sorting(Judging, Teaching):
    """A user who has taught any folder has only their own; any other has those of the shared model."""

    def load(self) -> None:
        super().load()
        self._folder_scorer(None)

    def sort(self, message: MessageLike) -> tuple[Result, Filing | None]:
        """The verdict and, if folders have been taught, the likeliest of them, whatever the verdict is."""
        read = message if isinstance(message, Digest) else self._read(message)
        result, scorer = self.classify(read), self._folder_scorer(read.tokens)
        return result, Filing(*scorer.file(read.tokens)) if scorer else None

    def sort_many(
        self, messages: Iterable[tuple[Tag, Mail]], *, cores: int = 1
    ) -> Iterator[tuple[Tag, Result, Filing | None]]:
        """As `classify_many`, with each message's folder."""
        from hamwise.util.parallel import spread

        bench, scorer = self._bench_for_workers(), self._folder_scorer(None)
        if scorer is None:
            yield from ((tag, result, None) for tag, result in self.classify_many(messages, cores=cores))
            return

        def sort(chunk: list[bytes | str]) -> list[tuple[Any, Any]]:
            readings = list(map(self._try_to_read, chunk))
            results = [(self._decide(bench, one.source, one.tokens) if one else UNREADABLE)[:] for one in readings]
            return list(zip(results, [scorer.file(one.tokens if one else b"") for one in readings], strict=True))

        for tag, (result, filing) in spread(sort, ((tag, as_plain_value(one)) for tag, one in messages), cores):
            yield tag, Result(*result), Filing(*filing)

    def explain_folder(self, message: Mail) -> FolderExplanation | None:
        """Why the message's folder beats the next likeliest. None if no folder has been taught."""
        reading = self._read(message)
        if not (scorer := self._folder_scorer(reading.tokens, caught_up=False)):
            return None
        ranking, lead, parts = scorer.break_down(reading.tokens)
        clues = [FolderClue(token, *part) for token, part in zip(reading.spelled(), parts, strict=False) if part[2]]
        clues.sort(key=lambda clue: -abs(clue.contribution))
        rival = ranking[1][0] if len(ranking) > 1 else None
        return FolderExplanation(Filing(*scorer.file(reading.tokens)), ranking, rival, lead, clues)

    def folders(self) -> dict[str, int]:
        """The folders that mail is sorted into, in alphabetical order, each with the number of its lessons."""
        scorer = self._folder_scorer(b"", caught_up=False)
        return dict(sorted(scorer.sizes().items())) if scorer else {}

    def folders_of(self, keys: Collection[bytes]) -> dict[bytes, str]:
        """The folders of those of these identities that were taught with one."""
        return {key: lesson.folder for key, lesson in self._find(keys).items() if lesson.folder}

    def refile(self, key: bytes, folder: str, *, origin: str = "library") -> Outcome | None:
        """Teach a stored lesson again, as ham of this folder. None if it is not known, or its tokens have aged out."""
        return self.relabel(key, "ham", origin=origin, folder=folder)

    def rename_folder(self, old: str, new: str) -> int:
        """If a folder has the new name already, the two become one. Gives the number of messages."""
        old, new = folder_name(old), folder_name(new)
        stored = self._user_model.transact(Reader.lessons)
        if not old or all(lesson.folder != old for lesson in stored):
            return 0
        self._user_model.revise(
            lambda lessons: [one._replace(folder=new) if one.folder == old else one for one in lessons]
        )
        return sum(lesson.folder == old for lesson in in_force(stored))

    def forget_folder(self, name: str) -> int:
        """Sort into this folder no more. Its messages stay learned as ham; gives their number."""
        return self.rename_folder(name, "")

    def _folder_scorer(self, tokens: bytes | None, *, caught_up: bool = True) -> "FolderScorer | None":
        """Taking a bench catches the ledgers up."""
        for user_model in reversed(self._blend):
            if (user_model.head if caught_up else user_model.transact(lambda reader: reader.head)).sorting_bytes:
                return user_model.folder_model.current(
                    user_model, None if self._pool.whole else tokens, caught_up=caught_up
                )
        return None
