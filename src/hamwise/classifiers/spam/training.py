"""How much each lesson weighs. docs/internals/spam-classifier.md has the formulas."""

import math
from collections.abc import Sequence

from hamwise.classifiers.spam import constants, regression
from hamwise.classifiers.spam.boilerplate import boilerplate
from hamwise.classifiers.spam.calibration import Evidence, calibrate, is_right
from hamwise.classifiers.spam.corrections import enough_weight
from hamwise.classifiers.spam.holdout import held_out
from hamwise.classifiers.spam.model import UNIT, Example, Model
from hamwise.classifiers.spam.regression import Curve, logistic
from hamwise.classifiers.spam.scoring import Scorer, Trial
from hamwise.kernel.kinds import TOKEN_BYTES
from hamwise.kernel.native import about_how_many
from hamwise.util.sampling import interleaved

_LEFT_OUT = Trial(spam=False, lessons=-1), Trial(spam=True, lessons=-1)
_SAMPLE_RUNS, _RUN_LENGTH = 30, 50  # lessons enough to tell 3% of wrong labels from 2%


def fit(examples: Sequence[Example]) -> tuple[Model, list[int]]:
    """Make a model afresh. Gives each lesson's weight too. Tokens are asked for as needed, and never held."""
    order = interleaved([example.spam for example in examples])
    model = _count(examples)
    model.ignore(boilerplate(model, examples))
    noise_fit = _fit_label_noise(model, [examples[place] for place in order])
    weights, unaided = [0] * len(examples), {}
    for place in order:
        weights[place], unaided[place] = _weigh(model, examples[place], noise_fit)
    if not all(model.lessons):
        return model, weights
    ham, spam = held_out(model, examples, weights)
    model.calibration = calibrate(ham, spam, noise_fit.noise)
    caught = sum(is_right(Scorer(model).score_of(evidence), spam=True) for evidence in spam)
    model.calibration = model.calibration._replace(caught=caught / len(spam))
    for place, example in enumerate(examples):
        if example.is_correction:
            weights[place] += _correct_again(model, example, unaided[place])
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
        weight = max(round(UNIT * _surprise(evidence, spam) * _dilution(tokens)), example.least_weight)
        if example.is_correction and all(model.lessons) and not is_right(scorer.score_of(evidence), spam):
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
    return model


def _fit_label_noise(model: Model, examples: Sequence[Example]) -> Curve:
    """How the plain counts predict a label, and how many labels seem wrong, from evenly spread runs of lessons."""
    scorer, run = Scorer(model), _RUN_LENGTH
    starts = range(0, len(examples), max(len(examples) // _SAMPLE_RUNS, run))
    sample = [example for start in starts for example in examples[start : start + run]]
    plain = [scorer.evidence(example.tokens, _LEFT_OUT[example.spam]).plain_balance for example in sample]
    usual_size = math.fsum(map(abs, plain)) / max(len(plain), 1) + 0.01
    return regression.fit(plain, [example.spam for example in sample], constants.USUAL_LOG_ODDS / usual_size)


def _weigh(model: Model, example: Example, noise_fit: Curve) -> tuple[int, Evidence]:
    """Add a lesson's weight. Gives the evidence too: by all other lessons' plain counts, and the weights so far."""
    tokens, spam = example.tokens, example.spam
    evidence = Scorer(model).evidence(tokens, _LEFT_OUT[spam])
    trust = 1 if example.is_correction else _trust(evidence, spam, noise_fit)
    weight = max(round(UNIT * _surprise(evidence, spam) * _dilution(tokens) * trust), example.least_weight)
    if weight:
        model.add(tokens, spam, 0, weight)
    return weight, evidence


def _correct_again(model: Model, example: Example, unaided: Evidence) -> int:
    """Add what a lesson taught alone needs to hold, for the message and for its near copies."""
    scorer, tokens, spam = Scorer(model), example.tokens, example.spam
    if is_right(scorer.score_of(unaided), spam) and is_right(scorer.log_odds(tokens), spam):
        return 0
    more = enough_weight(scorer, tokens, spam, lessons=0, start=0)
    model.add(tokens, spam, 0, more)
    return more


def _surprise(evidence: Evidence, spam: bool) -> float:
    """Near 1 unless the model already has the message on the right side by a margin."""
    lean = constants.SURPRISE_SLOPE * evidence.balance
    return logistic(constants.MARGIN - (lean if spam else -lean))


def _dilution(tokens: bytes) -> float:
    return math.sqrt(constants.SHORT_LESSON / (constants.SHORT_LESSON + len(tokens) / TOKEN_BYTES))


def _trust(evidence: Evidence, spam: bool, noise_fit: Curve) -> float:
    """How far to believe a label, given what the other lessons say and how many labels seem wrong in all."""
    lean = noise_fit.slope * evidence.plain_balance + noise_fit.intercept + evidence.balance
    least, most = constants.NOISY_LABELS
    suspicion = min(max((noise_fit.noise - least) / (most - least), 0), 1)
    return logistic((lean if spam else -lean) + constants.BENEFIT_OF_DOUBT * (1 - 2 * suspicion))
