"""How lessons move the weights: towards their own folder and away from its rivals, as far as they were a surprise."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import Protocol

from hamwise.classifiers.folder import calibration, constants
from hamwise.classifiers.folder.model import UNIT, FolderModel, Gradients
from hamwise.classifiers.folder.scoring import best, scores_of, softmax
from hamwise.kernel.kinds import TOKEN_BYTES
from hamwise.util.sampling import mix_evenly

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
    earlier, latest = _split(model, examples)
    # The vocabulary grows about as the 0.8th power of the tokens; making room once saves most of the rehashing.
    model.table.reserve(int(2 * (sum(len(tokens) for tokens, _ in earlier + latest) / TOKEN_BYTES) ** 0.8))
    unsettled = _teach(model, earlier)
    sample = sorted(latest, key=itemgetter(1))[:: len(latest) // _MOST_HELD_OUT + 1]
    model.slopes = calibration.fit((model.evidence(tokens), folder) for tokens, folder in sample)
    for tokens, folder in unsettled + _teach(model, latest):
        _sgd_step(model, tokens, folder)
    for example in examples:
        if example.is_correction:
            _correct(model, model.select_tokens(example.tokens), model.numbers[example.folder])
    model.fitted = model.lessons.copy()
    return model


def weigh(model: FolderModel, tokens: bytes, folder: int, *, is_correction: bool) -> Gradients:
    """Train on a lesson that was added after the fit. Gives the sum of its gradients."""
    total: dict[int, int] = {}
    for changed, amount in [
        *_sgd_step(model, tokens, folder),
        *(_correct(model, tokens, folder) if is_correction else ()),
    ]:
        total[changed] = total.get(changed, 0) + amount
    return list(total.items())


def needs_correcting(model: FolderModel, tokens: bytes, folder: int) -> bool:
    chosen, probability = best(model, scores_of(model, model.evidence(tokens)))
    return _can_correct(model, tokens) and (chosen != folder or probability < constants.SURE)


def _can_correct(model: FolderModel, tokens: bytes) -> bool:
    return bool(tokens) and sum(map(bool, model.lessons)) > 1


def _split(model: FolderModel, examples: Iterable[Example]) -> tuple[list[_Lesson], list[_Lesson]]:
    """The earlier and the latest lessons, with the folders evenly mixed: a run of one teaches nothing of the others."""
    by_folder = sorted(examples, key=attrgetter("folder", "arrived"))
    lessons = [(model.select_tokens(example.tokens), model.number(example.folder)) for example in by_folder]
    remaining = Counter(folder for _, folder in lessons)
    quarters = {folder: (size + 1) // 4 for folder, size in remaining.items()}
    earlier: list[_Lesson] = []
    latest: list[_Lesson] = []
    for tokens, folder in mix_evenly(lessons, itemgetter(1)):
        (earlier if remaining[folder] > quarters[folder] else latest).append((tokens, folder))
        remaining[folder] -= 1
    return earlier, latest


def _teach(model: FolderModel, lessons: list[_Lesson]) -> list[_Lesson]:
    """Count them all, then take a gradient step for each. Gives those that were a surprise."""
    for tokens, folder in lessons:
        model.add(tokens, folder)
    return [lesson for lesson in lessons if _sgd_step(model, *lesson)]


def _sgd_step(model: FolderModel, tokens: bytes, folder: int) -> Gradients:
    """One step down the gradient for a lesson that has been counted."""
    evidence = model.evidence(tokens, folder)
    scores = evidence.scores(constants.TEACHING_SLOPES)
    scores[folder] -= constants.MARGIN
    probabilities = softmax(scores)
    return (
        _apply_errors(model, tokens, folder, probabilities, evidence.scale)
        if 1 - probabilities[folder] >= constants.LEAST_ERROR
        else []
    )


def _correct(model: FolderModel, tokens: bytes, folder: int) -> Gradients:
    """A lesson taught alone is the user's word: it takes steps until its message would be filed there."""
    gradients: list[tuple[int, int]] = []
    for attempt in range(_CORRECTIONS if _can_correct(model, tokens) else 0):
        evidence = model.evidence(tokens)
        scores = scores_of(model, evidence)
        chosen, probability = best(model, scores)
        if chosen == folder and probability >= constants.CORRECTED:
            break
        scores[folder] = float("-inf")
        step = _FIRST_CORRECTION * 1.5**attempt * evidence.scale / model.slopes[1]
        gradients += _apply_errors(model, tokens, folder, softmax(scores), step)
    return gradients


def _apply_errors(model: FolderModel, tokens: bytes, folder: int, probabilities: list[float], step: float) -> Gradients:
    errors = [
        (rival, -probability) for rival, probability in enumerate(probabilities) if probability >= constants.LEAST_ERROR
    ]
    gradients = [(rival, round(error * step * UNIT)) for rival, error in errors if rival != folder]
    gradients.append((folder, round((1 - probabilities[folder]) * step * UNIT)))
    model.table.update(tokens, gradients)
    return gradients
