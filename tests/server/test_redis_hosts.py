"""Two daemons on one Redis server."""

import pytest
from letters import HAM, NEWSLETTER, SPAM, train
from redis_servers import RedisServer
from support import eventually


@pytest.mark.redis
def test_a_lesson_on_one_host_counts_on_the_other_and_an_outage_needs_no_restart(start, tmp_path):
    with RedisServer(tmp_path / "redis", "--appendonly", "yes", "--appendfsync", "always", password="hush") as redis:
        url = train(redis.url.replace("//", "//:hush@"))
        one, other = (start("--allow-tell", db=url, settings='shared_user = "site"') for _ in range(2))
        assert not other.calls_spam(NEWSLETTER, "site")
        assert one.spamc(NEWSLETTER, "-u", "site", "-L", "spam").returncode == 0
        eventually(lambda: all(other.calls_spam(NEWSLETTER, "site") for _ in range(10)))

        redis.kill()
        assert [other.calls_spam(message, "site") for message in (SPAM, HAM)] == [True, False]
        assert other.spamc(SPAM, "-u", "stranger").stdout == b"X-Hamwise: error\n" + SPAM
        assert one.spamc(NEWSLETTER, "-u", "site", "-L", "ham").returncode != 0
        latecomer = start(db=url)
        assert latecomer.spamc(SPAM).stdout == b"X-Hamwise: error\n" + SPAM

        redis.start()
        assert one.spamc(NEWSLETTER, "-u", "site", "-L", "ham").returncode == 0
        eventually(lambda: not any(other.calls_spam(NEWSLETTER, "site") for _ in range(10)))
        eventually(lambda: latecomer.spamc(SPAM).stdout.startswith(b"X-Hamwise: spam"))
        assert "hush" not in one.log + other.log + latecomer.log
