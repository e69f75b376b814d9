import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from server.harness import request

from hamwise import Result
from hamwise.classifiers.spam.regression import logistic
from hamwise.server.spamd.wire import RefusalError, Request, RequestReader, Status
from hamwise.server.verdicts import THRESHOLD, points

MESSAGE = b"Subject: hello\r\n\r\nA \xff body.\n"
PIECES = pytest.mark.parametrize("size", [1, 7, 10**6])


def read(data, size):
    reader = RequestReader(max_message_bytes=1000)
    for piece in [*(data[at : at + size] for at in range(0, len(data), size)), b""]:
        if found := reader.feed(piece):
            return found
    raise AssertionError("the end of the stream gave neither a request nor a refusal")


@PIECES
@pytest.mark.parametrize("trailing", [b"", b"\r\n", b"PING SPAMC/1.5\r\n\r\n"])
def test_a_request_reads_the_same_however_it_arrives(size, trailing):
    headers = {"user": "Ann", "content-length": str(len(MESSAGE))}
    assert read(request("CHECK", MESSAGE, "User: Ann") + trailing, size) == Request("CHECK", (1, 5), headers, MESSAGE)


@PIECES
def test_without_a_length_the_message_runs_to_the_end(size):
    assert read(b"CHECK SPAMC/1.2\n\n" + MESSAGE, size).message == MESSAGE


@PIECES
def test_a_compressed_message_is_inflated(size):
    assert read(request("CHECK", zlib.compress(MESSAGE), "Compress: zlib"), size).message == MESSAGE


@PIECES
@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", Status.EX_PROTOCOL),
        (request("DANCE"), Status.EX_PROTOCOL),
        (request("CHECK", MESSAGE)[:-1], Status.EX_PROTOCOL),
        (request("CHECK", MESSAGE, "no colon"), Status.EX_PROTOCOL),
        (request("CHECK", MESSAGE, "Content-length: 3"), Status.EX_PROTOCOL),
        (request("CHECK", MESSAGE, "User: " + "x" * 9000), Status.EX_PROTOCOL),
        (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", Status.EX_PROTOCOL),
        (b"CHECK SPAMC/1.5\r\nCompress: zlib\r\n\r\n", Status.EX_PROTOCOL),
        (b"CHECK SPAMC/1.5\r\nContent-length: 1001\r\n\r\n", Status.EX_DATAERR),
        (b"CHECK SPAMC/1.5\r\n\r\n" + b"x" * 1001, Status.EX_DATAERR),
        (request("CHECK", zlib.compress(b"x" * 500_000), "Compress: zlib"), Status.EX_DATAERR),
        (request("CHECK", zlib.compress(MESSAGE)[:-3], "Compress: zlib"), Status.EX_DATAERR),
        (request("CHECK", MESSAGE, "Compress: zlib"), Status.EX_DATAERR),
    ],
    ids=range(13),
)
def test_bad_requests_are_refused(data, status, size):
    with pytest.raises(RefusalError) as refused:
        read(data, size)
    assert refused.value.status == status


@pytest.mark.slow
@given(st.floats(-1e4, 1e4) | st.floats(4.5, 4.7), st.floats(0, 1) | st.just(0.99))
def test_exims_comparison_of_rounded_numbers_agrees_with_the_verdict(score, cutoff):
    spam = logistic(score) > cutoff
    shown = f"{points(Result('spam' if spam else 'unsure', logistic(score), score), cutoff):.1f}"
    assert (float(shown) >= THRESHOLD) == spam


def test_an_untrained_model_is_below_the_threshold_at_any_cutoff():
    assert points(Result("unsure", 0.5, 0.0, "no ham has been learned yet"), 0.0) == 0.0
