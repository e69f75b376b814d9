"""How lessons move the weights: towards their own folder and away from its rivals, as far as they were a surprise."""

from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import Protocol

from hamwise.classifiers.folder import calibration, constants
from hamwise.classifiers.folder.model import UNIT, FolderModel, Pushes
from hamwise.classifiers.folder.scoring import best, scores_of, shares
from hamwise.kernel.kinds import TOKEN_BYTES

_MOST_HELD_OUT = 3000  # with a third of that, chance moved the slopes by a quarter
_FIRST_CORRECTION, _CORRECTIONS = 5.0, 12  # the first step adds about 2 to the log-odds; each is half as long again

_Lesson = tuple[bytes, int]


class Example(Protocol):
    """What the mathematics needs to know of a lesson."""

    @property
    def key(self) -> bytes: ...
    @property
    def batch(self) -> int: ...
    @property
    def tokens(self) -> bytes: ...
    @property
    def folder(self) -> str: ...
    @property
    def is_correction(self) -> bool: ...
    @property
    def arrived(self) -> float: ...


def fit(examples: Sequence[Example]) -> FolderModel:
    """Work out every weight afresh. The latest quarter of each folder stands in for future mail, to calibrate on."""
    model = FolderModel()
    earlier, latest = _in_turns(model, examples)
    # The vocabulary grows about as the 0.8th power of the tokens; making room once saves most of the rehashing.
    model.table.reserve(int(2 * (sum(len(tokens) for tokens, _ in earlier + latest) / TOKEN_BYTES) ** 0.8))
    unsettled = _teach(model, earlier)
    sample = sorted(latest, key=itemgetter(1))[:: len(latest) // _MOST_HELD_OUT + 1]
    model.slopes = calibration.fit((model.evidence(tokens), folder) for tokens, folder in sample)
    for tokens, folder in unsettled + _teach(model, latest):
        _study(model, tokens, folder)
    for example in examples:
        if example.is_correction:
            _correct(model, model.heeded(example.tokens), model.numbers[example.folder])
    model.fitted = model.lessons.copy()
    return model


def weigh(model: FolderModel, tokens: bytes, folder: int, *, is_correction: bool) -> Pushes:
    """Study a lesson that was added after the fit. Gives the sum of its pushes."""
    total: dict[int, int] = {}
    for pushed, amount in [*_study(model, tokens, folder), *(_correct(model, tokens, folder) if is_correction else ())]:
        total[pushed] = total.get(pushed, 0) + amount
    return list(total.items())


def needs_correcting(model: FolderModel, tokens: bytes, folder: int) -> bool:
    chosen, probability = best(scores_of(model, model.evidence(tokens)))
    return _can_correct(model, tokens) and (chosen != folder or probability < constants.SURE)


def _can_correct(model: FolderModel, tokens: bytes) -> bool:
    return bool(tokens) and sum(map(bool, model.lessons)) > 1


def _in_turns(model: FolderModel, examples: Iterable[Example]) -> tuple[list[_Lesson], list[_Lesson]]:
    """The earlier and the latest lessons, with the folders evenly mixed: a run of one teaches nothing of the others."""
    folders: dict[str, list[bytes]] = {}
    for example in sorted(examples, key=attrgetter("arrived")):
        folders.setdefault(example.folder, []).append(model.heeded(example.tokens))
    turns = sorted(
        ((rank + 0.5) / len(lessons), model.number(name), rank >= len(lessons) - (len(lessons) + 1) // 4, tokens)
        for name, lessons in sorted(folders.items())
        for rank, tokens in enumerate(lessons)
    )
    earlier = [(tokens, folder) for _, folder, is_latest, tokens in turns if not is_latest]
    return earlier, [(tokens, folder) for _, folder, is_latest, tokens in turns if is_latest]


def _teach(model: FolderModel, lessons: list[_Lesson]) -> list[_Lesson]:
    """Count them all, then study each. Gives those that were a surprise."""
    for tokens, folder in lessons:
        model.add(tokens, folder)
    return [lesson for lesson in lessons if _study(model, *lesson)]


def _study(model: FolderModel, tokens: bytes, folder: int) -> Pushes:
    """One step down the gradient for a lesson that has been counted."""
    evidence = model.evidence(tokens, folder)
    scores = evidence.scores(constants.TEACHING_SLOPES)
    scores[folder] -= constants.MARGIN
    beliefs = shares(scores)
    return _push(model, tokens, folder, beliefs, evidence.scale) if 1 - beliefs[folder] >= constants.LEAST_PUSH else []


def _correct(model: FolderModel, tokens: bytes, folder: int) -> Pushes:
    """A lesson taught alone is the user's word: it is pushed until its message would be filed there."""
    pushes: list[tuple[int, int]] = []
    for attempt in range(_CORRECTIONS if _can_correct(model, tokens) else 0):
        evidence = model.evidence(tokens)
        scores = scores_of(model, evidence)
        chosen, probability = best(scores)
        if chosen == folder and probability >= constants.CORRECTED:
            break
        scores[folder] = float("-inf")
        step = _FIRST_CORRECTION * 1.5**attempt * evidence.scale / model.slopes[1]
        pushes += _push(model, tokens, folder, shares(scores), step)
    return pushes


def _push(model: FolderModel, tokens: bytes, folder: int, beliefs: list[float], step: float) -> Pushes:
    errors = [(rival, -belief) for rival, belief in enumerate(beliefs) if belief >= constants.LEAST_PUSH]
    pushes = [(one, round(error * step * UNIT)) for one, error in errors if one != folder]
    pushes.append((folder, round((1 - beliefs[folder]) * step * UNIT)))
    model.table.push(tokens, pushes)
    return pushes
