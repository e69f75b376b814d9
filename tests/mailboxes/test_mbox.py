"""The splitter, on model-written mail."""

import io
import re
import tracemalloc

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hamwise.mailboxes import split_mbox

ENVELOPE = b"From ann@example.org Thu Jan  4 09:30:00 2024\n"
FIRST = b"Subject: lunch\n\nNoon?\n"
SECOND = b"Subject: tea\n\nFour.\n"

PIECES = [ENVELOPE, b"From ", b">", b">From ", b"\n", b"\r\n", b"Subject: x\n", b"\0", b"words " * 200]
bodies = st.lists(st.sampled_from(PIECES) | st.binary(max_size=8), max_size=25).map(b"".join)
messages = st.lists(bodies.map(lambda body: b"To: bo\n\n" + body + b"\n"), min_size=1, max_size=5)
lengths = st.integers(0, 90).map(lambda length: ENVELOPE + b"Content-Length: %d\n\n" % length)
anything = st.lists(bodies | lengths, max_size=8).map(b"".join)


def split(data, **options):
    return list(split_mbox(io.BytesIO(data), **options))


def mboxrd(raws):
    return b"".join(ENVELOPE + re.sub(rb"(?m)^(>*From )", rb">\1", raw) + b"\n" for raw in raws)


@given(messages, st.integers(1, 5000))
def test_mboxrd_round_trips(raws, block_bytes):
    assert split(mboxrd(raws), block_bytes=block_bytes) == raws


@given(st.lists(bodies.map(lambda body: b"From here\n" + body + b"\n"), min_size=1, max_size=4), st.integers(1, 5000))
@example([b"From here\n\n" + ENVELOPE + FIRST + b">From there\n"] * 2, 7)
def test_mboxcl2_round_trips(texts, block_bytes):
    raws = [b"To: bo\nContent-Length: %d\n\n%b" % (len(text), text) for text in texts]
    assert split(b"".join(ENVELOPE + raw + b"\n" for raw in raws), block_bytes=block_bytes) == raws


@given(anything, st.integers(1, 3000), st.sampled_from([10, 100, 1500, 10**6]))
def test_any_bytes_split_the_same_at_any_block_size(data, block_bytes, limit):
    raws = split(data, limit=limit)
    assert split(data, block_bytes=block_bytes, limit=limit) == raws
    assert all(len(raw) <= limit + 1 for raw in raws)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    "envelope",
    [
        b"From - Thu Jan 04 09:30:00 2024",
        b"From 1787261538@xxx Thu Jan 04 09:30:00 +0000 2024",
        b"From ann at example.org  Thu Jan  4 09:30:00 2024",
        b'From "Ann Lee"@example.org Thu Jan  4 09:30 PST 2024',
        b"From  Thu Jan  4 09:30:00 2024 -0800",
        b"From ann@example.org Thu, 4 Jan 2024 09:30:00 +0100",
        b"From ann@example.org 2024-01-04T09:30:00Z",
        b"From ann@example.org jeu. janv.  4 09:30:00 2024",
        b"From ann@example.org",
        b"From ",
    ],
)
def test_envelope_forms(envelope, line_end):
    data = b"%b\n%b\n%b\n%b\n" % (envelope, FIRST, envelope, SECOND)
    assert split(data.replace(b"\n", line_end)) == [raw.replace(b"\n", line_end) for raw in (FIRST, SECOND)]


@pytest.mark.parametrize(
    "text",
    [
        b"From now on\nNote: be early\n",
        b"From bo@example.org\nNote: be early\n",
        b"From 09:30:00 until noon\nPlace: here\n",
        ENVELOPE + b"is what the log said\n",
        b"From \nNote: be early\n",
    ],
)
def test_unquoted_from_lines_do_not_split(text):
    first = FIRST + b"\n" + text
    assert split(ENVELOPE + first + b"\n" + ENVELOPE + SECOND) == [first, SECOND]


def test_thunderbird_may_change_to_bare_separators_midway():
    second = b"X-Mozilla-Status: 0001\n" + SECOND
    assert split(ENVELOPE + FIRST + b"From \n" + second) == [FIRST, second]


def test_a_writers_placeholder_sender_may_precede_a_headerless_message():
    envelope = b"From MAILER-DAEMON Thu Jan  4 09:30:00 2024\n"
    assert split(envelope + FIRST + b"\n" + envelope + b"just words\n\n") == [FIRST, b"just words\n"]


@pytest.mark.parametrize("length", [0, 3, 20, 70, 10**6, 10**11])
def test_a_wrong_content_length_is_ignored(length):
    first = b"Content-Length: %d\n%b" % (length, FIRST)
    assert split(mboxrd([first, SECOND, SECOND])) == [first, SECOND, SECOND]


def test_mboxcl_is_unquoted():
    data = ENVELOPE + b"Content-Length: 11\n\n>From here\n\n"
    assert split(data) == [b"Content-Length: 11\n\nFrom here\n"]


def test_a_long_message_is_unquoted_throughout():
    raw = FIRST + b"From here\n>From there\n" * 40_000 + b"From " + b"x" * 600_000 + b"\n"
    assert split(mboxrd([raw])) == [raw]


def test_a_cut_shows_even_when_unquoting_shortens_the_message():
    cut, after = split(mboxrd([FIRST + b"From here\n" * 50, SECOND]), limit=100)
    assert (len(cut), after) == (101, SECOND)


def test_the_excess_of_a_message_is_skipped_in_bounded_memory():
    long = FIRST + b"x" * 8_000_000 + b"\n"
    stream = io.BytesIO(mboxrd([long, SECOND]))
    tracemalloc.start()
    raws = list(split_mbox(stream, limit=1000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert raws == [long[:1001], SECOND]
    assert peak < 2_000_000


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    "damage",
    [
        b" relay!news\n",
        b"Subject tea\n",
        b"\0\xff: x\n",
        b"\tby a\n\tfor b\n" * 2,
        b"\nReceived: by a\n",
        b"\nX-GM-THRID: 17\n",
        b"\0" * 4096 + b"\n",
        b"DKIM-Signature v=1;\n" + b"\tb=AbCd\n" * 12,
    ],
)
def test_a_message_whose_header_begins_with_damage_is_still_one(damage, line_end):
    raws = [FIRST, damage + SECOND, FIRST]
    data = mboxrd(raws).replace(b"\n", line_end)
    assert split(data) == split(data, block_bytes=7) == [raw.replace(b"\n", line_end) for raw in raws]
