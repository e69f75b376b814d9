import base64

import pytest
from letters import letter
from parts import multipart, part

from hamwise.message.attached import attached_messages
from hamwise.message.identity import keys_of
from hamwise.message.tokens import TokenisedMessage

SPAM = [letter("spam", number) for number in range(2)]
HOLDS_MAIL = b"Subject: bait\n" + multipart(part(SPAM[0], "message/rfc822"), boundary=b"inner")


def report(*parts, kind="mixed"):
    return b"From: clerk@example.org\nSubject: Fwd\n" + multipart(part("Another one."), *parts, kind=kind)


@pytest.mark.parametrize(
    ("raw", "originals"),
    [
        (report(*(part(raw, "message/rfc822") for raw in SPAM)), SPAM),
        (report(part(SPAM[0], "message/rfc822")).replace(b"\n", b"\r\n"), SPAM[:1]),
        (report(part(base64.encodebytes(SPAM[0]), "application/octet-stream; name=a.EML", "base64")), SPAM[:1]),
        (report(part(HOLDS_MAIL, "message/rfc822")), [HOLDS_MAIL]),
        (report(part(SPAM[0], "message/rfc822"), kind="report; report-type=feedback-report"), SPAM[:1]),
        (report(part(SPAM[0], "message/rfc822"), kind="report; report-type=delivery-status"), []),
        (report(part("no header", "message/rfc822")), []),
        (SPAM[0], []),
    ],
    ids=range(8),
)
def test_an_attached_message_is_the_same_lesson_as_its_original(raw, originals):
    found, wanted = (
        [(keys_of(message.source, ()), message.tokens) for message in map(TokenisedMessage, raws)]
        for raws in (attached_messages(raw), originals)
    )
    assert found == wanted
