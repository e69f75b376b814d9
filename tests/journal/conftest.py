import pytest
from letters import lessons

from hamwise import Filter


@pytest.fixture
def db(tmp_path):
    return tmp_path / "model.db"


@pytest.fixture
def trained(db):
    with Filter(db) as spam_filter:
        spam_filter.learn_many(lessons(40))
        yield spam_filter
