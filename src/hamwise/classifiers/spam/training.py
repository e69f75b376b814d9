"""How much each lesson weighs. docs/internals/spam-classifier.md has the formulas."""

import math
from collections.abc import Sequence

from hamwise.classifiers.spam import constants, regression
from hamwise.classifiers.spam.calibration import Evidence, calibrate, is_right
from hamwise.classifiers.spam.corrections import enough_weight
from hamwise.classifiers.spam.model import UNIT, Example, Model
from hamwise.classifiers.spam.regression import Curve, logistic
from hamwise.classifiers.spam.scoring import Scorer, Trial
from hamwise.kernel.native import about_how_many
from hamwise.util.sampling import interleaved

_LEFT_OUT = Trial(spam=False, lessons=-1), Trial(spam=True, lessons=-1)


def fit(examples: Sequence[Example]) -> tuple[Model, list[int]]:
    """Make a model afresh. Gives each lesson's weight too. Tokens are asked for as needed, and never held."""
    order = interleaved([example.spam for example in examples])
    model = _count(examples)
    noise_fit = _fit_label_noise(model, [examples[place] for place in order])
    weights, held_out = [0] * len(examples), {}
    for place in order:
        weights[place], held_out[place] = _weigh(model, examples[place], noise_fit)
    ham, spam = ([held_out[place] for place in order if examples[place].spam == label] for label in (False, True))
    model.calibration = calibrate(ham, spam)
    for place, example in enumerate(examples):
        if example.is_correction and ham and spam:
            weights[place] += _correct_again(model, example, held_out[place])
    return model, weights


def weigh_batch(model: Model, batch: Sequence[Example]) -> list[int]:
    """The weights of a batch that comes after the last fit. The model is left as it is."""
    earlier = Model() if len(batch) > 1 else None
    scorer = Scorer(model, earlier)
    weights = [0] * len(batch)
    for place in interleaved([example.spam for example in batch]):
        example = batch[place]
        tokens, spam = example.tokens, example.spam
        evidence = scorer.evidence(tokens)
        weight = max(round(UNIT * _surprise(evidence, spam)), example.least_weight)
        if example.is_correction and all(model.lessons) and not is_right(scorer.calibration.log_odds(evidence), spam):
            weight = enough_weight(scorer, tokens, spam, lessons=1, start=weight)
        if earlier:
            earlier.add(tokens, spam, 1, weight)
        weights[place] = weight
    return weights


def _count(examples: Sequence[Example]) -> Model:
    """A model with every lesson's plain counts, and no weights yet."""
    model = Model()
    model.table.reserve(about_how_many(example.tokens for example in examples))  # growing would double the memory
    for example in examples:
        model.add(example.tokens, example.spam, 1, 0)
    model.fitted = model.lessons.copy()
    return model


def _fit_label_noise(model: Model, examples: Sequence[Example]) -> Curve:
    """How the plain counts predict a label, and how many labels seem wrong, from evenly spread runs of lessons."""
    scorer, run = Scorer(model), constants.RUN_LENGTH
    starts = range(0, len(examples), max(len(examples) // constants.SAMPLE_RUNS, run))
    sample = [example for start in starts for example in examples[start : start + run]]
    plain = [scorer.evidence(example.tokens, _LEFT_OUT[example.spam]).plain for example in sample]
    usual_size = math.fsum(map(abs, plain)) / max(len(plain), 1) + 0.01
    return regression.fit(plain, [example.spam for example in sample], constants.USUAL_LOG_ODDS / usual_size)


def _weigh(model: Model, example: Example, noise_fit: Curve) -> tuple[int, Evidence]:
    """Add a lesson's weight. Gives the evidence too: by all other lessons' plain counts, and the weights so far."""
    tokens, spam = example.tokens, example.spam
    evidence = Scorer(model).evidence(tokens, _LEFT_OUT[spam])
    trust = 1 if example.is_correction else _trust(evidence, spam, noise_fit)
    weight = max(round(UNIT * _surprise(evidence, spam) * trust), example.least_weight)
    if weight:
        model.add(tokens, spam, 0, weight)
    return weight, evidence


def _correct_again(model: Model, example: Example, held_out: Evidence) -> int:
    """Add what a lesson taught alone needs to hold, for the message and for its near copies."""
    scorer, tokens, spam = Scorer(model), example.tokens, example.spam
    if is_right(model.calibration.log_odds(held_out), spam) and is_right(scorer.log_odds(tokens), spam):
        return 0
    more = enough_weight(scorer, tokens, spam, lessons=0, start=0)
    model.add(tokens, spam, 0, more)
    return more


def _surprise(evidence: Evidence, spam: bool) -> float:
    """Near 1 unless the model already has the message on the right side by a margin."""
    lean = constants.SURPRISE_SLOPE * (evidence.weighted + evidence.plain)
    return logistic(constants.MARGIN - (lean if spam else -lean))


def _trust(evidence: Evidence, spam: bool, noise_fit: Curve) -> float:
    """How far to believe a label, given what the other lessons say and how many labels seem wrong in all."""
    lean = noise_fit.slope * evidence.plain + noise_fit.intercept + evidence.weighted
    return logistic((lean if spam else -lean) + 2 * math.log(constants.USUAL_NOISE / noise_fit.noise))
