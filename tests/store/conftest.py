from contextlib import ExitStack

import pytest
from redis_servers import KINDS, RedisServer


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Each kind is started when it is first asked for, and emptied each time."""
    running = {}

    def emptied(kind):
        if kind not in running:
            running[kind] = stack.enter_context(RedisServer(tmp_path_factory.mktemp(kind), kind=kind))
        running[kind].client().flushall()
        return running[kind]

    with ExitStack() as stack:
        yield emptied


@pytest.fixture(params=KINDS)
def shared_redis(request, servers):
    return servers(request.param)


@pytest.fixture
def redis_url(shared_redis):
    return shared_redis.url


@pytest.fixture(params=["sqlite", *KINDS])
def db(request, tmp_path, servers):
    """An empty store of each kind: a test that takes this is part of the contract that all must keep."""
    return str(tmp_path / "model.db") if request.param == "sqlite" else servers(request.param).url
