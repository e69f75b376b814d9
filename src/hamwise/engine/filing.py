"""Which of the user's own folders good mail belongs in."""

from typing import TYPE_CHECKING

from hamwise.engine.engine import Engine
from hamwise.engine.sample import Sample
from hamwise.errors import InputError
from hamwise.results import INBOX, Filing, FolderClue, FolderExplanation
from hamwise.store.reader import Reader
from hamwise.store.records import in_force
from hamwise.util.text import storable

if TYPE_CHECKING:
    from hamwise.classifiers.folder.scoring import FolderScorer

_LONGEST_FOLDER = 500  # bytes: encoded, it still fits on one line of a header


def folder_scorer(engine: Engine, tokens: bytes | None, *, caught_up: bool = True) -> "FolderScorer | None":
    """A user who has taught any folder has only their own; any other has those of the shared model."""
    for model in reversed(engine.models):
        if folders := model.current_folders(None if engine.pool.whole else tokens, caught_up=caught_up):
            from hamwise.classifiers.folder.scoring import FolderScorer

            return FolderScorer(folders) if any(folders.lessons) else None
    return None


def explain_folder(engine: Engine, sample: Sample) -> FolderExplanation | None:
    if not (scorer := folder_scorer(engine, sample.tokens, caught_up=False)):
        return None
    ranking, lead, parts = scorer.break_down(sample.tokens)
    clues = [FolderClue(token, *part) for token, part in zip(sample.reading.spelled(), parts, strict=False) if part[2]]
    clues.sort(key=lambda clue: -abs(clue.contribution))
    rival = ranking[1][0] if len(ranking) > 1 else None
    return FolderExplanation(Filing(*scorer.file(sample.tokens)), ranking, rival, lead, clues)


def rename_folder(engine: Engine, old: str, new: str) -> int:
    from hamwise.models import teaching

    old, new = folder_name(old), folder_name(new)
    stored = engine.model.transact(Reader.lessons)
    if not old or all(lesson.folder != old for lesson in stored):
        return 0
    teaching.revise(
        engine.model,
        lambda lessons: [lesson._replace(folder=new) if lesson.folder == old else lesson for lesson in lessons],
    )
    return sum(lesson.folder == old for lesson in in_force(stored))


def folder_name(given: str) -> str:
    name = storable(given)
    if len(name.encode()) > _LONGEST_FOLDER:
        raise InputError(f"{name[:40]!r}... is too long for a folder's name; keep it within {_LONGEST_FOLDER} bytes")
    return INBOX if name.lower() == "inbox" else name


def likelier_folder(first: str | None, second: str | None) -> str | None:
    """For a message that is in both. A copy in the inbox or an archive says less than one that was put somewhere."""
    if not first or not second or first == second:
        return first or second
    from hamwise.mailboxes import role_of

    return min(first, second, key=lambda name: (role_of(name.split("/")) == "archive", name == INBOX))
