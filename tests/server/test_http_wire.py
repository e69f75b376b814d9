"""HTTP's syntax, limits and time-outs."""

import gc
import socket
import time
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from letters import HAM, SPAM
from server.harness import read_all, read_reply

from hamwise import Filter
from hamwise.server.config import read_config
from hamwise.server.http.conversation import HttpConversation
from hamwise.server.http.wire import HttpError, RequestReader
from hamwise.server.service import Service

HEAD = b"POST /v1/classify HTTP/1.1\r\nHost: localhost\r\nContent-Type: message/rfc822\r\n"


def post(message, more=b""):
    return HEAD + more + b"Content-Length: %d\r\n\r\n" % len(message) + message


def chunked(message):
    chunks = (b"%x\r\n%s\r\n" % (len(line), line) for line in message.splitlines(keepends=True))
    return HEAD + b"Transfer-Encoding: chunked\r\n\r\n" + b"".join(chunks) + b"0\r\nPassword: trailer\r\n\r\n"


def read(data, size=1 << 16, most=10_000):
    reader = RequestReader(most)
    for at in range(0, len(data), size):
        reader.feed(data[at : at + size])
    return list(reader.whole)


@pytest.mark.parametrize("size", [1, 7, 1 << 16])
def test_requests_are_the_same_however_they_are_cut(size):
    offering_http2 = post(HAM, b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n")
    requests = read(post(SPAM) + chunked(HAM) + offering_http2 + post(SPAM) + HEAD, size)
    assert [request.body for request in requests] == [SPAM, HAM, HAM, SPAM]
    assert all(request.path == "/v1/classify" and b"password" not in dict(request.fields) for request in requests)


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"CHECK SPAMC/1.5\r\n\r\n", 400),
        (b"CONNECT example.org:25 HTTP/1.1\r\n\r\n", 400),
        (post(HAM, b"Content-Length: 1\r\n"), 400),
        (post(HAM, b"Transfer-Encoding: chunked\r\n"), 400),
        (HEAD + b"Content-Length: -1\r\n\r\n", 400),
        (HEAD + b"Content-Length: 10001\r\n\r\n", 413),
        (chunked(HAM * 100), 413),
        (HEAD + b"Long: " + b"a" * 70_000, 431),
        (HEAD + b"Short: a\r\n" * 12_000 + b"\r\n", 431),
        (chunked(HAM)[:-4] + b"a" * 200_000, 431),
    ],
    ids=range(10),
)
def test_refusals(data, status):
    with pytest.raises(HttpError) as refusal:
        read(data)
    assert refusal.value.status == status


@given(st.integers(0, 200), st.binary(max_size=8), st.integers(0, 8))
def test_damage_is_refused_or_read(at, damage, lost):
    whole = chunked(HAM)
    try:
        assert len(read(whole[:at] + damage + whole[at + lost :])) <= 1
    except HttpError as refusal:
        assert refusal.status in (400, 413)


def test_no_body_waits_for_the_garbage_collector(db):
    body = b"%s\n" % (b"a" * 999) * 500
    requests = [post(body, b"Connection: close\r\n"), post(body)[:-1], chunked(body * 3), post(body) + b"nonsense"]
    requests += [post(body, b"Content-Encoding: gzip\r\n"), post(body).replace(b"classify", b"learn")]
    requests += [post(body).replace(b"classify", b"nothing"), post(body, b"Content-Type: application/json\r\n")]
    with Filter(db) as spam_filter:
        service = Service(read_config({"http": "0", "max_message_megabytes": 1}), lambda: spam_filter)

        def converse():
            for request in requests:
                conversation = HttpConversation(service, "test")
                for at in range(0, len(request) + 60_000, 60_000):
                    conversation.finished or conversation.receive(request[at : at + 60_000])
                assert conversation.finished

        converse()
        gc.disable()
        tracemalloc.start()
        try:
            converse()
            assert tracemalloc.get_traced_memory()[0] < len(body)
        finally:
            tracemalloc.stop()
            gc.enable()


def test_a_connection_serves_many_requests_until_one_is_malformed(start):
    daemon = start()
    with daemon.connect(port=daemon.http_port) as client:
        client.sendall(post(SPAM, b"Expect: 100-continue\r\n")[: -len(SPAM)])
        assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(SPAM)
        assert read_reply(client).json["verdict"] == "spam"
        client.sendall(b"HEAD /ping HTTP/1.1\r\n\r\n" + chunked(HAM) + b"nonsense\r\n")
        _, ping, ham, refusal = read_all(client).split(b"HTTP/1.1 ")
    assert ping.endswith(b"\r\n\r\n") and b'"verdict": "ham"' in ham
    assert refusal.startswith(b"400 ") and b'{"error": ' in refusal


@pytest.mark.slow
def test_a_request_that_stalls_trickles_or_is_cut_short_gets_an_error(start):
    daemon = start(settings="idle_seconds = 0.5")
    silent, stalled, cut, kept, trickling = (daemon.connect(port=daemon.http_port) for _ in range(5))
    stalled.sendall(post(SPAM)[:-1])
    cut.sendall(post(SPAM)[:-1])
    cut.shutdown(socket.SHUT_WR)
    kept.sendall(post(SPAM))
    with suppress(ConnectionError):
        for byte in post(SPAM):
            trickling.send(bytes([byte]))
            time.sleep(0.05)
    replies = [read_reply(client) for client in (silent, stalled, cut, trickling)]
    assert [reply.status for reply in replies if reply.json["error"]] == [408, 408, 400, 408]
    assert read_all(kept).count(b"HTTP/1.1") == 1


@pytest.mark.slow
def test_a_client_that_sends_all_of_a_refused_body_still_reads_the_refusal(start):
    daemon = start()
    with daemon.connect(port=daemon.http_port) as client:
        client.sendall(HEAD + b"Content-Length: 1000000000\r\n\r\n")
        for _ in range(100):
            client.sendall(bytes(1000))
            time.sleep(0.02)
        assert read_reply(client).status == 413


def test_only_allowed_networks_are_served(start):
    daemon = start("--allow", "127.0.0.1/32")
    with daemon.connect("127.0.0.2", daemon.http_port) as client:
        client.sendall(post(SPAM))
        refused = read_reply(client)
    assert refused.status == 403 and "--allow" in refused.json["error"]


@pytest.mark.slow
def test_sigterm_finishes_the_request_in_flight_and_waits_for_no_idle_client(start):
    daemon = start(settings="idle_seconds = 600")
    with daemon.connect(port=daemon.http_port) as client, daemon.connect(port=daemon.http_port) as kept:
        kept.sendall(post(HAM))
        assert read_reply(kept).status == 200
        client.sendall(post(SPAM)[:-9])
        daemon.process.terminate()
        assert kept.recv(100) == b""
        client.sendall(SPAM[-9:])
        assert read_reply(client).json["verdict"] == "spam"
        assert daemon.process.wait(30) == 0
