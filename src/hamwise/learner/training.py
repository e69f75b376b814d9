"""How much each lesson weighs."""

import math
from collections.abc import Sequence

from hamwise.interleaving import interleaved
from hamwise.kernel.kinds import TOKEN_BYTES
from hamwise.learner import calibration, constants, corrections
from hamwise.learner.calibration import Calibration, logistic
from hamwise.learner.model import UNIT, Example, Model
from hamwise.learner.scoring import Scorer, Trial

_LEFT_OUT = Trial(False, -1), Trial(True, -1)
_SAMPLE_RUNS, _RUN_LENGTH = 30, 50  # enough to tell 3% of wrong labels from 2%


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


def fit(examples: Sequence[Example]) -> tuple[Model, list[int]]:
    """Weigh every lesson afresh, in an order that mixes the classes, and calibrate. Gives the weights too."""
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
    weights = [0] * len(examples)
    for place, (tokens, spam) in zip(order, lessons, strict=True):
        # The plain counts are those of all other lessons; the weighted ones, of the earlier lessons.
        by_plain, by_weight = scorer.evidence(tokens, _LEFT_OUT[spam])
        held_out[place] = by_weight + plain_share * by_plain
        weight = _surprise(spam, by_plain, by_weight)
        if not examples[place].alone:
            weight = round(weight * _trust(spam, by_plain, by_weight, judge))
        weights[place] = max(weight, examples[place].least_weight)
        model.add(tokens, spam, 0, weights[place])
    model.calibration = _calibrate(list(held_out.values()), labels)

    # Corrections are applied again, the latest last.
    slope, intercept, _ = model.calibration
    for place, example in enumerate(examples if all(model.lessons) else ()):
        tokens, spam = example.tokens or b"", example.spam
        if example.alone and not (
            corrections.is_right(slope * held_out[place] + intercept, spam)
            and corrections.is_right(scorer.log_odds(tokens), spam)
        ):
            more = corrections.enough_weight(scorer, tokens, spam, lessons=0, start=0)
            model.add(tokens, spam, 0, more)
            weights[place] += more
    return model, weights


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
