import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.message.stamp import stamp

PIECES = [
    b"X-Hamwise: ham",
    b"x-hamwise :",
    b"X-Hamwise-Folder: a",
    b"X-Hamwise-Like: a",
    b"From a",
    b"To: b",
    b" fold",
]
PIECES += [b"\n", b"\r\n", b"\r"]
OURS = rb"(?i)x-hamwise(-folder)?[ \t]*:"
messages = st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=14).map(b"".join)


def without_our_fields(raw):
    kept, in_header, dropping = [], True, False
    for line in re.findall(rb"[^\n]*\n|[^\n]+", raw):
        in_header = in_header and line not in (b"\n", b"\r\n")
        dropping = in_header and (dropping if line[:1] in b" \t" else bool(re.match(OURS, line)))
        kept += [] if dropping else [line]
    return b"".join(kept)


@given(messages)
def test_nothing_changes_but_our_own_field(raw):
    before, ours, after = re.split(rb"(X-Hamwise: mine\r?\n)", stamp(raw, {"X-Hamwise": "mine"}))
    assert before + after == without_our_fields(raw)
    assert not before or before.endswith(b"\n")
    assert not re.search(rb"(^|\n)\r?\n", before)
    assert ours.endswith(b"\r\n") <= (b"\r\n" in raw)


@pytest.mark.parametrize(
    ("raw", "stamped"),
    [
        (b"", b"V: 1\n"),
        (b"From a\nTo: b\r\n\r\nV: body", b"From a\nV: 1\r\nTo: b\r\n\r\nV: body"),
        (b"\r\nbody", b"V: 1\r\n\r\nbody"),
        (b" stray\nv: 0\n\tmore\nTo: b\n", b" stray\nV: 1\nTo: b\n"),
        (b"From : b\n c\n\n", b"From : b\n c\nV: 1\n\n"),
    ],
)
def test_where_the_field_goes(raw, stamped):
    assert stamp(raw, {"V": "1"}) == stamped
