"""The learner against docs/internals/spam-classifier.md, worked in plain Python."""

import math
import random
from typing import NamedTuple

import pytest
from letters import PROBES, lessons, letter

from hamwise.classifiers.spam import constants, regression, training
from hamwise.classifiers.spam.model import UNIT, Model
from hamwise.classifiers.spam.scoring import Scorer
from hamwise.kernel.kinds import KINDS, TOKEN_BYTES
from hamwise.message.tokens import TokenisedMessage


class Lesson(NamedTuple):
    tokens: bytes
    spam: bool
    is_correction: bool = False
    least_weight: int = 0


def examples(mail):
    return [Lesson(TokenisedMessage(message).tokens, label == "spam") for message, label in mail]


def each_token(tokens):
    return [tokens[at : at + TOKEN_BYTES] for at in range(0, len(tokens), TOKEN_BYTES)]


def ratio(ham, spam, mass, unit, smoothing):
    ham_rate, spam_rate = ham / (mass[0] + unit), spam / (mass[1] + unit)
    q, c = spam_rate / (ham_rate + spam_rate) if ham + spam else 0.5, (ham + spam) / unit
    r = (2 * q - 1) ** 2 * math.log((smoothing + c * q) / (smoothing + c * (1 - q)))
    return r * constants.HAM_FACTOR if r < 0 else r


def raw_of(rows, model, usual):
    k, plain, weighted = constants.LENGTH_OFFSET, [], []
    for kind_weight, (ham, spam, *weights) in rows:
        k += kind_weight
        plain.append(kind_weight * ratio(ham, spam, model.mass, 1, constants.PLAIN_SMOOTHING))
        weighted.append(kind_weight * ratio(*weights, model.weighted_mass, UNIT, constants.WEIGHTED_SMOOTHING))
    length = usual * (k / usual) ** constants.PLAIN_LENGTH_POWER
    by_plain = sum(plain) / length / (1 + constants.CONTRADICTION * sum(map(abs, plain)) / k)
    share = constants.PLAIN_SHARE + constants.PLAIN_SHARE_AT_FIRST / (1 + min(model.lessons) / constants.FEW_LESSONS)
    return sum(weighted) / math.sqrt(k) + share * by_plain


@pytest.mark.parametrize("message", [*PROBES, letter("spam", 99, body="winner prize cash " + "ab cd ef gh ij kl mn")])
def test_the_score_is_the_formula_in_the_manual(message):
    model, _ = training.fit(examples(lessons(15)))
    tokens, groups = TokenisedMessage(message).tokens, ([], [])
    for token, counts in zip(each_token(tokens), model.table.counts(tokens), strict=True):
        kind_weight, group = constants.KIND_WEIGHTS[token[0] % KINDS]
        groups[group].append((kind_weight, counts))
    content, header = groups
    raw = raw_of(content, model, constants.USUAL_CONTENT)
    raw += constants.HEADER_SHARE * raw_of(header, model, constants.USUAL_HEADER)
    fitted = model.calibration
    of_content, of_header = (
        min(sum(kind_weight for kind_weight, _ in group) / constants.FULL_LENGTH, 1) for group in groups
    )
    length_factor = min((of_content + constants.HEADER_SHARE * of_header) / fitted.length_factor, 1)
    calibrated = fitted.slope * raw + fitted.intercept * (length_factor if fitted.intercept > 0 else 1)
    spam = calibrated > 0
    coverage = sum(kind_weight for kind_weight, counts in content + header if counts[spam]) / sum(
        kind_weight for kind_weight, _ in content + header
    )
    kept = min(1, coverage / (fitted.spam_coverage if spam else fitted.ham_coverage)) ** constants.COVERAGE_POWER
    unsure = max(-constants.UNSURE_SCORE, min(calibrated, constants.UNSURE_SCORE))
    assert Scorer(model).log_odds(tokens) == pytest.approx(unsure + kept * (calibrated - unsure), rel=1e-4)


def test_the_order_of_a_lessons_tokens_changes_nothing_and_the_summary_holds_the_rest():
    dice, taught = random.Random(0), examples(lessons(30))
    shuffled = [
        lesson._replace(tokens=b"".join(dice.sample(each_token(lesson.tokens), len(lesson.tokens) // TOKEN_BYTES)))
        for lesson in taught
    ]
    (model, weights), (other, other_weights) = training.fit(taught), training.fit(shuffled)
    assert (weights, model.summary()) == (other_weights, other.summary())
    assert Model.from_summary(model.summary()).calibration == model.calibration


def test_regression_recovers_a_known_curve_and_the_share_of_wrong_labels():
    dice = random.Random(0)
    raw = [dice.gauss(0.5, 3) for _ in range(20_000)]
    labels = [(dice.random() < regression.logistic(2 * score - 1)) != (dice.random() < 0.03) for score in raw]
    assert regression.fit(raw, labels, expected_slope=3) == pytest.approx((2, -1, 0.03), rel=0.15)


def test_regression_takes_no_account_of_the_classes_sizes():
    ham, spam = [-3, -2, -1, 0.5] * 25, [-0.5, 1, 2, 3] * 25
    even, lopsided = (regression.fit(ham * n + spam, [False] * 100 * n + [True] * 100, 1) for n in (1, 30))
    assert lopsided.intercept == pytest.approx(even.intercept, abs=0.1)
