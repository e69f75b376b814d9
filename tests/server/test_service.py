"""What a request costs: one parse, and no more memory than the journal's queue allows for."""

import gc
import tracemalloc

import pytest
from letters import HAM, SPAM
from server.harness import request

from hamwise import Filter
from hamwise.engine import sample
from hamwise.filter import engine_of
from hamwise.server.config import read_config
from hamwise.server.http.conversation import HttpConversation
from hamwise.server.service import Service
from hamwise.server.spamd.requests import SpamdConversation


def post(path):
    head = f"POST {path} HTTP/1.1\r\nContent-Type: message/rfc822\r\nContent-Length: {len(SPAM)}\r\n\r\n"
    return head.encode() + SPAM


@pytest.mark.parametrize(
    ("conversation", "sent"),
    [
        *((SpamdConversation, request(verb, SPAM)) for verb in ("REPORT", "PROCESS")),
        *((HttpConversation, post(path)) for path in ("/v1/classify", "/v1/explain", "/checkv2")),
    ],
    ids=["REPORT", "PROCESS", "classify", "explain", "checkv2"],
)
def test_a_message_is_parsed_once(db, monkeypatch, conversation, sent):
    parses, reading = [], sample.TokenisedMessage
    with Filter(db) as spam_filter:
        spam_filter.learn(HAM, "ham", folder="Work")
        service = Service(read_config({"journal": True}), lambda: spam_filter)
        monkeypatch.setattr(sample, "TokenisedMessage", lambda *given: parses.append(given) or reading(*given))
        assert b"spam" in conversation(service, "test").receive(sent)
        service.finish()
        assert len(spam_filter.journal.since(0)) == (b"/v1/explain" not in sent)
    assert len(parses) == 1


WORDS = b" ".join(b"w%dx" % number for number in range(20_000))
SHAPES = {
    "short": SPAM,
    "many words": SPAM + WORDS,
    "CRLF": (SPAM + WORDS.replace(b" ", b"\n")).replace(b"\n", b"\r\n"),
    "many fields": b"".join(b"X-%d: a\n" % number for number in range(5000)) + SPAM,
    "HTML": b"From: a@example.org\nContent-Type: text/html\n\n" + WORDS.replace(b" ", b"<p>"),
    "text": "é " * 20_000,
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_a_queued_message_holds_no_more_than_it_is_counted_as(shape):
    with Filter(":memory:") as spam_filter:
        read, message = engine_of(spam_filter).read, SHAPES[shape]
        read(message)
        tracemalloc.start()
        try:
            samples = [read(message + message[-1:]) for _ in range(5)]
            gc.collect()
            held = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
    assert held <= sum(parsed.size for parsed in samples)


def test_the_settings_do_not_show_their_tokens():
    assert "hush" not in repr(read_config({"tokens": {"site": "hush"}}))
