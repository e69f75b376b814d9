"""A first message loads only its own part of the model."""

from letters import lessons, letter

from hamwise import Filter
from hamwise.filter import engine_of


def test_a_verdict_is_explained_from_the_part_that_gave_it_until_the_lessons_change(tmp_path):
    db, message = tmp_path / "model.db", letter("spam", 9999)
    with Filter(db) as teacher, Filter(db) as judge:
        teacher.learn_many(lessons(400))
        assert judge.classify(message) == teacher.classify(message)
        assert judge.explain(message) == teacher.explain(message)
        assert not engine_of(judge).model.spam.whole
        teacher.learn(message, "ham")
        assert judge.explain(message) == teacher.explain(message)
