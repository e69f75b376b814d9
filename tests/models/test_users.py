"""A store's many users in one process: most of their models are packed, and that changes no answer."""

import random

import pytest
from letters import PROBES, lessons, letter, train
from redis_servers import RedisServer
from support import eventually

from hamwise import Filter
from hamwise.filter import engine_of
from hamwise.kernel import native
from hamwise.models import users
from hamwise.models.spam import CachedSpamModel

NAMES = ["ann", "bob", "cy", "stranger"]


@pytest.fixture(params=["sqlite", "redis"])
def db(request, tmp_path):
    if request.param == "sqlite":
        yield train(tmp_path / "model.db")
    else:
        with RedisServer(tmp_path / "redis") as redis:
            yield train(redis.url)


@pytest.fixture
def daemons(db, monkeypatch):
    """A Filter that has met each user, and has room for only the last of them unpacked."""
    monkeypatch.setattr(users, "_MOST_WHOLE", 1)
    with Filter(db) as spam_filter:
        for number, name in enumerate(NAMES[:3]):
            spam_filter.for_user(name).learn_many(lessons(3**number, start=1000 * (number + 1)))
        spam_filter.for_user("ann").learn(PROBES[0], "ham", folder="Choir")
    with Filter(db) as spam_filter:
        spam_filter.load()
        for name in [*NAMES, "last"]:
            spam_filter.for_user(name).classify(PROBES[0])
        assert all(engine_of(spam_filter.for_user(name)).model.packed for name in NAMES)
        yield spam_filter


def answers(spam_filter):
    return [(spam_filter.explain(probe), spam_filter.sort(probe)) for probe in PROBES]


def fresh_answers(db, name):
    with Filter(db, user=name) as spam_filter:
        return answers(spam_filter)


def test_a_packed_model_judges_as_a_whole_one_and_stays_packed(db, daemons):
    for name in NAMES:
        assert answers(daemons.for_user(name)) == fresh_answers(db, name)
        assert engine_of(daemons.for_user(name)).model.packed


@pytest.mark.slow
@pytest.mark.parametrize("elsewhere", [True, False])
def test_every_change_reaches_a_packed_model(db, daemons, elsewhere):
    changes = {
        "ann": lambda own: own.erase(),
        "bob": lambda own: own.senders.block([PROBES[0].split()[1].decode()]),
        "cy": lambda own: own.learn(PROBES[0], "spam"),
        "stranger": lambda own: own.learn(PROBES[1], "ham"),
    }
    with Filter(db) as other:
        for name, change in changes.items():
            before = answers(daemons.for_user(name))
            change((other if elsewhere else daemons).for_user(name))
            after = fresh_answers(db, name)
            assert after != before
            eventually(lambda name=name, after=after: answers(daemons.for_user(name)) == after)


def test_the_packed_models_stay_within_their_bound(db, daemons, monkeypatch):
    monkeypatch.setattr(users, "_MOST_PACKED_BYTES", 100_000)
    for number in range(30):
        daemons.for_user(f"typo{number}").classify(letter("spam", 1))
    held = engine_of(daemons).pool._packed
    assert 0 < sum(size for _, size in held.values()) <= 100_000 and "cy" not in held
    assert answers(daemons.for_user("cy")) == fresh_answers(db, "cy")


@pytest.mark.parametrize("size", [0, 1, 5, 3000])
def test_picking_gives_the_counts_that_were_packed(size):
    dice, cached = random.Random(size), CachedSpamModel()
    width = len(Filter(":memory:").digest("word").each_token()[0])
    tokens = [dice.randbytes(width) for _ in range(size + 20)]
    for _ in range(5):
        some = b"".join(dice.sample(tokens[:size], (size + 1) // 2))
        cached.model.table.add(some, dice.random() < 0.5, 1, dice.randrange(1 << 20))
    asked, packed = b"".join(tokens[::2]), cached.packed()
    assert cached.unpacked(packed, asked).table.counts(asked) == cached.model.table.counts(asked)
    with pytest.raises(ValueError, match="bounds"):
        native.Table().pick(asked, packed.pages, packed.bounds + b"\0")


def test_asking_for_everybodys_news_at_once_hides_nobodys(db, daemons):
    pool = engine_of(daemons).pool
    for name in NAMES:
        answers(daemons.for_user(name))
    with Filter(db, user="cy") as elsewhere:
        elsewhere.learn(PROBES[0], "spam")
    after = fresh_answers(db, "cy")

    def after_a_sweep():
        pool._sweeping.acquire()
        pool._sweep()
        return answers(daemons.for_user("cy"))

    eventually(lambda: after_a_sweep() == after)
