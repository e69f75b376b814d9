"""One file at a time, on model-written mail."""

import bz2
import gzip
import io
import lzma
import os
import random
import sys
import tarfile
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.errors import InputError
from hamwise.mailboxes import Stored, Unreadable, read_mail, read_message
from hamwise.message.limits import MESSAGE_BYTES

ENVELOPE = b"From ann@example.org Thu Jan  4 09:30:00 2024\n"
FIRST = b"Subject: lunch\n\nNoon?\n"
SECOND = b"Subject: tea\n\nFour.\n"
MBOX = ENVELOPE + FIRST + b"\n" + ENVELOPE + SECOND + b"\n"
PROPERTY_LIST = b'<?xml version="1.0"?>\n<plist version="1.0"><dict/></plist>\n'
SAVED_FORMS = {
    "plain": lambda data: data,
    "gzip": gzip.compress,
    "gzip members": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]),
    "byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n\r\n" + data,
    "bare CR": lambda data: data.replace(b"\n", b"\r"),
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, data):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return list(read_mail(name))

    return read


def read_piped(data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return list(read_mail("-"))


@pytest.mark.parametrize("save", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_saved_forms_read_alike(read, save):
    assert read("box", save(MBOX)) == [("box:1", FIRST), ("box:2", SECOND)]
    assert read_piped(save(MBOX)) == [("-:1", FIRST), ("-:2", SECOND)]
    for data in (FIRST, ENVELOPE + FIRST):
        assert read("one", save(data)) == [("one", FIRST)]
        assert read("one.eml", save(data)) == [("one.eml", FIRST)]
        assert read_piped(save(data)) == [("-", FIRST)]


@pytest.mark.parametrize(
    "note",
    [
        b"From the desk of Ann\nNote: hello\n\nFrom me to you\n",
        b"BMW for sale\n" * 9,
        b"MZ is a motorbike\n" * 9,
        b"GIF89a is a format\n",
        b"%PDF-1.4 files are fine\n",
        b"PK wrote this\n",
        b"12\napples and pears\n",
        b"\n\nno headers\0here\n",
        FIRST + b"\n" + MBOX,
    ],
)
def test_a_note_is_one_unchanged_message(read, note):
    assert read("note", note) == [("note", note)]


def test_a_message_file_may_quote_a_whole_message(read):
    raw = FIRST + b">From here\n\n" + ENVELOPE + SECOND
    assert read("a.eml", ENVELOPE + raw) == [("a.eml", raw)]
    assert read("cur/a", ENVELOPE + raw * 3) == [("cur/a", raw * 3)]
    read("mh/.mh_sequences", b"")
    assert read("mh/7", ENVELOPE + raw) == [("mh/7", raw)]


@pytest.mark.parametrize(("name", "copies"), [("2024", 1), ("box.txt", 1), ("new/box", 1), ("box.eml", 2)])
def test_an_mbox_is_recognised_under_another_name(read, name, copies):
    assert [message.raw for message in read(name, MBOX * copies)] == [FIRST, SECOND] * copies


def test_a_file_named_mbox_may_lack_its_first_envelope(read):
    assert read("a.mbox", MBOX.removeprefix(ENVELOPE)) == [("a.mbox:1", FIRST), ("a.mbox:2", SECOND)]


def test_a_damaged_first_line_does_not_merge_an_mbox(read):
    assert [message.raw for message in read("box", b"?" + MBOX * 2)][1:] == [SECOND, FIRST, SECOND]


def test_read_message_never_splits(read):
    read("box", MBOX)
    assert read_message("box") == MBOX.removeprefix(ENVELOPE)
    with pytest.raises(InputError, match="a folder"):
        read_message(".")


def test_emlx(read):
    assert read("renamed", b"%-10d\n%b%b" % (len(FIRST), FIRST, PROPERTY_LIST)) == [("renamed", FIRST)]
    assert read("1.emlx", b"5\n" + FIRST + PROPERTY_LIST) == [("1.emlx", FIRST)]


def test_deleted_messages_are_left_out_and_keep_their_positions(read):
    mentions = FIRST + b"X-Mozilla-Status: 0008\n"
    raws = [
        b"Subject: DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA\nX-IMAP: 1 2\n\n",
        b"X-Mozilla-Status: 0009\n" + FIRST,
        b"X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00200000\n" + FIRST,
        mentions,
    ]
    assert read("Inbox", b"".join(ENVELOPE + raw + b"\n" for raw in raws)) == [("Inbox:4", mentions)]


def test_a_delivery_cannot_claim_to_be_deleted():
    raw = b"X-Mozilla-Status: 0008\n" + FIRST
    assert read_piped(ENVELOPE + raw) == [("-", raw)]


@pytest.mark.parametrize(("name", "count"), [("Inbox", 0), ("a.mbox", 0), ("a.eml", 1), ("a.txt", 1), ("cur/a", 1)])
def test_an_empty_file(read, name, count):
    assert read(name, b"") == [(name, b"")] * count


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (b"!BDN\1\2\3\4SM\x17\0", ".pst"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ".msg"),
        (b"PK\3\4\x14\0", "zip"),
        (b"\x89PNG\r\n\x1a\n", "PNG"),
        (b"\xff\xd8\xff\xe0", "JPEG"),
        (b"GIF89a\1\0\1\0", "GIF"),
        (b"BM\x46\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0", "BMP"),
        (b"%PDF-1.7\n", "PDF"),
        (b"SQLite format 3\0", "SQLite"),
        (bz2.compress(MBOX), "bzip2"),
        (lzma.compress(MBOX), "xz"),
        (gzip.compress(tarfile.TarInfo("mail").tobuf(), mtime=0), "tar"),
        (MBOX.decode().encode("utf-16"), "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_mail_is_named(read, data, named):
    (result,) = read("a.eml", data)
    assert isinstance(result, Unreadable)
    assert named in result.reason
    with pytest.raises(InputError, match=named):
        read_message("a.eml")


def test_a_damaged_gzip_gives_its_whole_messages_first(read):
    stored = gzip.compress(MBOX + ENVELOPE + FIRST, compresslevel=0)
    *whole, fault = read("box.gz", stored[:-12])
    assert whole == [("box.gz:1", FIRST), ("box.gz:2", SECOND)]
    assert "damaged" in fault.reason
    assert [type(result) for result in read("a.eml.gz", gzip.compress(FIRST)[:-12])] == [Unreadable]


def test_an_oversized_message_is_cut_one_byte_past_the_limit(tmp_path):
    path = tmp_path / "big.eml"
    path.write_bytes(ENVELOPE + FIRST)
    os.truncate(path, MESSAGE_BYTES + 1_000_000)
    assert len(read_message(str(path))) == MESSAGE_BYTES + 1


def test_a_missing_path_fails_at_the_call(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_mail(str(tmp_path / "absent"))


def test_a_fifo_given_by_name(tmp_path):
    fifo = tmp_path / "63"
    os.mkfifo(fifo)
    threading.Thread(target=fifo.write_bytes, args=(gzip.compress(MBOX),), daemon=True).start()
    assert [message.raw for message in read_mail(str(fifo))] == [FIRST, SECOND]


@given(st.lists(st.sampled_from([MBOX, b"\x1f\x8b\x08", b"\r", b"\n", b"3\n"]) | st.binary()).map(b"".join))
def test_any_bytes_give_messages_and_at_most_a_closing_fault(data):
    results = read_piped(data)
    assert all(isinstance(result, Stored) for result in results[:-1])
    assert results or not data.removeprefix(b"\xef\xbb\xbf").strip()


NOISE = random.Random(0).randbytes(900)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"CRYPTED\x03\x07\x02" + NOISE, "Dovecot has encrypted"),
        (b"Dovecot-LZ4\r*\x9b\xc5\0\1\0\0\0\0\0\xe5\xf1\0" + FIRST, "compressed with LZ4"),
        (bytes(12) + b"b1\x05\0" + bytes(900), "Berkeley DB"),
        (b"BEGIN:VCARD\r\nFN:Ann\r\n", "address book"),
        (NOISE, "binary data"),
        (NOISE[:100], "binary data"),
        (b"a:" + NOISE, "binary data"),
        (bytes(5000), "binary data"),
    ],
    ids=range(8),
)
def test_binary_files_are_refused_with_or_without_a_known_signature(tmp_path, data, said):
    (tmp_path / "file").write_bytes(data)
    (found,) = read_mail(str(tmp_path / "file"))
    assert isinstance(found, Unreadable)
    assert said in found.reason


@pytest.mark.parametrize("data", [FIRST + NOISE, b"a note\0with one\0NUL or two", "無料です ".encode("iso2022_jp") * 9])
def test_mail_with_odd_bytes_is_still_mail(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    assert read_message(str(tmp_path / "file")) == data
