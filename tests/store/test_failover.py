"""A change of primary, behind one address and behind Sentinel."""

import socket
import socketserver
import time
from contextlib import contextmanager, suppress
from select import select
from threading import Thread

import pytest
from letters import HAM, NEWSLETTER, SPAM, train
from redis import ResponseError
from redis_servers import KINDS, Sentinel, pair
from support import eventually

from hamwise import Filter, InputError, StoreError


class Forward(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target.port)) as onward:
            other = {self.request: onward, onward: self.request}
            while data := (ready := select(other, [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)


@contextmanager
def one_address(target):
    """As with a name in DNS, open connections stay where they are when the target changes."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as address:
        address.target, address.daemon_threads = target, True
        Thread(target=address.serve_forever).start()
        try:
            yield address, f"redis://127.0.0.1:{address.server_address[1]}/0"
        finally:
            address.shutdown()


@pytest.fixture
def dead_port():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield deaf.getsockname()[1]


def replicated(primary, replica):
    written = primary.client().info()["master_repl_offset"]
    eventually(lambda: replica.client().info()["master_repl_offset"] >= written)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("follows", [True, False], ids=["old primary follows", "old primary is cut off"])
def test_teaching_goes_on_after_a_failover_behind_one_address(tmp_path, kind, follows, dead_port, monkeypatch):
    with pair(tmp_path, kind=kind) as (old, new), one_address(old) as (address, url), Filter(train(url)) as teacher:
        teacher.load()
        with monkeypatch.context() as patch, Filter(url) as reader:
            replicated(old, new)
            new.client().replicaof("NO", "ONE")
            old.client().replicaof("127.0.0.1", new.port if follows else dead_port)
            patch.setattr("hamwise.store.redis.connection._CONNECTION_SECONDS", 0.2)
            patch.setattr("hamwise.store.redis.connection._WRITERS_SECONDS", 600)  # so that it meets READONLY
            reader.load()
            address.target = new
            assert teacher.learn(NEWSLETTER, "spam") == "new"
            eventually(lambda: reader.classify(NEWSLETTER).verdict == "spam", ignoring=StoreError)
        with Filter(new.url) as direct:
            assert direct.label_of(NEWSLETTER) == "spam"


@pytest.mark.parametrize("kind", KINDS)
def test_sentinel_leads_to_the_new_primary(tmp_path, kind, dead_port):
    with (
        pair(tmp_path, password="hush1", kind=kind) as (old, new),
        Sentinel(tmp_path / "sentinel", old, password="hush2", kind=kind) as sentinel,
    ):
        place = f"127.0.0.1:{dead_port},127.0.0.1:{sentinel.port}/mail/3"
        url = f"redis+sentinel://:hush1@{place}?sentinel_password=hush2"
        with Filter(train(url)) as spam_filter:
            spam_filter.load()
            assert spam_filter.status().location == f"redis+sentinel://{place}" and "db3" in old.client().info()
            replicated(old, new)
            eventually(
                lambda: [
                    replica for replica in sentinel.client().sentinel_slaves("mail") if not replica["is_disconnected"]
                ]
            )
            old.kill()
            assert [spam_filter.classify(message).verdict for message in (SPAM, HAM)] == ["spam", "ham"]
            assert eventually(lambda: spam_filter.learn(NEWSLETTER, "spam"), ignoring=StoreError) == "new"
            assert new.client().info()["role"] == "master" and spam_filter.status().spam == 101
        for wrong in (url.replace("/mail", "/other"), url.replace("hush1", "hush3"), url.replace("hush2", "hush3")):
            with pytest.raises(StoreError, match="check the") as refusal, Filter(wrong) as spam_filter:
                spam_filter.status()
            assert "hush" not in str(refusal.value)
        with pytest.raises(InputError, match="does not take"), Filter(f"{url}&nonsense=1") as spam_filter:
            spam_filter.status()


@pytest.mark.parametrize("kind", KINDS)
def test_after_a_planned_failover_no_lesson_goes_to_the_old_primary(tmp_path, kind):
    with (
        pair(tmp_path, kind=kind) as (old, new),
        Sentinel(tmp_path / "sentinel", old, kind=kind) as sentinel,
        Filter(train(f"redis+sentinel://127.0.0.1:{sentinel.port}/mail")) as teacher,
    ):
        replicated(old, new)
        teacher.load()
        eventually(lambda: sentinel.client().execute_command("SENTINEL", "FAILOVER", "mail"), ignoring=ResponseError)
        eventually(lambda: sentinel.client().sentinel_master("mail")["port"] == new.port)
        time.sleep(0.3)
        assert teacher.learn(NEWSLETTER, "spam") == "new"
        with Filter(new.url) as direct:
            assert direct.label_of(NEWSLETTER) == "spam"


@pytest.mark.parametrize("rest", ["127.0.0.1:26379", "127.0.0.1/mail/x", ":12/hush@127.0.0.1", ":hu/sh@127.0.0.1/mail"])
def test_a_malformed_sentinel_url_gets_the_right_form(rest):
    with pytest.raises(InputError, match="/SERVICE/N") as refusal:
        Filter(f"redis+sentinel://{rest}")
    assert "hush" not in str(refusal.value)
