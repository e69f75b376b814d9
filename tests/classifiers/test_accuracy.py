"""Floors under the learner's accuracy, far enough below it that tuning passes and a lost part does not."""

import random

import letters
import pytest
from overlapping_mail import lessons, text

from hamwise import Filter
from hamwise.classifiers.spam import training
from hamwise.evaluation.measures import measure
from hamwise.evaluation.replay import Scored

EXAM = lessons(300, 300, start=10**6)
FOREIGN = "".join(random.Random(0).choices("абвгдежзиклмн  ", k=800))


def taught(*batches):
    spam_filter = Filter(":memory:")
    for batch in batches:
        spam_filter.learn_many(batch)
    return spam_filter


def examined(spam_filter):
    return measure([Scored("", label, spam_filter.classify(message)) for message, label in EXAM])


def routed(message):
    hops = random.Random(message).sample(range(250), 10)
    return "".join(f"Received: from mx.host{hop}.example ([9.{hop}.1.1])\n" for hop in hops).encode() + message


def holds_the_floor():
    measures = examined(taught(lessons(600, 600, wrong=0.06)))
    return measures.roc_error < 0.2 and measures.ham_lost < 1 and measures.spam_missed < 50


def test_overlapping_mail_with_wrong_labels_is_told_apart():
    assert holds_the_floor()


@pytest.mark.parametrize("part", ["_surprise", "_trust"])
def test_the_floor_needs_both_surprise_and_damping(part, monkeypatch):
    monkeypatch.setattr(training, part, lambda *_: 1)
    assert not holds_the_floor()


def test_copies_of_a_mislabelled_spam_do_not_rank_below_the_ham():
    odd = [
        text("spam", 10**5 + number) + " ".join(f"odd{number}x{n}" for n in range(60)).encode() for number in range(5)
    ]
    spam_filter = taught([*lessons(600, 600, wrong=0.04), *((message, "ham") for message in odd)])
    scores = sorted(spam_filter.classify(message).score for message, label in EXAM if label == "ham")
    assert min(spam_filter.classify(message + b" again").score for message in odd) > scores[len(scores) // 20]


def test_a_campaign_from_many_senders_is_not_taken_for_boilerplate():
    def campaign(number):
        return routed(b"From: s%d@d%d.example\n" % (number, number) + text("spam", 0) + b"ref%d\n" % number)

    spam_filter = taught([*lessons(300, 0), *((campaign(number), "spam") for number in range(30))])
    assert spam_filter.classify(campaign(99)).verdict == "spam"


def test_more_ham_does_not_stop_a_thin_junk_folder_from_catching_spam():
    some, ample = (examined(taught(lessons(ham, 30))) for ham in (100, 1000))
    assert ample.spam_missed <= min(some.spam_missed, 80)
    assert ample.ham_lost < 1


@pytest.mark.parametrize("ham", [1, 3, 10, 100])
def test_heaps_of_spam_beside_little_ham_lose_little_of_it(ham):
    assert examined(taught(lessons(ham, 500))).ham_lost < 5


def test_a_users_spam_does_not_turn_a_site_with_a_thin_junk_folder_against_their_ham():
    user = taught(lessons(1000, 15)).for_user("ann")
    user.learn_many(lessons(0, 100, start=5000))
    assert examined(user).ham_lost < 2


@pytest.mark.parametrize(("ham", "spam"), [(1000, 1), (1000, 15), (100, 500), (300, 300)])
def test_mail_unlike_both_classes_is_unsure(ham, spam):
    spam_filter = taught(lessons(ham, spam))
    for message in ("", FOREIGN, f"Subject: {FOREIGN[:20]}\n\n{FOREIGN}\n".encode()):
        result, baseline, clues, _ = spam_filter.explain(message)
        assert result.verdict == "unsure"
        assert baseline + sum(clue.contribution for clue in clues) == pytest.approx(result.score)


def test_an_explanation_says_when_a_message_was_doubted():
    spam_filter, message = taught(lessons(300, 300)), text("ham", 1)
    assert spam_filter.explain(message).notes == []
    assert "unlike" in spam_filter.explain(message + FOREIGN.encode()).notes[0]


def test_a_word_or_two_is_not_spam_for_want_of_ham_clues():
    spam_filter = taught(lessons(1000, 15))
    assert "spam" not in {spam_filter.classify(f"w{number}").verdict for number in range(20)}


def test_a_text_is_not_spam_for_want_of_the_header_that_the_lessons_had():
    spam_filter = taught((routed(message), label) for message, label in lessons(1000, 15))
    assert examined(spam_filter).ham_lost < 1


@pytest.mark.parametrize(("ham", "spam"), [(1000, 15), (100, 500), (3, 3)])
@pytest.mark.parametrize("label", ["ham", "spam"])
def test_a_correction_takes_effect_however_lopsided_the_lessons_and_however_odd_the_message(ham, spam, label):
    spam_filter = taught(lessons(ham, spam))
    for message in (text("ham" if label == "spam" else "spam", 10**6), "quite unheard of", "hello"):
        spam_filter.learn(message, label)
        assert spam_filter.classify(message).verdict == label


def test_junking_one_of_many_like_messages_leaves_plain_spam_caught():
    good = [letters.ham() for _ in range(22)]
    spam_filter = taught([*((message, "ham") for message in good), *((letters.spam(), "spam") for _ in range(22))])
    spam_filter.learn(good[0], "spam")
    assert {spam_filter.classify(letters.spam()).verdict for _ in range(10)} == {"spam"}


@pytest.mark.parametrize(("ham", "spam"), [(22, 22), (200, 15), (300, 300)])
def test_a_junk_folder_of_near_copies_catches_that_spam_under_another_name(ham, spam):
    spam_filter = taught(
        [*((letters.spam(), "spam") for _ in range(spam)), *((letters.ham(), "ham") for _ in range(ham))]
    )
    for changed in ({"sender": "Bob <bob@elsewhere.example>"}, {"subject": "Reminder about your account"}):
        assert {spam_filter.classify(letters.spam(**changed)).verdict for _ in range(20)} == {"spam"}
    assert "spam" not in {spam_filter.classify(letters.receipt()).verdict for _ in range(20)}


def test_good_mail_from_a_few_regular_senders_catches_as_much_as_that_from_many():
    def signed(mail, senders):
        return [(b"From: %d@example.org\n" % (n % senders) + raw, label) for n, (raw, label) in enumerate(mail)]

    few, many = (examined(taught(signed(lessons(300, 0), senders) + lessons(0, 100))) for senders in (20, 300))
    assert few.ham_lost < 1
    assert few.spam_missed < many.spam_missed + 10 < 70
