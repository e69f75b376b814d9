"""How much each lesson weighs. The model is a function of the list of lessons alone, which makes forgetting exact."""

import math
from collections.abc import Sequence
from itertools import groupby

from hamwise.bayes import calibration, constants, corrections
from hamwise.bayes.calibration import Calibration, logistic
from hamwise.bayes.model import UNIT, Example, Model
from hamwise.bayes.scoring import Scorer, Trial
from hamwise.kinds import TOKEN_BYTES

_LEFT_OUT = Trial(False, -1), Trial(True, -1)
_SAMPLE_RUNS, _RUN_LENGTH = 30, 50  # enough to tell 3% of wrong labels from 2%


def is_due(model: Model, batch: Sequence[Example]) -> bool:
    """Whether this batch makes a class outgrow the last fit, so that all weights are to be worked out afresh."""
    return _outgrown(_counted(model.lessons, batch), model.fitted)


def replay(examples: Sequence[Example]) -> Model:
    """The model that teaching these lessons, batch by batch, leads to."""
    batches = [list(batch) for _, batch in groupby(examples, key=lambda example: example.batch)]
    lessons, fitted, last_fit = [0, 0], [0, 0], 0
    for number, batch in enumerate(batches, 1):
        lessons = _counted(lessons, batch)
        if _outgrown(lessons, fitted):
            fitted, last_fit = lessons, number
    model = _fit(examples[: sum(fitted)])
    for batch in batches[last_fit:]:
        for example, weight in zip(batch, weigh_batch(model, batch), strict=True):
            model.add(example.tokens or b"", example.spam, 1, weight)
    return model


def weigh_batch(model: Model, batch: Sequence[Example]) -> list[int]:
    """The weights of a batch that comes after the last fit. The model is left as it is."""
    earlier = Model() if len(batch) > 1 else None
    scorer = Scorer(model, earlier)
    weights = [0] * len(batch)
    for place in interleaved([example.spam for example in batch]):
        example = batch[place]
        tokens, spam = example.tokens or b"", example.spam
        weight = max(_surprise(spam, *scorer.evidence(tokens)), example.least_weight)
        if example.alone and all(model.lessons) and not corrections.is_right(scorer.log_odds(tokens), spam):
            weight = corrections.enough_weight(scorer, tokens, spam, lessons=1, start=weight)
        if earlier:
            earlier.add(tokens, spam, 1, weight)
        weights[place] = weight
    return weights


def _fit(examples: Sequence[Example]) -> Model:
    """Weigh every lesson afresh, in an order that mixes the classes, and calibrate."""
    model = Model()
    scorer = Scorer(model)
    order = interleaved([example.spam for example in examples])
    lessons = [(examples[place].tokens or b"", examples[place].spam) for place in order]
    labels = [spam for _, spam in lessons]
    # Mail's vocabulary grows about as the 0.8th power of its tokens; making room once saves most of the rehashing.
    model.table.reserve(int(3 * (sum(len(tokens) for tokens, _ in lessons) / TOKEN_BYTES) ** 0.8))
    for tokens, spam in lessons:
        model.add(tokens, spam, 1, 0)
    model.fitted = model.lessons.copy()

    judge = _judge(scorer, lessons)
    held_out, plain_share = {}, scorer.plain_share
    for place, (tokens, spam) in zip(order, lessons, strict=True):
        # The plain counts are those of all other lessons; the weighted ones, of the earlier lessons.
        by_plain, by_weight = scorer.evidence(tokens, _LEFT_OUT[spam])
        held_out[place] = by_weight + plain_share * by_plain
        weight = _surprise(spam, by_plain, by_weight)
        if not examples[place].alone:
            weight = round(weight * _trust(spam, by_plain, by_weight, judge))
        model.add(tokens, spam, 0, max(weight, examples[place].least_weight))
    model.calibration = _calibrate(list(held_out.values()), labels)

    # Corrections are applied again, the latest last.
    slope, intercept, _ = model.calibration
    for place, example in enumerate(examples if all(model.lessons) else ()):
        tokens, spam = example.tokens or b"", example.spam
        if example.alone and not (
            corrections.is_right(slope * held_out[place] + intercept, spam)
            and corrections.is_right(scorer.log_odds(tokens), spam)
        ):
            model.add(tokens, spam, 0, corrections.enough_weight(scorer, tokens, spam, lessons=0, start=0))
    return model


def _judge(scorer: Scorer, lessons: list[tuple[bytes, bool]]) -> Calibration:
    """How far the plain counts can be trusted, and how many labels seem wrong, from runs of lessons spread evenly."""
    stride = max(len(lessons) // _SAMPLE_RUNS, _RUN_LENGTH)
    sample = [lesson for start in range(0, len(lessons), stride) for lesson in lessons[start : start + _RUN_LENGTH]]
    plain = [scorer.evidence(tokens, _LEFT_OUT[spam])[0] for tokens, spam in sample]
    usual_size = math.fsum(map(abs, plain)) / max(len(plain), 1) + 0.01
    return calibration.fit(plain, [spam for _, spam in sample], expected_slope=3 / usual_size)


def _calibrate(scores: list[float], labels: list[bool]) -> Calibration:
    expected_slope = constants.FIRST_SLOPE + constants.SLOPE_PER_DECADE * math.log10(len(labels) + 1)
    if len(labels) <= 2:
        return Calibration(expected_slope)  # a class's only lesson cannot be held out
    fitted = calibration.fit(scores, labels, expected_slope)
    spam_prior = math.log((sum(labels) + 1) / (len(labels) - sum(labels) + 1))
    intercept = fitted.intercept - constants.SPAM_PRIOR_DISCOUNT * max(spam_prior, 0)
    # A handful of ham beside heaps of spam would pass for wrong labels. Most ham must still come out as ham.
    if ham := sorted(score for score, spam in zip(scores, labels, strict=True) if not spam):
        intercept = min(intercept, -fitted.slope * ham[len(ham) * 3 // 4])
    return fitted._replace(intercept=intercept)


def _surprise(spam: bool, plain: float, weighted: float) -> int:
    """A lesson weighs as much as the model's belief in the wrong class just before it."""
    lean = constants.SURPRISE_BY_WEIGHTED * weighted + constants.SURPRISE_BY_PLAIN * plain
    return round(UNIT * (constants.LIGHTEST_LESSON + logistic(-lean if spam else lean)))


def _trust(spam: bool, plain: float, weighted: float, judge: Calibration) -> float:
    """How far to believe a label, given what the other lessons say and how many labels seem wrong in all."""
    opinion = constants.TRUST_BY_WEIGHTED * weighted + constants.TRUST_BY_PLAIN * (
        judge.slope * plain + judge.intercept
    )
    return logistic((opinion if spam else -opinion) + 2 * math.log(constants.USUAL_NOISE / judge.noise))


def interleaved(labels: Sequence[bool]) -> list[int]:
    """Places in an order that spreads both classes evenly: a run of one class teaches nothing of the difference."""
    classes = [[place for place, label in enumerate(labels) if label == spam] for spam in (False, True)]
    spread = [((rank + 0.5) / len(places), place) for places in classes for rank, place in enumerate(places)]
    return [place for _, place in sorted(spread, key=lambda pair: pair[0])]


def _counted(lessons: list[int], batch: Sequence[Example]) -> list[int]:
    spam = sum(example.spam for example in batch)
    return [lessons[0] + len(batch) - spam, lessons[1] + spam]


def _outgrown(lessons: list[int], fitted: list[int]) -> bool:
    return any(now > constants.GROWTH_BETWEEN_FITS * then for now, then in zip(lessons, fitted, strict=True))
