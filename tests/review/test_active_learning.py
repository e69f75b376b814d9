from letters import letter

from hamwise import Filter
from hamwise.review.active_learning import Questions, clear_cases


def answered(truth, answers):
    spam_filter, labels = Filter(":memory:"), {}
    questions = Questions({number: spam_filter.digest(letter(label, number)) for number, label in enumerate(truth)})
    for _ in range(answers + 1):
        results = {number: spam_filter.classify(digest) for number, digest in questions.pool.items()}
        if len(labels) == answers or (number := questions.next(labels, results)) is None:
            break
        labels[number] = truth[number]
        spam_filter.learn(questions.pool[number], truth[number])
    return labels, results


def test_scarce_spam_is_found():
    labels, _ = answered(["ham"] * 150 + ["spam"] * 6 + ["ham"] * 150, 20)
    assert list(labels.values()).count("spam") >= 3  # by chance, fewer than one


def test_a_mailbox_without_spam_has_no_clear_cases():
    assert clear_cases(*answered(["ham"] * 100, 20)) == ([], [])


def test_nothing_is_asked_twice():
    labels, _ = answered(["ham", "spam", "ham"], 20)
    assert sorted(labels) == [0, 1, 2]
