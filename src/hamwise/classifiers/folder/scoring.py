"""From a message's evidence to its folder, the probability that it is right, and the clues behind it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from hamwise.classifiers.folder import constants
from hamwise.classifiers.folder.model import Evidence, FolderModel
from hamwise.kernel.kinds import TOKEN_BYTES

_NO_RIVAL = 0.5  # a lone folder has been told from nothing
_FAINTEST = 1e-300


class FolderScorer(NamedTuple):
    """A folder model as a Filter uses it: folders have names, and tokens need not have been selected."""

    model: FolderModel

    def sizes(self) -> dict[str, int]:
        return {name: lessons for name, lessons in zip(self.model.names, self.model.lessons, strict=False) if lessons}

    def file(self, tokens: bytes) -> tuple[str, float, bool]:
        """The likeliest folder, its probability, and whether that is enough to file the message."""
        folder, probability = best(self.model, self._scores(tokens))
        return self.model.names[folder], probability, probability >= constants.SURE

    def break_down(self, tokens: bytes) -> tuple[list[tuple[str, float]], float, list[tuple[int, int, float]]]:
        """The folders with their probabilities, best first; the lead of the first over the second; and its clues."""
        scores = self._scores(tokens)
        ranked = _ranking(self.model, scores)
        named = [(self.model.names[folder], probability) for folder, probability in ranked]
        if len(ranked) < 2:
            return named, 0.0, []
        (folder, _), (rival, _) = ranked[:2]
        return named, scores[folder] - scores[rival], list(_clues(self.model, tokens, folder, rival))

    def _scores(self, tokens: bytes) -> list[float]:
        return scores_of(self.model, self.model.evidence(self.model.select_tokens(tokens)))


def softmax(scores: list[float]) -> list[float]:
    highest = max(scores)
    powers = [math.exp(score - highest) for score in scores]
    total = math.fsum(powers)
    return [power / total for power in powers]


def scores_of(model: FolderModel, evidence: Evidence) -> list[float]:
    """A folder whose lessons have all been withdrawn has no chance."""
    scores = evidence.scores(model.slopes)
    if 0 in model.lessons:
        return [score if lessons else -math.inf for score, lessons in zip(scores, model.lessons, strict=False)]
    return scores


def best(model: FolderModel, scores: list[float]) -> tuple[int, float]:
    """The folder with the highest score, and the probability that it is the right one."""
    highest = max(scores)
    folder = scores.index(highest)
    rivals = scores[:folder] + scores[folder + 1 :]
    if max(rivals, default=-math.inf) == -math.inf:
        return folder, _NO_RIVAL
    log_odds = -math.log(math.fsum([math.exp(score - highest) for score in rivals]) + _FAINTEST)
    if log_odds > 0:
        log_odds *= 1 - constants.FEW_LESSONS / (sum(model.lessons) + constants.FEW_LESSONS)
        log_odds = constants.LOGIT_SHRINK * math.asinh(log_odds / constants.LOGIT_SHRINK)
    return folder, 1 / (1 + math.exp(-log_odds))


def _ranking(model: FolderModel, scores: list[float]) -> list[tuple[int, float]]:
    """Every folder that has a chance, with its probability, best first."""
    first, probability = best(model, scores)
    others = [folder for folder, score in enumerate(scores) if folder != first and score > -math.inf]
    others.sort(key=lambda folder: -scores[folder])
    rest = softmax([scores[folder] for folder in others]) if others else []
    return [
        (first, probability),
        *((other, (1 - probability) * share) for other, share in zip(others, rest, strict=True)),
    ]


def _clues(model: FolderModel, tokens: bytes, folder: int, rival: int) -> Iterator[tuple[int, int, float]]:
    """For every token: its lessons in the folder and in the rival, and its part in the folder's lead."""
    whole = model.evidence(model.select_tokens(tokens))
    for at in range(0, len(tokens), TOKEN_BYTES):
        token = tokens[at : at + TOKEN_BYTES]
        lessons = model.table.lessons(token)
        if folder in lessons or rival in lessons:
            alone = model.evidence(token)._replace(scale=whole.scale, sender_scale=whole.sender_scale)
            scores = alone.scores(model.slopes)
            yield lessons.get(folder, 0), lessons.get(rival, 0), scores[folder] - scores[rival]
        else:
            yield 0, 0, 0.0
