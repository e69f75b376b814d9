import json
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from letters import PROBES, lessons, letter, scores
from redis_servers import RedisServer, cluster
from support import eventually, free_port, hamwise, program

from hamwise import Filter, StoreError

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")


def test_two_hosts_teaching_one_message_at_once_make_one_lesson(redis_url):
    hosts = [Filter(redis_url), Filter(redis_url)]
    with ThreadPoolExecutor(2) as pool:
        for lesson in lessons(15):
            assert sorted(pool.map(lambda host, lesson=lesson: host.learn(*lesson), hosts)) == ["known", "new"]
    assert hosts[0].status()[1:3] == (15, 15)


def test_a_lost_reply_does_not_teach_or_undo_twice(shared_redis, redis_url):
    dropped = []

    def relay(client):
        with client, socket.create_connection(("127.0.0.1", shared_redis.port)) as server:
            losing = threading.Event()

            def requests():
                with suppress(OSError):  # the other direction closes the sockets
                    while data := client.recv(1 << 20):
                        if b"\r\nEVAL\r\n" in data:
                            dropped.append(len(dropped) % 2 == 0)
                            if dropped[-1]:
                                losing.set()
                        server.sendall(data)

            threading.Thread(target=requests, daemon=True).start()
            while (data := server.recv(1 << 20)) and not losing.is_set():
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)

    def accept(listener):
        while True:  # a writer connects afresh after any pause
            threading.Thread(target=relay, args=listener.accept()[:1], daemon=True).start()

    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=accept, args=[listener], daemon=True).start()
    spam_filter = Filter(f"redis://127.0.0.1:{listener.getsockname()[1]}/0")
    assert spam_filter.learn_many(lessons(5)).new == 10
    assert spam_filter.learn(letter("ham", 9), "ham") == "new"
    assert spam_filter.undo_last() == 1
    assert dropped == [True, False] * 3
    assert Filter(redis_url).status()[1:3] == (5, 5)


@pytest.mark.redis
def test_a_server_killed_under_load_loses_no_confirmed_lesson_and_mail_keeps_flowing(tmp_path):
    with RedisServer(tmp_path, *DURABLE) as server:
        teacher, daemon = Filter(server.url), Filter(server.url)
        teacher.learn_many(lessons(20))
        daemon.load()
        confirmed, refused, stop = [], [], threading.Event()

        def keep_teaching():
            for message, label in lessons(2000, start=100):
                try:
                    teacher.learn(message, label)
                    confirmed.append((message, label))
                except StoreError:
                    refused.append(message)
                if stop.is_set():
                    return

        load = threading.Thread(target=keep_teaching)
        load.start()
        try:
            eventually(lambda: len(confirmed) > 20)
            server.kill()
            eventually(lambda: len(refused) > 3)
            assert [daemon.classify(message).verdict for message in PROBES] == ["ham", "spam"] * 3
            stamped = hamwise("filter", "--db", server.url, stdin=PROBES[1])
            assert stamped.stdout == b"X-Hamwise: error\n" + PROBES[1]
            assert hamwise("train", "--db", server.url, "--spam", "-", stdin=PROBES[1], expect=1).stderr
            before_restart = len(confirmed)
            server.start()
            eventually(lambda: len(confirmed) > before_restart + 10)
        finally:
            stop.set()
            load.join()
        fresh = Filter(server.url)
        assert [fresh.label_of(message) for message, _ in confirmed] == [label for _, label in confirmed]
        eventually(lambda: scores(daemon) == scores(fresh))


def test_a_follower_notices_when_the_lesson_that_it_saw_was_lost_and_replaced(shared_redis, redis_url):
    follower, client = Filter(redis_url), shared_redis.client()
    follower.learn_many(lessons(20))
    backup = {key: client.dump(key) for key in client.scan_iter()}
    follower.learn(letter("ham", 90), "spam")
    for key, value in backup.items():
        client.restore(key, 0, value, replace=True)
    other = Filter(redis_url)
    other.learn(letter("spam", 91), "ham")
    other.learn(letter("spam", 92), "spam")
    eventually(lambda: scores(follower) == scores(other))


@pytest.mark.redis
def test_a_cluster_spreads_users_and_survives_the_loss_of_a_primary(tmp_path):
    with cluster(tmp_path) as nodes:
        url = f"redis://{','.join(f'127.0.0.1:{node.port}' for node in nodes)}"
        site, twin = Filter(url), Filter(":memory:")
        users = [f"user{number}" for number in range(12)]
        for spam_filter in (site, twin):
            spam_filter.learn_many(lessons(20))
            for number, user in enumerate(users):
                spam_filter.for_user(user).learn(letter("spam", 100 + number), "spam")
        assert all(node.client().dbsize() for node in nodes[:3])
        assert site.status().users == sorted(users)
        eventually(lambda: [node.client().dbsize() for node in nodes[:3]] == [n.client().dbsize() for n in nodes[3:]])
        nodes[0].kill()
        assert scores(site) == scores(twin)
        for user in users:
            lesson = letter("ham", 200), "ham"
            eventually(lambda u=user, x=lesson: site.for_user(u).learn(*x), ignoring=StoreError)
            twin.for_user(user).learn(*lesson)
        assert [scores(Filter(url, user=user)) for user in users] == [scores(twin.for_user(user)) for user in users]


@pytest.mark.redis
def test_tls_a_unix_socket_and_credentials_that_never_show(tmp_path):
    certificate, key, tls_port = tmp_path / "cert.pem", tmp_path / "key.pem", free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split()
    subprocess.run([program("openssl"), *request, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ("--tls-port", tls_port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
    with RedisServer(tmp_path, *tls, "--unixsocket", tmp_path / "s", password="hush/hush") as server:
        secure = f"rediss://:hush%2Fhush@127.0.0.1:{tls_port}/0"
        runs = [hamwise("train", "--db", f"{secure}?ssl_ca_certs={certificate}", "--ham", "-", stdin=PROBES[0])]
        runs.append(hamwise("status", "--json", "--db", f"unix://{tmp_path}/s?password=hush%2Fhush"))
        assert json.loads(runs[1].stdout)["ham"] == 1
        plain = f"127.0.0.1:{server.port}"
        for url in (secure, f"redis://:hush@{plain}", f"redis://:hush/hush@{plain}", f"reddis://:hush@{plain}"):
            runs.append(hamwise("status", "--db", url, expect=1))
        runs.append(hamwise("status", secure, expect=2))
        assert not [run for run in runs if b"hush" in run.stdout + run.stderr or run.stderr.count(b"\n") > 1]


@pytest.mark.redis
@pytest.mark.parametrize(
    ("options", "expected"),
    [(DURABLE, []), ((), ["persistence"]), ((*DURABLE, "--maxmemory-policy", "allkeys-lru"), ["eviction"])],
)
def test_status_warns_of_settings_that_could_lose_the_model(tmp_path, options, expected):
    with RedisServer(tmp_path, *options) as server:
        advice = " ".join(Filter(server.url).status().advice)
    assert [word for word in ("persistence", "eviction") if word in advice] == expected


@pytest.mark.parametrize("table", ["lessons", "bundles"])
def test_evicted_lessons_are_an_error_not_a_guess(shared_redis, redis_url, table):
    Filter(redis_url).learn_many(lessons(5))
    shared_redis.client().delete(f"hamwise:{{u}}:{table}")
    with pytest.raises(StoreError, match="lost lessons"):
        Filter(redis_url).classify(PROBES[0])


@pytest.mark.parametrize("table", ["cache", "keys"])
def test_an_evicted_cache_is_made_again(shared_redis, redis_url, table):
    first = Filter(redis_url)
    first.learn_many(lessons(5))
    shared_redis.client().delete(f"hamwise:{{u}}:{table}")
    assert scores(Filter(redis_url)) == scores(first)
    assert Filter(redis_url).learn_many(lessons(5)).known == 10
    assert shared_redis.client().exists(f"hamwise:{{u}}:{table}")


@pytest.mark.redis
def test_a_server_that_is_out_of_memory_takes_no_half_lesson(tmp_path):
    with RedisServer(tmp_path) as server:
        spam_filter = Filter(server.url)
        spam_filter.learn_many(lessons(5))
        before = scores(spam_filter)
        server.client().config_set("maxmemory", 1)
        with pytest.raises(StoreError, match="memory"):
            spam_filter.learn_many(lessons(50, start=10))
        assert scores(spam_filter) == scores(Filter(server.url)) == before
