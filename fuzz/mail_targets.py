"""Our own parsers of mail, given any bytes."""

import contextlib
import io
import math
import re

from hamwise.filter import Filter
from hamwise.mailboxes import split_mbox
from hamwise.message.attached import attached_messages
from hamwise.message.documents import calendar, pdf, rtf, tnef
from hamwise.message.mime.charsets import decode_text
from hamwise.message.stamp import stamp
from hamwise.message.text import domains, redirects  # noqa: F401  (so that they are instrumented)
from hamwise.message.text.links import misleading, with_link_targets

FILTER = Filter(":memory:")
FILTER.learn_many([(b"Subject: win\n\ncash prize", "spam"), (b"Subject: lunch\n\nat noon", "ham")])


def mbox(data: bytes) -> None:
    whole = list(split_mbox(io.BytesIO(data)))
    assert whole == list(split_mbox(io.BytesIO(data), block_bytes=7))
    assert sum(map(len, whole)) <= len(data)


def stamping(data: bytes) -> None:
    stamped = stamp(data, {"X-Hamwise": "\0mine"})
    if b"x-hamwise" not in data.lower():
        assert re.sub(rb"X-Hamwise: \0mine\r?\n", b"", stamped, count=1) == data
    header = re.split(rb"(?:\A|\n)\r?\n", stamped.removeprefix(b"\xef\xbb\xbf"))[0]
    assert len(re.findall(rb"(?im)^x-hamwise[ \t]*:", header)) == 1


def message(data: bytes) -> None:
    assert math.isfinite(FILTER.explain(data).result.score)
    attached_messages(data)


def links(data: bytes) -> None:
    text, _, address = data.decode(errors="ignore").partition("\0")
    with_link_targets(f"http://{address}".encode()).decode()
    misleading(text, f"http://{address}")


def charsets(data: bytes) -> None:
    label, _, text = data.partition(b"\0")
    decode_text(text, label.decode("latin-1"))


def documents(data: bytes) -> None:
    """In this process, not a forked one, so that the fuzzer sees the paths taken, and any crash or hang."""
    with contextlib.suppress(ValueError):
        assert all(len(found.data) <= len(data) for found in tnef.read(b"x\x9f>\x22\0\0" + data, ""))
    list(calendar.read(data, ""))
    for reader, start in ((rtf.read, b"{\\rtf1"), (rtf.read, b""), (pdf.read, b"%PDF-1.4\n")):
        with contextlib.suppress(Exception):  # the libraries say "damaged" in many ways
            list(reader(start + data, ""))


TARGETS = (mbox, stamping, message, links, charsets, documents)
