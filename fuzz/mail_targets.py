"""Our own parsers of mail, given any bytes."""

import contextlib
import io
import math
import re
import struct
import zipfile

from hamwise.filter import Filter
from hamwise.mailboxes import split_mbox
from hamwise.message import limits
from hamwise.message.attached import attached_messages
from hamwise.message.documents import (
    archive,
    binary_office,
    calendar,
    markup,
    office,
    pdf,
    picture,
    rtf,
    smime,
    svg,
    tnef,
)
from hamwise.message.html.page import Page
from hamwise.message.mime.charsets import decode_text
from hamwise.message.stamp import stamp
from hamwise.message.text import domains, redirects  # noqa: F401  (so that they are instrumented)
from hamwise.message.text.backwards import as_shown
from hamwise.message.text.links import as_urls, misleading, with_link_targets
from hamwise.message.text.spacing import closed_up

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
    as_urls([text, address])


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


def attachments(data: bytes) -> None:
    """XML, and the containers that hold it."""
    with contextlib.suppress(ValueError):
        list(markup.events(data))
    list(svg.read(b"<svg>" + data, ""))
    with zipfile.ZipFile(package := io.BytesIO(), "w") as members:
        members.writestr("word/document.xml", b"<a>" + data)
    list(office.read(package.getvalue(), ""))
    for reader in (archive.read, binary_office.read, picture.read):
        with contextlib.suppress(Exception):  # the libraries say "damaged" in many ways
            list(reader(data, ""))


def records(data: bytes) -> None:
    """Our own readers of binary records."""
    signed = bytes.fromhex("3080 0609 2a864886f70d010702 a080 3080 020101") + data
    word = binary_office.word(bytes(0x1A6) + data, data)
    for reading in (smime.read(signed, ""), word, binary_office.excel(data), binary_office.powerpoint(data)):
        with contextlib.suppress(ValueError, IndexError, struct.error):
            assert all(len(found.data) <= len(data) for found in reading)


def styles(data: bytes) -> None:
    css = data.decode(errors="ignore")
    Page(f'<style>p{{{css}}}</style><p>a<bdo style="{css}">b<p>c', limits.HTML_TAGS)


def disguises(data: bytes) -> None:
    text = data.decode(errors="ignore")
    assert sorted(filter(str.isalnum, as_shown(f"\u202e{text}", set()))) == sorted(filter(str.isalnum, text))
    assert list(filter(str.isalnum, closed_up(text.encode(), set()).decode())) == list(filter(str.isalnum, text))
    closed_up(data, set())


TARGETS = (mbox, stamping, message, links, charsets, documents, attachments, records, styles, disguises)
