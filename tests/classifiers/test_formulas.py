"""The learner against docs/internals/spam-classifier.md, worked in plain Python."""

import math
import random
from typing import NamedTuple

import pytest
from letters import PROBES, lessons, letter

from hamwise.classifiers.spam import constants, regression, training
from hamwise.classifiers.spam.model import UNIT, Model
from hamwise.classifiers.spam.scoring import Scorer
from hamwise.kernel.kinds import KINDS, TOKEN_BYTES, WORD
from hamwise.message.tokens import TokenisedMessage


class Lesson(NamedTuple):
    tokens: bytes
    spam: bool
    is_correction: bool = False
    least_weight: int = 0
    arrived: float = 0
    sender: bytes = b""


def examples(mail):
    return [Lesson(TokenisedMessage(message).tokens, label == "spam") for message, label in mail]


def each_token(tokens):
    return [tokens[at : at + TOKEN_BYTES] for at in range(0, len(tokens), TOKEN_BYTES)]


def ratio(ham, spam, mass):
    imagined = UNIT * constants.SHORT_LESSON
    share, count, s = (mass[1] + imagined) / (sum(mass) + 2 * imagined), (ham + spam) / UNIT, constants.SMOOTHING
    q = (spam / share) / (spam / share + ham / (1 - share)) if count else 0.5
    over_chance = [(seen / UNIT + s) / (count * part + s) for seen, part in ((ham, 1 - share), (spam, share))]
    r = (2 * q - 1) ** 2 * math.log(over_chance[1] / over_chance[0])
    return r * constants.HAM_FACTOR if r < 0 else r


@pytest.mark.parametrize("message", [*PROBES, letter("spam", 99, body="winner prize cash " + "ab cd ef gh ij kl mn")])
def test_the_score_is_the_formula_in_the_manual(message):
    model, _ = training.fit(examples(lessons(15)))
    tokens, (all_ham, all_spam), fitted = TokenisedMessage(message).tokens, model.lessons, model.calibration
    ignored = model.ignored.tokens_of_kind if model.ignored else lambda kind: b""
    rows = [
        (token[0] % KINDS, constants.KIND_WEIGHTS[token[0] % KINDS][0], *counts)
        for token, counts in zip(each_token(tokens), model.table.counts(tokens), strict=True)
        if token not in each_token(ignored(token[0] % KINDS))
    ]
    ratios = [weight * ratio(*weighted, model.weighted_mass) for _, weight, _, _, *weighted in rows]
    for_spam = constants.PRIOR_EVIDENCE + sum(r for r in ratios if r > 0)
    for_ham = constants.PRIOR_EVIDENCE - sum(r for r in ratios if r < 0)
    for_ham += constants.PRESUMPTION * all_ham / (all_ham + all_spam)
    boundary = fitted.boundary + constants.MORE_BY_SPAM * math.log(all_spam) - constants.LESS_BY_HAM * math.log(all_ham)
    boundary += constants.BY_SCARCITY / min(all_ham, all_spam)
    score = math.log(99) + constants.SLOPE * (math.log(for_spam / for_ham) - boundary)
    coverage = sum(row[1] for row in rows if row[2 + (score > 0)]) / sum(row[1] for row in rows)
    kept = min(1, coverage / (fitted.spam_coverage if score > 0 else fitted.ham_coverage)) ** (2 if score > 0 else 1)
    unsure = max(-constants.UNSURE_SCORE, min(score, constants.UNSURE_SCORE))
    score = unsure + kept * (score - unsure)
    if score > 0:
        in_ham_too = [ham > 0 for kind, _, ham, spam, *_ in rows if kind == WORD and spam]
        familiarity = min(1, (sum(in_ham_too) + 4) / (len(in_ham_too) + 4) / constants.SHARED_WORDS)
        score *= 1 - (1 - familiarity) * (1 - coverage**constants.COPY_POWER)
    assert Scorer(model).log_odds(tokens) == pytest.approx(score, rel=1e-4)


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
