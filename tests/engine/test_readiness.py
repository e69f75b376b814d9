import re

import pytest
from overlapping_mail import lessons

from hamwise import Filter


def outlook_of(ham, spam, **options):
    spam_filter = Filter(":memory:")
    spam_filter.learn_many(lessons(ham, spam, **options))
    return spam_filter.outlook()


def promised(outlook):
    return int(found[1]) if (found := re.search(r"(\d+)%", outlook.expected)) else 0


@pytest.mark.parametrize(
    ("ham", "spam", "ready", "first_advice"),
    [
        (0, 0, False, "No spam has been learned yet"),
        (0, 30, False, "No ham has been learned yet"),
        (5, 100, False, "lopsided. Teaching more ham"),
        (400, 3, False, "lopsided. Teaching more spam"),
        (400, 15, True, "more spam"),
        (100, 300, True, "more ham"),
    ],
)
def test_it_says_whether_to_rely_on_verdicts_and_which_class_would_help_most(ham, spam, ready, first_advice):
    outlook = outlook_of(ham, spam)
    assert outlook.ready == ready
    assert first_advice in outlook.advice[0]


def test_lopsided_lessons_ask_only_for_the_scarce_class():
    assert len(outlook_of(2, 30).advice) == 1


def test_ample_lessons_need_no_advice_and_promise_more_than_few_do():
    few, ample = outlook_of(20, 20), outlook_of(600, 600)
    assert ample.advice == []
    assert "to be caught, as a rough guess" in few.expected
    assert promised(few) < promised(ample)
    assert "guess" not in ample.expected


def test_no_share_is_promised_from_a_thin_junk_folder():
    outlook = outlook_of(400, 12)
    assert outlook.ready and "too early" in outlook.expected and "%" not in outlook.expected


def test_what_is_promised_is_on_average_within_ten_points_of_what_later_mail_shows():
    errors = []
    for ham, spam in (1000, 50), (100, 500), (150, 150), (600, 600):
        spam_filter = Filter(":memory:")
        spam_filter.learn_many(lessons(ham, spam))
        later = [spam_filter.classify(message).verdict for message, _ in lessons(0, 300, start=10**6)]
        errors.append(abs(promised(spam_filter.outlook()) - later.count("spam") / 3))
    assert sum(errors) / len(errors) < 10


def test_wrong_labels_are_pointed_out():
    assert "wrong label" in outlook_of(600, 600, wrong=0.06).advice[0]
