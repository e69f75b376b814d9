from letters import letter

from hamwise import Filter, Result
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


def test_where_spam_is_plentiful_only_enough_ham_is_offered_to_make_the_model_ready():
    labels = dict.fromkeys(range(3), "spam") | dict.fromkeys(range(3, 15), "ham")
    for spam, offered in (5, 100), (60, 8):
        results = dict.fromkeys(range(100, 300), Result("ham", 0.0, -9.0))
        results |= dict.fromkeys(range(300, 300 + spam), Result("spam", 1.0, 9.0))
        assert list(map(len, clear_cases(labels, results))) == [min(spam, 50), offered]
