"""How much each kind of evidence is worth in one person's folders. Some sort by subject, and some by sender."""

from collections.abc import Iterable
from math import fsum, log
from operator import mul

from hamwise.classifiers.folder import constants
from hamwise.classifiers.folder.model import Evidence, Slopes
from hamwise.classifiers.folder.scoring import softmax

_RIVALS = 3  # of a lesson's folder. The others count as one crowd, so that many folders cost little.
_ROUNDS = 12
_CLOSE_ENOUGH = 0.02  # of a slope's prior standard deviation

# For a lesson's folder and then each rival: its lead over that folder in each kind of evidence, and a head start.
_Gaps = list[tuple[float, float, float, float]]


def fit(held_out: Iterable[tuple[Evidence, int]]) -> Slopes:
    """Multinomial logistic regression on lessons that the model has not seen, by Newton's method."""
    cases = [_gaps(evidence, folder) for evidence, folder in held_out]
    slopes: Slopes = constants.EXPECTED_SLOPES
    for _ in range(_ROUNDS):
        steps = _newton_steps(cases, slopes)
        longest = max(abs(step) / deviation for step, deviation in zip(steps, constants.SLOPE_DEVIATIONS, strict=True))
        moves = zip(slopes, steps, constants.LEAST_SLOPES, strict=True)
        slopes = [max(slope + step / max(longest, 1), least) for slope, step, least in moves]
        if longest < _CLOSE_ENOUGH:
            break
    return tuple(slopes)


def _gaps(evidence: Evidence, folder: int) -> _Gaps:
    scores = evidence.scores(constants.EXPECTED_SLOPES)
    ranked = sorted(range(len(scores)), key=lambda candidate: (candidate != folder, -scores[candidate]))
    contenders = [(*evidence.of(rival), 0.0) for rival in ranked[: _RIVALS + 1]]
    if crowd := ranked[_RIVALS + 1 :]:
        # Their mean, by chance, with a head start that makes its odds those of them all.
        chances = softmax([scores[rival] for rival in crowd])
        means = [fsum(map(mul, chances, column)) for column in zip(*map(evidence.of, crowd), strict=True)]
        contenders.append((means[0], means[1], means[2], -fsum(chance * log(chance) for chance in chances if chance)))
    plain, weighted, sender, _ = contenders[0]
    return [(gap[0] - plain, gap[1] - weighted, gap[2] - sender, gap[3]) for gap in contenders]


def _newton_steps(cases: list[_Gaps], slopes: Slopes) -> list[float]:
    precisions = [deviation**-2 for deviation in constants.SLOPE_DEVIATIONS]
    gradient = [precisions[kind] * (constants.EXPECTED_SLOPES[kind] - slopes[kind]) for kind in range(3)]
    curve = [[precisions[kind] * (kind == other) for other in range(3)] for kind in range(3)]
    for gaps in cases:
        chances = softmax([slopes[0] * gap[0] + slopes[1] * gap[1] + slopes[2] * gap[2] + gap[3] for gap in gaps])
        if chances[0] > 1 - 1e-5:
            continue
        rightly_filed = chances[0] / (chances[0] + constants.MISFILED)
        columns = list(zip(*gaps, strict=True))[:3]
        weighed = [list(map(mul, chances, column)) for column in columns]
        means = list(map(fsum, weighed))
        for kind in range(3):
            gradient[kind] -= rightly_filed * means[kind]
            for other in range(3):
                curve[kind][other] += fsum(map(mul, weighed[kind], columns[other])) - means[kind] * means[other]
    for kind in range(3):
        if slopes[kind] <= constants.LEAST_SLOPES[kind] and gradient[kind] < 0:
            curve[kind][kind] = 1e12  # it stays at its bound, and the others must not count on its moving
    return _solve(curve, gradient)


def _solve(matrix: list[list[float]], wanted: list[float]) -> list[float]:
    """Gauss-Jordan elimination. The matrix is positive definite, so no pivot is zero."""
    rows = [[*row, value] for row, value in zip(matrix, wanted, strict=True)]
    for at in range(len(rows)):
        pivot = [cell / rows[at][at] for cell in rows[at]]
        rows = [[cell - row[at] * pivot_cell for cell, pivot_cell in zip(row, pivot, strict=True)] for row in rows]
        rows[at] = pivot
    return [row[-1] for row in rows]
