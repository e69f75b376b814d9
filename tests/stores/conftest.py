import pytest
from redis_servers import RedisServer


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_url(shared_redis):
    shared_redis.client().flushall()
    return shared_redis.url


@pytest.fixture(params=["sqlite", "redis"])
def db(request, tmp_path):
    """An empty store of each kind: a test that takes this is part of the contract that both must keep."""
    return str(tmp_path / "model.db") if request.param == "sqlite" else request.getfixturevalue("redis_url")
