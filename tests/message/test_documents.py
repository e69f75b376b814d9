"""Files that a client shows or opens with one click, in model-written messages."""

import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from compressed_rtf import compress
from icalendar.parser import Contentline
from parts import attached, check, multipart, page, part, pdf, tokens
from support import program

from hamwise import Filter
from hamwise.message import limits
from hamwise.message.documents import calendar

RTF = rb"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0\fcharset204 Arial;}}\f0 ware{\b house} \'f1\'ea\'e8\'e4\'ea\'e0\par}"
MAIL = b"From: seller@example.org\nX-Spam-Level: high\nSubject: outlet\n" + part("cmVwbGljYQ==", encoding="base64")


def tnef(*attributes):
    packed = (struct.pack("<BII", 1, name, len(value)) + value + b"\0\0" for name, value in attributes)
    return b"x\x9f>\x22\0\0" + b"".join(packed)


def properties(*counted):
    named_number = struct.pack("<HH16sII", 3, 0x8001, b"", 1, 2) + b"a\0\0\0" + bytes(4)
    values = (struct.pack("<III", tag, 1, len(value)) + value + bytes(-len(value) % 4) for tag, value in counted)
    return 0x69003, struct.pack("<I", len(counted) + 1) + named_number + b"".join(values)


def invitation(*lines):
    return b"\r\n".join([b"BEGIN:VCALENDAR", b"BEGIN:VEVENT", b"DTSTART:20260302", *lines, b"END:VEVENT"])


@pytest.mark.parametrize(
    ("raw", "wanted", "unwanted"),
    [
        (attached(b"<p>prize<p hidden>vouch", "a.HTML."), "prize|sign:hidden text", "vouch"),
        (attached("<a href='//b.example'>café</a>".encode("utf-16"), "a.shtml"), "café|link:b.example", ""),
        (attached(b"<!DOCTYPE html><b>pri</b>ze"), "prize", "doctype"),
        (attached(b"<b>pri</b>ze", "a.htm", "text/plain"), "prize", ""),
        (attached(b"prize", "a.txt"), "alternative:prize", ""),
        (attached(MAIL.replace(b"\n", b"\r\n"), "a.eml"), "outlet|replica", "high"),
        (multipart(part(MAIL, "application/octet-stream; name=a.eml")), "outlet|replica", "high"),
        (attached(attached(pdf(), "a.pdf"), "a.eml"), "overdue|link:pay.example", "sign:"),
        (attached(pdf(), "", "application/pdf"), "overdue invoice|link:pay.example", "endobj|sign:"),
        (attached(pdf(), "scan.jpg", "image/jpeg"), "overdue", ""),
        (attached(RTF, "a.doc", "application/msword"), "warehouse|скидка", "arial|sign:"),
        (part(RTF, "text/rtf"), "warehouse", "fonttbl"),
        (
            attached(rb'{\rtf1{\field{\*\fldinst{HYPERLINK "http://a.example/"}}{\fldrslt{go \u-10179?\u-8704?}}}}'),
            "link:a.example|go|😀",
            "hyperlink",
        ),
        (attached(tnef(properties((0x10090102, compress(RTF)))), "winmail.dat"), "warehouse|скидка", "sign:"),
        (attached(tnef(properties((0x1000001F, "café".encode("utf-16-le"))))), "café", "sign:"),
        (
            attached(tnef((0x69007, struct.pack("<II", 1251, 0)), properties((0x10130102, b"<b>\xe4\xe0</b>")))),
            "да",
            "sign:",
        ),
        (attached(tnef((0x18010, b"bill.pdf\0"), (0x6800F, pdf()))), "attachment-name:bill|overdue", "sign:"),
        (
            part(invitation(b"SUMMARY;LANGUAGE=fr:caf\xc3", b"\t\xa9\\, th\xc3\xa9\\Nnoon"), "text/calendar"),
            "café|thé|noon",
            "nnoon|2026|vevent",
        ),
        (
            attached(invitation(b'DESCRIPTION:<a href="http://a.example">go</a>', b"URL:http://b.example"), "a.ics"),
            "link:a.example|link:b.example|go",
            "href",
        ),
        (part("only words", "text/calendar"), "only words", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_opens_with_one_click_is_read(raw, wanted, unwanted):
    check(raw, wanted, unwanted)


@pytest.mark.parametrize(
    "line",
    [
        r"summary;language=fr:café\, thé\; lait\Nnoon \\n 10:30",
        'ORGANIZER;CN="Lee, Ann: sales; north";SENT-BY="mailto:a@example.org":mailto:b@example.org',
        r"ORGANIZER;CN=Lee\, Ann:mailto:b@example.org",
        "ATTACH;ENCODING=BASE64;X-FILENAME=a b.pdf:JVBERi0=",
        "URL:https://example.org/a%2Cb?c=d;e",
        "LOCATION:",
    ],
)
def test_a_line_of_a_calendar_is_split_as_icalendar_splits_it(line):
    name, parameters, value = Contentline(line).parts()
    assert calendar.parts_of(line) == (name.upper(), dict(parameters), value)


LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O(%s)/U(%s)>>/ID[(a)(a)]" % (b"o" * 32, b"u" * 32)


@pytest.mark.parametrize(
    ("make", "name", "fault", "wanted"),
    [
        (lambda: b"%PDF-1.4 and no more", "a.pdf", "damaged", ""),
        (lambda: pdf(trailer=LOCK), "a.pdf", "encrypted", ""),
        (lambda: pdf() + bytes(limits.DOCUMENT_BYTES), "a.pdf", "oversized", ""),
        (lambda: b"\1\2\3", "a.rtf", "damaged", ""),
        (lambda: tnef((0x2800C, b"forecast"), (0x6800F, bytes(99)))[:-9], "winmail.dat", "damaged", "forecast"),
        (lambda: tnef((0x2800C, b"forecast"), (0x6800F, bytes(5 << 20))), "winmail.dat", "oversized", "forecast"),
        (lambda: tnef((0x69003, b"\xff" * 4 + b"\3\x10\1\0" + b"\xff" * 4)), "winmail.dat", "damaged", ""),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_noted(make, name, fault, wanted):
    raw = attached(make(), name)
    check(raw, f"see this|{wanted}")
    assert [note for note in Filter(":memory:").explain(raw).notes if fault in note]


def test_documents_are_read_alike_from_any_thread():
    mail = [attached(pdf(), "a.pdf"), attached(RTF), part(invitation(b"SUMMARY:prize"), "text/calendar")] * 3
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(tokens, mail))
    assert found == list(map(tokens, mail))
    assert {"overdue", "warehouse", "prize"} <= set().union(*found)


@pytest.mark.slow
def test_only_so_many_documents_are_opened():
    files = [part(rb"{\rtf1 word%d}" % number, "application/rtf") for number in range(limits.DOCUMENTS + 1)]
    check(multipart(*files, page("body")), "word0|body|sign:rich text past the limit", f"word{limits.DOCUMENTS}")


@pytest.mark.outside
def test_the_conversion_that_we_recommend_for_msg_files_is_read_whole(tmp_path):
    import msgforge

    message = msgforge.Message("Überweisung", '<p>Prévision скидка <a href="https://prizes.example/go">claim</a>')
    message.attach_bytes("bill.pdf", pdf()).save(tmp_path / "a.msg")
    command = [program("msgconvert"), "--outfile", "-", tmp_path / "a.msg"]
    converted = subprocess.run(command, capture_output=True, check=True)
    wanted = {"subject:überweisung", "prévision", "скидка", "link:prizes.example", "overdue"}
    assert wanted <= tokens(converted.stdout.replace(b"\r\n", b"\n"))
