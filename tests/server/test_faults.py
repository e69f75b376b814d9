"""Limits, signals and a broken store."""

import os
import shutil
import signal
import socket
import sqlite3
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from letters import FORGED, HAM, SPAM, office_letter
from server.harness import read_all, request
from server.packets import GREETING, delivery, packet
from support import eventually, hamwise, unavailable

from hamwise import Filter

CHECK = request("CHECK", SPAM)


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.outside
def test_slow_and_broken_clients_hold_up_nobody(start):
    daemon = start(settings="workers = 1\nidle_seconds = 600")
    slow = [daemon.connect() for _ in range(50)]
    for client in slow:
        client.sendall(CHECK[:60])
    with slow.pop() as broken:
        broken.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert daemon.calls_spam(SPAM)
    for client in slow:
        client.sendall(CHECK[60:])
        assert b"Spam: True" in read_all(client)


def test_many_clients_at_once_each_get_their_own_answer(start):
    daemon = start()
    mail = [office_letter(label, number) for number in range(2000, 2100) for label in ("spam", "ham")]
    with ThreadPoolExecutor(32) as clients:
        replies = list(clients.map(lambda message: daemon.send(request("PROCESS", message)), mail))
    assert all(map(bytes.endswith, replies, mail))
    assert [b"Spam: True" in reply for reply in replies] == [True, False] * 100


def test_a_lesson_that_waits_for_the_store_holds_up_no_verdict(start, db):
    daemon = start("--allow-tell", settings="workers = 1")
    assert b"Spam: True" in daemon.send(CHECK)
    with closing(sqlite3.connect(db, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        teacher = daemon.connect()
        teacher.sendall(request("TELL", HAM, "Message-class: ham", "Set: local"))
        assert b"Spam: True" in daemon.send(CHECK)
    assert b"DidSet: local" in read_all(teacher)


def test_connections_are_bounded_when_none_is_idle(start, db):
    daemon = start("--allow-tell", settings="workers = 1\nmax_connections = 2")
    assert b"Spam: True" in daemon.send(CHECK)
    with closing(sqlite3.connect(db, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        teachers = [daemon.connect(), daemon.connect()]
        for teacher in teachers:
            teacher.sendall(request("TELL", HAM, "Message-class: ham", "Set: local"))
        assert daemon.send(CHECK).startswith(b"SPAMD/1.0 75 EX_TEMPFAIL: too many connections")
        assert daemon.http("/v1/classify", SPAM).status == 503
    assert all(b"0 EX_OK" in read_all(teacher) for teacher in teachers)
    assert eventually(lambda: b"Spam: True" in daemon.send(CHECK))


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("port", ["port", "milter_port", "http_port"])
def test_idle_connections_give_way(start, workers, port):
    daemon = start(settings=f"workers = {workers}\nidle_seconds = 600")
    with ExitStack() as stack:
        session = stack.enter_context(daemon.connect(port=daemon.milter_port))
        session.sendall(GREETING)
        assert session.recv(1000)
        idle = [stack.enter_context(daemon.connect(port=getattr(daemon, port))) for _ in range(500)]
        with ThreadPoolExecutor(8) as clients:
            assert all(b"Spam: True" in reply for reply in clients.map(daemon.send, [CHECK] * 40))
        assert daemon.http("/v1/classify", SPAM).json["verdict"] == "spam"
        eventually(lambda: daemon.log.count("idle while others needed room") >= len(idle) - 256)
        session.sendall(delivery(SPAM) + packet(b"Q"))
        assert b"X-Hamwise\0spam" in read_all(session)


@pytest.mark.slow
def test_a_request_that_has_stalled_gives_way_too(start):
    daemon = start(settings="workers = 1\nmax_connections = 1\nidle_seconds = 600")
    stalled = daemon.connect()
    stalled.sendall(CHECK[:60])
    eventually(lambda: b"Spam: True" in daemon.send(CHECK))
    assert b"75 EX_TEMPFAIL: idle" in read_all(stalled)


@pytest.mark.outside
def test_size_and_idle_time_are_bounded(start):
    daemon = start(settings="max_message_megabytes = 0.01\nidle_seconds = 0.5")
    large = SPAM + b"padding\n" * 50_000
    assert b"65 EX_DATAERR: the message is over 10000 bytes" in daemon.send(request("CHECK", large))
    assert daemon.spamc(large).stdout == large
    assert b"timed out" in read_all(daemon.connect())


def test_only_allowed_networks_are_served(start):
    daemon = start("--allow", "127.0.0.1/32")
    assert b"Spam: True" in daemon.send(CHECK)
    assert daemon.send(CHECK, source="127.0.0.2").startswith(b"SPAMD/1.0 77 EX_NOPERM")


@pytest.mark.slow
def test_sigterm_finishes_the_request_in_flight(start):
    daemon = start()
    client, silent = daemon.connect(), daemon.connect()
    client.sendall(CHECK[:60])
    daemon.process.terminate()
    assert b"stopping" in read_all(silent)
    client.sendall(CHECK[60:])
    assert b"Spam: True" in read_all(client)
    assert daemon.process.wait(30) == 0


def test_a_confirmed_lesson_survives_kill_9(start, db):
    daemon = start("--allow-tell")
    assert b"DidSet: local" in daemon.send(request("TELL", HAM, "Message-class: spam", "Set: local"))
    os.killpg(daemon.process.pid, signal.SIGKILL)
    with Filter(db) as spam_filter:
        assert spam_filter.label_of(HAM) == "spam"


@pytest.mark.outside
def test_a_dead_worker_is_replaced_and_none_outlives_the_parent(start):
    daemon = start(settings="workers = 1")
    children = Path(f"/proc/{daemon.process.pid}/task/{daemon.process.pid}/children")
    if not children.exists():
        unavailable("/proc does not list a process's children")
    os.kill(int(children.read_text()), signal.SIGKILL)
    eventually(lambda: "worker replaced" in daemon.log)
    assert daemon.calls_spam(SPAM)
    daemon.process.kill()
    assert eventually(lambda: is_closed(daemon.port))


@pytest.mark.outside
def test_a_broken_store_is_an_error_until_it_is_mended(start, db, tmp_path):
    broken = tmp_path / "broken.db"
    broken.write_text("not a model " * 100)
    daemon = start(db=broken, settings="workers = 1")
    assert daemon.send(CHECK).startswith(b"SPAMD/1.0 75 ")
    passed = daemon.spamc(FORGED + SPAM, "-E")
    assert (passed.returncode, passed.stdout) == (0, b"X-Hamwise: error\n" + SPAM)
    assert "is not a hamwise model" in daemon.log
    shutil.move(db, broken)
    assert eventually(lambda: b"Spam: True" in daemon.send(CHECK))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "settings", "cure"),
    [
        (("--spamd", "0.0.0.0:0"), "", b"--allow NETWORK"),
        (("--spamd", "nonsense"), "", b"HOST:PORT"),
        (("--spamd", "/no/such/folder/socket"), "", b"make its folder"),
        (("--allow", "everyone"), "", b"192.0.2.0/24"),
        (("--reject-above", "0.9"), "", b"--milter"),
        (("--milter", "127.0.0.1:0", "--allow-tell"), "", b"--spamd"),
        (("--spam-cutoff", "7"), "", b"cut-offs"),
        ((), "workers = 0", b"between 1 and"),
        ((), "wrokers = 1", b"is not a setting"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, flags, settings, cure):
    (tmp_path / "config.toml").write_text(f"[serve]\n{settings}")
    done = hamwise("serve", "--config", tmp_path / "config.toml", *flags, expect=1)
    assert cure in done.stderr and done.stderr.count(b"\n") == 1


@pytest.mark.slow
def test_an_address_in_use_is_not_taken(start, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "s"
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    daemon = start("--spamd", str(path))
    for address in (path, f"127.0.0.1:{daemon.milter_port}"):
        assert b"stop the server that is using it" in hamwise("serve", "--spamd", address, expect=1).stderr
    assert path.is_socket()
